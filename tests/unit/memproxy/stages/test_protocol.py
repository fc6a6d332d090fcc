import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproxy.stages.options import StageSettings
from memproxy.stages.protocol import MAX_NESTING, BadOutput, WorkOrder, parse_output

# A space parts the halves, which JSON would otherwise join into a pair.
TEXT = st.lists(st.text() | st.sampled_from(["\ud83d", "\udc00"]), max_size=3).map(" ".join)


@given(query=TEXT, memory=TEXT, reply=TEXT)
def test_any_text_reaches_a_stage_unchanged(query, memory, reply):
    messages = [{"role": "user", "content": query}]
    encoded = WorkOrder(StageSettings(None), "4b", query, json.dumps(messages), memory, {}, reply).encode()
    order = json.loads(encoded.decode("ascii"))
    assert [order[key] for key in ("query", "memory", "reply", "messages")] == [query, memory, reply, messages]


@given(st.dictionaries(st.sampled_from(["context", "memory", "other"]), st.none() | st.text()), st.booleans())
def test_any_text_comes_back_unchanged(output, escaped):
    assert parse_output(json.dumps(output, ensure_ascii=escaped).encode()) == output


@given(st.binary() | st.text('{}[]":,1 ').map(str.encode))
def test_output_is_an_object_or_is_refused(stdout):
    try:
        assert isinstance(parse_output(stdout), dict)
    except BadOutput as error:
        assert "not a JSON object" in str(error)


def test_lone_surrogates_never_reach_the_model():
    assert parse_output(rb'{"context": "a\ud83d b", "memory": "\udc00"}') == {
        "context": "a\ufffd b",
        "memory": "\ufffd",
    }


@pytest.mark.parametrize("stdout", [b"", b"\n", b"\xef\xbb\xbf{}\r\n"])
def test_silence_is_an_empty_object(stdout):
    assert parse_output(stdout) == {}


@pytest.mark.parametrize(
    "stdout",
    [b"[]", b"null", b'"text"', b"debug\n{}", b"{}{}", b'{"a": "\xff"}', b"[" * 100_000, b'{"context": ["a"]}'],
    ids=lambda stdout: stdout[:20],
)
def test_unusable_output_is_refused(stdout):
    with pytest.raises(BadOutput):
        parse_output(stdout)


def test_nesting_is_limited():
    assert parse_output(b'{"a":' * MAX_NESTING + b"1" + b"}" * MAX_NESTING)
    with pytest.raises(BadOutput, match="64 levels"):
        parse_output(b'{"a":' * MAX_NESTING + b"[]" + b"}" * MAX_NESTING)
