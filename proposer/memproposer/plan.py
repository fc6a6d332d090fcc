"""Everything that a run will send, worked out before the model is asked anything."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from memcommon.embedder import Embedder
from memcommon.embedding_model import NO_MODEL, find_model
from memcommon.screen import Screen
from memproposer.chunks import Chunk, make_chunks
from memproposer.display import activity, counted, printable, say
from memproposer.memories import MEMORIES_KEY, ReadyMade, ready_made
from memproposer.passages import Source
from memproposer.selection import Fate, Selection, Selector
from memproposer.settings import Settings
from memproposer.state import State, state_key
from memproposer.transcripts.conversation import Conversation, LeftOut
from memproposer.transcripts.files import Transcript, find_transcripts, read_transcript
from memproposer.watch import Watch


@dataclass
class Plan:
    watch: Watch
    selection: Selection
    screen_name: str  # empty without a screen
    chunks: list[Chunk] = field(default_factory=list)
    memories: list[ReadyMade] = field(default_factory=list)
    conversations: int = 0
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    unreadable: int = 0  # files


def make_plan(settings: Settings, state: State) -> Plan:
    planner = _Planner(settings, state)
    transcripts = find_transcripts(settings.inputs, lambda name, why: say(f"Skipped {name}: {why}"), planner.fail)
    plan = planner.plan
    with activity() as show:
        for transcript in transcripts:
            for _ in planner.read(transcript):
                show(f"Reading: {counted(plan.conversations, 'conversation')} so far")
    plan.chunks = make_chunks(plan.selection, settings.chunk_chars)
    return plan


class _Planner:
    def __init__(self, settings: Settings, state: State) -> None:
        self._settings = settings
        screen = load_screen(settings.embedding_model)
        self._selector = Selector(settings, state, screen)
        self._known_memories = set() if settings.force else state.done(MEMORIES_KEY)
        self.plan = Plan(Watch(settings), self._selector.selection, screen.name if screen else "")

    def fail(self, name: str, cause: str) -> None:
        self.plan.unreadable += 1
        say(f"Error: {name}: {cause}")

    def read(self, transcript: Transcript) -> Iterator[None]:
        """Add the transcript's conversations to the plan, and yield after each."""
        unreadable = self.plan.unreadable
        has_words = False
        self.plan.watch.begin(transcript)
        for conversation in read_transcript(transcript, self._settings.markers, self.fail):
            if conversation.memories or any(turn.text.strip() for turn in conversation.own_turns):
                has_words = True
            self._add(conversation, transcript)
            yield
        if not has_words and self.plan.unreadable == unreadable:
            say(f"{transcript.path} holds no turn of yours.")

    def _add(self, conversation: Conversation, transcript: Transcript) -> None:
        name = printable(conversation.source)  # so that what is shown can be typed
        key = state_key(self._settings.model, conversation.identity)
        is_new = self._selector.add(conversation, Source(name, key, transcript, conversation.speaker_unknown))
        if is_new and conversation.caveat:
            say(f"{name} {conversation.caveat}")
        self._add_memories(conversation, name)
        self.plan.conversations += 1
        self.plan.left_out.update(conversation.left_out)

    def _add_memories(self, conversation: Conversation, name: str) -> None:
        for memory in conversation.memories:
            if self._settings.is_too_old(memory.said_on):
                self.plan.selection.chars[Fate.TOO_OLD] += len(memory.text)
                continue
            for ready in ready_made(memory, name):
                if ready.mark.digest in self._known_memories:
                    self.plan.left_out[LeftOut.DONE] += len(ready.proposal["text"])
                else:
                    self._known_memories.add(ready.mark.digest)
                    self.plan.memories.append(ready)


def load_screen(embedding_model: str) -> Screen | None:
    if embedding_model == NO_MODEL:
        return None
    try:
        return Screen(Embedder(find_model(embedding_model)))
    except Exception as error:  # noqa: BLE001 (the hub's client, the tokenizer and onnxruntime share no other class)
        say(
            f"Warning: nothing is screened, so this takes far longer. The embedding model {embedding_model} cannot be "
            f"loaded ({error}). To use a copy, name its folder with --embedding-model."
        )
        return None
