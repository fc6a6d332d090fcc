import contextvars
import logging
import subprocess
import sys

import pytest

from memproxy import logs
from memstore.copies import log_files
from memstore.operations import Operations
from memstore.store import Store

log = logging.getLogger("memproxy.test")


@pytest.fixture
def operations(memdir):
    return Operations(Store(memdir / "memstore.db"))


@pytest.fixture
def logging_to_file(operations, caplog):
    caplog.set_level(logging.DEBUG, "memproxy")
    return lambda: logs.log_file(operations.copies, operations.store, "4b")


@pytest.fixture
def path(memdir):
    return memdir / "logs/proxy-4b.log"


@pytest.mark.parametrize("quiet", [False, True])
def test_the_console_gets_no_text_not_even_from_an_exception(path, quiet):
    program = f"""
import logging, sys, threading
from memcommon.paths import memstore_db
from memproxy import logs
from memstore.copies import Copies
from memstore.store import Store

def fail():
    raise ValueError(sys.argv[1])

logs.start_logging(quiet={quiet})
store = Store(memstore_db())
with logs.log_file(Copies(store), store, "4b"):
    logging.getLogger("memproxy.x").info("chat request: 1 fact")
    logging.getLogger("memproxy.x").debug("reply: %s", sys.argv[1])
    logging.getLogger("asyncio").error(f"Exception in callback f({{sys.argv[1]}})", exc_info=ValueError())
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
"""
    console = subprocess.run([sys.executable, "-c", program, "warfarin"], capture_output=True, text=True).stderr
    assert "warfarin" not in console
    for phrase in ("chat request: 1 fact", "unexpected error in asyncio", "in fail", "ValueError"):
        assert phrase in console
    assert "chat request: 1 fact" in path.read_text()
    assert path.read_text().count("warfarin") == (0 if quiet else 3)


def test_a_forget_erases_the_text_and_keeps_the_rest(logging_to_file, operations, path):
    operations.add("I take warfarin")
    with logging_to_file():
        log.info("chat request: 1 fact")
        log.debug("reply: a blood thinner\n2027-01-04 12:00:00 posing as a line")
    operations.forget([1])
    assert [line[20:] for line in path.read_text().splitlines()] == ["chat request: 1 fact", log_files.ERASED]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_reply_that_ends_after_a_forget_is_not_logged(logging_to_file, operations, path):
    def chat():
        logs.text_is_as_of(operations.store.revision())
        operations.forget([1])
        log.debug("reply: warfarin")
        log.info("chat request: done")

    operations.add("I take warfarin")
    with logging_to_file():
        contextvars.copy_context().run(chat)
    assert [line[20:] for line in path.read_text().splitlines()] == ["chat request: done"]


def test_the_files_are_bounded_and_a_forget_reaches_both(logging_to_file, operations, path, monkeypatch):
    monkeypatch.setattr(log_files, "MAX_FILE_BYTES", 50_000)
    operations.add("I take warfarin")
    with logging_to_file():
        for _ in range(30):
            log.debug("sent as the question: %s", "warfarin " * 100_000)
    sizes = [file.stat().st_size for file in path.parent.iterdir()]
    assert len(sizes) == 2
    assert max(sizes) < 50_000 + 2 * logs.MAX_LINE_CHARS
    operations.forget([1])
    assert not any("warfarin" in file.read_text() for file in path.parent.iterdir())


def test_a_file_that_cannot_be_written_is_reported_once(logging_to_file, path, caplog):
    path.mkdir(parents=True)
    with logging_to_file():
        log.info("one")
        log.info("two")
    assert caplog.text.count("cannot write the log file") == 1
