import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon.client import Answer, Timings
from memproposer.errors import BadReply
from memproposer.replies import suggestions_in
from tests.support.proposer import plain_chunk

ITEM = {"quote": "I live in York", "text": "I live in York [UK]."}
ONE = json.dumps(ITEM)


def read(text, finish="stop"):
    return [suggestion.fields for suggestion in suggestions_in(Answer(text, finish, Timings()), plain_chunk("Any."))]


@pytest.mark.parametrize(
    "reply",
    [
        f"[{ONE}]",
        ONE,
        f'{{"memories": [{ONE}]}}',
        f'{{"tags": ["a", "b"], "errors": [], "facts": [{ONE}]}}',
        f"Sure [1], here you go:\n```json\n[\n {ONE}\n]\n```\nAnything {{else}}?",
        f'<think>Perhaps [{{"quote": "x", "text": "y"}}]?</think>\n[{ONE}]',
        f'Perhaps [{{"quote": "x", "text": "y"}}]?</think>\n[{ONE}]',
        f"Not [] this time: [{ONE}]",
        f"[{ONE},]",
        f"[{ITEM}]",
    ],
)
def test_a_list_is_found_however_it_is_wrapped(reply):
    assert read(reply) == [ITEM]


@pytest.mark.parametrize("reply", ["[]", " [ ]\n", "{}", '{"facts": []}', "Nothing here: []"])
def test_nothing_here(reply):
    assert read(reply) == []


@pytest.mark.parametrize(
    "reply",
    ["", "I can't [do] that.", '["I live in York"]', '{"error": "busy"}', f"<think>[{ONE}]", "null", '[{"a":' * 5000],
    ids=lambda reply: reply[:20],
)
def test_no_usable_json_is_a_failure_and_not_an_empty_list(reply):
    with pytest.raises(BadReply, match="no usable JSON"):
        read(reply)


def test_a_reply_at_the_token_limit_is_never_complete():
    with pytest.raises(BadReply, match="cut off"):
        read(f"[{ONE}]", finish="length")


def test_a_reply_that_breaks_off_is_not_repaired_into_a_whole_one():
    whole = f'{{"facts": [{ONE}, {ONE}]}}'
    for length in range(len(whole)):
        with pytest.raises(BadReply):
            read(whole[:length])


@given(st.lists(st.fixed_dictionaries({"quote": st.text() | st.just("<think>"), "text": st.text()}), max_size=3))
def test_an_enforced_reply_comes_back_as_it_is(items):
    assert read(json.dumps(items)) == items


@given(st.lists(st.sampled_from([*"[]{}\"':, \\x1", "quote", "<think>", "</think>", ONE])).map("".join))
def test_any_reply_gives_a_list_or_a_named_failure(reply):
    try:
        assert isinstance(read(reply), list)
    except BadReply as error:
        assert "no usable JSON" in str(error)
