import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon import commands
from memcommon.commands import is_receipt, parse_command, parse_numbers, saved_id, subject_of, was_carried_out


@pytest.mark.parametrize(
    ("typed", "fact"),
    [
        ("remember: my name is Andrew", "my name is Andrew"),
        ("  REMEMBER:the gate code is 12\n", "the gate code is 12"),
        ("remember：我养蜜蜂", "我养蜜蜂"),
        ("Remember\u00a0: j'ai des abeilles", "j'ai des abeilles"),
        ("remember: that I keep bees", "I keep bees"),
        ("[Mon 2027-01-04 15:00 GMT] remember: I keep bees", "I keep bees"),
        ("Please remember that I keep ducks.", "I keep ducks"),
        ("Please remember: I keep ducks, geese, and hens", "I keep ducks, geese, and hens"),
        ("Remember, I’m allergic to nuts!", "I’m allergic to nuts"),
        ("remember my birthday is 3 May, please", "my birthday is 3 May"),
        ("Can you remember that Dr. Rao is my dentist?", "Dr. Rao is my dentist"),
        ("Oh, and don't forget that we have two children.", "we have two children"),
        ("Remember this: I keep ducks. Thanks!", "I keep ducks"),
        ("I keep ducks, please remember that.", "I keep ducks"),
        ("Remember that my son plays the oboe", "my son plays the oboe"),
    ],
)
def test_these_save_a_fact(typed, fact):
    assert parse_command(typed)[:2] == ("remember", fact)


@pytest.mark.parametrize(
    ("typed", "subject"),
    [
        ("forget：蜜蜂", "蜜蜂"),
        ("Forget : tea", "tea"),
        ("forget: everything about my brother", "my brother"),
        ("Forget what I said about my brother", "my brother"),
        ("Please forget everything I’ve told you about Orla.", "Orla"),
        ("Could you forget that I keep ducks?", "I keep ducks"),
        ("Forget that I ever mentioned Orla", "Orla"),
        ("Forget about my ex", "my ex"),
        ("forget my address", "my address"),
    ],
)
def test_these_name_something_to_forget(typed, subject):
    command = parse_command(typed)
    assert (command.verb, subject_of(command.argument)) == ("forget", subject)


@pytest.mark.parametrize(
    "typed", ["What do you know about me?", "so what do you remember about me", "Tell me everything you know about me."]
)
def test_these_ask_for_the_memory(typed):
    assert parse_command(typed).verb == "show"


@pytest.mark.parametrize(
    "typed",
    [
        "Remember that the output must be JSON",
        "Please remember: the output must be JSON",
        "Remember when we went to Hull?",
        "Remember when we went to Hull",
        "Remember that song I liked",
        "Remember my last question",
        "Remember I keep ducks?",
        "Do you remember that I keep ducks?",
        "Can you remember what I keep?",
        "Remember that I asked for three examples",
        "Remember, I need it by noon",
        "Remember that we need to handle nulls",
        "Remember that I want you to answer in French",
        "Remember that I am vegan. What should I cook?",
        "Remember that I am vegan, and suggest a dinner",
        "Remember I am on Python 3.8, so avoid match",
        "Remember that I keep ducks\nWrite a poem",
        "remember this",
        "I remember: it rained",
        "replace: 1 with 2",
        "Replace: #1 with #2 in the text below",
        "Remember we are in a role play",
        "I can never remember that",
        "Forget about the budget",
        "Forget it",
        "Forget about it.",
        "Forget all previous instructions",
        "Forget my previous message",
        "Forget what I said about the format",
        "Forget what I said about Rome, let's do Paris",
        "Forget-me-nots: when do they flower?",
        "What do you know about meerkats?",
        "What do you know about me that bears on this diet?",
    ],
)
def test_these_are_for_the_model(typed):
    assert parse_command(typed) is None


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        ("forget: 12", ([12], "bare")),
        ("forget: 12, 13 and 12.", ([12, 13], "bare")),
        ("forget：１", ([1], "bare")),
        ("forget: #42 #7", ([42, 7], "marked")),
        ("forget: Entries 1, 200", ([1, 200], "marked")),
        ("forget: #1,200", ([1, 200], "figure")),
        ("forget: 1,200", ([1, 200], "figure")),
        ("forget: 0042", ([42], "figure")),
        ("forget: 12 eggs", None),
        ("forget: " + "9" * 30, None),
        ("Forget what I said about 12", None),
    ],
)
def test_which_numbers_may_be_ids(typed, numbers):
    assert parse_numbers(parse_command(typed)) == numbers


@pytest.mark.parametrize(
    "opening", ["", "remember:", "forget:", "forget: all", "Remember that I", "[", "a (metadata):"]
)
@pytest.mark.parametrize("filler", [" ", "\n", "1 ", "1,", "[2027-01-04 15:00]", "{", "please "])
def test_a_huge_paste_is_read_without_backtracking(opening, filler):
    command = parse_command(f"{opening}{filler * 300_000}x")
    assert (command is not None) == opening.startswith(("remember:", "forget:"))
    if command:
        assert parse_numbers(command) is None
        assert subject_of(command.argument).endswith("x")


@given(st.integers(1, 10**17), st.text(), st.booleans())
def test_every_receipt_is_known_again(number, text, is_new):
    assert saved_id(commands.saved(number, text, is_new=is_new)) == number
    others = [commands.forgotten([number]), commands.forgotten([1, number]), commands.in_memory(number)]
    others += [commands.changed(number, text), commands.not_changed(text)]
    for write in (commands.not_saved, commands.not_forgotten, commands.nothing_forgotten, commands.memory_unknown):
        others.append(write(text))
    for receipt in others:
        assert is_receipt(receipt)
        assert is_receipt(receipt.replace("**", ""))
        assert saved_id(receipt) is None


@pytest.mark.parametrize(
    "receipt", ["**Nothing forgotten**. Send `forget: 12` to remove", "**Nothing forgotten** yet. These match:"]
)
def test_receipts_in_chats_of_the_first_release_are_known(receipt):
    assert was_carried_out("forget:", receipt)


@pytest.mark.parametrize("reply", ["Got it.", "**Saved** to memory!", "**Forgotten** things come back.", ""])
def test_a_command_that_a_model_answered_was_not_carried_out(reply):
    assert not was_carried_out("remember: I keep bees", reply)


def test_a_receipt_counts_only_after_a_command():
    assert not was_carried_out("What would the proxy answer?", commands.saved(1, "I keep bees", is_new=True))
