import pytest

from memproxy.page.activity import describe
from memproxy.page.model import Health
from memproxy.slot.progress import Activity
from memproxy.slot.scheduler import Priority, State
from memproxy.slot.slot import Status


@pytest.mark.parametrize(
    ("holder", "activity", "is_asked", "label", "tokens_left"),
    [
        (None, Activity.IDLE, False, "Ready", None),
        (None, Activity.IDLE, True, "Preparing the question", None),
        (Priority.PERSON, Activity.READING, True, "Reading the question", 90),
        (Priority.PERSON, Activity.WRITING, True, "Writing the answer", None),
        (Priority.PERSON, Activity.READING, False, "Answering another chat", 90),
        (Priority.DRAFT, Activity.READING, False, "Reading as you type", 90),
        (Priority.PROPOSER, Activity.READING, True, "Stopping other work", None),
    ],
)
def test_the_wait_shown_is_that_of_the_work_named(holder, activity, is_asked, label, tokens_left):
    description = describe(Status(State.ANSWERING, holder, activity, 90, 3.0), Health(True), is_asked=is_asked)
    assert (description.label, description.tokens_left) == (label, tokens_left)


def test_a_model_that_is_down_is_not_called_ready():
    idle = Status(State.IDLE, None, Activity.IDLE, None, None)
    assert describe(idle, Health(False), is_asked=False).colour == "red"
