import io
import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproposer.errors import BadTranscript
from memproposer.transcripts import json_items as module
from memproposer.transcripts.json_items import MAX_NESTING, json_items

VALUES = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.lists(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), max_size=4)


def items(text, block=7):
    with patch.object(module, "_BLOCK_CHARS", block):
        return list(json_items("", io.StringIO(text)))


@given(OBJECTS, st.integers(1, 40), st.sampled_from([None, 2]), st.booleans())
def test_a_list_and_json_lines_read_as_json_does_wherever_a_block_ends(objects, block, indent, escaped):
    assert items(json.dumps(objects, indent=indent, ensure_ascii=escaped), block) == objects
    assert items("\n".join(map(json.dumps, objects)), block) == objects


@given(OBJECTS, st.data())
def test_a_list_that_breaks_off_is_never_taken_as_whole(objects, data):
    text = json.dumps(objects)
    with pytest.raises(BadTranscript, match="not valid JSON"):
        items(text[: data.draw(st.integers(1, len(text) - 1))])


def test_an_error_names_its_line():
    with pytest.raises(BadTranscript, match="on line 52: Expecting value"):
        items("[\n" + '{"a": 1},\n' * 50 + '{"a": oops},\n' + '{"a": 1}]' * 9)


@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 100_000])
def test_the_limit_on_nesting(depth):
    assert len(items('{"a":' * MAX_NESTING + "1" + "}" * MAX_NESTING)) == 1
    with pytest.raises(BadTranscript, match="deeper than the limit of 100"):
        items('{"a":' * depth + "1" + "}" * depth)


def test_the_limit_on_length_is_for_one_conversation(monkeypatch):
    monkeypatch.setattr(module, "MAX_CONVERSATION_CHARS", 100)
    assert len(items(json.dumps([{"a": "x" * 80}] * 50))) == 50
    with pytest.raises(BadTranscript, match="longer than the limit of 100"):
        items(json.dumps([{"a": "x" * 100}]))


def test_a_huge_number():
    with pytest.raises(BadTranscript, match="too many digits"):
        items('{"a": ' + "1" * 5000 + "}")
