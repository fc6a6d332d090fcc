"""The loop of questions and replies."""

import secrets
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

from memcommon.commands import is_forget_receipt, parse_command
from memproxy.dialects.completions import CompletionReply
from memproxy.memchat.draft import watching_draft
from memproxy.memchat.link import Failed, Link
from memproxy.memchat.screen import Screen
from memproxy.memory.transcript_file import TranscriptFile
from memproxy.prompt.history import is_private
from memproxy.prompt.messages import Message
from memstore.errors import StoreUnavailable

HELP = "Ctrl-C stops a reply, /new starts a new conversation, and /quit or Ctrl-D leaves."


class TerminalChat:
    def __init__(self, link: Link, screen: Screen, folder: Path | None) -> None:
        self.has_failed = False
        self._link = link
        self._screen = screen
        self._folder = folder
        self._begin()

    def run(self) -> None:
        self._screen.note(f"Chatting through {self._link.url}")
        self._screen.note(HELP)
        while True:
            try:
                typed = self._read()
                if typed in ("/quit", "/exit"):
                    break
                self._take(typed)
            except EOFError:
                break
            except KeyboardInterrupt:
                if not self._screen.is_interactive:
                    raise
        self._end()

    def _read(self) -> str:
        if not self._screen.is_interactive:
            return self._screen.read()
        with watching_draft(self._screen.draft, partial(self._link.send_draft, self._history)):
            return self._screen.read()

    def _begin(self) -> None:
        name = f"memchat-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.json"
        self._transcript = TranscriptFile(self._folder / name) if self._folder else None
        self._history: list[Message] = []

    def _end(self) -> None:
        if self._transcript and self._transcript.path.exists():
            self._screen.note(f"The transcript is {self._transcript.path}")

    def _take(self, typed: str) -> None:
        if typed == "/new":
            self._end()
            self._begin()
        elif typed == "/help":
            self._screen.note(HELP)
        elif parse_command(typed):
            self._command(typed)
        elif typed:
            self._converse(typed)

    def _command(self, typed: str) -> None:
        # It is kept nowhere: in the history or the transcript, its text would outlive a forget.
        receipt = self._ask([*self._history, {"role": "user", "content": typed}])
        if self._history and is_forget_receipt(receipt):
            self._screen.note("This starts a new conversation, since the last one may repeat what was forgotten.")
            self._take("/new")

    def _converse(self, typed: str) -> None:
        question = {"role": "user", "content": typed}
        if not self._history and is_private(typed):
            self._transcript = None
        self._record(TranscriptFile.add_question, typed)
        text = self._ask([*self._history, question])
        if text:
            self._history += [question, {"role": "assistant", "content": text}]
            self._record(TranscriptFile.add_reply, text)

    def _ask(self, messages: list[Message]) -> str:
        """Return the reply, whole or as far as the operator let it come, and nothing if it failed."""
        reply = CompletionReply(streamed=True)
        try:
            self._screen.status("reading…")
            with closing(self._link.ask(messages, reply)) as pieces:
                for text in pieces:
                    if text:
                        self._screen.write(text)
                    elif reply.reasoning:
                        self._screen.status("thinking…")
        except Failed as failure:
            self._fail(str(failure))
            return ""
        except KeyboardInterrupt:
            self._screen.note("Stopped.")
            if not self._screen.is_interactive:
                raise
        self._screen.end_reply()
        if reply.finish_reason == "length":
            self._screen.note("The reply was cut off at the model's limit. /new makes room.")
        elif reply.complete and not reply.text:
            self._screen.note("The model's reply was empty.")
        return reply.text.encode(errors="replace").decode()  # llama-server refuses half of a surrogate pair

    def _record(self, add: Callable[[TranscriptFile, str], None], text: str) -> None:
        if self._transcript is None:
            return
        try:
            add(self._transcript, text)
        except (OSError, StoreUnavailable) as error:
            self._fail(f"the transcript {self._transcript.path} was not written: {error}")

    def _fail(self, message: str) -> None:
        self.has_failed = True
        self._screen.failure(message)
