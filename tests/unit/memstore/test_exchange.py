import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memstore.entries import IMPORTANCES, KINDS, ORIGINS, STATUSES, Draft, Entry, checked
from memstore.errors import BadInput
from memstore.exchange import Limits, export_json, read_import, read_proposals


def texts(data, name="facts.txt"):
    return [draft.text for draft in read_import(data, name)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("facts", [["My rent is £500"], ["café", "Zoë’s “Größe”: 5½ × 3¾"]])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline, facts):
    assert texts(newline.join(facts).encode(encoding)) == facts
    as_json = json.dumps([{"text": fact} for fact in facts], ensure_ascii=False, indent=1).replace("\n", newline)
    assert texts(as_json.encode(encoding), "standard input") == facts


def test_a_typed_list_loses_only_its_layout():
    typed = (
        "[work] I use Vim\n\n# About me\n- one\n* [x] two\n2. three\n3. and\n• four\n---\n-5 is cold\n3.5 rooms\n#1 fan"
    )
    assert texts(typed.encode()) == [
        "[work] I use Vim",
        *("one", "two", "three", "and", "four", "-5 is cold", "3.5 rooms", "#1 fan"),
    ]


def test_only_text_is_required_and_the_file_is_the_source():
    assert read_import(b'[{"text": "x", "mood": "ok", "kind": null}]', "a/b.json") == [
        checked(Draft("x", source_id="b.json"))
    ]


def test_a_comma_may_follow_the_last_item():
    assert texts(b' [ {"text": "a"} , {"text": "b"},\n]\n') == ["a", "b"]


def test_choices_may_be_typed_loosely():
    (draft,) = read_import(b'[{"Text": "x", "kind": " Correction", "importance": "3", "Status": "REJECTED"}]', "f")
    assert (draft.kind, draft.importance, draft.status) == ("correction", 3, "rejected")


def test_a_proposals_file_given_to_import_is_not_approved():
    (draft,) = read_import(b'[{"text": "x", "quote": "I said x", "origin": "inferred"}]', "proposals.json")
    assert draft.status == "pending"


def test_a_proposal_cannot_approve_itself():
    (draft,) = read_proposals(b'[{"text": "x", "status": "approved", "origin": "stated", "warnings": ["w"]}]', "p")
    assert (draft.status, draft.origin, draft.warnings) == ("pending", "inferred", ("w",))


@pytest.mark.parametrize(
    ("data", "name", "complaint"),
    [
        (b'[{"text": "a"}, {"text": "b"', "cut.txt", "cut.txt: not valid JSON"),
        (b'```json\n[{"text": "a"}]\n```', "f.txt", "is not a JSON list"),
        (b'[{"text": "a"},', "f", "not valid JSON"),
        (b'[{"text": "a"}', "f", "not valid JSON"),
        (b'[{"text": "a"} {"text": "b"}]', "f", "Expecting ','"),
        (b'[{"role": "user", "content": "a"}]', "f", "give it to the proposer"),
        (b'[{"title": "a", "mapping": {}}]', "f", "give it to the proposer"),
        (b"### USER\nI keep goats.\n\n### ASSISTANT\nI am a vet.", "f", "give it to the proposer"),
        (b">>> I keep goats.\nI am a vet.\n>>> /bye", "f", "give it to the proposer"),
        (b"<!DOCTYPE html>\n<p>I keep goats.</p>", "f", "is not text"),
        (b"[1]", "f", "item 1: it must be an object"),
        (b'[{"text": "a"}, {"mood": "b"}]', "f", "item 2: text is missing"),
        (b'[{"text": "a", "warnings": "w"}]', "f", "warnings must be a list"),
        (b'[{"text": "\\ud800"}]', "f", "surrogate"),
        (b"", "f.json", "is empty"),
        (b"I use Vim at work,2\nI like tea,3", "f.CSV", "no known header"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "f.png", "is not text"),
        (b"SQLite format 3\0", "f.db", "memstore restore"),
        pytest.param(b"ok\n\n" + b"x" * 2_001, "f", "line 3: text has 2,001", id="long"),
        pytest.param(b"a", "é" * 128, "name is longer than", id="long name"),
        pytest.param(b"[" * 102 + b"]" * 102, "f", "limit of 100 levels", id="deep"),
        pytest.param(b"[" * 100_000, "f", "limit of 100 levels", id="very deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, name, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_import(data, name)


@pytest.mark.parametrize(
    ("limits", "fits", "too_much", "complaint"),
    [
        (Limits(99, 3), b"a\nb\nc\n", b"a\nb\nc\nd", "3 entries"),
        (Limits(99, 1), b"\na\n", b"\n\na", "2 lines"),
        (Limits(99, 9, 1), b'[{"text": "ab"}]', b'[{"text": "ab", "importance": 3}]', "stand in every chat"),
        (Limits(20, 9), b"# Orla\na\nb", b"# Orla\na\nb\nc", "20 characters"),
        (Limits(3, 9), b"abc", b"abcd", "larger than"),
        (Limits(99, 1), *(json.dumps([{"text": "a", "warnings": ["w"] * n}]).encode() for n in (4, 5)), "4 warnings"),
    ],
)
def test_limits_are_exact(limits, fits, too_much, complaint):
    assert read_import(fits, "f", limits)
    with pytest.raises(BadInput, match=complaint):
        read_import(too_much, "f", limits)


TEXT = st.text(st.characters(exclude_characters="\0", codec="utf-8"), max_size=30)
DRAFTS = st.builds(
    Draft,
    TEXT.filter(str.strip),
    *map(st.sampled_from, (KINDS, ORIGINS, IMPORTANCES, STATUSES)),
    TEXT,
    TEXT,
    TEXT,
    st.lists(TEXT, max_size=2).map(tuple),
    st.none() | st.dates().map(str),
    st.datetimes().map(str),
    st.none() | st.dates().map(str),
    st.booleans(),
).map(checked)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=60)
@given(st.lists(DRAFTS, max_size=3))
def test_an_export_imports_unchanged_and_cannot_drive_a_terminal(drafts):
    exported = "".join(export_json(Entry(7, *draft) for draft in drafts))
    assert read_import(exported.encode(), "standard input") == drafts
    assert exported.replace("\n", "").isprintable()


@given(st.binary(max_size=40) | st.dictionaries(st.sampled_from(Draft._fields), JSON, max_size=2))
def test_any_file_gives_valid_drafts_or_a_clear_refusal(content):
    data = content if isinstance(content, bytes) else json.dumps([{"text": "x"} | content]).encode()
    for read in (read_import, read_proposals):
        try:
            drafts = read(data, "odd-file")
        except BadInput as error:
            assert str(error).startswith("odd-file")
        else:
            assert drafts == [checked(draft) for draft in drafts]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Я живу в Казани\nУ меня аллергия на арахис", "cp1251"),
        ("我住在杭州\n我对花生过敏", "gbk"),
        ("東京に住んでいます", "cp932"),
        ("Mieszkam w Łodzi i mam żółwia", "cp1250"),
        ("I’m Zoë\nI pay €5", "cp1252"),
        ("I like tea\n" * 20_000 + "I own a café", "utf-8"),
    ],
    ids=lambda value: value[:8],
)
def test_older_encodings_and_a_late_accent(text, encoding):
    assert texts(text.encode(encoding)) == text.split("\n")


