"""The proxy's options, and the settings that they become."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import click

from memcommon.options import prefixed_option
from memcommon.paths import memdir
from memcommon.profiles import DEFAULT_PROFILE, PROFILES, Place, Profile
from memproxy.stages.options import StageSettings

PORT = click.IntRange(1, 65535)

option = partial(prefixed_option, "MEMPROXY")


@dataclass(frozen=True)
class Settings:
    profile: Profile
    host: str
    listen_port: int
    upstream_host: str
    upstream_port: int
    published_on: str | None
    direct_port: int | None
    direct_published_on: str | None
    key: str
    llama_api_key: str
    allow_origins: tuple[str, ...]
    allow_hosts: tuple[str, ...]
    page_origins: tuple[str, ...]
    db: Path
    proposals: Path
    standing_tokens: int | None
    limit: int | None
    place: Place
    refresh: float
    drop_tools: tuple[str, ...]
    read_ahead: bool
    keep_think_block: bool
    snapshot_mb: int
    snapshot_days: float
    proposer_pause: float
    recall_chars: int
    embedding_model: str
    record: bool
    record_dir: Path
    stages: StageSettings
    quiet: bool

    @property
    def reached_at(self) -> tuple[str, str]:
        """The address and port that clients use, which differ from ours in a container."""
        return _split(self.published_on or f"{self.host}:{self.listen_port}")

    @property
    def directly_reached_at(self) -> tuple[str, str]:
        return _split(self.direct_published_on or f"{self.host}:{self.direct_port}")


def _split(address: str) -> tuple[str, str]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), port


def _words(_: click.Context, __: click.Parameter, value: str | None) -> tuple[str, ...]:
    words = (part.strip().casefold() for part in (value or "").split(","))
    return tuple(filter(None, words))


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
    option(
        "--direct-port",
        type=PORT,
        metavar="N",
        help="A second port, on which the model answers with no memory and wants only llama-server's own key.",
    ),
    option("--direct-published-on", metavar="ADDR:PORT", callback=_published, help="Where that port is published."),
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
    option(
        "--page-origins",
        metavar="ORIGINS",
        callback=_origins,
        help="Websites that the chat page may reach, such as an MCP server on another machine, separated by commas.",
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
    option(
        "--keep-think-block/--no-keep-think-block",
        default=True,
        help="Keep Qwen3's empty think block before each reply in the history, so that no reply is read twice.",
    ),
    option(
        "--snapshot-mb",
        type=click.IntRange(min=0),
        metavar="N",
        default=8192,
        help="Disk space for what the model has read of your chats. 0 keeps nothing of them on disk.",
    ),
    option(
        "--snapshot-days",
        type=click.FloatRange(min=0, min_open=True),
        metavar="N",
        default=30,
        help="How long a chat and its snapshot are kept after their last use.",
    ),
    option(
        "--proposer-pause",
        type=click.FloatRange(min=0),
        metavar="S",
        default=120,
        help="Seconds for which the proposer stays away after a reply or a keystroke.",
    ),
    option("--record/--no-record", default=False, help="Keep each chat as a transcript for the proposer."),
    record_dir_option,
    option("--quiet", is_flag=True, help="Log one line a chat, and none of its text."),
)
