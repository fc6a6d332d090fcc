import pytest

from memproposer.gist import gist


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I live in York.", "I'm based in York"),
        ("I live in York.", "The user lives in York."),
        ("I am a nurse.", "I work as a nurse."),
        ("I keep two goats.", "I've got 2 goats."),
        ("I'm allergic to peanuts.", "I have a peanut allergy."),
        ("My dog is called Rex.", "I have a dog named Rex."),
        ("I can't stand coriander.", "I really don't like coriander."),
        ("I teach chemistry.", "I am a chemistry teacher."),
        ("I'm vegetarian.", "I am a vegetarian."),
    ],
)
def test_paraphrases(one, other):
    assert gist(one) == gist(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I live in York.", "I lived in York."),
        ("I live in York.", "I work in York."),
        ("I live in York.", "My sister lives in York."),
        ("I am a doctor.", "I have a doctor."),
        ("I am a nurse.", "I was a nurse."),
        ("I eat fish.", "I don't eat fish."),
        ("My son is 7.", "My daughter is 7."),
        ("I prefer tea to coffee.", "I prefer coffee to tea."),
        ("I have 2 cats and 3 dogs.", "I have 3 cats and 2 dogs."),
        ("Tom is Ann's boss.", "Ann is Tom's boss."),
        ("My son is deaf and my wife is blind.", "My wife is deaf and my son is blind."),
        ("I write C++.", "I write C#."),
        ("Der Hund mag die Katze.", "Die Katze mag der Hund."),
    ],
)
def test_different_facts(one, other):
    assert gist(one) != gist(other)
