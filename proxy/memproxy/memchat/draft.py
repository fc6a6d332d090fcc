"""Passes the line that is being typed to the proxy, so that the model reads it before Enter is pressed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

LOOK_SECONDS = 0.2
SETTLED_SECONDS = 0.8


class Send(Protocol):
    def __call__(self, text: str, *, settled: bool) -> None: ...


@contextmanager
def watching_draft(read: Callable[[], str], send: Send) -> Iterator[None]:
    """No draft is sent after the block has ended, so none can overtake the message."""
    has_ended = threading.Event()
    watcher = threading.Thread(target=_watch, args=[read, send, has_ended], name="draft", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        has_ended.set()
        watcher.join()


def _watch(read: Callable[[], str], send: Send, has_ended: threading.Event) -> None:
    last_text = ""
    changed_at = 0.0
    is_settled = True
    while not has_ended.wait(LOOK_SECONDS):
        text = read()
        if text.startswith("/"):  # the terminal chat's own commands
            text = ""
        if text != last_text:
            last_text = text
            changed_at = time.monotonic()
            is_settled = False
            send(text, settled=False)
        elif not is_settled and time.monotonic() - changed_at >= SETTLED_SECONDS:
            is_settled = True
            send(text, settled=True)
