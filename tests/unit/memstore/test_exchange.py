import json
import re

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
@pytest.mark.parametrize("facts", [["£5"], ["café", "Zoë’s “Größe”: 5½ × 3¾"]])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline, facts):
    assert texts(newline.join(facts).encode(encoding)) == facts
    as_json = json.dumps([{"text": fact} for fact in facts], ensure_ascii=False, indent=1).replace("\n", newline)
    assert texts(as_json.encode(encoding), "standard input") == facts


def test_a_typed_list_loses_only_its_layout():
    typed = "[work] I use Vim\n\n# Home\n- one\n* [x] two\n3. three\n• four\n---\n-5 is cold\n3.5 rooms\n#1 fan"
    assert texts(typed.encode()) == [
        "[work] I use Vim",
        "one",
        "two",
        "three",
        "four",
        "-5 is cold",
        "3.5 rooms",
        "#1 fan",
    ]


def test_only_text_is_required_and_the_file_is_the_source():
    assert read_import(b'[{"text": "x", "mood": "ok", "kind": null}]', "a/b.json") == [Draft("x", source_id="b.json")]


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
        (b'[{"text": "a"}, {"text": "b"', "cut.txt", "cut.txt is not valid JSON"),
        (b'```json\n[{"text": "a"}]\n```', "f.txt", "is not a JSON list"),
        (b'{"text": "a"}', "f", "is not a JSON list"),
        (b'[{"text": "a"},', "f", "not valid JSON"),
        (b'[{"text": "a"}', "f", "not valid JSON"),
        (b'[{"text": "a"} {"text": "b"}]', "f", "Expecting a comma"),
        (b'[{"text": "a"}]\n[{"text": "b"}]', "f", "ends the file: line 1"),
        (b'["a"]', "f", "item 1: it must be an object"),
        (b'[{"text": "a"}, {"fact": "b"}]', "f", "item 2: text is missing"),
        (b'[{"text": "a", "warnings": "w"}]', "f", "warnings must be a list"),
        (b'[{"text": "\\ud800"}]', "f", "surrogate"),
        (b"", "f.json", "is empty"),
        (b"text,kind\nI use Vim,fact", "f.CSV", "is a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "f.png", "is not text"),
        (b"SQLite format 3\0", "f.db", "memstore restore"),
        pytest.param(b"ok\n\n" + b"x" * 2_001, "f", "line 3: text has 2,001", id="long"),
        pytest.param(b"a", "é" * 128, "name is longer than", id="long name"),
        pytest.param(b"[" * 33 + b"]" * 33, "f", "limit of 32 levels", id="deep"),
        pytest.param(b"[" * 100_000, "f", "limit of 32 levels", id="very deep"),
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


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["[", "]", ",", " ", '{"text": "a"}']), max_size=6).map("".join))
def test_a_list_is_accepted_exactly_when_it_is_json_but_for_a_last_comma(rest):
    try:
        items = json.loads(re.sub(r"(?<=})\s*,\s*]\s*$", "]", "[" + rest))
        expected = [item["text"] for item in items]
    except (ValueError, TypeError):
        with pytest.raises(BadInput):
            texts(f"[{rest}".encode(), "f.json")
    else:
        assert texts(f"[{rest}".encode(), "f.json") == expected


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
