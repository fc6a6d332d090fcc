from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstore.dates import depends_on_its_date, suggested_expiry, with_calendar_dates

TUESDAY = "2023-03-28"


@pytest.mark.parametrize(
    ("plan", "last_day"),
    [
        ("I am flying to Lisbon next week", "2023-04-09"),
        ("Dentist tomorrow at ten", "2023-03-29"),
        ("The van comes the day after tomorrow.", "2023-03-30"),
        ("I'm cooking for six tonight.", "2023-03-28"),
        ("We are camping this weekend.", "2023-04-02"),
        ("I have an interview on Friday.", "2023-03-31"),
        ("Mum visits next Friday.", "2023-04-07"),
        ("I start a course next month.", "2023-04-30"),
        ("My exam is in two weeks.", "2023-04-11"),
        ("I am away until 3rd May.", "2023-05-03"),
        ("We are going to Crete in February.", "2024-02-29"),
        ("My thesis is due on November 30, 2027.", "2027-11-30"),
        ("The flight is on 2023-06-01.", "2023-06-01"),
    ],
)
def test_a_plan_is_offered_its_last_day(plan, last_day):
    assert suggested_expiry(plan, TUESDAY) == last_day


@pytest.mark.parametrize(
    "fact",
    [
        "The bins go out on Friday.",
        "My birthday is on 3 May.",
        "I bought a bike yesterday.",
        "I had an operation in March.",
        "I am swimming every week until June.",
        "The wedding is on 31 February.",
        "The trip is in May 2020.",
    ],
)
def test_other_facts_are_offered_none(fact):
    assert suggested_expiry(fact, TUESDAY) is None


@pytest.mark.parametrize(
    ("fact", "depends"),
    [
        ("I bought a bike yesterday", True),
        ("We moved two years ago.", True),
        ("My daughter is three.", True),
        ("I am 41 years old.", True),
        ("I have an interview on Friday.", True),
        ("Ich fliege nächste Woche.", True),
        ("我明天去北京。", True),
        ("My shoe size is 6.", False),
        ("My stipend is 32,000 dollars.", False),
        ("My thesis is due on 30 November 2027.", False),
        ("The bins go out on Friday.", False),
    ],
)
def test_which_facts_depend_on_their_date(fact, depends):
    assert depends_on_its_date(fact) is depends


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("I bought a bike yesterday", "I bought a bike on 27 March 2023"),
        ("Next month I start at Kew.", "In April 2023 I start at Kew."),
        ("I am away until next week.", "I am away until the week of 3 April 2023."),
        ("We met two years ago, and wed last year.", "We met in 2021, and wed in 2022."),
        ("I fell 3 months ago.", "I fell in December 2022."),
    ],
)
def test_relative_words_become_dates(said, meant):
    assert with_calendar_dates(said, TUESDAY) == meant


@pytest.mark.parametrize(
    "fact",
    [
        "I hated my last year at school.",
        "I watch Last Week Tonight and read USA Today.",
        "We camp in the last week of June.",
        "Next year's budget is small.",
        "It comes the day after tomorrow.",
        "We met twenty-two years ago, or 1.5 years ago.",
    ],
)
def test_words_that_only_look_relative_stay(fact):
    assert with_calendar_dates(fact, TUESDAY) == fact


WORDS = "I am flying|next|last|on|in|until|week|year|Friday|frİday|MAY|ſeptember|Aprıl|31|999|2099|a|days|tomorrow|ago"


@given(st.lists(st.sampled_from(WORDS.split("|"))), st.dates())
def test_an_offer_is_never_before_the_day_it_was_said(words, said):
    last_day = suggested_expiry(" ".join(words), said.isoformat())
    assert bool(with_calendar_dates(" ".join(words), said.isoformat())) == bool(words)
    assert last_day is None or date.fromisoformat(last_day) >= said
