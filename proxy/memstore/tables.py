"""Reads a spreadsheet that was saved as CSV or as tab-separated text."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from memcommon.file_dates import date_of, order_of_dates, with_year_first
from memcommon.notes import row_as_fact
from memstore.entries import Draft
from memstore.errors import BadInput
from memstore.records import DATE_KEYS, IS_A_CHAT, TEXT_KEYS, own_draft

_DELIMITERS = "\t,;|"
_LINES_SEARCHED = 20  # for the header, which may stand below a title
_LONGEST_HEADER = 2_000
_TEXT_COLUMNS = (*TEXT_KEYS[:-1], "facts", "memories", "note", "notes")
_OWN_COLUMNS = ("kind", "origin", "importance", "status", "quote", "source_id", "sentence")
_IDLE_COLUMNS = ("id", "warnings", "importance_set")
_ALIASES = {"expires": "expires_on", "expiry": "expires_on", "source": "source_id"}
_COLUMN_NAME = re.compile(r"(?:[^\W\d]++[ .-]?){1,3}")
_STARTS_AS_A_VALUE = re.compile(r"\d|I |My ")
_WHOLE_NUMBER = re.compile(r"^'?(\d)(?:[.,]0+)?(?:E\+00)?$")
_NO_VALUE = ("", "-", "n/a", "na", "null", "none")
_SPEAKER_COLUMNS = ("role", "author", "sender", "speaker")


class Header(NamedTuple):
    line: int  # counted from 0
    delimiter: str
    names: list[str]  # as written

    @property
    def keys(self) -> list[str]:
        keys = [re.sub(r"[\s-]+", "_", name.lower()) for name in self.names]
        return [_ALIASES.get(key, key) for key in keys]

    @property
    def text_key(self) -> str | None:
        keys = self.keys
        return next((key for key in _TEXT_COLUMNS if key in keys), None)


def find_header(lines: Sequence[str], *, is_named_as_table: bool) -> Header | None:
    """Return None if the lines are no table. Standard input has no name, so the content must be able to tell."""
    headers = [
        Header(index, delimiter, _cells(line, delimiter))
        for index, line in enumerate(lines[:_LINES_SEARCHED])
        for delimiter in _DELIMITERS
        if line.strip() and len(line) <= _LONGEST_HEADER and not line.lstrip().startswith("|")
    ]
    named = [header for header in headers if header.text_key and _has_columns(header, lines)]
    if named:
        return named[0]
    first_row = [header for header in headers if header.line == headers[0].line]
    for header in first_row:
        if _heads_even_rows(header, lines, is_named_as_table=is_named_as_table):
            return header
    if first_row and first_row[0].text_key and (is_named_as_table or first_row[0].keys == ["text"]):
        return first_row[0]  # of one column, whose commas are then text
    return None


def rows_below(header: Header, lines: Sequence[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each row that has any, with its line number."""
    start = header.line + 1
    below = (line.strip(" ") + "\n" for line in islice(lines, start, None))
    reader = csv.reader(below, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    first_line = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and cells not in (header.names, ["```"]):
                yield first_line, cells
            first_line = start + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{name}, line {first_line}: a quotation mark is out of place ({error})") from None


class Table:
    def __init__(self, header: Header, lines: Sequence[str]) -> None:
        self._date_order = order_of_dates(line for line in lines if "/" in line)
        self._names = header.names
        self._keys = header.keys
        self._text_key = header.text_key
        self._date_key = next((key for key in DATE_KEYS if key in self._keys), None)
        self._understood = {self._text_key, "expires_on", *DATE_KEYS, *_OWN_COLUMNS, *_IDLE_COLUMNS}

    def drafts_of(self, cells: list[str], source: str) -> list[Draft]:
        if any(cells[len(self._keys) :]):
            raise BadInput("it has more cells than the header: put a text that holds a comma in quotation marks")
        row = {key: cell for key, cell in zip(self._keys, cells, strict=False) if cell.lower() not in _NO_VALUE}
        if any(row.get(key, "").lower() in ("assistant", "ai") for key in _SPEAKER_COLUMNS):
            raise BadInput(IS_A_CHAT)
        if self._text_key is None:
            return [Draft(row_as_fact(self._names, cells), status="pending", source_id=source)]
        if self._text_key not in row:
            raise BadInput(f"its cell in the column {self._text_key} is empty")
        fields = {key: row[key] for key in _OWN_COLUMNS if key in row}
        if "importance" in fields:
            fields["importance"] = _WHOLE_NUMBER.sub(r"\1", fields["importance"])
        draft = own_draft(fields | {"text": row[self._text_key]}, source)
        draft = draft._replace(said_on=self._date(row, self._date_key), expires_on=self._date(row, "expires_on"))
        if not self._understood.issuperset(row) and draft.status == "approved":
            # Another column may say whom the fact is about, so the card shows the whole row.
            draft = draft._replace(status="pending", quote=draft.quote or row_as_fact(self._names, cells))
        return [draft]

    def _date(self, row: dict[str, str], key: str | None) -> str | None:
        if key is None or key not in row:
            return None
        written = row[key]
        day = date_of(with_year_first(written, self._date_order) if self._date_order else written)
        if day is None:
            raise BadInput(f"{key} is {written[:40]!r}, which is no date or reads two ways: write it as YYYY-MM-DD")
        return day.isoformat()


def _has_columns(header: Header, lines: Sequence[str]) -> bool:
    """A line of a plain list, such as "Notes, pens and tea", is followed by none with its delimiter."""
    below = [line for line in lines[header.line + 1 : header.line + _LINES_SEARCHED] if line.strip()]
    are_names = all(len(name.split()) <= 3 and not _STARTS_AS_A_VALUE.match(name) for name in header.names)
    has_own_column = any(key in _OWN_COLUMNS for key in header.keys)
    with_delimiter = sum(header.delimiter in line for line in below)
    return len(header.names) > 1 and are_names and (has_own_column or 2 * with_delimiter >= len(below))


def _heads_even_rows(header: Header, lines: Sequence[str], *, is_named_as_table: bool) -> bool:
    """Recognise a table whose columns have unknown names. People put a space after a comma, and programs do not."""
    if len(header.names) < 2 or not all(_COLUMN_NAME.fullmatch(name[:40]) for name in header.names):
        return False
    if any(map(_STARTS_AS_A_VALUE.match, header.names)):
        return False
    if f"{header.delimiter} " in lines[header.line] and not is_named_as_table:
        return False
    below = [line for line in lines[header.line + 1 : header.line + _LINES_SEARCHED] if line.strip()]
    widths = {len(_cells(line[:_LONGEST_HEADER], header.delimiter)) for line in below}
    return widths == {len(header.names)}


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
