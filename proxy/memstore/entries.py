"""An entry, and the rules for what one may hold."""

import hashlib
import re
import reprlib
from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple, get_args

from memcommon.text import fold_statement
from memstore.errors import BadInput

Kind = Literal["fact", "correction"]
Origin = Literal["stated", "inferred"]
Status = Literal["pending", "approved", "rejected"]

KINDS: tuple[Kind, ...] = get_args(Kind)
ORIGINS: tuple[Origin, ...] = get_args(Origin)
STATUSES: tuple[Status, ...] = get_args(Status)
IMPORTANCES = (1, 2, 3)
DEFAULT_IMPORTANCE = 2
TOP_IMPORTANCE = 3
MAX_TEXT_CHARS = 2_000
MAX_EVIDENCE_CHARS = 20_000

_DATES = ("expires_on", "said_on")

SURROGATE = re.compile("[\ud800-\udfff]")


class Draft(NamedTuple):
    """An entry that is not stored yet."""

    text: str
    kind: Kind = "fact"
    origin: Origin = "stated"
    importance: int | None = None  # None if it was not given
    status: Status = "approved"
    quote: str = ""
    source_id: str = ""
    sentence: str = ""
    warnings: tuple[str, ...] = ()
    expires_on: str | None = None
    created_at: str | None = None
    said_on: str | None = None
    importance_set: bool | None = None  # by default, whether an importance was given


class Entry(NamedTuple):
    id: int
    text: str
    kind: Kind
    origin: Origin
    importance: int
    status: Status
    quote: str
    source_id: str
    sentence: str  # the transcript's sentence around the quote
    warnings: tuple[str, ...]  # what the proposer could not confirm
    expires_on: str | None  # the last day on which it is sent, as YYYY-MM-DD
    created_at: str  # UTC, as YYYY-MM-DDTHH:MM:SSZ
    said_on: str | None = None  # the day on which the operator said it, as YYYY-MM-DD, if that is known
    importance_set: bool = False  # whether the operator chose the importance

    @property
    def expired(self) -> bool:
        return self.expires_on is not None and self.expires_on < today()

    @property
    def live(self) -> bool:
        """Only a live entry may reach a model."""
        return self.status == "approved" and not self.expired


def today() -> str:
    return date.today().isoformat()


def now() -> str:
    return timestamp(datetime.now(UTC))


def checked(draft: Draft) -> Draft:
    """Return the draft as it will be stored, or raise BadInput naming the field at fault."""
    if draft.importance_set is None:
        draft = draft._replace(importance_set=draft.importance is not None)
    if draft.importance is None:
        draft = draft._replace(importance=DEFAULT_IMPORTANCE)
    check_choice("kind", draft.kind, KINDS)
    check_choice("origin", draft.origin, ORIGINS)
    check_choice("status", draft.status, STATUSES)
    check_choice("importance", draft.importance, IMPORTANCES)
    _check_flag("importance_set", draft.importance_set)
    for field in ("quote", "source_id", "sentence"):
        _check_string(field, getattr(draft, field), MAX_EVIDENCE_CHARS)
    for warning in draft.warnings:
        _check_string("a warning", warning, MAX_EVIDENCE_CHARS)
    return draft._replace(
        text=clean_text(draft.text),
        expires_on=clean_date(draft.expires_on, "expires_on"),
        said_on=clean_date(draft.said_on, "said_on"),
        created_at=_clean_time(draft.created_at),
    )


def from_format_1(draft: Draft) -> Draft:
    """Give an entry of a format 1 export the values that the migration gives a stored one."""
    draft = checked(draft)
    draft = draft._replace(importance_set=draft.importance != DEFAULT_IMPORTANCE)
    was_typed = draft.origin == "stated" and draft.source_id in ("", "memproxy")
    if was_typed and draft.created_at:
        return draft._replace(said_on=draft.created_at[:10])
    return draft


