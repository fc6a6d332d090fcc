import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproxy.stages.header import Header, NotAStage, parse_header

STYLES = ["# {}", "#{}", " * {}", "# * {}", "// {}", "-- {}", "{}", '"""{}"""', "/* {}*/", "<!-- {} -->", ": '{}'"]


@given(
    style=st.sampled_from(STYLES),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    start=st.sampled_from(["", "\ufeff", "#!/bin/sh\n"]),
    order=st.integers(-9999, 9999),
    places=st.permutations(range(4)),
)
def test_tags_are_read_in_any_comment_style(style, line_end, start, order, places):
    tags = ["@hook after-reply", f"@order {order}", "@version 1.0.1", "@needs hotwords.py"]
    source = start + line_end.join(style.format(tags[place]) for place in places)
    assert parse_header(source) == Header("after-reply", order, "1.0.1", ("hotwords.py",), ())


def test_only_the_hook_is_required():
    assert parse_header("# @Hook: Before-Model  (why not)") == Header("before-model", 50, "", (), ())


def test_needs_may_be_repeated():
    assert parse_header("# @hook after-reply\n# @needs a.py\n# @needs b\n# @needs a.py").needs == ("a.py", "b")


def test_the_header_ends_after_line_80():
    assert parse_header("\n" * 79 + "# @hook after-reply").hook == "after-reply"
    with pytest.raises(NotAStage, match="first 80 lines"):
        parse_header("\n" * 80 + "# @hook after-reply")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("# put @hook before-model here", "no @hook line"),
        ("@hook('before-model')\ndef f(): ...", "no @hook line"),
        ("# @hook\nbefore-model", "no @hook line"),
        ("# @hook before_model", "before_model is neither before-model nor after-reply"),
        ("# @hook each-word", "not runnable yet"),
    ],
)
def test_says_why_a_program_is_no_stage(source, reason):
    with pytest.raises(NotAStage, match=reason):
        parse_header(source)


@pytest.mark.parametrize("order", ["first", "1.5", "9" * 5000], ids=len)
def test_a_bad_order_is_a_warning(order):
    header = parse_header(f"# @hook before-model\n# @order {order}")
    assert header.order == 50
    assert "not a whole number" in header.warnings[0]


@given(st.lists(st.tuples(st.sampled_from(["", "@hook ", "@order ", "@needs ", "@version "]), st.text()), max_size=5))
def test_nothing_after_a_valid_hook_unhooks_a_stage(lines):
    assert parse_header("# @hook after-reply\n" + "\n".join(map("".join, lines))).hook == "after-reply"
