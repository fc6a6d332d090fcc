import pytest


@pytest.mark.parametrize(
    ("question", "is_recalled"),
    [
        ("Is the vet free to check the hooves of my mare?", True),
        ("Would fresh clover suit Biscuit?", True),
        ("mares", True),
        ("Which lunar mare formed earliest?", False),
    ],
)
def test_by_words_a_question_must_be_personal_or_well_matched(open_recaller, add, recalled, question, is_recalled):
    add("The old mare is Biscuit.")
    assert bool(recalled(open_recaller(), question)) is is_recalled
