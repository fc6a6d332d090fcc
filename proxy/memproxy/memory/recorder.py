"""Keeps each conversation, as typed, in a file of its own for the proposer.

A client sends a conversation's whole history with every question, forgotten turns too. So a turn that the file holds
is never written again from the request, and one that it lacks is written only if no forget can have passed it by.
"""

import hashlib
import itertools
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from memcommon.commands import is_receipt, parse_command
from memproxy.prompt.messages import Message, typed_text
from memstore.copies import Copies, chats
from memstore.errors import StoreUnavailable
from memstore.store import Revision

log = logging.getLogger(__name__)

_NO_FORGET = 0


class Exchange(NamedTuple):
    question: str
    replies: list[str]
    asked_at: str | None = None  # dates the proposals that come from the question


class _Recording(NamedTuple):
    path: Path
    earlier: list[Exchange]  # the start of the conversation, as it is on disk
    last_forget: int  # as it was when the file was last recorded to


class Recorder:
    def __init__(self, folder: Path, profile: str, copies: Copies) -> None:
        self._folder = folder
        self._profile = profile  # in each name, so that two proxies never write one file
        self._copies = copies
        self._writer = ThreadPoolExecutor(max_workers=1, thread_name_prefix="recorder")

    def record(self, messages: list[Message], revision: Revision) -> None:
        """`revision` is the one from before the model was asked."""
        self._writer.submit(self._record, messages, revision)

    def close(self) -> None:
        self._writer.shutdown()

    def _record(self, messages: list[Message], revision: Revision) -> None:
        turns = [{"role": message["role"], "content": typed_text(message)} for message in messages]
        exchanges = [exchange for exchange in _exchanges(turns) if _is_conversation(exchange)]
        if not exchanges:
            return
        try:
            self._copies.register("chats", self._folder)
            with self._copies.unless_forgotten_since(revision) as allowed:
                if allowed:
                    self._write(exchanges, revision.last_forget)
        except (OSError, StoreUnavailable) as error:
            log.warning("WARNING: the chat was not recorded: %s", error)

    def _write(self, exchanges: list[Exchange], last_forget: int) -> None:
        recording = self._recording_for(exchanges)
        if recording is None:
            return
        unrecorded = exchanges[len(recording.earlier) : -1]
        if recording.last_forget != last_forget:
            unrecorded = [Exchange(chats.BLANK, [])] * len(unrecorded)
        newest = exchanges[-1]._replace(asked_at=chats.local_time())
        turns = _turns([*recording.earlier, *unrecorded, newest])
        chats.write(recording.path, {"messages": turns, "last_forget": last_forget})

    def _recording_for(self, exchanges: list[Exchange]) -> _Recording | None:
        """Find the file that the conversation continues, or name a new one. None if a file has all of it and more."""
        opening = hashlib.sha256(exchanges[0].question.encode(errors="replace")).hexdigest()[:10]
        earlier: list[Exchange] = []
        for number in itertools.count(1):
            path = self._folder / f"chat-{self._profile}-{opening}-{number}.json"
            if not path.exists():
                break
            transcript = chats.read(path)
            if transcript is None:
                continue
            recorded = _exchanges(transcript["messages"])
            shared = _shared_length(recorded, exchanges)
            if shared == len(recorded):
                last_forget = transcript.get("last_forget", _NO_FORGET)
                return _Recording(path, recorded[: len(exchanges) - 1], last_forget)
            if shared == len(exchanges):
                return None
            earlier = max(earlier, recorded[:shared], key=len)
        return _Recording(path, earlier, _NO_FORGET)


def _shared_length(recorded: list[Exchange], sent: list[Exchange]) -> int:
    """Count the questions that both begin with. A forgotten one stands for any but the one that is being asked."""
    shared = 0
    for on_disk, exchange in zip(recorded, sent, strict=False):
        was_forgotten = on_disk.question == chats.BLANK and exchange is not sent[-1]
        if on_disk.question != exchange.question and not was_forgotten:
            break
        shared += 1
    return shared


def _exchanges(turns: list[Message]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for turn in turns:
        if turn["role"] == "user":
            exchanges.append(Exchange(turn["content"], [], turn.get("created_at")))
        elif turn["role"] == "assistant" and turn["content"] and exchanges:
            exchanges[-1].replies.append(turn["content"])
    return exchanges


def _is_conversation(exchange: Exchange) -> bool:
    """A `remember:` is stored already, and what follows `forget:` may be a secret."""
    command = parse_command(exchange.question)
    if command is None:
        return bool(exchange.question)
    return command.in_prose and not any(map(is_receipt, exchange.replies))


def _turns(exchanges: list[Exchange]) -> list[Message]:
    turns: list[Message] = []
    for question, replies, asked_at in exchanges:
        turns.append({"role": "user", "content": question, "created_at": asked_at})
        turns += [{"role": "assistant", "content": reply} for reply in replies]
    return turns
