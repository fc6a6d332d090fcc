"""Carries out the chat commands, which are the only messages that change the store. The model is not asked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memcommon import commands as receipts
from memcommon.commands import Command, Numbers, literal, parse_numbers, subject_of
from memcommon.text import normalize
from memproxy.pipeline.slips import why_not_a_fact
from memstore.dates import in_words, suggested_expiry
from memstore.entries import MAX_TEXT_CHARS, Entry
from memstore.errors import ForgetUnfinished, MemstoreError, NoSuchEntry
from memstore.operations import Operations
from memstore.recall.recaller import Recaller
from memstore.standing import Standing, StandingSize
from memstore.store import Filter, Store
from memstore.wording import count_of

SOURCE = "memproxy"
MAX_LISTED = 20
MAX_LISTED_BY_MEANING = 5
OVERVIEW_SIZE = StandingSize(tokens=1_000)

_FILLER_WORDS = {"my", "our", "the", "a", "an", "me", "everything"}  # alone, they list every entry


class Result(NamedTuple):
    answer: str  # Markdown, for the operator
    summary: str  # For the log. It holds no entry's text, and nothing typed after `forget:`, which may be a PIN.


class Commands:
    def __init__(self, store: Store, recaller: Recaller) -> None:
        self._store = store
        self._recaller = recaller
        self._operations = Operations(store)
        self._overview = Standing(store, OVERVIEW_SIZE)

    def run(self, command: Command, page_url: str) -> Result:
        match command.verb:
            case "remember":
                return self._remember(command, page_url)
            case "forget":
                return self._forget(command, page_url)
            case "replace" | "expire":
                return self._change(command)
            case "show":
                return self._show(page_url)

    def _remember(self, command: Command, page_url: str) -> Result:
        slip = why_not_a_fact(command.argument)
        if slip:
            return Result(receipts.not_saved(slip), f"NOT saved: {slip}")
        try:
            entry, outcome, _ = self._operations.add(command.argument, quote=command.line, source_id=SOURCE)
        except MemstoreError as error:
            return Result(receipts.not_saved(str(error)), f"NOT saved: {error}")

        is_new = outcome == "added"
        paragraphs = [receipts.saved(entry.id, entry.text, is_new=is_new)]
        try:
            paragraphs += self._advice(entry, page_url)
        except MemstoreError as error:
            paragraphs.append(f"It is saved, but then the store failed: {error}.")
        summary = "saved" if is_new else "already saved"
        return Result("\n\n".join(paragraphs), f"{summary} as entry {entry.id}")

    def _advice(self, entry: Entry, page_url: str) -> list[str]:
        advice = []
        for match in self._recaller.similar(entry.text, other_than=entry.id):
            advice.append(
                f"Entry {match.entry.id} is similar: {_describe(match.entry)}. "
                f"To replace it with the new one, send `replace: #{match.entry.id} with #{entry.id}`."
            )
        last_day = suggested_expiry(entry.text, entry.said_on)
        if last_day and entry.expires_on is None:
            advice.append(
                f"This looks like a plan. To stop sending it after {in_words(last_day)}, "
                f"send `expire: #{entry.id} after {last_day}`."
            )
        pending = self._store.count(Filter("pending"))
        waiting = count_of(pending, "proposal is", "proposals are") if pending else "No proposals are"
        advice.append(f"{waiting} waiting on [the memory page]({page_url}).")
        return advice

    def _change(self, command: Command) -> Result:
        entry_id = command.ids[0]
        try:
            if command.verb == "replace":
                how = self._replace(*command.ids)
            else:
                how = self._expire(entry_id, command.argument)
        except MemstoreError as error:
            return Result(receipts.not_changed(str(error)), "NOT changed")
        return Result(receipts.changed(entry_id, how), f"changed entry {entry_id}")

    def _replace(self, old_id: int, new_id: int) -> str:
        # Replacing approves the new entry, and a mistyped id must not approve a proposal unseen.
        if not self._store.get(new_id).live:
            raise MemstoreError(f"entry {new_id} is not in use, so it cannot replace another")
        self._operations.replace([old_id], by=new_id)
        return f"is replaced by entry {new_id}. It is no longer sent, and stays among the rejected entries"

    def _expire(self, entry_id: int, day: str) -> str:
        (entry,) = self._operations.edit([entry_id], expires_on="" if day.lower() == "never" else day)
        if entry.expires_on is None:
            return "does not expire"
        return f"is sent until {in_words(entry.expires_on)}"

    def _show(self, page_url: str) -> Result:
        try:
            entries = self._overview.entries()
            expired = Filter("approved", ids=self._store.expired_ids())
            count = self._store.count(Filter("approved")) - self._store.count(expired)
        except MemstoreError as error:
            return Result(receipts.memory_unknown(str(error)), f"FAILED: {error}")

        paragraphs = [receipts.in_memory(count)]
        if not entries:
            paragraphs.append("To save one, send a message such as `remember: my name is Andrew`.")
        elif len(entries) < count:
            paragraphs += ["These matter most:", _bullets(entries)]
            paragraphs.append(f"The rest are on [the memory page]({page_url}).")
        else:
            paragraphs += [_bullets(entries), f"You can change them on [the memory page]({page_url})."]
        return Result("\n\n".join(paragraphs), f"listed {count_of(len(entries))}")

    def _forget(self, command: Command, page_url: str) -> Result:
        numbers = parse_numbers(command)
        try:
            if numbers is None:
                return self._list_matches(command.argument, page_url)
            if numbers.form == "marked":
                return self._erase(numbers.ids)
            return self._erase_unless_ambiguous(numbers, command.argument, page_url)
        except NoSuchEntry as error:
            return Result(receipts.nothing_forgotten(str(error)), "no such entry")
        except ForgetUnfinished as error:
            return Result(receipts.not_forgotten(str(error)), f"FAILED: {error}")
        except MemstoreError as error:
            return Result(receipts.nothing_forgotten(str(error)), f"FAILED: {error}")

    def _erase(self, ids: Sequence[int]) -> Result:
        erased = [entry.id for entry in self._operations.forget(ids)]
        return Result(receipts.forgotten(erased), f"forgot {count_of(len(erased))}")

    def _erase_unless_ambiguous(self, numbers: Numbers, typed: str, page_url: str) -> Result:
        by_id = self._store.get_many(numbers.ids)
        all_exist = len(by_id) == len(numbers.ids)
        by_words = self._entries_with_numbers(typed)
        if numbers.form == "bare" and all_exist and by_words in ([], by_id):
            return self._erase(numbers.ids)

        readings = []
        if all_exist:
            marked = " ".join(f"#{entry.id}" for entry in by_id)
            readings += [f"If you meant ids, send `forget: {marked}`, which erases:", _bullets(by_id)]
        if by_words:
            readings += ["If you meant the words of an entry, these hold them:", _choices(by_words, page_url)]
        if not readings:
            reason = "no entry holds such a number, and not every number is the id of an entry"
            return Result(receipts.nothing_forgotten(reason), "no entry matches")
        opening = receipts.nothing_forgotten("a number can be an id, or words of an entry")
        return Result("\n\n".join([opening, *readings]), "listed both readings")

    def _entries_with_numbers(self, typed: str) -> list[Entry]:
        """Return the entries whose text holds any of the numbers, whole: 42 is in "42nd", but not in "1942"."""
        wanted = _numbers_in(typed)
        ids = []
        for batch in self._store.outline(Filter()):
            ids += [entry_id for entry_id, text in batch if wanted & _numbers_in(text)]
        return self._store.get_many(ids)

    def _list_matches(self, argument: str, page_url: str) -> Result:
        subject = subject_of(argument)[:MAX_TEXT_CHARS].strip(" .!?。\"'“”")
        if not subject:
            usage = "send `forget: #12` to erase entry 12, or `forget: some words` to find its id"
            return Result(receipts.nothing_forgotten(usage), "nothing named")

        words = " ".join(word for word in subject.split() if word.lower() not in _FILLER_WORDS)
        found = self._store.find(Filter(words=words), newest_first=True, limit=MAX_LISTED + 1)
        reason = "only an id erases. These entries match"
        if not found:
            found = [match.entry for match in self._recaller.find(subject, limit=MAX_LISTED_BY_MEANING)]
            reason = "no entry holds those words. These are the closest"
        if not found:
            return Result(receipts.nothing_forgotten("no entry holds those words"), "no entry matches")
        return Result(f"{receipts.nothing_forgotten(reason)}\n\n{_choices(found, page_url)}", "listed the matches")


def _numbers_in(text: str) -> set[str]:
    """Return each run of digits, and each number with thousands separators as one: 1,200 gives 1, 200 and 1200."""
    text = normalize(text, "NFKC")
    grouped = re.findall(r"(?<![0-9])[0-9]{1,3}(?:[,.' ][0-9]{3})+(?![0-9])", text)
    return {*re.findall("[0-9]+", text), *(re.sub("[^0-9]", "", number) for number in grouped)}


def _choices(entries: Sequence[Entry], page_url: str) -> str:
    listing = _bullets(entries[:MAX_LISTED])
    if len(entries) > MAX_LISTED:
        listing += f"\n- More are on [the memory page]({page_url})."
    return f"{listing}\n\nTo erase one, send its id, as in `forget: #{entries[0].id}`."


def _bullets(entries: Sequence[Entry]) -> str:
    return "\n".join(f"- Entry {entry.id}: {_describe(entry)}" for entry in entries)


def _describe(entry: Entry) -> str:
    # A front end may pass this answer to the model to get a title, so it shows no text that may not reach one.
    if entry.live:
        return literal(entry.text)
    if entry.expired:
        return "expired"
    return entry.status
