import pytest

from memstore.entries import Draft
from memstore.recall.lines import fact_lines


@pytest.fixture
def entries(store):
    def load(*texts, said_on=None):
        store.load([Draft(text, said_on=said_on, created_at="2026-01-02") for text in texts])
        return store.find()

    return load


def test_only_a_fact_that_depends_on_its_date_shows_it(entries):
    lines = fact_lines(entries("I row.", "I fly to Lisbon next week.", "Ivy is six.", said_on="2023-03-28"))
    assert lines == [
        "- I row.",
        "- I fly to Lisbon in the week of 3 April 2023.",
        '- On 28 March 2023 I said: "Ivy is six."',
    ]


def test_an_unknown_date_is_not_passed_off_as_the_day_of_the_import(entries):
    assert "before 2 January 2026" in fact_lines(entries("I fly to Lisbon next week."))[0]


def test_an_old_and_a_new_value_are_marked_and_no_other_line_changes(entries):
    lines = fact_lines(entries("My rent is 800.", "I row.", "My rent is 950."))
    assert lines == ["- Earlier: My rent is 800.", "- I row.", "- Now: My rent is 950."]


def test_an_old_value_that_comes_after_the_new_one_is_marked(entries):
    old, new = entries("My favourite colour is green.", "My favourite colour is purple.")
    assert fact_lines([old], sent=[new]) == ["- Earlier: My favourite colour is green."]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I am allergic to peanuts.", "I am now allergic to eggs too."),
        ("I take 5 mg of Ramipril.", "I take 10 mg of Amlodipine."),
        ("I take ramipril for my heart.", "I now take aspirin for my heart too."),
        ("My Visa PIN is 1234.", "My Amex PIN is 9876."),
        ("I speak French.", "I speak German."),
        ("My sister is a vet.", "My sister is tall."),
        ("My laptop is a ThinkPad.", "My desktop runs Debian."),
    ],
)
def test_a_second_fact_of_a_kind_casts_no_doubt_on_the_first(entries, first, second):
    assert fact_lines(entries(first, second))[0] == f"- {first}"
