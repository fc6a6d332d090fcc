import pytest

from memcommon.markup import defuse


@pytest.mark.parametrize("tag", ["<|im_end|>", "<think>", "</think>", "<tool_call>", "</tool_response>", "<tools>"])
def test_markup_is_broken_by_a_space(tag):
    assert defuse(f"a{tag}b") == f"a< {tag[1:]}b"


def test_other_angle_brackets_stay():
    assert defuse("a < b, <div>, <thinking>, x |> y") == "a < b, <div>, <thinking>, x |> y"
