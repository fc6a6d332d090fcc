"""The proxy's two logs. The console gets none of the operator's text, and the file, which a forget reaches, gets all.

The operator's text is logged at DEBUG only. An exception's message counts as text too. A record takes one line.
"""

import logging
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from memstore.copies import Copies, log_files
from memstore.entries import visible
from memstore.errors import StoreUnavailable
from memstore.store import Revision, Store

MAX_LINE_CHARS = 16_000
_PACKAGES = ("memproxy", "memstore")

log = logging.getLogger(__name__)
_text_revision: ContextVar[Revision | None] = ContextVar("text_revision", default=None)


def start_logging(*, quiet: bool) -> None:
    console = logging.StreamHandler()
    console.setLevel(logging.INFO)
    console.setFormatter(_ConsoleFormatter())
    console.addFilter(_is_news)
    logging.basicConfig(level=logging.WARNING, handlers=[console])
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(logging.INFO if quiet else logging.DEBUG)
    threading.excepthook = _log_thread_failure


@contextmanager
def log_file(copies: Copies, store: Store, profile: str) -> Iterator[None]:
    """Keep the log in the memory's folder too, while the block runs."""
    folder = log_files.folder_for(store.database.path)
    with suppress(OSError):  # the first line that cannot be written says why
        copies.register("log", folder)
    handler = _FileHandler(log_files.path_for(folder, profile), copies)
    handler.addFilter(_is_news)
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        handler.close()


def text_is_as_of(revision: Revision) -> None:
    """Have the text that this task logs from now on dropped, if anything is forgotten after that revision."""
    _text_revision.set(revision)


class _ConsoleFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = log_files.line(record.created, _without_text(record))
        if record.exc_info:
            frames = "".join(traceback.format_tb(record.exc_info[2]))
            return f"{line}\nTraceback (most recent call last):\n{frames}{type(record.exc_info[1]).__name__}"
        return line


class _FileHandler(logging.Handler):
    """A thread does the writing, because it has to wait while a forget runs."""

    def __init__(self, path: Path, copies: Copies) -> None:
        super().__init__()
        self._path = path
        self._copies = copies
        self._writer = ThreadPoolExecutor(max_workers=1, thread_name_prefix="log")
        self._has_failed = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.DEBUG:
            self._writer.submit(self._write, log_files.line(record.created, _without_text(record)), None)
        if log.isEnabledFor(logging.DEBUG) and (record.levelno == logging.DEBUG or record.exc_info):
            line = log_files.line(record.created, _one_line(self.format(record)), holds_text=True)
            self._writer.submit(self._write, line, _text_revision.get())

    def close(self) -> None:
        self._writer.shutdown()
        super().close()

    def _write(self, line: str, revision: Revision | None) -> None:
        try:
            with self._copies.unless_forgotten_since(revision) as allowed:
                if allowed:
                    log_files.append(self._path, line)
        except StoreUnavailable:
            pass  # nothing shows whether the text has been forgotten
        except OSError as error:
            if not self._has_failed:
                self._has_failed = True
                log.warning("WARNING: cannot write the log file %s: %s", self._path, error.strerror)


def _without_text(record: logging.LogRecord) -> str:
    # Where a library reports an exception, it may quote the arguments of the call that failed.
    if record.exc_info and not record.name.startswith(_PACKAGES):
        return f"WARNING: unexpected error in {record.name}"
    return _one_line(record.getMessage())


def _one_line(message: str) -> str:
    if len(message) > MAX_LINE_CHARS:
        half = MAX_LINE_CHARS // 2
        message = f"{message[:half]} [{len(message) - MAX_LINE_CHARS:,} characters left out] {message[-half:]}"
    return visible(message.replace("\n", "\\n"))


def _is_news(record: logging.LogRecord) -> bool:
    # Leaving a response unfinished is how the relay shows a client that the model broke off. It logs why itself.
    return not str(record.msg).startswith("ASGI callable returned without")


def _log_thread_failure(failure: threading.ExceptHookArgs) -> None:
    log.error("WARNING: a background thread failed", exc_info=failure.exc_value)
