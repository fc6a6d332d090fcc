"""Opens the transcripts in a ZIP, and in the ZIPs within it, without unpacking anything to disk."""

import zipfile
from dataclasses import dataclass
from pathlib import PurePath

from memproposer.errors import BadTranscript
from memproposer.transcripts.bundles import holds_chats, holds_memories

MAX_BYTES = 1_000_000_000  # of one file, and of all that is unpacked from one archive
MAX_FILES = 100_000
MAX_DEPTH = 3
SUFFIXES = (".md", ".markdown", ".txt", ".json", ".jsonl", ".zip")
SIGNATURES = (b"PK\3\4", b"PK\5\6")


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


@dataclass
class Unpacking:
    """This counts what one archive holds, with all the archives within it, against the limits."""

    files: int = 0
    size: int = 0

    def transcripts_in(self, archive: zipfile.ZipFile, depth: int) -> list[zipfile.ZipInfo]:
        if depth > MAX_DEPTH:
            raise BadTranscript(f"archives are nested deeper than the limit of {MAX_DEPTH}: unpack them first")
        self.files += len(archive.infolist())
        if self.files > MAX_FILES:
            raise BadTranscript(f"the archive holds more than the limit of {MAX_FILES:,} files")
        members = _chosen(archive.infolist())
        if not members and depth == 1:
            raise BadTranscript(f"the archive holds no transcript ({', '.join(SUFFIXES)})")
        self.size += sum(member.file_size for member in members)
        if self.size > MAX_BYTES:
            raise BadTranscript(f"the archive unpacks to more than the limit of {MAX_BYTES // 10**6:,} MB")
        if not all(map(_is_ordinary, members)):
            raise BadTranscript("the archive has a password or an unusual compression: unpack it first")
        # In an archive within another, each step back unpacks the outer one's member again from its start.
        return sorted(members, key=lambda member: member.header_offset)


def _chosen(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    paths = {member: PurePath(member.filename) for member in members}
    visible = {member: path for member, path in paths.items() if not any(map(is_hidden, path.parts))}
    if any(map(holds_chats, visible.values())):
        return [member for member, path in visible.items() if holds_chats(path) or holds_memories(path)]
    return [member for member in visible if member.filename.lower().endswith(SUFFIXES)]


def _is_ordinary(member: zipfile.ZipInfo) -> bool:
    """With the other methods of compression, zipfile puts no bound on what one read unpacks."""
    has_password = member.flag_bits & 1
    return not has_password and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
