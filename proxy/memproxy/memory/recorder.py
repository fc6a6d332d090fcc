"""Keeps each conversation, as typed, in a file of its own for the proposer."""

import hashlib
import itertools
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from memproxy.memory.transcript_file import write_transcript
from memproxy.pipeline.commands import parse_command
from memproxy.prompt.chat import Message, typed_text

log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, folder: Path, profile: str) -> None:
        self._folder = folder
        self._profile = profile  # in each name, so that two proxies never write one file
        self._writer = ThreadPoolExecutor(max_workers=1, thread_name_prefix="recorder")

    def record(self, messages: list[Message]) -> None:
        self._writer.submit(self._write, messages)

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, messages: list[Message]) -> None:
        turns = _spoken_turns(messages)
        try:
            if (questions := _questions(turns)) and (path := self._file_for(questions)):
                write_transcript(path, turns)
        except OSError as error:
            log.warning("WARNING: the chat was not recorded: %s", error)

    def _file_for(self, questions: list[str]) -> Path | None:
        """The file that these questions continue, or a new one; None if a file has all of them and more."""
        opening = hashlib.sha256(questions[0].encode(errors="replace")).hexdigest()[:10]
        for number in itertools.count(1):
            path = self._folder / f"chat-{self._profile}-{opening}-{number}.json"
            try:
                recorded = _questions(json.loads(path.read_bytes())["messages"])
            except FileNotFoundError:
                return path
            except (ValueError, LookupError, TypeError):
                continue  # the operator has made something else of it
            if recorded == questions[: len(recorded)]:
                return path
            if questions == recorded[: len(questions)]:
                break
        return None


def _spoken_turns(messages: list[Message]) -> list[Message]:
    """Without commands and their answers: a `remember:` is stored already, and must not come back once forgotten."""
    turns, in_command = [], False
    for message in messages:
        text = typed_text(message)
        if message["role"] == "user":
            in_command = parse_command(text) is not None
        if message["role"] in ("user", "assistant") and text and not in_command:
            turns.append({"role": message["role"], "content": text})
    return turns


def _questions(turns: list[Message]) -> list[str]:
    return [turn["content"] for turn in turns if turn["role"] == "user"]
