import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memcommon.json_items import MAX_NESTING, BadJson, json_items

VALUES = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.lists(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), max_size=4)


def items(text, block=7, limit=10**7):
    pieces = (text[start : start + block] for start in range(0, len(text), block))
    return list(json_items(pieces, limit, wrappers=["results"]))


@given(OBJECTS, st.integers(1, 40), st.sampled_from([None, 2]), st.booleans())
def test_a_list_and_json_lines_read_as_json_does_wherever_a_block_ends(objects, block, indent, escaped):
    assert items(json.dumps(objects, indent=indent, ensure_ascii=escaped), block) == objects
    assert items("\n".join(map(json.dumps, objects)), block) == objects


@given(OBJECTS, st.data())
def test_a_list_that_breaks_off_is_never_taken_as_whole(objects, data):
    text = json.dumps(objects)
    with pytest.raises(BadJson, match="not valid JSON"):
        items(text[: data.draw(st.integers(1, len(text) - 1))])


def test_an_error_names_its_line():
    with pytest.raises(BadJson, match="on line 52: Expecting value"):
        items("[\n" + '{"a": 1},\n' * 50 + '{"a": oops},\n' + '{"a": 1}]' * 9)


@pytest.mark.parametrize("depth", [MAX_NESTING + 1, 100_000])
def test_the_limit_on_nesting(depth):
    assert len(items('{"a":' * MAX_NESTING + "1" + "}" * MAX_NESTING)) == 1
    with pytest.raises(BadJson, match="deeper than the limit of 100"):
        items('{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize("block", [7, 10_000])
@pytest.mark.parametrize("item", ["x" * 99, "x" * 999, [[]] * 999, 10**999], ids=["string", "long", "lists", "number"])
def test_the_limit_on_length_is_for_one_item_which_is_never_cut_short(item, block):
    assert len(items(json.dumps(["x" * 98] * 50), block, limit=100)) == 50
    with pytest.raises(BadJson, match="longer than the limit of 100"):
        items(json.dumps([{}, item]), block, limit=100)


@given(st.lists(VALUES, max_size=5), st.integers(1, 9))
@settings(max_examples=10)
def test_numbers_and_other_values_are_whole_wherever_a_block_ends(values, block):
    values = [1.5e-300, 12345678901234567890] * 30 + values
    assert items(json.dumps(values), block) == values


def test_a_wrapped_list_may_be_longer_than_an_item():
    assert items(json.dumps({"results": [1] * 999, "next": None}), limit=100) == [1] * 999
    assert items('{"other": [1]}') == [{"other": [1]}]


@pytest.mark.parametrize("text", ["[1 2]", "[1,,2]", "[,]", "[1]]", '{"results": [1]'])
def test_a_list_needs_its_punctuation(text):
    with pytest.raises(BadJson, match="not valid JSON"):
        items(text)


def test_a_huge_number():
    with pytest.raises(BadJson, match="too many digits"):
        items('{"a": ' + "1" * 5000 + "}")
