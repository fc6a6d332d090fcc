"""The files that carry entries in and out: imports, proposals and exports. A file is read whole or not at all."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from memcommon.decoding import ENCODINGS, decode
from memstore.entries import IMPORTANCES, KINDS, ORIGINS, STATUSES, Draft, Entry, checked, visible
from memstore.errors import BadInput
from memstore.json_list import items_of
from memstore.schema import SQLITE_SIGNATURE


class Limits(NamedTuple):
    """What one file may hold. Together they bound the memory that loading it takes."""

    size: int  # in bytes
    entries: int
    standing_chars: float = math.inf  # of corrections and importance 3, which the proxy handles at every chat

    @property
    def lines(self) -> int:
        return 2 * self.entries

    def check(self, name: str, entries: int, warnings: int, standing_chars: int) -> None:
        for what, count, limit in (
            ("entries", entries, self.entries),
            ("warnings", warnings, 4 * self.entries),
            ("characters that would stand in every chat", standing_chars, self.standing_chars),
        ):
            if count > limit:
                raise BadInput(f"{name} has more than the limit of {limit:,} {what}")


FILE_LIMITS = Limits(100 * 2**20, 500_000)
MAX_NAME_BYTES = 255  # as in a file system. The name is stored with each entry.

# A typed line may open with a bracket too, as in "[work] I use Vim".
_OPENS_AS_JSON = re.compile(r"""\s*(?:\{|\[(?![^][{}"']*\][ \t]*\S))""")
_TEXT_KEY = re.compile(r"""["'“]text["'”]\s*:""")
_BULLET = re.compile(r"(?:[-*+–—]\s+|[•◦▪‣·]\s*|\d{1,3}[.)]\s+)?(?:\[[ xX]\]\s+)?")
_LAYOUT = re.compile(r"#{1,6}\s.*|```\w*|[-*+=_#•–—\s]*")  # headings, fences, rules and empty bullets
_CHOICES_AS_TYPED = {str(choice): choice for choice in (*KINDS, *ORIGINS, *STATUSES, *IMPORTANCES)}
_encode_readably = json.JSONEncoder(ensure_ascii=False).encode


def read_import(data: bytes, name: str, limits: Limits = FILE_LIMITS) -> list[Draft]:
    """What `export_json` writes, or plain text with a fact a line."""
    if name.lower().endswith((".csv", ".tsv")):
        raise BadInput(f"{name} is a table: save its column of facts as a .txt file, a fact a line")
    text = _decode(data, name, limits)
    if name.lower().endswith(".json") or _OPENS_AS_JSON.match(text) or _TEXT_KEY.search(text):
        return _drafts(name, "item", items_of(text, name), _from_export, limits)
    lines = re.split(r"\r\n?|\n", text, maxsplit=limits.lines)
    if len(lines) > limits.lines and lines[-1]:
        raise BadInput(f"{name} has more than the limit of {limits.lines:,} lines")
    return _drafts(name, "line", lines, _from_line, limits)


def read_proposals(data: bytes, name: str, limits: Limits = FILE_LIMITS) -> list[Draft]:
    return _drafts(name, "item", items_of(_decode(data, name, limits), name), _from_proposal, limits)


def export_json(entries: Iterable[Entry]) -> Iterator[str]:
    """A JSON list in pieces, an entry a line, so that it can be read, searched and compared as text."""
    separator = ""
    yield "["
    for entry in entries:
        yield f"{separator}\n  {entry_json(entry)}"
        separator = ","
    yield "\n]\n" if separator else "]\n"


def entry_json(entry: Entry) -> str:
    """Readable in any script. Only the characters that could hide, or drive a terminal, are escaped."""
    line = _encode_readably(entry._asdict())
    if line.isprintable():
        return line
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in line)


def _decode(data: bytes, name: str, limits: Limits) -> str:
    if len(data) > limits.size:
        raise BadInput(f"{name} is larger than the limit of {limits.size // 2**20} MB")
    if data.startswith(SQLITE_SIGNATURE):
        raise BadInput(f"{name} is a database: `memstore restore` reads a backup")
    if (text := decode(data)) is None:
        raise BadInput(f"{name} is not text in {ENCODINGS}: save it as UTF-8")
    return text


def _drafts(
    name: str, unit: str, items: Iterable[Any], convert: Callable[[Any, str], Draft | None], limits: Limits
) -> list[Draft]:
    """An item that names no source has the file as its source, so that `forget --source` can take a load back."""
    source = visible(PurePath(name).name)
    if len(source.encode()) > MAX_NAME_BYTES:
        raise BadInput(f"the file's name is longer than the limit of {MAX_NAME_BYTES} bytes")
    drafts, warnings, standing_chars = [], 0, 0
    for number, item in enumerate(items, 1):
        try:
            if draft := convert(item, source):
                drafts.append(checked(draft))
                warnings += len(draft.warnings)
                standing_chars += len(draft.text) if draft.importance == 3 or draft.kind == "correction" else 0
        except BadInput as error:
            raise BadInput(f"{name}, {unit} {number}: {error}") from None
        limits.check(name, len(drafts), warnings, standing_chars)
    return drafts


def _from_line(line: str, source: str) -> Draft | None:
    line = line.strip()
    return None if _LAYOUT.fullmatch(line) else Draft(_BULLET.sub("", line, count=1), source_id=source)


def _from_export(item: Any, source: str) -> Draft:
    fields = _fields(item, source)
    # An export always states the status. Without one, an inferred entry with a quote is a model's proposal.
    if fields.get("origin") == "inferred" and fields.get("quote"):
        fields.setdefault("status", "pending")
    return Draft(**fields)


def _from_proposal(item: Any, source: str) -> Draft:
    return Draft(**_fields(item, source))._replace(status="pending", origin="inferred", created_at=None)


def _fields(item: Any, source: str) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise BadInput('it must be an object, such as {"text": "I live in York"}')
    fields = {key.lower(): value for key, value in item.items() if key.lower() in Draft._fields and value is not None}
    if "text" not in fields:
        raise BadInput("text is missing")
    if not isinstance(warnings := fields.get("warnings", []), list):
        raise BadInput("warnings must be a list of strings")
    for field in ("kind", "origin", "status", "importance"):
        if isinstance(value := fields.get(field), str):
            fields[field] = _CHOICES_AS_TYPED.get(value.strip().lower(), value)
    return {"source_id": source} | fields | {"warnings": tuple(warnings)}
