"""What a run would send and how long it would take. Nothing is generated and nothing is written."""

from collections.abc import Iterator

from memcommon.client import ModelError
from memproposer.chunks import digest
from memproposer.display import counted
from memproposer.pace import CHARS_PER_TOKEN, Pace, duration
from memproposer.plan import Plan
from memproposer.prompt import INSTRUCTIONS, question
from memproposer.settings import Settings
from memproposer.state import State

_TEMPLATE_TOKENS = 10  # what ends the question and opens the answer


def forecast(settings: Settings, plan: Plan, state: State) -> Iterator[str]:
    texts = [INSTRUCTIONS, *(question(chunk.text) for chunk in plan.chunks)] if plan.chunks else []
    try:
        with settings.client() as client:
            counts, method = [client.count_tokens(text) for text in texts], "counted by the server"
    except ModelError:
        counts, method = [len(text) // CHARS_PER_TOKEN for text in texts], "estimated, as the server did not count them"
    for number, (chunk, tokens) in enumerate(zip(plan.chunks, counts[1:], strict=True), 1):
        yield f"{chunk.source}: chunk {number}/{len(plan.chunks)}: {len(chunk.text):,} characters, {tokens:,} tokens"
        if settings.verbose:
            yield from (f"  | {line}" for line in chunk.text.split("\n"))
    yield from plan.summary()
    if counts:
        total = sum(counts) + _TEMPLATE_TOKENS * len(counts)
        measured = state.paces.get(digest(settings.model))
        pace, basis = (measured, "its speed in the last run") if measured else (Pace(), "a slow machine's 4B")
        yield f"{counted(total, 'token')} to read, with the instructions ({method})."
        expected = duration(pace.seconds(total, plan.chars))
        yield (
            f"Expected time: about {expected}, at {pace.read_seconds:.2g} s a token read "
            f"and {pace.write_seconds:.2g} s a token written ({basis})."
        )
    yield "Next: run it without --dry-run." if counts else "Nothing new."
