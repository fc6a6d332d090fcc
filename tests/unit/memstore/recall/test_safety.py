import pytest

from memstore.recall.safety import concerns_safety


@pytest.mark.parametrize(
    "text",
    [
        "I am allergic to peanuts.",
        "I carry an EpiPen.",
        "I take lisinopril.",
        "I have type 2 diabetes.",
        "Wool gives my wife a rash.",
        "I can’t eat shellfish.",
        "I am on 20mg a day.",
        "I have been sober since 2010.",
        "blood type O neg",
        "bad lower back",
        "My son has a pacemaker.",
    ],
)
def test_health_and_safety(text):
    assert concerns_safety(text)


@pytest.mark.parametrize(
    "text",
    ["I was born in April.", "I keep three hives.", "I drive an MG.", "I own two tablets.", "I teach chemistry."],
)
def test_ordinary_facts(text):
    assert not concerns_safety(text)
