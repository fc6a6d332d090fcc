"""The files that carry entries in and out: imports, proposals and exports. A file is read whole or not at all."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any

from llamalink.decoding import ENCODINGS, decode
from memstore.entries import IMPORTANCES, KINDS, ORIGINS, STATUSES, Draft, Entry, checked, visible
from memstore.errors import BadInput
from memstore.schema import SQLITE_SIGNATURE

MAX_FILE_BYTES = 100 * 2**20
MAX_ENTRIES = 500_000
MAX_LINES = 2 * MAX_ENTRIES
MAX_NESTING = 32

# A typed line may open with a bracket too, as in "[work] I use Vim".
_OPENS_AS_JSON = re.compile(r"""\s*(?:\{|\[(?![^][{}"']*\][ \t]*\S))""")
_TEXT_KEY = re.compile(r"""["'“]text["'”]\s*:""")
_BULLET = re.compile(r"(?:[-*+–—]\s+|[•◦▪‣·]\s*|\d{1,3}[.)]\s+)?(?:\[[ xX]\]\s+)?")
_LAYOUT = re.compile(r"#{1,6}\s.*|```\w*|[-*+=_#•–—\s]*")  # headings, fences, rules and empty bullets
_CHOICES_AS_TYPED = {str(choice): choice for choice in (*KINDS, *ORIGINS, *STATUSES, *IMPORTANCES)}
_LIST_OPENING = re.compile(r"\s*\[\s*")
_LIST_SEPARATOR = re.compile(r"\s*(?:,\s*|(?=\]\s*\Z))")
_LIST_CLOSING = re.compile(r"\]\s*")
_decode_item = json.JSONDecoder().raw_decode
_encode_readably = json.JSONEncoder(ensure_ascii=False).encode


def read_import(data: bytes, name: str) -> list[Draft]:
    """What `export_json` writes, or plain text with a fact a line."""
    if name.lower().endswith((".csv", ".tsv")):
        raise BadInput(f"{name} is a table: save its column of facts as a .txt file, a fact a line")
    text = _decode(data, name)
    if name.lower().endswith(".json") or _OPENS_AS_JSON.match(text) or _TEXT_KEY.search(text):
        return _drafts(name, "item", _parse_list(text, name), _from_export)
    lines = re.split(r"\r\n?|\n", text, maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES and lines[-1]:
        raise BadInput(f"{name} has more than the limit of {MAX_LINES:,} lines")
    return _drafts(name, "line", lines, _from_line)


def read_proposals(data: bytes, name: str) -> list[Draft]:
    return _drafts(name, "item", _parse_list(_decode(data, name), name), _from_proposal)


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


def _decode(data: bytes, name: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{name} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    if data.startswith(SQLITE_SIGNATURE):
        raise BadInput(f"{name} is a database: `memstore restore` reads a backup")
    if (text := decode(data)) is None:
        raise BadInput(f"{name} is not text in {ENCODINGS}: save it as UTF-8")
    return text


def _parse_list(text: str, name: str) -> Iterator[Any]:
    """Item by item: parsed all at once, a file near the limit would not fit in the container's memory."""
    try:
        if not (opening := _LIST_OPENING.match(text)):
            problem = "is empty" if not text or text.isspace() else "is not a JSON list"
            raise BadInput(f'{name} {problem}: it should look like [{{"text": "I live in York"}}]')
        at = opening.end()
        while not _LIST_CLOSING.fullmatch(text, at):
            item, at = _decode_item(text, at)
            if _nests_deeper(item, MAX_NESTING - 1):
                raise RecursionError
            if not (separator := _LIST_SEPARATOR.match(text, at)):
                raise json.JSONDecodeError("Expecting a comma, or a ] that ends the file", text, at)
            at = separator.end()
            yield item
    except RecursionError:
        raise BadInput(f"{name} nests deeper than the limit of {MAX_NESTING} levels") from None
    except ValueError as error:
        raise BadInput(f"{name} is not valid JSON: {error}") from None


def _nests_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, (list, dict)):
        return False
    children = value.values() if isinstance(value, dict) else value
    return not levels or any(_nests_deeper(child, levels - 1) for child in children if not isinstance(child, str))


def _drafts(name: str, unit: str, items: Iterable[Any], convert: Callable[[Any, str], Draft | None]) -> list[Draft]:
    """An item that names no source has the file as its source, so that `forget --source` can take a load back."""
    source = visible(PurePath(name).name)
    drafts = []
    for number, item in enumerate(items, 1):
        try:
            if draft := convert(item, source):
                drafts.append(checked(draft))
        except BadInput as error:
            raise BadInput(f"{name}, {unit} {number}: {error}") from None
        if len(drafts) > MAX_ENTRIES:
            raise BadInput(f"{name} has more than the limit of {MAX_ENTRIES:,} entries")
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
