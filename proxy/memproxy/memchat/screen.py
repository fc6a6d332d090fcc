"""The terminal. Whatever a model or a server says is shown as text, and cannot move the cursor or set a title."""

import io
import re
import sys

import click

from memstore.entries import visible

# Control characters but for tab and newline, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ERASE_LINE = "\r\x1b[K"


def harmless(text: str) -> str:
    """Milder than `visible`, which would take an emoji apart."""
    return _UNSAFE.sub(lambda found: visible(found[0]), text.replace("\r", ""))


class Screen:
    def __init__(self) -> None:
        self.is_interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._status = ""
        self._in_reply = False
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        if self.is_interactive:
            import readline  # gives `input` editing and a history, which is never written to disk

            readline.parse_and_bind("set enable-bracketed-paste on")  # a pasted paragraph is one message

    def read(self) -> str:
        try:
            return input("\n> " if self.is_interactive else "").strip()
        except EOFError:
            click.echo(nl=self.is_interactive)
            raise

    def draft(self) -> str:
        """Return what has been typed at the prompt so far. Any thread may call."""
        import readline

        return readline.get_line_buffer().strip()

    def status(self, status: str) -> None:
        """Shows that the model is at work, until its first word takes the place."""
        if self.is_interactive and not self._in_reply and status != self._status:
            click.echo(_ERASE_LINE + click.style(status, dim=True), nl=False)
            self._status = status

    def write(self, text: str) -> None:
        self.status("")
        self._in_reply = True
        click.echo(harmless(text), nl=False)

    def end_reply(self) -> None:
        self.status("")
        if self._in_reply:
            click.echo()
        self._in_reply = False

    def note(self, message: str) -> None:
        self.end_reply()
        click.secho(visible(message), err=True, dim=True)

    def failure(self, message: str) -> None:
        self.end_reply()
        click.secho(f"FAILED: {visible(message)}", err=True, fg="red")
