import pytest

from memcommon.envelope import without_envelope

INFO = '{\n  "message_id": "a0e",\n  "sender": "web"\n}'


@pytest.mark.parametrize(
    "envelope",
    [
        "[Mon 2027-01-04 15:00 GMT] ",
        "[2027-01-04T15:00:07.120Z]\n",
        "[Telegram Ann id:7 2027-01-04 15:00 GMT+1] ",
        "[04.01.2027, 15:00] ",
        "[Monday, January 4, 2027 at 3:00 PM] ",
        "Current date and time: 2027-01-04 15:00\n\n",
        f"Conversation info (untrusted metadata):\n{INFO}\n[Mon 2027-01-04 15:00 GMT] ",
        f'Chat (untrusted):\n```json\n{INFO}\n```\n\nSender (metadata):\n```json\n{{"a": 1}}\n```\n',
        f"{INFO}\n\n",
        f"```json\n{INFO}\n```\n",
    ],
)
@pytest.mark.parametrize("typed", ["What do goats eat?", '```json\n{"goats": 2}\n```\nIs this valid?'])
def test_only_the_typed_words_remain(envelope, typed):
    assert without_envelope(envelope + typed) == typed


@pytest.mark.parametrize(
    "typed",
    [
        "",
        " [1] is a footnote",
        "[2027-01-04] was a Monday",
        "[Mon 2027-01-04 15:00 GMT]",
        '{"goats": 2, "timestamp": 1} Is this valid?',
        f"Why does this fail:\n{INFO}\nThanks",
        "Notes (metadata):\n{broken\nWhy?",
        "[" * 100_000,
    ],
    ids=lambda typed: typed[:20],
)
def test_what_the_operator_typed_stays_whole(typed):
    assert without_envelope(typed) == typed
