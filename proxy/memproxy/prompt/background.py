"""Recognises the requests that a program sends for its own ends."""

import re
from enum import StrEnum

from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import TASK_HEADING, is_system, texts_of

_PAGE_TITLE = "Based on the following interaction, generate a short, concise title"
_COMPACTIONS = (
    "Summarize this conversation so it can seamlessly continue in a fresh context.",
    f"{TASK_HEADING}\nSummarize the conversation history that will be compacted",
)
# Open WebUI's question about a document has the same heading as its tasks, but its first tag is <context>.
_FIRST_TAG = re.compile(r"<(chat_history|text|context)>")


class Errand(StrEnum):
    """What a background request is for."""

    TASK = "task"  # a front end's title, tags, follow-up questions or autocomplete
    COMPACTION = "compaction"
    STAGE = "stage"
    PROPOSER = "proposer"

    @property
    def keeps_a_person_waiting(self) -> bool:
        return self in (Errand.COMPACTION, Errand.STAGE)


def errand_of(chat: Chat, declared: str) -> Errand | None:
    """Return None for a chat of the operator's. `declared` is what the client says in its header."""
    if declared in (Errand.STAGE, Errand.PROPOSER):
        return Errand(declared)
    if declared:
        return Errand.TASK
    text = "".join(texts_of(chat.messages[-1])[:1])
    if text.startswith(_COMPACTIONS):
        return Errand.COMPACTION
    if all(map(is_system, chat.messages[:-1])) and _is_task(text):
        return Errand.TASK
    return None


def _is_task(text: str) -> bool:
    if not text.startswith(TASK_HEADING):
        return text.startswith(_PAGE_TITLE)
    tag = _FIRST_TAG.search(text)
    return tag is not None and tag[1] != "context"
