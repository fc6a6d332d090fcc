"""Writes a terminal chat turn by turn, in a form that the proposer reads and a forget reaches."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memcommon.paths import memstore_db
from memstore.copies import Copies, chats
from memstore.store import Revision, Store


class TranscriptFile:
    """Each turn is added to the file as it then is, so that a turn which a forget has blanked stays blank.

    The methods raise OSError or StoreUnavailable.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._store = Store(memstore_db())
        self._asked_at: Revision | None = None

    def add_question(self, text: str) -> None:
        if self._store.database.path.exists():
            self._asked_at = self._store.revision()
        self._add("user", text)

    def add_reply(self, text: str) -> None:
        self._add("assistant", text)

    def _add(self, role: str, text: str) -> None:
        turn = {"role": role, "content": text, "created_at": chats.local_time()}
        with self._unless_forgotten() as allowed:
            turns = self._turns()
            is_asked_again = any((last["role"], last["content"]) == (role, text) for last in turns[-1:])
            if allowed and not is_asked_again:
                chats.write(self.path, {"messages": [*turns, turn]})

    def _turns(self) -> list[dict[str, str]]:
        transcript = chats.read(self.path) if self.path.exists() else None
        return transcript["messages"] if transcript else []

    @contextmanager
    def _unless_forgotten(self) -> Iterator[bool]:
        if self._asked_at is None:  # the memory is on another machine
            yield True
            return
        copies = Copies(self._store)
        copies.register("chats", self.path.parent)
        with copies.unless_forgotten_since(self._asked_at) as allowed:
            yield allowed
