"""Keeps our additions from being what overflows the model's context."""

from collections.abc import Iterator, Sequence

from memcommon.profiles import Place
from memproxy.prompt.plan import Findings, Plan, as_facts, make_plan
from memstore.entries import Entry
from memstore.standing import drop_order, is_vital

REPLY_TOKENS = 256  # a prompt that only just fits would leave no room to answer


def leaves_room_to_reply(prompt_tokens: int, context: int) -> bool:
    return prompt_tokens <= context - min(REPLY_TOKENS, context // 8)


def is_overflow(response_body: bytes) -> bool:
    return b'"exceed_context_size_error"' in response_body


def plans_by_size(
    place: Place, earlier: Plan | None, at: int, standing: Sequence[Entry], findings: Findings
) -> Iterator[Plan]:
    """Yield the plan, and then ever smaller ones. The last holds only the vital entries."""
    plan = make_plan(place, earlier, at, standing, findings)
    yield plan
    for fewer_entries, fewer_findings in _ever_less(standing, findings):
        smaller = make_plan(place, None, at, fewer_entries, fewer_findings)
        if (smaller.block, smaller.notes) != (plan.block, plan.notes):
            plan = smaller
            yield plan


def _ever_less(standing: Sequence[Entry], findings: Findings) -> Iterator[tuple[Sequence[Entry], Findings]]:
    yield standing, findings
    findings = findings._replace(context="")
    yield standing, findings
    findings = findings._replace(recalled=tuple(filter(is_vital, findings.recalled)))
    yield standing, findings
    if findings.memory is not None:
        for memory in _ever_shorter(findings.memory, standing):
            yield standing, findings._replace(memory=memory)
        return
    droppable = drop_order(standing)
    for dropped in _ever_more(len(droppable)):
        gone = {entry.id for entry in droppable[:dropped]}
        yield [entry for entry in standing if entry.id not in gone], findings


def _ever_shorter(memory: str, standing: Sequence[Entry]) -> Iterator[str]:
    """Cut a stage's memory from its end, but leave the vital entries that the stage kept."""
    vital = {fact.line for fact in as_facts(standing, "standing") if fact.entry and is_vital(fact.entry)}
    lines = memory.split("\n")
    for dropped in _ever_more(len(lines)):
        end = len(lines) - dropped
        yield "\n".join(lines[:end] + [line for line in lines[end:] if line in vital])


def _ever_more(total: int) -> Iterator[int]:
    """Count up to the total, by a third of what is left each time."""
    left = total
    while left:
        left = left * 2 // 3
        yield total - left
