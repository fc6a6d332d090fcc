"""The `qwen-memproxy` command."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from memcommon import VERSION
from memcommon.profiles import Profile
from memproxy.logs import start_logging
from memproxy.options import CHAT_OPTIONS, NETWORK_OPTIONS, Settings, authority, is_loopback
from memproxy.server import listen, serve
from memproxy.stages.options import stage_options
from memstore.errors import StoreUnavailable
from memstore.options import db_option, limit_option, proposals_option
from memstore.recall.options import budget_option, model_option

_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    *NETWORK_OPTIONS,
    db_option,
    proposals_option,
    limit_option,
    budget_option,
    model_option,
    *CHAT_OPTIONS,
    stage_options,
)


class CannotListen(click.ClickException):
    exit_code = 2


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@_with_options
@click.version_option(VERSION, prog_name="qwen-memproxy")
def main(profile: Profile, **options: Any) -> None:
    """Sit in front of llama-server, and add your approved facts to each chat.

    Exits with 0 when stopped, 1 when the store cannot be used, and 2 when the port cannot be opened.
    """
    defaults = {"listen_port": profile.proxy_port, "upstream_port": profile.server_port, "place": profile.place}
    options |= {name: value for name, value in defaults.items() if options[name] is None}
    settings = Settings(profile, **options)
    if not settings.key and not is_loopback(address := settings.reached_at[0]):
        raise CannotListen(f"anyone who can reach {address or 'this machine'} could read your memory: set MEMPROXY_KEY")
    try:
        listener = listen(settings.host, settings.listen_port)
    except OSError as error:
        where = authority(settings.host, settings.listen_port)
        raise CannotListen(f"cannot listen on {where}: {error.strerror}. Is a proxy running already?") from error
    start_logging(quiet=settings.quiet)
    with listener:
        try:
            serve(settings, listener)
        except StoreUnavailable as error:
            raise click.ClickException(str(error)) from error
