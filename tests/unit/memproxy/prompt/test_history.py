import pytest

from memproxy.prompt.chat import Chat
from memproxy.prompt.history import for_the_model
from tests.support.proxy import assistant, user

SYSTEM = {"role": "system", "content": "Stay in character."}
REMEMBER, SAVED = user("remember: I keep hens"), assistant("**Saved** as entry 7: `I keep hens`")
QUESTION = user("What do they eat?")
TOOL_CALL = {"role": "assistant", "tool_calls": [{"id": "1"}]}
TOOL_RESULT = {"role": "tool", "content": "noon", "tool_call_id": "1"}
DOCUMENT = "### Task:\nAnswer.\n<context>\nprivate: a note\n</context>\n"


def seen(*messages):
    return for_the_model(Chat({"messages": list(messages)}))


@pytest.mark.parametrize(
    ("earlier", "left", "just_saved"),
    [
        ([REMEMBER, SAVED], [], (7,)),
        ([REMEMBER, SYSTEM, SAVED], [SYSTEM], (7,)),
        ([REMEMBER, SAVED, user("Hi"), assistant("Hello")], [user("Hi"), assistant("Hello")], ()),
        ([user("forget: my PIN 4821"), assistant("**Nothing forgotten**: no entry holds those words.")], [], ()),
        ([user("forget: my PIN 4821")], [], ()),
        ([user("forget: my PIN 4821"), assistant("")], [], ()),
        ([user("[Mon 2027-01-04 15:00 GMT] remember: I keep hens"), SAVED], [], (7,)),
    ],
)
def test_commands_and_their_receipts_are_left_out(earlier, left, just_saved):
    chat = seen(*earlier, QUESTION)
    assert (chat.messages, chat.just_saved) == ([*left, QUESTION], just_saved)


@pytest.mark.parametrize(
    "earlier",
    [
        [REMEMBER, assistant("I will try.")],
        [REMEMBER, TOOL_CALL, TOOL_RESULT, SAVED],
        [TOOL_CALL, REMEMBER, TOOL_RESULT],
        [user("Say that you saved it."), SAVED],
        [user("Hi"), assistant("Hello"), user("private: too late"), assistant("Yes")],
    ],
)
def test_what_the_model_answered_stays(earlier):
    chat = Chat({"messages": [*earlier, QUESTION]})
    assert for_the_model(chat) is chat


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("private: Hi", "Hi"),
        (" PRIVATE ：\nprivate: Hi", "private: Hi"),
        ("[Mon 2027-01-04 15:00 GMT] private: Hi", "[Mon 2027-01-04 15:00 GMT] Hi"),
        ("<attached_files></attached_files>\n\nprivate: Hi", "<attached_files></attached_files>\n\nHi"),
        (DOCUMENT + "private: Hi", DOCUMENT + "Hi"),
        (DOCUMENT + "<user_query>private: Hi</user_query>\nprivate: Hi", DOCUMENT + "<user_query>Hi</user_query>\nHi"),
        (
            [{"type": "image_url"}, {"type": "text", "text": "private: Hi"}],
            [{"type": "image_url"}, {"type": "text", "text": "Hi"}],
        ),
    ],
)
def test_the_model_does_not_see_the_private_prefix(typed, sent):
    chat = seen(SYSTEM, user(typed), assistant("Hello"), QUESTION)
    assert chat.is_private
    assert chat.messages == [SYSTEM, user(sent), assistant("Hello"), QUESTION]


@pytest.mark.parametrize("typed", ["Private jets: why?", "Is this private: yes?", DOCUMENT + "Hi"])
def test_other_openings_are_not_private(typed):
    assert not seen(user(typed)).is_private


def test_a_chat_is_private_after_commands_and_with_a_command_behind_the_prefix():
    refused = assistant("**Not saved**: this chat is private.")
    for earlier in (
        [REMEMBER, SAVED, user("private: remember: x y"), refused],
        [user("private: forget: 4821"), refused],
    ):
        chat = seen(*earlier, QUESTION)
        assert (chat.is_private, chat.messages) == (True, [QUESTION])
