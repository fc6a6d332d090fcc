import textwrap
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcommon.notes import read_notes


def interpreted(text):
    notes = list(read_notes(text))
    assert not any(note.as_written for note in notes)
    return [note.text for note in notes]


@pytest.mark.parametrize(
    "text",
    [
        "Lives in Tralee\nKeeps two goats",
        "3. Mai ist mein Geburtstag\nIch wohne in Köln",
        "i live in a small house near the river in york\ncoffee is my only vice",
        "Peanuts are the one thing that I am allergic to\nI like tea",
        "My telephone is an old one with a cracked screen\niPhone chargers do not fit it",
        "Here is where I grew up\nName: Maeve\n1980-05-03 - my birthday\nI use a | b",
    ],
)
def test_a_plain_list_is_read_as_written(text):
    assert [(note.text, note.as_written) for note in read_notes(text)] == [(line, True) for line in text.split("\n")]


@pytest.mark.parametrize(
    "text",
    ["1. a\n2. b", "1. a\n1. b", "7) a\n\n9) b", "```\na\nb\n```", "# My facts\n- **a**\n---\n- b", "Facts:\n- a\n- b"],
)
def test_layout_alone_leaves_a_list_plain(text):
    assert [(note.text, note.as_written) for note in read_notes(text)] == [("a", True), ("b", True)]


@pytest.mark.parametrize("heading", ["## {}\n", "**{}**\n\n", "{}:\n", "{}\n", "{}\n-----\n", "- {}\n  "])
def test_a_fact_keeps_its_heading(heading):
    text = f"{heading.format('My sister Orla')}- Lives near my mother\n\n{heading.format('Allergies')}- Peanuts"
    assert interpreted(text) == ["My sister Orla: Lives near my mother", "Allergies: Peanuts"]


def test_a_heading_reaches_only_what_is_below_it():
    text = "# Family\n## Orla\n- Vet\n## Sean\nPets:\n- A cat\n\nPilot\n# Notes\n- Bees\n  - Two hives\n- Tall"
    assert [note.text for note in read_notes(text)] == [
        "Family: Orla: Vet",
        "Family: Sean: Pets: A cat",
        "Family: Sean: Pilot",
        "Bees: Two hives",
        "Tall",
    ]


def test_a_fact_about_the_operator_needs_its_heading_only_if_it_points_to_it():
    notes = read_notes("# Orla\n- My sister\n- I call her daily\n- I live in York")
    assert [note.text for note in notes] == ["Orla: My sister", "Orla: I call her daily", "I live in York"]


def test_a_fact_with_details_is_kept_itself():
    assert [note.text for note in read_notes("- I have a dog\n  - Called Rex")] == [
        "I have a dog",
        "I have a dog: Called Rex",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Is a nurse.\n§\nHas two goats.",
        "---\nname: profile\ntags:\n  - a\n---\nIs a nurse.\nHas two goats.",
        "<!-- Fill\nthis in -->\nIs a nurse. <!-- sure -->\n- **Pronouns:** _(optional)_\n- Has two goats.",
        "Sure! Here is what I know:\n\n- Is a nurse.\n- Has two goats.\n\nLet me know if I should drop any.",
        "Klar! Das weiß ich:\n```\nIs a nurse.\nHas two goats.\n```\nDas ist alles.",
        "Saved memories\n87% full\nChatGPT remembers things. Learn more\nIs a nurse.\nHas two goats.\nDelete all",
        "Erinnerungen\nChatGPT merkt sich Details. Mehr erfahren\nIs a nurse.\nHas two goats.\nAlle löschen",
        "Gern! Das weiß ich über dich:\n- Is a nurse.\n- Has two goats.\n\nSoll ich etwas löschen?",
        "- **Name:**\n- Is a nurse.\n```sh\nls\n```\n- Has two goats.",
    ],
    ids=["separators", "front matter", "comments", "chatter", "fence", "page", "Seite", "Plauderei", "code"],
)
def test_what_surrounds_the_facts_is_left_out(text):
    assert interpreted(text) == ["Is a nurse.", "Has two goats."]


def test_dates_in_brackets_and_headings():
    text = "[2025-03-02] - a\n[date unknown] - b\n## 4 May 2024\nc\n[work] d"
    assert [(note.text, note.said_on, note.line) for note in read_notes(text)] == [
        ("a", date(2025, 3, 2), 1),
        ("b", None, 2),
        ("c", date(2024, 5, 4), 4),
        ("[work] d", date(2024, 5, 4), 5),
    ]


def test_a_tables_cells_keep_their_columns_names():
    text = "| Device | System |\n|:--|---|\n| Laptop | Debian |\n\nField | Value\n---|---\nTown | Tralee"
    assert interpreted(text) == ["Device: Laptop; System: Debian", "Town: Tralee"]


@given(st.integers(50, 90), st.sampled_from(["", "- "]))
def test_a_wrapped_sentence_is_whole_at_any_margin(width, bullet):
    sentence = (
        "I have worked as a nurse in the hospital at Tralee for ten years, and I am not interested in management."
    )
    text = textwrap.fill(sentence, width, initial_indent=bullet, subsequent_indent=" " * len(bullet))
    assert interpreted(text) == [sentence]


def test_a_long_paragraph_is_split_where_no_sentence_refers_back():
    facts = ["Maeve sees Dr. Ryan in Tralee. He is her GP.", "Orla " + "really " * 30 + "likes goats."]
    assert interpreted("<!-- -->\n" + " ".join(facts)) == facts


@given(
    st.lists(st.sampled_from(["\n", "# ", "- ", "  ", "|", "---", "**", "a", ":", "1. ", "> ", "<!--", "-->", "```"]))
)
def test_any_text_gives_facts_that_are_not_empty(pieces):
    assert all(note.text.strip() for note in read_notes("".join(pieces)))
