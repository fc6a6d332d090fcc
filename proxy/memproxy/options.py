"""The proxy's options, and the settings that they become."""

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from memcommon.paths import memdir
from memcommon.profiles import DEFAULT_PROFILE, PROFILES, Place, Profile
from memproxy.stages.options import StageSettings

PORT = click.IntRange(1, 65535)


@dataclass(frozen=True)
class Settings:
    profile: Profile
    host: str
    listen_port: int
    upstream_host: str
    upstream_port: int
    published_on: str | None
    key: str
    llama_api_key: str
    allow_origins: tuple[str, ...]
    allow_hosts: tuple[str, ...]
    db: Path
    proposals: Path
    limit: int
    place: Place
    refresh: float
    drop_tools: tuple[str, ...]
    read_ahead: bool
    recall_chars: int
    embedding_model: str
    record: bool
    record_dir: Path
    stages: StageSettings
    quiet: bool

    @property
    def reached_at(self) -> tuple[str, str]:
        """The address and port that clients use, which differ from ours in a container."""
        host, _, port = (self.published_on or f"{self.host}:{self.listen_port}").rpartition(":")
        return host.strip("[]"), port


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def authority(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def option(flag: str, *, envvar: str = "", **details: Any) -> Callable[[Any], Any]:
    details.setdefault("show_default", True)
    variable = "MEMPROXY_" + flag.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=envvar or variable, show_envvar=True, **details)


def _words(_: click.Context, __: click.Parameter, value: str | None) -> tuple[str, ...]:
    return tuple(word for part in (value or "").split(",") if (word := part.strip().casefold()))


def _origins(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    origins = tuple(word.rstrip("/") for word in _words(context, parameter, value))
    for origin in origins:
        parts = urlsplit(origin)
        if not parts.netloc or origin != f"{parts.scheme}://{parts.netloc}":
            raise click.BadParameter(f"{origin!r} is not an origin such as http://localhost:3000")
    return origins


def _published(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value and not (":" in value and value.rpartition(":")[2].isdigit()):
        raise click.BadParameter(f"{value!r} is not an address and port such as 127.0.0.1:8090")
    return value


def _key(_: click.Context, __: click.Parameter, value: str | None) -> str:
    return (value or "").strip()


profile_option = option(
    "--profile",
    type=click.Choice(list(PROFILES)),
    default=DEFAULT_PROFILE,
    callback=lambda _, __, name: PROFILES[name],
    help="The model, which gives the default ports and placement.",
)
key_option = option(
    "--key",
    callback=_key,
    help="The proxy's key: a Bearer token, or the password in the browser's prompt. Needed beyond loopback.",
)
record_dir_option = option(
    "--record-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: memdir() / "transcripts",
    show_default="$MEMDIR/transcripts",
    help="Where transcripts go.",
)
NETWORK_OPTIONS = (
    profile_option,
    option("--host", metavar="ADDR", default="127.0.0.1", help="The address to listen on."),
    option("--listen-port", type=PORT, metavar="N", show_default="4b: 8090, 05b: 8091", help="The port to listen on."),
    option("--upstream-host", metavar="HOST", default="127.0.0.1", help="Where llama-server runs."),
    option("--upstream-port", type=PORT, metavar="N", show_default="4b: 8080, 05b: 8081", help="llama-server's port."),
    option(
        "--published-on",
        metavar="ADDR:PORT",
        callback=_published,
        help="In a container, where the port is published. It then decides, not --host, whether a key is needed.",
    ),
    key_option,
    option(
        "--llama-api-key",
        envvar="LLAMA_API_KEY",
        callback=_key,
        help="llama-server's own key, if it has one. It is presented for clients that gave the proxy's key.",
    ),
    option(
        "--allow-origins",
        metavar="ORIGINS",
        callback=_origins,
        help="Other websites that may use the proxy, and so read and write memory, separated by commas.",
    ),
    option(
        "--allow-hosts",
        metavar="NAMES",
        callback=_words,
        help="Host names besides loopback that the proxy answers to without a key, separated by commas.",
    ),
)
CHAT_OPTIONS = (
    option(
        "--place",
        type=click.Choice(["system", "user"]),
        show_default="4b: system, 05b: user",
        help="Put the facts at the end of the system message, or in front of the latest question.",
    ),
    option(
        "--refresh",
        type=click.FloatRange(min=0),
        metavar="S",
        default=5,
        help="Seconds between looks at the store while idle. Each chat looks too.",
    ),
    option(
        "--drop-tools",
        metavar="WORDS",
        default="none",
        callback=_words,
        help="Remove tools whose name or description holds one of these comma-separated words; or none, or all.",
    ),
    option(
        "--read-ahead/--no-read-ahead",
        default=True,
        help="Have the model read the start of the next request while you read and type.",
    ),
    option("--record/--no-record", default=False, help="Keep each chat as a transcript for the proposer."),
    record_dir_option,
    option("--quiet", is_flag=True, help="Log one line a chat, and none of its text."),
)
