import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from memproxy.memchat.screen import harmless


def test_ordinary_text_is_unchanged():
    text = "def f():\n\treturn '👩‍🔬 ❤️ می‌خواهم'"
    assert harmless(text) == text


@given(st.text(st.characters(categories=["Cc", "Cs", "Ll"])))
def test_no_control_character_but_tab_and_newline_gets_through(text):
    assert not {unicodedata.category(char) for char in harmless(text) if char not in "\t\n"} & {"Cc", "Cs"}
