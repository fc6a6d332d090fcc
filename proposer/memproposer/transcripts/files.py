"""Finds the transcripts among the paths given, and tells each one's format by its content."""

import codecs
import csv
import io
import os
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from memcommon.decoding import encoding_of
from memcommon.file_dates import date_in
from memcommon.json_items import BadJson, json_items
from memproposer.errors import BadTranscript
from memproposer.transcripts import archives
from memproposer.transcripts.bundles import export_folders, holds_chats, holds_memories
from memproposer.transcripts.conversation import Conversation
from memproposer.transcripts.exports import read_export
from memproposer.transcripts.formats import WRAPPERS
from memproposer.transcripts.markers import Markers, read_marked
from memproposer.transcripts.messages import first_of, is_message

MAX_CONVERSATION_CHARS = 50_000_000
MAX_TEXT_LINES = 2_000_000
_SAMPLE_BYTES = 10_000_000  # The encoding is told from these.
_BLOCK_BYTES = 2**20
_NOT_TEXT = "not text, or in mixed encodings: save it as plain text in UTF-8"
# Text may open with a bracket too, as in "[10:02] Human:".
_OPENS_AS_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
_OPENS_AS_HTML = re.compile(r"\s*+<(?:!doctype html|html)\b", re.IGNORECASE)

Report = Callable[[str, str], None]  # takes a file's name, and what there is to say of it


class Transcript(NamedTuple):
    path: Path
    source: str


def find_transcripts(paths: Iterable[Path], skipped: Report, failed: Report) -> list[Transcript]:
    found: dict[str, Transcript] = {}
    for given in paths:
        if os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            for path in _transcripts_below(given, skipped, failed):
                found.setdefault(os.path.realpath(path), Transcript(path, str(path.relative_to(given))))
        else:
            found.setdefault(os.path.realpath(given), Transcript(given, given.name))
    # `forget --source` must be able to tell two files of one name apart.
    uses = Counter(transcript.source for transcript in found.values())
    namesakes = [real_path for real_path, transcript in found.items() if uses[transcript.source] > 1]
    shared = os.path.commonpath(namesakes or ["/"])
    for real_path in namesakes:
        found[real_path] = found[real_path]._replace(source=os.path.relpath(real_path, shared))
    return list(found.values())


def _transcripts_below(folder: Path, skipped: Report, failed: Report) -> Iterator[Path]:
    paths = {path: path.absolute() for path in _walk(folder, failed)}
    exports = export_folders(paths.values())
    passed_over: Counter[Path] = Counter()
    for path, absolute in paths.items():
        export = next((parent for parent in absolute.parents if parent in exports), None) if exports else None
        if holds_chats(absolute) or holds_memories(absolute):
            yield path
        elif export:
            passed_over[export] += 1
        elif path.suffix.lower() in archives.SUFFIXES:
            yield path
        else:
            skipped(str(path), "name it on the command line to have it read")
    for export, count in passed_over.items():
        why = "they are an export's attachments and account details. Keep your own transcripts in another folder"
        skipped(f"{count:,} of the files in {os.path.relpath(export)}", why)


def _walk(folder: Path, failed: Report) -> Iterator[Path]:
    def report(error: OSError) -> None:
        failed(error.filename, error.strerror or "")

    for parent, folders, names in os.walk(folder, onerror=report):
        folders[:] = sorted(name for name in folders if not archives.is_hidden(name))
        links = [name for name in folders if Path(parent, name).is_symlink()]  # os.walk passes them over
        yield from (Path(parent, name) for name in sorted(names + links) if not archives.is_hidden(name))


def read_transcript(transcript: Transcript, markers: Markers | None, failed: Report) -> Iterator[Conversation]:
    path, source = transcript
    reader = _Reader(transcript, markers, failed)
    with _reporting(str(path), failed), path.open("rb") as file:
        if file.peek().startswith(archives.SIGNATURES):
            yield from reader.read_archive(file)
        elif os.fstat(file.fileno()).st_size > archives.MAX_BYTES:
            raise BadTranscript(f"larger than the limit of {archives.MAX_BYTES // 10**6:,} MB")
        else:
            yield from _read_file(file, source, markers)


