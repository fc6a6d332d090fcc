"""Keeps an index in step with the store from a background thread, whichever process made the changes."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from memstore.entries import Entry
from memstore.errors import StoreUnavailable
from memstore.store import Filter, Revision, Store

log = logging.getLogger(__name__)

_BATCH = 1_000
_PATIENCE_SECONDS = 5
# About a second's work each. Beyond them, questions are answered from the part of the index that is ready.
_MANY_TO_READ = 20_000
_MANY_PUT_OFF = 1_000


class Index(Protocol):
    def clear(self) -> None: ...

    def update(self, ids: Sequence[int], live: Sequence[Entry]) -> None:
        """Drop the entries with these ids, and take in those of them that are live."""

    def work(self) -> int:
        """Do a little of what `update` put off, and say how many entries remain."""
        return 0

    def save(self, *, is_last: bool) -> None:
        """Store what was worked out. No question is kept waiting by this."""
        return


IndexT = TypeVar("IndexT", bound=Index)


class IndexUpdater(Generic[IndexT]):
    """`open_index` runs in the background on first use. It may be slow, and gives None if there can be no index."""

    def __init__(self, store: Store, open_index: Callable[[], IndexT | None]) -> None:
        self.index: IndexT | None = None
        self.remaining = 0  # entries
        self._store = store
        self._open_index = open_index
        self._revision: Revision | None = None
        self._unread: list[int] = []  # the newest change is last, and is read first

        self._progress = threading.Condition()
        self._thread: threading.Thread | None = None
        self._asked = self._served = 0
        self._is_long_job = self._is_stalled = self._is_closed = False

    @property
    def progress(self) -> tuple[Revision | None, int]:
        """A value that differs whenever the index does."""
        return self._revision, self.remaining

    def follow(self, revision: Revision) -> int:
        """Start on whatever is new. The ticket is served once the newest changes are in the index."""
        with self._progress:
            if self._is_closed or (revision == self._revision and (self._thread or not self.remaining)):
                return 0
            self._asked += 1
            if self._thread is None:
                # A daemon, so that a download that hangs cannot keep the program from ending.
                self._thread = threading.Thread(target=self._run, name="recall-index", daemon=True)
                self._thread.start()
            return self._asked

    def await_ticket(self, ticket: int) -> None:
        """Wait for a short job to end. Of a long one, wait only for the newest changes."""

        def is_ready() -> bool:
            is_served = self._served >= ticket and (self._is_long_job or not self.remaining)
            return is_served or self._is_stalled or self._thread is None

        with self._progress:
            if not self._progress.wait_for(is_ready, _PATIENCE_SECONDS):
                self._is_stalled = True  # so that only one question pays for a slow download

    def join(self, seconds: float) -> bool:
        """Whether all the work had ended within that time."""
        with self._progress:
            return self._progress.wait_for(lambda: self._thread is None, seconds)

    def close(self) -> None:
        self._is_closed = True
        self.join(1)

    def _run(self) -> None:
        try:
            self.index = self.index or self._open_index()
            if self.index is None:
                self._is_closed = True
                return
            while True:
                self._step(self.index)
                self.index.save(is_last=self._is_closed or not self.remaining)
                with self._progress:
                    if self._is_closed or (not self.remaining and self._served == self._asked):
                        self._retire()
                        return
        except StoreUnavailable as error:
            log.debug("indexing stopped: %s", error)  # whoever asks a question meets the same error, and reports it
        finally:
            self._retire()

    def _retire(self) -> None:
        with self._progress:
            if self._thread is threading.current_thread():
                self._thread = None
                self._progress.notify_all()

    def _step(self, index: Index) -> None:
        ticket = self._asked
        revision = self._store.revision()
        if revision != self._revision:
            self._note_changes(index, revision)
        batch = self._unread[-_BATCH:]
        if batch:
            index.update(batch, [entry for entry in self._store.get_many(batch) if entry.live])
            del self._unread[-_BATCH:]
        put_off = index.work()

        with self._progress:
            self._revision, self._served, self._is_stalled = revision, ticket, False
            self.remaining = len(self._unread) + put_off
            was_long = self._is_long_job and self.remaining > 0
            self._is_long_job = was_long or len(self._unread) > _MANY_TO_READ or put_off > _MANY_PUT_OFF
            self._progress.notify_all()

    def _note_changes(self, index: Index, revision: Revision) -> None:
        changed = self._revision and self._store.changed_since(self._revision)
        if self._revision is None or changed is None:
            index.clear()
            self._unread = self._store.ids(Filter("approved"))
            return
        if revision.epoch != self._revision.epoch:
            # Entries expire without a write, so the log of changes does not have them.
            self._unread += self._store.expired_ids()
        self._unread += changed
