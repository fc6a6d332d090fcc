"""What a run would send and how long it would take. Nothing is generated and nothing is written."""

from collections.abc import Iterator
from itertools import accumulate

from memcommon.client import ModelError
from memproposer.display import counted
from memproposer.pace import CHARS_PER_TOKEN, Pace, Work, duration
from memproposer.plan import Plan
from memproposer.prompt import question_about, work_for
from memproposer.sentences import digest
from memproposer.settings import Settings
from memproposer.state import State
from memproposer.summary import plan_summary

_TEMPLATE_TOKENS = 10  # what ends the question and opens the answer


def forecast(settings: Settings, plan: Plan, state: State) -> Iterator[str]:
    questions = [question_about(chunk) for chunk in plan.chunks]
    texts = {text for question in questions for text in (question.instructions, question.text)}
    tokens, method = _count_tokens(texts, settings)

    works = []
    cached = ""  # the server keeps the instructions from one question to the next
    for number, (chunk, question) in enumerate(zip(plan.chunks, questions, strict=True), 1):
        size = f"{len(chunk.text):,} characters, {tokens[question.text]:,} tokens"
        yield f"{chunk.label}: chunk {number}/{len(plan.chunks)}: {size}"
        if settings.verbose:
            yield from (f"  | {line}" for line in chunk.text.split("\n"))
        read = tokens[question.text] + _TEMPLATE_TOKENS
        if question.instructions != cached:
            cached = question.instructions
            read += tokens[cached]
        works.append(work_for(chunk)._replace(read=read))

    yield from plan_summary(plan)
    if works:
        total = round(sum(work.read for work in works))
        yield f"{counted(total, 'token')} to read, with the instructions ({method})."
        yield from _expected_time(works, settings, state)
    yield "Next: run it without --dry-run." if works or plan.memories else "Nothing new."


def _count_tokens(texts: set[str], settings: Settings) -> tuple[dict[str, int], str]:
    """Return each text's tokens, and how they were found."""
    try:
        with settings.client() as client:
            return {text: client.count_tokens(text) for text in texts}, "counted by the server"
    except ModelError:
        estimates = {text: len(text) // CHARS_PER_TOKEN for text in texts}
        return estimates, "estimated, as the server did not count them"


def _expected_time(works: list[Work], settings: Settings, state: State) -> Iterator[str]:
    measured = state.paces.get(digest(settings.model))
    pace = measured or Pace()
    basis = "its speed in the last run" if measured else "a slow machine's 4B"
    ends = list(accumulate(map(pace.seconds, works)))
    yield (
        f"Expected time: about {duration(ends[-1])}, at {pace.read_seconds:.2g} s a token read "
        f"and {pace.write_seconds:.2g} s a token written ({basis})."
    )
    budget = settings.time_budget
    if budget is not None and ends[-1] > budget:
        covered = max(1, sum(end <= budget for end in ends))
        yield f"The time budget covers about {counted(covered, 'chunk')}, the likeliest."