@dataclass
class _Reader:
    transcript: Transcript
    markers: Markers | None
    failed: Report
    unpacking: archives.Unpacking = field(default_factory=archives.Unpacking)

    def read_archive(self, file: IO[bytes], within: str = "", depth: int = 1) -> Iterator[Conversation]:
        with zipfile.ZipFile(file) as archive:
            for member in self.unpacking.transcripts_in(archive, depth):
                name = f"{within}/{member.filename}"
                with _reporting(f"{self.transcript.path}{name}", self.failed), archive.open(member) as packed:
                    if name.lower().endswith(".zip"):
                        yield from self.read_archive(packed, name, depth + 1)
                    else:
                        yield from _read_file(packed, self.transcript.source + name, self.markers)


@contextmanager
def _reporting(name: str, failed: Report) -> Iterator[None]:
    try:
        yield
    except (BadTranscript, BadJson, csv.Error) as error:
        failed(name, str(error))
    except UnicodeError:
        failed(name, _NOT_TEXT)
    except OSError as error:
        failed(name, error.strerror or str(error))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        failed(name, f"the archive is damaged or incomplete ({error})")


def _read_file(file: IO[bytes], source: str, markers: Markers | None) -> Iterator[Conversation]:
    name = PurePath(source).name
    day = date_in(name)  # as in the names of the proxy's own recordings
    for conversation in _conversations(file, source, name, markers):
        if conversation.identity == name:
            conversation.own_turns = [turn._replace(said_on=turn.said_on or day) for turn in conversation.own_turns]
        yield conversation


def _conversations(file: IO[bytes], source: str, name: str, markers: Markers | None) -> Iterable[Conversation]:
    sample = file.read(_SAMPLE_BYTES)
    blocks = chain([sample], iter(partial(file.read, _BLOCK_BYTES), b""))
    decoded = codecs.iterdecode(blocks, encoding_of(sample))
    start = next(decoded, "")
    pieces = chain([start], decoded)
    suffix = PurePath(name).suffix.lower()
    if "\0" in start or start.startswith(("%PDF-", "{\\rtf")):
        raise BadTranscript(_NOT_TEXT)
    if suffix in (".html", ".htm") or _OPENS_AS_HTML.match(start):
        raise BadTranscript(
            "a web page, in which the speakers cannot be told apart: give the export's conversations.json, "
            "or have Google Takeout export My Activity as JSON"
        )
    if name.startswith("manifest-") and suffix == ".json":
        raise BadTranscript("only a list of links: download conversations-000.zip and the others that it names")
    if suffix in (".json", ".jsonl") or _OPENS_AS_JSON.match(start):
        return read_export(json_items(pieces, MAX_CONVERSATION_CHARS, WRAPPERS), source, name)
    if suffix == ".csv":
        return read_export(_chats_in_table(_whole_text(pieces)), source, name)
    return [read_marked(_whole_text(pieces), source, name, markers)]


def _whole_text(pieces: Iterable[str]) -> str:
    chars = 0
    kept = []
    for piece in pieces:
        chars += len(piece)
        if chars > MAX_CONVERSATION_CHARS:
            raise BadTranscript(f"longer than the limit of {MAX_CONVERSATION_CHARS:,} characters")
        kept.append(piece)
    text = "".join(kept).replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_TEXT_LINES:
        raise BadTranscript(f"longer than the limit of {MAX_TEXT_LINES:,} lines")
    return text


def _chats_in_table(text: str) -> list[Any]:
    """Copilot, for one, exports a table with a row for each message."""
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    chats = defaultdict(list)
    for cells in csv.DictReader(io.StringIO(text), delimiter=delimiter):
        row = {str(column).strip().lower(): cell for column, cell in cells.items()}
        if not is_message(row):
            raise BadTranscript("a table of messages needs the columns role and text; `memstore import` reads facts")
        chats[first_of(row, ("conversation", "title"))].append(row)
    return [{"title": title, "messages": rows} for title, rows in chats.items()]
