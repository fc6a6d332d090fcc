"""The files that carry entries in and out: imports, proposals and exports. A file is read whole or not at all."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from memcommon.decoding import decode, encoding_of
from memcommon.json_items import BadJson, json_items
from memcommon.labels import Role, label_of
from memcommon.notes import read_notes
from memcommon.speakers import find_pair
from memstore import records, tables
from memstore.entries import Draft, Entry, checked, visible
from memstore.errors import BadInput
from memstore.schema import SQLITE_SIGNATURE


class Limits(NamedTuple):
    """These say what one file may hold. Together they bound the memory that loading it takes."""

    size: int  # in bytes
    entries: int
    standing_chars: float = math.inf  # of corrections and importance 3, which the proxy handles at every chat

    @property
    def lines(self) -> int:
        return 2 * self.entries


FILE_LIMITS = Limits(100 * 2**20, 500_000)
MAX_ITEM_CHARS = 1_000_000
MAX_NAME_BYTES = 255  # as in a file system. The name is stored with each entry.
_PIECE_CHARS = 2**16
_LINES_SEARCHED_FOR_SPEAKERS = 2_000

# A typed line may open with a bracket too, as in "[work] I use Vim".
_OPENS_AS_JSON = re.compile(r"""\s*+(?:\{|\[(?![^][{}"']*+\][ \t]*+\S))""")
_JSON_KEY = re.compile(r"""["'“](?:text|memory)["'”]\s*+:""")
_OPENS_AS_MARKUP = re.compile(r"\s*+(?:<(?:!doctype|html|\?xml)|\{\\rtf|%PDF-)", re.IGNORECASE)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*+m")
_EXAMPLE = 'it should look like [{"text": "I live in York"}]'
_encode_readably = json.JSONEncoder(ensure_ascii=False).encode


class _Parts(NamedTuple):
    """A file's items or lines, each with its number, and the way to make drafts of one from a source."""

    unit: str
    numbered: Iterable[tuple[int, Any]]
    drafts_of: Callable[[Any, str], Iterable[Draft]]


def read_import(data: bytes, name: str, limits: Limits = FILE_LIMITS) -> list[Draft]:
    """Read an export, a list, notes or a table. Whatever had to be interpreted is pending."""
    text = _decode(data, name, limits)
    if name.lower().endswith((".json", ".jsonl")) or _OPENS_AS_JSON.match(text) or _JSON_KEY.search(text):
        return _drafts(name, _Parts("item", enumerate(_items(text, name), 1), records.drafts_of), limits)
    drafts = _drafts(name, _parts_of_text(text, name, limits), limits)
    if text.isascii():
        return drafts
    encoding = encoding_of(data)
    return [_pending_if_ambiguous(draft, encoding) for draft in drafts]


def read_proposals(data: bytes, name: str, limits: Limits = FILE_LIMITS) -> list[Draft]:
    items = enumerate(_items(_decode(data, name, limits), name), 1)
    return _drafts(name, _Parts("item", items, records.proposals_of), limits)


def export_json(entries: Iterable[Entry]) -> Iterator[str]:
    """Yield a JSON list in pieces, an entry a line, so that it can be read, searched and compared as text."""
    separator = ""
    yield "["
    for entry in entries:
        yield f"{separator}\n  {entry_json(entry)}"
        separator = ","
    yield "\n]\n" if separator else "]\n"


def entry_json(entry: Entry) -> str:
    """The line stays readable in any script. Only the characters that could hide, or drive a terminal, are escaped."""
    line = _encode_readably(entry._asdict())
    if line.isprintable():
        return line
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in line)


def _decode(data: bytes, name: str, limits: Limits) -> str:
    if len(data) > limits.size:
        raise BadInput(f"{name} is larger than the limit of {limits.size // 2**20} MB")
    if data.startswith(SQLITE_SIGNATURE):
        raise BadInput(f"{name} is a database: `memstore restore` reads a backup")
    text = decode(data)
    if text is None or _OPENS_AS_MARKUP.match(text):
        raise BadInput(f"{name} is not text: save it as plain text or CSV, or unpack it if it is an archive")
    return text


def _pending_if_ambiguous(draft: Draft, encoding: str) -> Draft:
    """A short file can fit two code pages of the Latin alphabet, in which one byte is "£" or "Ł"."""
    if encoding not in ("Windows-1250", "Windows-1254"):
        return draft
    western = draft.text.encode(encoding, errors="replace").decode("cp1252", errors="replace")
    if western == draft.text:
        return draft
    return draft._replace(status="pending", warnings=(*draft.warnings, "check its letters: the file is not Unicode"))


def _items(text: str, name: str) -> Iterator[Any]:
    if not text or text.isspace():
        raise BadInput(f"{name} is empty: {_EXAMPLE}")
    if not _OPENS_AS_JSON.match(text):
        raise BadInput(f"{name} is not a JSON list: {_EXAMPLE}")
    pieces = (text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS))
    try:
        yield from json_items(pieces, MAX_ITEM_CHARS, records.WRAPPERS)
    except BadJson as error:
        raise BadInput(f"{name}: {error}") from None


def _parts_of_text(text: str, name: str, limits: Limits) -> _Parts:
    text = _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    if text.count("\n") >= limits.lines:
        raise BadInput(f"{name} has more than the limit of {limits.lines:,} lines")
    lines = text.split("\n")
    is_named_as_table = name.lower().endswith((".csv", ".tsv"))
    header = tables.find_header(lines, is_named_as_table=is_named_as_table)
    if header:
        return _Parts("line", tables.rows_below(header, lines, name), tables.Table(header, lines).drafts_of)
    if is_named_as_table and text.strip():
        raise BadInput(f'{name} is a table with no known header: put a row on top that names the facts\' column "text"')
    if _is_chat(lines[:_LINES_SEARCHED_FOR_SPEAKERS]):
        raise BadInput(f"{name}: {records.IS_A_CHAT}")
    notes = ((note.line, note) for note in read_notes(text))
    return _Parts("line", notes, records.drafts_of_note)


def _is_chat(lines: list[str]) -> bool:
    if sum(line.startswith((">>> ", "⏺ ")) for line in lines) > 1:  # as copied from a terminal
        return True
    labels = filter(None, (label_of(index, line) for index, line in enumerate(lines)))
    pair = find_pair(list(labels), lines)
    if pair is None or not pair.exchanges:
        return False
    # A list may well have lines that start with "Me:" and "Orla:".
    return pair.first.name != "me" or pair.second.role is Role.ASSISTANT


def _drafts(name: str, parts: _Parts, limits: Limits) -> list[Draft]:
    """A draft that names no source has the file as its source, so that `forget --source` can take a load back."""
    source = visible(PurePath(name).name)
    if len(source.encode()) > MAX_NAME_BYTES:
        raise BadInput(f"the file's name is longer than the limit of {MAX_NAME_BYTES} bytes")
    drafts = []
    totals = _Totals(limits)
    for number, part in parts.numbered:
        try:
            for draft in parts.drafts_of(part, source):
                drafts.append(checked(draft))
                totals.add(drafts[-1])
        except BadInput as error:
            raise BadInput(f"{name}, {parts.unit} {number}: {error}") from None
    return drafts


class _Totals:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._entries = self._warnings = self._chars = self._standing_chars = 0

    def add(self, draft: Draft) -> None:
        self._entries += 1
        self._warnings += len(draft.warnings)
        self._chars += len(draft.text)  # A heading is repeated in each of its facts.
        if draft.importance == 3 or draft.kind == "correction":
            self._standing_chars += len(draft.text)
        for what, count, limit in (
            ("entries", self._entries, self._limits.entries),
            ("warnings", self._warnings, 4 * self._limits.entries),
            ("characters", self._chars, self._limits.size),
            ("characters that would stand in every chat", self._standing_chars, self._limits.standing_chars),
        ):
            if count > limit:
                raise BadInput(f"the file has more than the limit of {limit:,} {what}")
