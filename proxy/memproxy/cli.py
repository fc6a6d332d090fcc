"""The `qwen-memproxy` command."""

from contextlib import ExitStack
from typing import Any

import click

from memcommon import VERSION
from memcommon.options import with_options
from memcommon.profiles import Profile
from memproxy.http.addresses import authority, is_loopback
from memproxy.logs import start_logging
from memproxy.options import CHAT_OPTIONS, NETWORK_OPTIONS, Settings
from memproxy.server import listen, serve
from memproxy.stages.options import stage_options
from memstore.errors import StoreUnavailable
from memstore.options import db_option, proposals_option, standing_options
from memstore.recall.options import budget_option, model_option


class CannotListen(click.ClickException):
    exit_code = 2


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@with_options(*NETWORK_OPTIONS, db_option, proposals_option, standing_options, budget_option, model_option)
@with_options(*CHAT_OPTIONS, stage_options)
@click.version_option(VERSION, prog_name="qwen-memproxy")
def main(profile: Profile, **options: Any) -> None:
    """Sit in front of llama-server, and add your approved facts to each chat.

    Exits with 0 when stopped, 1 when the store cannot be used, and 2 when a port cannot be opened.
    """
    defaults = {"listen_port": profile.proxy_port, "upstream_port": profile.server_port, "place": profile.place}
    options |= {name: value for name, value in defaults.items() if options[name] is None}
    settings = Settings(profile, **options)
    address, _ = settings.reached_at
    if not settings.key and not is_loopback(address):
        raise CannotListen(f"anyone who can reach {address or 'this machine'} could read your memory: set MEMPROXY_KEY")
    with ExitStack() as stack:
        listeners = []
        for port in filter(None, (settings.listen_port, settings.direct_port)):
            try:
                listeners.append(stack.enter_context(listen(settings.host, port)))
            except OSError as error:
                where = authority(settings.host, port)
                raise CannotListen(
                    f"cannot listen on {where}: {error.strerror}. Is a proxy running already?"
                ) from error
        start_logging(quiet=settings.quiet)
        try:
            serve(settings, listeners)
        except StoreUnavailable as error:
            raise click.ClickException(str(error)) from error
