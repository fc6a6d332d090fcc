"""The loop of questions and replies."""

import secrets
from contextlib import closing
from datetime import datetime
from pathlib import Path

from memproxy.dialects.reply import Reply
from memproxy.memchat.link import Failed, Link
from memproxy.memchat.screen import Screen
from memproxy.memory.transcript_file import write_transcript
from memproxy.pipeline.commands import parse_command
from memproxy.prompt.chat import Message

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
                typed = self._screen.read()
                if typed in ("/quit", "/exit"):
                    break
                self._take(typed)
            except EOFError:
                break
            except KeyboardInterrupt:
                if not self._screen.is_interactive:
                    raise
        self._end()

    def _begin(self) -> None:
        name = f"memchat-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.json"
        self._path = self._folder / name if self._folder else None
        self._history: list[Message] = []  # what the model is sent
        self._transcript: list[Message] = []  # the same, and the questions that got no answer

    def _end(self) -> None:
        if self._path and self._path.exists():
            self._screen.note(f"The transcript is {self._path}")

    def _take(self, typed: str) -> None:
        question = {"role": "user", "content": typed}
        if typed == "/new":
            self._end()
            self._begin()
        elif typed == "/help":
            self._screen.note(HELP)
        elif parse_command(typed):
            # It is kept nowhere: in the history or the transcript, its text would outlive a forget.
            self._ask([question])
        elif typed:
            self._record(question)
            if text := self._ask([*self._history, question]):
                answer = {"role": "assistant", "content": text}
                self._history += [question, answer]
                self._record(answer)

    def _ask(self, messages: list[Message]) -> str:
        """The reply, whole or as far as the operator let it come. Nothing if it failed."""
        reply = Reply(streamed=True)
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

    def _record(self, message: Message) -> None:
        if self._path is None or self._transcript[-1:] == [message]:  # a question asked again after a failure
            return
        self._transcript.append(message)
        try:
            write_transcript(self._path, self._transcript)
        except OSError as error:
            self._fail(f"the transcript {self._path} was not written: {error.strerror}")

    def _fail(self, message: str) -> None:
        self.has_failed = True
        self._screen.failure(message)
