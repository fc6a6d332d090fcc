import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from hotwords.cli import MAX_INPUT_BYTES, main
from hotwords.terms import hot_terms


def hotwords(*arguments, stdin=None):
    return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)


def test_add_list_and_forget():
    hotwords("add", "--label", "garden", stdin="tomato compost")
    hotwords("add", "sourdough", "flour")
    assert [array["label"] for array in json.loads(hotwords("list", "--json").output)] == ["garden", ""]
    assert hotwords("list", "--last", "1").output.endswith("\t\tsourdough:100 flour:87\n")
    assert hotwords("pseudo", stdin="tomato").output == "tomato | compost\n"
    assert hotwords("forget", "--all").output == "removed 2 arrays\n"
    assert hotwords("list").stderr == "No arrays are stored.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_input_may_come_from_any_editor(encoding):
    assert hotwords("pseudo", stdin="A café in München\r\n".encode(encoding)).output == "münchen café\n"


@given(st.text(st.characters(exclude_categories=["C"])))
def test_utf_8_is_never_taken_for_something_else(text):
    assert json.loads(hotwords("pseudo", "--json", stdin=text.encode()).output)["query_terms"] == [*hot_terms(text)]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["add", "and the"], "no distinctive terms"),
        (["add", "compost", "--label", "a\x1b[2J"], "printable"),
        (["forget"], "give one of"),
        (["forget", "--all", "--label", "garden"], "give one of"),
        (["forget", "--label", "gardn"], "no stored array matches"),
    ],
)
def test_mistakes_get_advice_and_change_nothing(db, arguments, advice):
    hotwords("add", "--label", "garden", "compost")
    before = hotwords("list").output
    result = hotwords(*arguments)
    assert result.exit_code
    assert advice in result.stderr
    assert hotwords("list").output == before


def test_input_past_the_limit_is_refused():
    assert "limit of 16 MiB" in hotwords("add", stdin=b"x" * (MAX_INPUT_BYTES + 1)).stderr
