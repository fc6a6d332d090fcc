from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproposer.transcripts.conversation import LeftOut
from memproposer.transcripts.prose import own_paragraphs

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    run(x)\nKeyError: 1'
LOG = "2025-03-04 02:00:01 ERROR no lock\nMar  4 02:00:02 hall restic[48211]: open\n[10:00:03] INFO done"


@pytest.mark.parametrize(
    ("pasted", "reason"),
    [
        ("```python\nprint('I own a yacht')\n\n```", LeftOut.CODE),
        ("~~~\nI own a yacht\n~~~", LeftOut.CODE),
        ("````md\n```\nI own a yacht\n```\n````", LeftOut.CODE),
        ("```\nI own a yacht```", LeftOut.CODE),
        ("> You own a yacht.\n>\n> And a dog.", LeftOut.QUOTED),
        (TRACEBACK, LeftOut.PASTED),
        (LOG, LeftOut.PASTED),
        ("import os\n\ndef main():\n    return os.getcwd()", LeftOut.PASTED),
        ("int main() {\n  puts(1);\n}", LeftOut.PASTED),
    ],
)
def test_what_the_operator_did_not_write_is_left_out_and_counted(pasted, reason):
    left_out = Counter()
    assert own_paragraphs(f"I run Debian:\n{pasted}\nWhy?", left_out) == ["I run Debian:", "Why?"]
    assert +left_out == {reason: pytest.approx(len(pasted), abs=2)}


@pytest.mark.parametrize(
    "turn",
    [
        "I use `vim` and ```emacs``` too.",
        "About me:\n    lives in York\n    two cats (both old)\n    vegan",
        "2025-03-04 10:00 moved to York\n2025-03-05 10:00 [home] bought a bed\n2025-03-06 10:00 got a cat",
        "Name: Andrew\nTown: York\nShell: fish",
        "I was born in 1980;\nmy son in 2010;\nwe moved in 2015;",
        "x = 1\ny = 2",
        "- two cats (both old);\n- a Golf from 2015;\n- geboren 1980;",
        "猫(二匹)\n车(丰田)\n房子(北京)",
        "我住在北京。",
        "name = Andrew\ntown = York\nage = 40",
        "$ 400 for rent\n$ 20 for the gym\n$ 5 for the cat",
        ">50 of my trees are oaks\nand that is all",
    ],
)
def test_prose_that_looks_a_little_like_code_stays(turn):
    assert " ".join(own_paragraphs(turn, Counter())).split() == turn.split()


def test_words_beside_a_fence_and_below_an_open_one_stay():
    assert own_paragraphs("```\nls\n``` I use zsh.\n```\nls\n```", Counter()) == ["I use zsh."]
    assert own_paragraphs("I use zsh: ```sh\nls\n```", Counter()) == ["I use zsh:"]
    assert own_paragraphs(f"```\n{TRACEBACK}\nI use zsh, by the way.", Counter()) == ["I use zsh, by the way."]


def test_words_on_the_line_of_a_sloppy_fence_stay():
    assert own_paragraphs("```ls fails and I use zsh", Counter()) == ["ls fails and I use zsh"]
    assert own_paragraphs("```\nls``` I use zsh.\nAnd vim.\n```\nls\n```", Counter()) == ["I use zsh.\nAnd vim."]


def test_a_tracebacks_underlines_are_no_fence():
    assert "I use zsh." in own_paragraphs("    ~~~^^^\n\nI use zsh.\n\n    ~~^~~~", Counter())


def test_a_turn_that_is_all_quotation_is_the_operators():
    assert own_paragraphs("> I live in York.\n> ```\n> ls\n> ```\n\n---\n", Counter()) == ["I live in York."]


def test_spacing_accents_and_debris_do_not_reach_the_model():
    turn = "I  own\u00a0a cafe\u0301.\0 \ud83d\r\n![x](data:image/png;base64,AAAA)\x1b[0m"
    assert own_paragraphs(turn, Counter()) == ["I own a café. \ufffd\n![x]"]


@given(
    st.lists(st.sampled_from(["```", "~~~", "\n", "> ", " ", "x = 1", "word", "{", "\ud800"]) | st.text()).map("".join)
)
def test_any_turn_gives_trim_paragraphs_that_can_be_sent(turn):
    left_out = Counter()
    for paragraph in own_paragraphs(turn, left_out):
        assert paragraph.encode()
        assert paragraph == paragraph.strip()
    assert min(left_out.values(), default=0) >= 0
