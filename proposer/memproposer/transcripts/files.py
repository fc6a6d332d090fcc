"""Finds the transcripts among the paths given, and tells each one's format by its content."""

import io
import json
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, NamedTuple, TextIO

from memcommon.decoding import ENCODINGS, decode
from memproposer.errors import BadTranscript
from memproposer.transcripts.conversation import Conversation
from memproposer.transcripts.exports import read_export
from memproposer.transcripts.json_items import MAX_CONVERSATION_CHARS, json_items
from memproposer.transcripts.markers import Markers, read_marked

MAX_BYTES = 1_000_000_000  # of one file, and of all that is unpacked from one archive
MAX_ARCHIVE_FILES = 100_000
_WHOLE_FILE_BYTES = 10_000_000  # a larger file is decoded as it is read
_SUFFIXES = (".md", ".markdown", ".txt", ".json", ".jsonl")
_NOT_TEXT = f"not text in {ENCODINGS}: save it as plain text in UTF-8"
# Text may open with a bracket too, as in "[10:02] Human:".
_OPENS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_EXPORTED_CHATS = re.compile(r"conversations(-\d+)?\.json")

Report = Callable[[str, str], None]  # takes a file's name, and what there is to say of it


class Transcript(NamedTuple):
    path: Path
    source: str


def find_transcripts(paths: Iterable[Path], skipped: Report, failed: Report) -> list[Transcript]:
    found: dict[str, Transcript] = {}
    for given in paths:
        is_folder = os.path.isdir(given)  # noqa: PTH112 (Path.is_dir raises where it may not look)
        for path in _walk(given, skipped, failed) if is_folder else [given]:
            source = str(path.relative_to(given)) if is_folder else path.name
            found.setdefault(os.path.realpath(path), Transcript(path, source))
    uses = Counter(transcript.source for transcript in found.values())
    # `forget --source` must be able to tell two files of one name apart.
    shared = os.path.commonpath([real for real, one in found.items() if uses[one.source] > 1] or ["/"])
    return [
        one._replace(source=os.path.relpath(real, shared)) if uses[one.source] > 1 else one
        for real, one in found.items()
    ]


def _walk(folder: Path, skipped: Report, failed: Report) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=lambda error: failed(error.filename, error.strerror or "")):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        links = [name for name in folders if Path(parent, name).is_symlink()]  # os.walk passes them over
        for path in (Path(parent, name) for name in sorted(names + links) if not _is_hidden(name)):
            if path.suffix.lower() in (*_SUFFIXES, ".zip"):
                yield path
            else:
                skipped(str(path), "name it on the command line to have it read")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def read_transcript(transcript: Transcript, markers: Markers | None, failed: Report) -> Iterator[Conversation]:
    path, source = transcript
    with _reporting(str(path), failed), path.open("rb") as file:
        if file.peek().startswith((b"PK\3\4", b"PK\5\6")):
            with zipfile.ZipFile(file) as archive:
                for member in _transcripts_in(archive):
                    with _reporting(f"{path}/{member.filename}", failed), archive.open(member) as packed:
                        yield from _read(packed, member.file_size, f"{source}/{member.filename}", markers)
        else:
            yield from _read(file, os.fstat(file.fileno()).st_size, source, markers)


@contextmanager
def _reporting(name: str, failed: Report) -> Iterator[None]:
    try:
        yield
    except BadTranscript as error:
        failed(name, str(error))
    except UnicodeError:
        failed(name, _NOT_TEXT)
    except OSError as error:
        failed(name, error.strerror or str(error))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        failed(name, f"the archive is damaged or incomplete ({error})")


def _transcripts_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    if len(archive.infolist()) > MAX_ARCHIVE_FILES:
        raise BadTranscript(f"the archive holds more than the limit of {MAX_ARCHIVE_FILES:,} files")
    members = [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(_SUFFIXES) and not any(map(_is_hidden, PurePath(member.filename).parts))
    ]
    # Beside their conversations, ChatGPT and Claude.ai pack account details and the files that were attached.
    members = [member for member in members if _EXPORTED_CHATS.fullmatch(PurePath(member.filename).name)] or members
    if not members:
        raise BadTranscript(f"the archive holds no transcript ({', '.join(_SUFFIXES)})")
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise BadTranscript(f"the archive unpacks to more than the limit of {MAX_BYTES // 10**6:,} MB")
    # zipfile puts no bound on what one read unpacks by the other methods.
    if any(one.flag_bits & 1 or one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
        raise BadTranscript("the archive has a password or an unusual compression: unpack it first")
    return members


def _read(file: IO[bytes], size: int, source: str, markers: Markers | None) -> Iterator[Conversation]:
    if size > MAX_BYTES:
        raise BadTranscript(f"larger than the limit of {MAX_BYTES // 10**6:,} MB")
    name = PurePath(source).name
    with _as_text(file) as stream:
        text = stream.read(4096)
        if name.lower().endswith((".json", ".jsonl")) or _OPENS_AS_JSON.match(text):
            yield from read_export(json_items(text, stream), source, name)
            return
        text += stream.read(MAX_CONVERSATION_CHARS)
    if len(text) > MAX_CONVERSATION_CHARS:
        raise BadTranscript(f"longer than the limit of {MAX_CONVERSATION_CHARS:,} characters")
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise BadTranscript(_NOT_TEXT)
    yield read_marked(text, source, name, markers)


def _as_text(file: IO[bytes]) -> TextIO:
    data = file.read(_WHOLE_FILE_BYTES + 1)
    if len(data) > _WHOLE_FILE_BYTES:
        file.seek(0)
        return io.TextIOWrapper(file, json.detect_encoding(data))
    if (text := decode(data)) is None:
        raise BadTranscript(_NOT_TEXT)
    return io.StringIO(text, newline=None)
