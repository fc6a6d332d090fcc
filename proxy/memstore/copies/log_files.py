"""The proxies' log files. Lines that hold the operator's text are marked, and a forget erases all of those."""

import re
import time
from pathlib import Path

from memcommon.files import DRAFT_SUFFIX, private, write_file
from memcommon.paths import memstore_db
from memstore.copies.forgotten import Forgotten

MAX_FILE_BYTES = 4 << 20  # a profile has the file that is being written, and the one before it
ERASED = "a forget has erased the detailed lines up to here"

_TEXT_MARK = "| "
_LINE_WITHOUT_TEXT = re.compile(rb"^[\d-]{10} [\d:]{8} (?!\| ).*\n", re.MULTILINE)


def default_place() -> Path:
    return folder_for(memstore_db())


def folder_for(database: Path) -> Path:
    return database.parent / "logs"


def path_for(folder: Path, profile: str) -> Path:
    return folder / f"proxy-{profile}.log"


def older(path: Path) -> Path:
    return path.with_name(f"{path.name}.1")


def line(seconds: float, message: str, *, holds_text: bool = False) -> str:
    moment = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
    mark = _TEXT_MARK if holds_text else ""
    return f"{moment} {mark}{message}"


def append(path: Path, line: str) -> None:
    """The file is opened for each line, because a forget replaces it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "ab", opener=private) as file:
        file.write(f"{line}\n".encode())
        is_full = file.tell() >= MAX_FILE_BYTES
    if is_full:
        path.replace(older(path))


def forget(folder: Path, forgotten: Forgotten) -> None:
    """A line may hold half a word or a stage's rewording, so none is judged by its content."""
    for draft in folder.glob(f".proxy-*{DRAFT_SUFFIX}"):
        draft.unlink()
    for path in [*folder.glob("proxy-*.log"), *folder.glob("proxy-*.log.1")]:
        lines = path.read_bytes()
        kept = b"".join(_LINE_WITHOUT_TEXT.findall(lines))
        if kept != lines:
            write_file(path, kept + f"{line(time.time(), ERASED)}\n".encode())
