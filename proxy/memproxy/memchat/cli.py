"""The `qwen-memchat` command."""

import os
import sys
from contextlib import closing
from pathlib import Path

import click

from memcommon import VERSION
from memcommon.profiles import Profile
from memproxy.http.addresses import authority
from memproxy.memchat.chat import TerminalChat
from memproxy.memchat.link import Failed, Link
from memproxy.memchat.screen import Screen
from memproxy.options import PORT, key_option, option, profile_option, record_dir_option
from memstore.entries import visible


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@profile_option
@option("--host", envvar="MEMCHAT_HOST", default="127.0.0.1", help="Where the proxy runs.")
@option("--port", envvar="MEMCHAT_PORT", type=PORT, metavar="N", show_default="the profile's", help="The proxy's port.")
@key_option
@option("--record/--no-record", envvar="MEMCHAT_RECORD", default=True, help="Keep a transcript for the proposer.")
@record_dir_option
@click.version_option(VERSION, prog_name="qwen-memchat")
def main(profile: Profile, host: str, port: int | None, key: str, record: bool, record_dir: Path) -> None:
    """Chat in the terminal, with your memory. `remember:` and `forget:` work as on the page.

    With no terminal, each line of standard input is a message, and the exit code is 1 if any of them failed.
    """
    url = f"http://{authority(host, port or profile.proxy_port)}"
    with closing(Link(url, key or os.environ.get("LLAMA_API_KEY", "").strip())) as link:
        try:
            link.check()
        except Failed as failure:
            raise click.ClickException(visible(str(failure))) from None
        screen = Screen()
        chat = TerminalChat(link, screen, record_dir if record else None)
        chat.run()
    sys.exit(1 if chat.has_failed and not screen.is_interactive else 0)
