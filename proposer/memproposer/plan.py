"""Everything that a run will send, worked out before the model is asked anything."""

from collections import Counter
from dataclasses import dataclass, field

from memproposer.chunks import Chunk, new_chunks
from memproposer.display import counted, printable, say
from memproposer.settings import Settings
from memproposer.state import State, state_key
from memproposer.transcripts.conversation import LeftOut
from memproposer.transcripts.files import find_transcripts, read_transcript


@dataclass
class Plan:
    chunks: list[Chunk] = field(default_factory=list)
    conversations: int = 0
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    unreadable: int = 0

    @property
    def chars(self) -> int:
        return sum(len(chunk.text) for chunk in self.chunks)

    def summary(self) -> list[str]:
        lines = [
            f"{counted(self.conversations, 'conversation')}: "
            f"{counted(self.chars, 'new character')} of yours in {counted(len(self.chunks), 'chunk')}."
        ]
        if left_out := +self.left_out:
            share = left_out.total() / (left_out.total() + self.chars)
            reasons = ", ".join(f"{chars:,} {reason}" for reason, chars in left_out.most_common())
            lines.append(f"Left out {counted(left_out.total(), 'character')} ({share:.0%}): {reasons}.")
        if self.unreadable:
            lines.append(f"{counted(self.unreadable, 'file')} could not be read: see the errors above.")
        return lines


def make_plan(settings: Settings, state: State) -> Plan:
    plan = Plan()
    done: dict[str, set[str]] = {}  # shared, because one conversation may be in two exports

    def failed(name: str, cause: str) -> None:
        plan.unreadable += 1
        say(f"Error: {name}: {cause}")

    for transcript in find_transcripts(settings.inputs, lambda name, why: say(f"Skipped {name}: {why}"), failed):
        unreadable, spoken = plan.unreadable, False
        for conversation in read_transcript(transcript, settings.markers, failed):
            spoken = spoken or any(turn.strip() for turn in conversation.turns)
            conversation.source = printable(conversation.source)  # so that what is shown can be typed
            key = state_key(settings.model, conversation.identity)
            if key not in done:
                done[key] = state.done(key, force=settings.force)
            chunks = list(new_chunks(conversation, key, done[key], settings.chunk_chars))
            if chunks and conversation.caveat:
                say(f"{conversation.source} {conversation.caveat}")
            plan.chunks += chunks
            plan.conversations += 1
            plan.left_out.update(conversation.left_out)
        if not spoken and plan.unreadable == unreadable:
            say(f"{transcript.path} holds no turn of yours.")
    return plan
