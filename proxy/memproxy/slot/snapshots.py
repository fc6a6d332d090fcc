"""The model's state after reading each conversation, in files that llama-server writes and reads back."""

import asyncio
import logging
import os
import shutil
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memcommon.files import DRAFT_SUFFIX
from memproxy.http.errors import ProxyError
from memproxy.memory.folder import Folder
from memproxy.prompt.prefixes import shared_length
from memproxy.slot.prompt import Prompt
from memproxy.slot.server import Server, Tokens
from memstore.copies.snapshots import Contents
from memstore.errors import MemstoreError

log = logging.getLogger(__name__)

FREE_DISK_BYTES = 2**30  # left for everything else
_STATE = ".state"
_SECONDS_A_DAY = 86_400


@dataclass
class Snapshot:
    owner: str
    tokens: Tokens
    contents: Contents
    fingerprint: str
    size: int
    checksum: int
    used_at: float


class Usage(NamedTuple):
    size: int  # in bytes, for both profiles
    chats: int
    limit: int
    problem: str  # why the model's state is not being kept


class Snapshots:
    """No failure here fails a chat. The caller holds the slot for `attach`, `save` and `restore`."""

    def __init__(self, folder: Folder, server: Server, profile: str, *, max_bytes: int, max_days: float) -> None:
        self.problem = "the model has not been reached yet" if folder.is_enabled else "they are switched off"
        self._folder = folder
        self._server = server
        self._profile = profile
        self._max_bytes = max_bytes
        self.max_seconds = max_days * _SECONDS_A_DAY
        self._draft = folder.path / f".{profile}{DRAFT_SUFFIX}"
        self._fingerprint = ""
        self._bytes_a_token = 0
        self._known: dict[str, Snapshot] = {}

    @property
    def are_on(self) -> bool:
        return not self.problem

    @property
    def are_wanted(self) -> bool:
        return self._folder.is_enabled

    async def attach(self, fingerprint: str) -> None:
        """Find out whether a server that has just been examined saves into our folder."""
        if not self.are_wanted:
            return
        self._fingerprint = fingerprint
        self.problem = await self._try_saving()
        if self.problem:
            log.info("snapshots are off, so going back to a chat after a restart is slow: %s", self.problem)
        else:
            await self.reload()

    def best_for(self, tokens: Tokens) -> tuple[Snapshot | None, int]:
        """Return the snapshot that holds most of the tokens, and how many. The smallest is quickest to restore."""
        best, most = None, 0
        for snapshot in sorted(self._known.values(), key=lambda snapshot: snapshot.size):
            if self.are_on and snapshot.fingerprint == self._fingerprint:
                shared = shared_length(snapshot.tokens, tokens)
                if shared > most:
                    best, most = snapshot, shared
        return best, most

    def size_of(self, token_count: int) -> int:
        return token_count * self._bytes_a_token

    def has_room_for(self, prompt: Prompt, *, by_evicting: bool) -> bool:
        room = self._room(prompt.owner)
        if by_evicting:
            room += sum(snapshot.size for snapshot in self._others(prompt.owner))
        return self.size_of(len(prompt.tokens)) <= room

    async def save(self, held: Prompt, *, ends_with_reply: bool) -> None:
        """The tokens of a reply are known only roughly."""
        assert held.revision
        try:
            if not await self._make_room(held):
                return
            async with self._folder.unless_forgotten_since(held.revision) as is_allowed:
                if not is_allowed:
                    return
                saved = await self._server.save(self._draft.name)
            # A failed save can answer 200, and a client of the server's own port may have taken the slot.
            if saved.size and (saved.tokens == len(held.tokens) or ends_with_reply):
                tokens = held.tokens[: saved.tokens]
                snapshot = Snapshot(held.owner, tokens, held.contents, self._fingerprint, saved.size, 0, time.time())
                if await self._folder.in_turn(partial(self._commit, snapshot, held)):
                    self._known[held.owner] = snapshot
        except (ProxyError, OSError, MemstoreError) as error:
            log.warning("WARNING: a snapshot was not saved: %s", error)
        finally:
            self._remove_draft()

    async def restore(self, snapshot: Snapshot) -> bool:
        """Say whether the slot now holds the snapshot. If not, it may hold nothing."""
        path = self._folder.path / f"{snapshot.owner}{_STATE}.bin"
        try:
            # The server would take a file with changed bytes, and then answer wrongly.
            if await asyncio.to_thread(_checksum, path) != snapshot.checksum:
                raise OSError("it is damaged")
            await self._server.restore(path.name)
            for file in (path, path.with_suffix(".json")):
                os.utime(file)
        except (ProxyError, OSError) as error:
            if isinstance(error, ProxyError) and error.is_absence:
                return False
            log.info("a snapshot was dropped: %s", error)
            await self._remove(snapshot)
            return False
        snapshot.used_at = time.time()
        return True

    async def reload(self) -> None:
        self._known = await self._folder.in_turn(self._read_all)

    def drop_missing(self) -> None:
        """A forget, which may run in another process, deletes files."""
        self._known = {owner: kept for owner, kept in self._known.items() if self._folder.has(owner + _STATE)}

    async def expire(self, max_seconds: float) -> None:
        """Delete what has not been used for so long."""
        await self._folder.in_turn(partial(self._folder.remove_older_than, max_seconds))
        self.drop_missing()

    def usage(self) -> Usage:
        chats = sum("-opening-" not in owner for owner in self._known)
        return Usage(self._folder.size(), chats, self._max_bytes, self.problem)

    async def _try_saving(self) -> str:
        """The slot holds only the examination's stray tokens now."""
        advice = f"start llama-server with --slot-save-path {self._folder.path}"
        if not self._fingerprint:
            return "llama-server does not show which weights it has"
        try:
            self._remove_draft()
            saved = await self._server.save(self._draft.name)
            if not saved.size or not self._draft.exists():
                return f"llama-server's file did not arrive: {advice}, on a disk with room"
            self._bytes_a_token = saved.size // max(saved.tokens, 1)
        except ProxyError as error:
            if error.is_absence:
                raise
            return f"{advice} ({error})"
        finally:
            self._remove_draft()
        return ""

    async def _make_room(self, held: Prompt) -> bool:
        if not self.has_room_for(held, by_evicting=True):
            log.info("a snapshot was not saved: there is no room for %d MB", self.size_of(len(held.tokens)) >> 20)
            return False
        for snapshot in sorted(self._others(held.owner), key=lambda snapshot: snapshot.used_at):
            if not self.has_room_for(held, by_evicting=False):
                await self._remove(snapshot)
        return True

    def _others(self, owner: str) -> list[Snapshot]:
        return [snapshot for snapshot in self._known.values() if snapshot.owner != owner]

    def _room(self, owner: str) -> int:
        used = sum(snapshot.size for snapshot in self._others(owner))
        try:
            free = shutil.disk_usage(self._folder.path).free
        except OSError:
            return 0
        return min(self._max_bytes - used, free - FREE_DISK_BYTES)

    def _commit(self, snapshot: Snapshot, held: Prompt) -> bool:
        assert held.revision
        with suppress(PermissionError):  # the file is the server's, which may run as another user
            self._draft.chmod(0o600)
        if self._draft.stat().st_size != snapshot.size:
            raise OSError("the file is cut short, as on a full disk")
        snapshot.checksum = _checksum(self._draft)
        fields = {"tokens": snapshot.tokens, "fingerprint": snapshot.fingerprint, "checksum": snapshot.checksum}
        return self._folder.write(snapshot.owner + _STATE, fields, snapshot.contents, held.revision, data=self._draft)

    def _read_all(self) -> dict[str, Snapshot]:
        known = {}
        for name, fields in self._folder.read(f"{self._profile}-*{_STATE}"):
            owner = name.removesuffix(_STATE)
            with suppress(OSError, LookupError, TypeError):
                file = (self._folder.path / f"{name}.bin").stat()
                described = list(fields["tokens"]), Contents(**fields["contents"]), fields["fingerprint"]
                known[owner] = Snapshot(owner, *described, file.st_size, fields["checksum"], file.st_mtime)
        return known

    async def _remove(self, snapshot: Snapshot) -> None:
        self._known.pop(snapshot.owner, None)
        with suppress(OSError):
            await self._folder.in_turn(partial(self._folder.remove, snapshot.owner + _STATE))

    def _remove_draft(self) -> None:
        with suppress(OSError):
            self._draft.unlink()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 2**20), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum
