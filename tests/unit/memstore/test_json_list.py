import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstore import json_list
from memstore.errors import BadInput


def items(text):
    with patch.object(json_list, "MAX_ITEM_CHARS", 100):
        return list(json_list.items_of(text, "f"))


@given(st.lists(st.fixed_dictionaries({"text": st.text(max_size=6)}), min_size=10), st.sampled_from([None, 2]))
def test_items_are_the_same_wherever_the_window_ends(listed, indent):
    assert items(json.dumps(listed, indent=indent)) == listed


@pytest.mark.parametrize("item", ["x" * 120, "x" * 999, [[]] * 999, 10**999], ids=["string", "long", "lists", "number"])
def test_a_long_item_is_refused_and_never_cut_short(item):
    with pytest.raises(BadInput, match="limit of 100 characters"):
        items(json.dumps([{}, item]))


def test_an_error_gives_its_line_in_the_whole_file():
    with pytest.raises(BadInput, match="line 101 column 2"):
        items("[" + '{"text": "a"},\n' * 100 + "{oops}]")
