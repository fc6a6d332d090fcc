"""Decides what is added to a conversation, and where. Pure functions of what was added before and of the memory."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from memcommon.profiles import Place
from memstore.entries import Entry
from memstore.recall.lines import fact_lines

Reason = Literal["standing", "new", "recalled", "stage"]


class Fact(NamedTuple):
    line: str
    reason: Reason
    entry: Entry | None = None  # None for a line that a stage wrote


class Findings(NamedTuple):
    """What recall and the stages made of one question."""

    recalled: tuple[Entry, ...] = ()
    context: str = ""
    memory: str | None = None  # a stage's replacement for the entries
    results: dict[str, Any] | None = None  # for the after-reply stages


class Note(NamedTuple):
    """What goes beside one question. What depends on the question follows it, so a draft can be read as it grows."""

    at: int
    before: tuple[Fact, ...] = ()
    after: tuple[Fact, ...] = ()
    context: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.before or self.after or self.context)


class Plan(NamedTuple):
    block: tuple[Fact, ...] = ()  # for the system message
    notes: tuple[Note, ...] = ()
    findings: Findings = Findings()  # for the latest question, kept for its follow-ups

    @property
    def facts(self) -> list[Fact]:
        facts = list(self.block)
        for note in self.notes:
            facts += note.before + note.after
        return facts

    @property
    def entries(self) -> list[Entry]:
        return [fact.entry for fact in self.facts if fact.entry]

    @property
    def has_stage_text(self) -> bool:
        return self.findings.memory is not None or any(note.context for note in self.notes)

    def up_to(self, at: int) -> "Plan":
        """Return the plan for the messages before index `at`."""
        return self._replace(notes=tuple(note for note in self.notes if note.at < at))


def as_facts(entries: Sequence[Entry], reason: Reason, *, sent: Sequence[Entry] = ()) -> tuple[Fact, ...]:
    """Give a line to each entry that is not among those `sent` earlier in the same prompt."""
    sent_ids = {entry.id for entry in sent}
    unsent = [entry for entry in entries if entry.id not in sent_ids]
    lines = fact_lines(unsent, sent=sent)
    return tuple(Fact(line, reason, entry) for line, entry in zip(lines, unsent, strict=True))


def as_text(facts: Iterable[Fact]) -> str:
    return "\n".join(fact.line for fact in facts)


def memory_text(standing: Sequence[Entry], findings: Findings) -> str:
    """Return the `memory` of a stage's work order."""
    if findings.memory is not None:
        return findings.memory
    return as_text(as_facts(standing, "standing") + as_facts(findings.recalled, "recalled", sent=standing))


def make_plan(place: Place, earlier: Plan | None, at: int, standing: Sequence[Entry], findings: Findings) -> Plan:
    """Plan for the question at index `at`. With `system`, the plan adds to the earlier one and changes none of it."""
    if earlier is None or place == "user":
        return _fresh_plan(place, at, standing, findings)
    earlier = earlier.up_to(at)
    if earlier.findings.memory is not None or findings.memory is not None:
        # A stage's memory stands in for every entry, and for its own question only.
        plan = _fresh_plan(place, at, standing, findings)
        contexts = [Note(note.at, context=note.context) for note in earlier.notes if note.context]
        return plan._replace(notes=(*contexts, *plan.notes))
    new = as_facts(standing, "new", sent=earlier.entries)
    recalled = as_facts(findings.recalled, "recalled", sent=[*earlier.entries, *standing])
    return _with_note(earlier._replace(findings=findings), Note(at, new, recalled, findings.context))


def without_retracted(plan: Plan, live: Collection[tuple[int, str]]) -> Plan | None:
    """Keep only the entries whose id and text are `live`, and no stage's text, which may derive from anything.

    The result is None if the block is affected, since the whole prompt must then be read again anyway.
    """

    def keep(facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
        return tuple(fact for fact in facts if fact.entry and (fact.entry.id, fact.entry.text) in live)

    if plan.findings.memory is not None or keep(plan.block) != plan.block:
        return None
    pruned = Plan(plan.block)
    for note in plan.notes:
        pruned = _with_note(pruned, Note(note.at, keep(note.before), keep(note.after)))
    recalled = tuple(entry for entry in plan.findings.recalled if (entry.id, entry.text) in live)
    return pruned._replace(findings=Findings(recalled))


def can_open_a_chat(plan: Plan, standing: Sequence[Entry]) -> bool:
    """Say whether a block that has been read still serves a new chat, with the newest entries beside its question.

    A fresh block would be read again from its first change on, and so would the tools that follow it.
    """
    in_block = {entry.id for entry in plan.entries}
    wanted = {entry.id for entry in standing}
    added = wanted - in_block
    if not added:
        return in_block == wanted
    are_few = 4 * len(added) <= len(in_block)
    # Anything but a few new entries that have pushed others out was the operator's choice, and must show at once.
    return are_few and min(added) > max(in_block) and len(in_block - wanted) <= 2 * len(added)


def _fresh_plan(place: Place, at: int, standing: Sequence[Entry], findings: Findings) -> Plan:
    base = as_facts(standing, "standing")
    recalled = as_facts(findings.recalled, "recalled", sent=standing)
    if findings.memory is not None:
        base, recalled = _as_replaced(findings.memory, base + recalled)
    if place == "user":
        return _with_note(Plan(findings=findings), Note(at, base, recalled, findings.context))
    return _with_note(Plan(base, findings=findings), Note(at, (), recalled, findings.context))


def _with_note(plan: Plan, note: Note) -> Plan:
    if note.is_empty:
        return plan
    return plan._replace(notes=(*plan.notes, note))


def _as_replaced(memory: str, given: tuple[Fact, ...]) -> tuple[tuple[Fact, ...], tuple[Fact, ...]]:
    """Split a stage's memory from the recalled lines that it kept, which still belong after the question."""
    if not memory.strip():
        return (), ()
    known = {fact.line: fact for fact in given}
    facts = [known.get(line) or Fact(line, "stage") for line in memory.split("\n")]
    return (
        tuple(fact for fact in facts if fact.reason != "recalled"),
        tuple(fact for fact in facts if fact.reason == "recalled"),
    )