def test_a_format_1_export_gets_what_the_migration_gives():
    stored = {"origin": "stated", "status": "approved", "created_at": "2025-03-02T12:00:00Z"}
    items = [
        stored | {"id": 1, "text": "a", "importance": 2, "source_id": ""},
        stored | {"id": 2, "text": "b", "importance": 3, "source_id": "facts.txt"},
    ]
    drafts = read_import(json.dumps(items).encode(), "all.json")
    assert [(draft.said_on, draft.importance_set) for draft in drafts] == [("2025-03-02", False), (None, True)]


def test_a_proposal_keeps_its_date_but_sets_no_importance():
    data = b'[{"text": "x", "quote": "x", "origin": "inferred", "importance": 2, "said_on": "2023-03-28"}]'
    for read in (read_import, read_proposals):
        assert [(draft.said_on, draft.importance_set) for draft in read(data, "p")] == [("2023-03-28", False)]


@pytest.mark.parametrize(
    ("content", "text", "said_on"),
    [
        (
            {"results": [{"memory": "Is a nurse", "created_at": "2025-03-02T04:00:00-08:00"}]},
            "Is a nurse",
            "2025-03-02",
        ),
        ({"count": 1, "memories": [{"content": "Is a nurse", "updated_at": 1740916800}]}, "Is a nurse", "2025-03-02"),
        ([{"conversations_memory": "**Job**\n\nIs a nurse."}], "Job: Is a nurse.", None),
        ({"type": "entity", "name": "Orla_Ryan", "observations": ["Is a vet"]}, "Orla Ryan: Is a vet", None),
        ({"from": "Orla", "relationType": "lives_in", "to": "Cork"}, "Orla lives in Cork", None),
        ([{"key": "home_town", "value": "Tralee"}], "home town: Tralee", None),
    ],
    ids=["mem0", "Open WebUI", "Claude.ai", "MCP entity", "MCP relation", "LibreChat"],
)
def test_another_tools_memories_wait_for_review(content, text, said_on):
    (draft,) = read_import(json.dumps(content).encode(), "standard input")
    assert (draft.text, draft.status, draft.said_on, draft.source_id) == (text, "pending", said_on, "standard input")


@pytest.mark.parametrize(
    "data",
    [b'["one", "two"]', b'{"text": "one"}\n{"text": "two"}', b"Me: I keep two goats\nOrla: a vet in County Cork\n" * 2],
)
def test_other_plain_lists_are_approved(data):
    assert {draft.status for draft in read_import(data, "f")} == {"approved"}


def test_only_what_was_interpreted_is_pending():
    drafts = read_import(b"# Home\n- I keep goats\n# Orla\n- [2025-03-02] Lives in Cork", "f")
    assert [(draft.text, draft.status, draft.said_on) for draft in drafts] == [
        ("I keep goats", "approved", None),
        ("Orla: Lives in Cork", "pending", "2025-03-02"),
    ]


def test_a_fact_whose_letters_fit_two_code_pages_waits_for_review():
    drafts = read_import("Mieszkam w Łodzi od dziesięciu lat.\nMam kota.\n".encode("cp1250"), "facts.txt")
    assert [(draft.text, draft.status) for draft in drafts] == [
        ("Mieszkam w Łodzi od dziesięciu lat.", "pending"),
        ("Mam kota.", "approved"),
    ]
