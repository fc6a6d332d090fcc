"""This module says in plain words what the model is doing, and for about how long."""

from typing import NamedTuple

from memproxy.page.model import Health
from memproxy.slot.progress import Activity
from memproxy.slot.scheduler import Priority
from memproxy.slot.slot import Status

_FOR_THIS_CHAT = {
    Activity.IDLE: "Preparing the question",
    Activity.SAVING: "Putting another chat aside",
    Activity.RESTORING: "Bringing this chat back",
    Activity.READING: "Reading the question",
    Activity.WRITING: "Writing the answer",
}
_FOR_OTHERS = {
    Priority.PERSON: "Answering another chat",
    Priority.DRAFT: "Reading as you type",
    Priority.CHAT_IN_PROGRESS: "Reading ahead",
    Priority.TASK: "Working in the background",
    Priority.UPKEEP: "Reading ahead",
    Priority.PROPOSER: "Looking through old chats",
}


class Description(NamedTuple):
    label: str
    colour: str
    tokens_left: int | None
    tokens_a_second: float | None


def describe(status: Status, health: Health | None, *, is_asked: bool) -> Description:
    """`is_asked` says that a question of the open chat is under way."""
    speed = status.tokens_a_second
    if health and not health.up:
        return Description("The model is not ready", "red", None, speed)
    if is_asked and status.holder not in (None, Priority.PERSON):
        return Description("Stopping other work", "blue", None, speed)
    if is_asked:
        label = _FOR_THIS_CHAT[status.activity]
    elif status.holder is None or status.activity is Activity.IDLE:
        return Description("Ready", "green", None, speed)
    else:
        label = _FOR_OTHERS[status.holder]
    tokens_left = status.tokens_left if status.activity is Activity.READING else None
    return Description(label, "blue", tokens_left, speed)
