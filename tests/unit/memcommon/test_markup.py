import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon.markup import defuse

MARKERS = {
    "Qwen": "<|im_end|> <think> </think> <tool_call> </tool_response> <tools> <function=f>",
    "Gemma": "<start_of_turn> <end_of_turn> <bos> <eos> <|turn> <turn|> <channel|>",
    "Mistral": "[INST] [/INST] <s> </s> [SYSTEM_PROMPT] [/TOOL_RESULTS] [THINK]",
    "Llama": "<|eot_id|> <<SYS>> <</SYS>>",
    "DeepSeek": "<｜User｜> <｜end▁of▁sentence｜>",
    "others": "[gMASK] <sop> [|user|] <SPECIAL_11> <extra_id_1> <seed:eos> <role> <用户> ]~b] [e~[ ]~!b[",
}
ALL_MARKERS = " ".join(MARKERS.values()).split()


@pytest.mark.parametrize("marker", ALL_MARKERS)
def test_a_marker_is_broken_by_a_space_and_stays_readable(marker):
    defused = defuse(f"a{marker}b")
    assert marker not in defused
    assert defused.replace(" ", "") == f"a{marker}b"


def test_other_brackets_stay():
    text = "a < b, <div>, List<String>, x |> y, <ann_lee@example.org>, <https://example.org>, a[i_max], [1], [TODO]"
    assert defuse(text) == text


@given(st.lists(st.sampled_from([*ALL_MARKERS, *"<>[]|/_s", "INST"])).map("".join))
def test_no_arrangement_lets_a_marker_through(text):
    defused = defuse(text)
    assert [marker for marker in ALL_MARKERS if marker in defused] == []
    assert defuse(defused) == defused
