"""Decides what is added to a conversation, and where. Pure functions of what was added before and of the memory."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from memcommon.profiles import Place
from memstore.entries import Entry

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
    """What goes beside one question."""

    at: int
    facts: tuple[Fact, ...]
    context: str


class Plan(NamedTuple):
    block: tuple[Fact, ...] = ()  # for the system message
    notes: tuple[Note, ...] = ()
    findings: Findings = Findings()  # for the latest question, kept for its follow-ups

    @property
    def facts(self) -> list[Fact]:
        return [*self.block, *(fact for note in self.notes for fact in note.facts)]

    @property
    def entries(self) -> list[Entry]:
        return [*(fact.entry for fact in self.facts if fact.entry), *self.findings.recalled]

    @property
    def has_stage_text(self) -> bool:
        return self.findings.memory is not None or any(note.context for note in self.notes)


def as_facts(entries: Iterable[Entry], reason: Reason) -> tuple[Fact, ...]:
    return tuple(Fact(f"- {entry.text}", reason, entry) for entry in entries)


def as_text(facts: Iterable[Fact]) -> str:
    return "\n".join(fact.line for fact in facts)


def make_plan(place: Place, earlier: Plan | None, at: int, standing: Sequence[Entry], findings: Findings) -> Plan:
    """The plan for the question at index `at`. With `system`, it adds to the earlier one and changes none of it."""
    standing_ids = {entry.id for entry in standing}
    base = as_facts(standing, "standing")
    beside = as_facts((entry for entry in findings.recalled if entry.id not in standing_ids), "recalled")
    if findings.memory is not None:
        base, beside = _as_replaced(findings.memory, base, beside)

    notes = [note for note in earlier.notes if note.at < at] if earlier else []
    block: tuple[Fact, ...]
    if place == "user":
        block, notes, beside = (), [], base + beside
    elif earlier is None or earlier.findings.memory is not None or findings.memory is not None:
        # A stage's memory stands in for every entry, and for its own question only.
        block, notes = base, [note._replace(facts=()) for note in notes if note.context]
    else:
        block = earlier.block
        sent = {fact.line for fact in Plan(block, tuple(notes)).facts}
        wanted = (*(fact._replace(reason="new") for fact in base if fact.line not in sent), *beside)
        beside = tuple(fact for fact in wanted if fact.line not in sent)
    if beside or findings.context:
        notes.append(Note(at, beside, findings.context))
    return Plan(block, tuple(notes), findings)


def plans_by_size(
    place: Place, earlier: Plan | None, at: int, standing: Sequence[Entry], findings: Findings
) -> Iterator[Plan]:
    """The plan, and then ever smaller ones for a context that it would overflow. The last adds nothing."""
    plan = make_plan(place, earlier, at, standing, findings)
    yield plan
    for fewer, less in _ever_less(standing, findings):
        smaller = make_plan(place, None, at, fewer, less)
        if (smaller.block, smaller.notes) != (plan.block, plan.notes):
            yield (plan := smaller)


def _ever_less(standing: Sequence[Entry], findings: Findings) -> Iterator[tuple[Sequence[Entry], Findings]]:
    yield standing, findings
    yield standing, findings._replace(context="")
    yield standing, findings._replace(context="", recalled=())
    if findings.memory is None:
        ranked = sorted(standing, key=lambda entry: (entry.kind == "correction", entry.importance, entry.id))
        while ranked := ranked[(len(ranked) + 2) // 3 :]:
            yield sorted(ranked), Findings()
    else:
        lines = findings.memory.split("\n")
        while lines := lines[: len(lines) * 2 // 3]:
            yield (), Findings(memory="\n".join(lines))
    yield (), Findings()


def _as_replaced(
    memory: str, standing: tuple[Fact, ...], recalled: tuple[Fact, ...]
) -> tuple[tuple[Fact, ...], tuple[Fact, ...]]:
    """A stage's memory, apart from the recalled lines that it kept, which still belong beside the question."""
    known = {fact.line: fact for fact in standing + recalled}
    facts = [known.get(line) or Fact(line, "stage") for line in memory.split("\n")] if memory.strip() else []
    return (
        tuple(fact for fact in facts if fact.reason != "recalled"),
        tuple(fact for fact in facts if fact.reason == "recalled"),
    )