def checked_changes(changes: dict[str, Any]) -> dict[str, Any]:
    """Check and clean the fields that an edit sets, as `checked` does for a draft."""
    choices: dict[str, tuple[Any, ...]] = {"kind": KINDS, "importance": IMPORTANCES, "status": STATUSES}
    cleaned = dict(changes)
    for field, value in changes.items():
        if field == "text":
            cleaned[field] = clean_text(value)
        elif field == "importance_set":
            _check_flag(field, value)
        elif field in _DATES:
            cleaned[field] = clean_date(value, field)
        else:
            check_choice("a changed field", field, ("text", *choices, *_DATES))
            check_choice(field, value, choices[field])
    return cleaned


def clean_text(text: str) -> str:
    """An entry is one line, so that it cannot pose as several in a prompt or a listing."""
    _check_string("text", text, MAX_TEXT_CHARS)
    line = " ".join(text.split())
    if not line:
        raise BadInput("the text is empty")
    if "\0" in line:
        raise BadInput("the text holds a NUL character")
    return line


def clean_date(value: str | None, field: str = "expires_on") -> str | None:
    if not value:
        return None
    try:
        return date.fromisoformat(value).isoformat()
    except (TypeError, ValueError):
        raise BadInput(f"{field} must be a date as YYYY-MM-DD, not {reprlib.repr(value)}") from None


def _clean_time(value: str | None) -> str | None:
    if not value:
        return None
    try:
        return timestamp(datetime.fromisoformat(value))
    except (TypeError, ValueError, OverflowError):
        raise BadInput(f"created_at must be a time as YYYY-MM-DDTHH:MM:SSZ, not {reprlib.repr(value)}") from None


def timestamp(moment: datetime) -> str:
    """Write the time in UTC and at one width, so that it sorts as text. One with no zone is taken as UTC."""
    if moment.tzinfo:
        moment = moment.astimezone(UTC)
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def check_choice(field: str, value: Any, allowed: tuple[Any, ...]) -> None:
    if value not in allowed or isinstance(value, bool):
        raise BadInput(f"{field} must be one of {', '.join(map(str, allowed))}, not {reprlib.repr(value)}")


def _check_flag(field: str, value: Any) -> None:
    if not isinstance(value, bool):
        raise BadInput(f"{field} must be true or false, not {reprlib.repr(value)}")


def _check_string(field: str, value: Any, limit: int) -> None:
    if not isinstance(value, str):
        raise BadInput(f"{field} must be a string, not {type(value).__name__}")
    if len(value) > limit:
        raise BadInput(f"{field} has {len(value):,} characters, and the limit is {limit:,}")
    if not value.isascii() and SURROGATE.search(value):
        raise BadInput(f"{field} is not valid Unicode: it holds half of a surrogate pair")


def fingerprint(text: str) -> bytes:
    return hashlib.blake2b(fold_statement(text).encode(), digest_size=16).digest()


def visible(text: str) -> str:
    """Spell out each control or invisible character, so that none can hide from a reviewer."""
    if text.isprintable() and (text.isascii() or not _BLANK_GLYPH.search(text)):
        return text
    return "".join(spelled_out(run) if is_hidden else run for is_hidden, run in runs(text))


def spelled_out(chars: str) -> str:
    return "".join(f"<U+{ord(char):04X}>" for char in chars)


def runs(text: str) -> Iterator[tuple[bool, str]]:
    """Split the text into runs, each with whether it is invisible. The joiners inside an emoji count as visible."""
    glue = {found.start() for found in _EMOJI_GLUE.finditer(text)}
    marked = ((is_invisible(char) and position not in glue, char) for position, char in enumerate(text))
    for is_hidden, run in groupby(marked, key=itemgetter(0)):
        yield is_hidden, "".join(char for _, char in run)


# Python calls these printable, but they draw nothing: fillers, joiners and variation selectors.
_BLANK_GLYPH = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_EMOJI = "[\u2600-\u27bf\u2b00-\u2b55\U0001f300-\U0001faff]"
_EMOJI_GLUE = re.compile(f"(?<={_EMOJI})\ufe0f|(?:(?<={_EMOJI})|(?<={_EMOJI}\ufe0f))\u200d(?={_EMOJI})")


def is_invisible(char: str) -> bool:
    return not char.isprintable() or _BLANK_GLYPH.match(char) is not None
