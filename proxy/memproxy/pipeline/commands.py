"""`remember:` and `forget:`, the only chat messages that change the store. The proxy answers them itself."""

import re
from typing import NamedTuple

from memproxy.prompt.chat import Message, typed_text
from memstore.entries import Draft, Entry
from memstore.errors import MemstoreError, NoSuchEntry
from memstore.recall.recaller import Recaller
from memstore.recall.safety import concerns_safety
from memstore.store import Filter, Store

SOURCE = "memproxy"
MAX_LISTED = 20

_COMMAND = re.compile(r"\s*(remember|forget):", re.IGNORECASE | re.ASCII)
_IDS = re.compile(r"(?:entry |entries )?#?\d{1,18}(?:(?:[\s,]+|,? and )#?\d{1,18})*\.?", re.ASCII | re.IGNORECASE)
_OPENING = re.compile(r"\*\*(Saved|Already saved|Not saved|Forgotten|Not forgotten|Nothing forgotten)\*\*")


class Command(NamedTuple):
    verb: str
    argument: str
    line: str


class Result(NamedTuple):
    answer: str  # Markdown, for the operator
    summary: str  # for the log: it holds no entry's text


def parse_command(typed: str) -> Command | None:
    match = _COMMAND.match(typed)
    return Command(match[1].lower(), typed[match.end() :].strip(), typed.strip()) if match else None


def without_our_answers(messages: list[Message]) -> list[Message]:
    """Our answers come back as history, cut to their first words: the rest may quote what has since been forgotten."""
    cut = list(messages)
    for at in range(1, len(messages)):
        opening = messages[at]["role"] == "assistant" and _OPENING.match(typed_text(messages[at]))
        if opening and parse_command(typed_text(messages[at - 1])):
            cut[at] = {"role": "assistant", "content": f"{opening[1]}."}
    return cut


class Commands:
    def __init__(self, store: Store, recaller: Recaller) -> None:
        self._store = store
        self._recaller = recaller

    def run(self, command: Command, page_url: str) -> Result:
        if command.verb == "remember":
            return self._remember(command, page_url)
        try:
            if _IDS.fullmatch(command.argument):
                return self._forget([int(number) for number in re.findall(r"\d+", command.argument)])
            return self._list(command.argument, page_url)
        except NoSuchEntry as error:
            return Result(f"**Nothing forgotten**: {error}.", f"nothing forgotten: {error}")
        except MemstoreError as error:
            return Result(f"**Not forgotten** completely: {error}.", f"FAILED: {error}")

    def _remember(self, command: Command, page_url: str) -> Result:
        try:
            entry, is_new = self._store.add(Draft(command.argument, quote=command.line, source_id=SOURCE))
        except MemstoreError as error:
            return Result(f"**Not saved**: {error}.", f"NOT saved: {error}")
        opening = "Saved" if is_new else "Already saved"
        paragraphs = [f"**{opening}** as entry {entry.id}: {_literal(entry.text)}"]
        try:
            paragraphs += self._advice(entry, page_url)
        except MemstoreError as error:
            paragraphs.append(f"It is saved, but then the store failed: {error}.")
        return Result("\n\n".join(paragraphs), f"{opening.lower()} as entry {entry.id}")

    def _advice(self, entry: Entry, page_url: str) -> list[str]:
        advice = [
            f"Entry {match.entry.id} is similar: {_literal(match.entry.text)}. "
            f"If the new one replaces it, send `forget: {match.entry.id}`."
            for match in self._recaller.similar(entry.text, other_than=entry.id)
        ]
        if entry.importance < 3 and concerns_safety(entry.text):
            where = f"{page_url}/entry?id={entry.id}"
            advice.append(
                f"This looks like health or safety. [Give it importance 3]({where}) to have it in every chat."
            )
        waiting = self._store.count(Filter("pending"))
        proposals = "1 proposal is" if waiting == 1 else f"{waiting:,} proposals are" if waiting else "No proposals are"
        return [*advice, f"{proposals} waiting on [the memory page]({page_url})."]

    def _forget(self, ids: list[int]) -> Result:
        # The text is not repeated: the page would keep it in its history.
        gone = [entry.id for entry in self._store.forget(ids)]
        which = f"{'entry' if len(gone) == 1 else 'entries'} {', '.join(map(str, gone))}"
        return Result(f"**Forgotten**: {which}.", f"forgot {which}")

    def _list(self, words: str, page_url: str) -> Result:
        if not words:
            usage = "Send `forget: 12` to remove entry 12, or `forget: some words` to find its id."
            return Result(f"**Nothing forgotten**. {usage}", "nothing named")
        found = self._store.find(Filter(words=words), newest_first=True, limit=MAX_LISTED + 1)
        if not found:
            return Result("**Nothing forgotten**: no entry holds those words.", "no entry matches")
        lines = [f"- Entry {entry.id}: {_listed(entry)}" for entry in found[:MAX_LISTED]]
        if len(found) > MAX_LISTED:
            lines.append(f"- More are on [the memory page]({page_url}).")
        how = f"To remove one, send its id, as in `forget: {found[0].id}`."
        return Result("\n".join(["**Nothing forgotten** yet. These match:\n", *lines, "", how]), "listed the matches")


def _listed(entry: Entry) -> str:
    # The page passes this answer to the model to get a title, so it shows no text that may not reach one.
    if entry.live:
        return _literal(entry.text)
    return "expired" if entry.expired else entry.status


def _literal(text: str) -> str:
    """A Markdown code span, in which nothing is markup."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
