import io
import json
import os
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproposer.transcripts import files
from memproposer.transcripts.files import find_transcripts, read_transcript
from tests.support.proposer import chat, chatgpt_conversation

WORDS = "My café in Zürich costs £5 – it’s “cheap”."
EXPORT = json.dumps([chatgpt_conversation("1", "Title", WORDS)], ensure_ascii=False, indent=1)


def read(*names):
    """The first turn of each source, and what was said of any file."""
    said = []

    def report(name, remark):
        said.append(f"{name}: {remark}")

    transcripts = find_transcripts(map(Path, names), report, report)
    conversations = [one for transcript in transcripts for one in read_transcript(transcript, None, report)]
    return {one.source.partition(" (")[0]: one.turns[0].strip() for one in conversations}, said


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [chat(WORDS), EXPORT], ids=["text", "json"])
def test_however_a_file_was_saved_it_reads_the_same(write, text, encoding, newline):
    turns, said = read(write("a.txt", text.replace("\n", newline).encode(encoding)))
    assert (list(turns.values()), said) == ([WORDS], [])


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])) | st.text("éÃ©£─│🙂±§{}<>|ツ¯ "))
def test_utf_8_is_never_taken_for_anything_else(write, words):
    assert read(write("a.md", chat(f"I {words}.")))[0] == {"a.md": f"I {words}."}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_file_is_decoded_as_it_is_read(write, monkeypatch, encoding):
    monkeypatch.setattr(files, "_WHOLE_FILE_BYTES", 10)
    assert read(write("a.zip", zipped({"a.json": EXPORT.encode(encoding)}))) == ({"Title": WORDS}, [])
    assert "not text" in read(write("a.json", EXPORT.encode("cp1252")))[1][0]


def test_the_format_is_told_by_content(write):
    assert read(write("export.md", EXPORT), write("packed.txt", zipped({"a.md": chat("one")}))) == (
        {"Title": WORDS, "packed.txt/a.md": "one"},
        [],
    )
    assert read(write("a.md", "[A link](there) one"))[0] == {"a.md": "[A link](there) one"}


def test_a_folder_is_searched_without_its_hidden_files(write):
    for name in ("in/b.MD", "in/2025/b.MD", "in/.gitkeep", "in/.trash/c.md", "in/photo.png"):
        write(name, name)
    Path("in/loop").symlink_to(".")
    turns, said = read("in", "in/b.MD")
    assert turns == {"b.MD": "in/b.MD", "2025/b.MD": "in/2025/b.MD"}
    assert said == [f"in/{name}: name it on the command line to have it read" for name in ("loop", "photo.png")]


def test_a_pipe_can_be_read():
    reader, writer = os.pipe()
    os.write(writer, chat("one").encode())
    os.close(writer)
    assert read(f"/dev/fd/{reader}") == ({str(reader): "one"}, [])
    os.close(reader)


def test_of_an_accounts_archive_only_the_conversations_are_read(write):
    second = json.dumps([chatgpt_conversation("2", "Second", "two")])
    members = {"conversations-000.json": EXPORT, "conversations-001.json": second, "user.json": "{}", "upload.md": "no"}
    assert read(write("export.zip", zipped(members))) == ({"Title": WORDS, "Second": "two"}, [])


def test_one_bad_member_does_not_cost_the_others(write):
    members = {"bad.json": '{"a": 1}', "__MACOSX/._a.jsonl": "\0", "inner.zip": zipped({}), "a.jsonl": EXPORT}
    turns, (problem,) = read(write("x.zip", zipped(members)))
    assert turns == {"Title": WORDS}
    assert problem.startswith("x.zip/bad.json: this JSON is not a chat export")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bytes(range(256)) * 8, "not text"),
        (b"\x7fELF\2\1\1" + bytes(99), "not text"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0\0H", "not text"),
        (b"%PDF-1.7\n1 0 obj", "not text"),
        (b'{"name": "package"}', "not a chat export"),
        ("Human: no mark of the byte order".encode("utf-16-le"), "save it as"),
        (b'[{"a":' * 5000, "deeper than the limit"),
        (EXPORT[:200].encode(), "not valid JSON on line"),
        (zipped({"a.md": "words"})[:-9], "damaged or incomplete"),
        (zipped({"a.md": "words"}, zipfile.ZIP_STORED).replace(b"words", b"wordz"), "damaged or incomplete"),
        (zipped({"word/document.xml": "<w/>"}), "holds no transcript"),
        (zipped({"a.md": "words"}, zipfile.ZIP_BZIP2), "unpack it first"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_transcript_gets_an_error_with_its_name_and_cause(write, content, cause):
    turns, (problem,) = read(write("odd.txt", content))
    assert turns == {}
    assert problem.startswith("odd.txt")
    assert cause in problem


@pytest.mark.parametrize(
    ("limit", "content", "cause"),
    [
        ("MAX_BYTES", zipped({"a.md": "x", "b.md": "xx"}), "unpacks to more than the limit"),
        ("MAX_BYTES", "xxx", "larger than the limit"),
        ("MAX_ARCHIVE_FILES", zipped(dict.fromkeys("abc", "")), "more than the limit of 2 files"),
        ("MAX_CONVERSATION_CHARS", "xxx", "longer than the limit of 2 characters"),
    ],
    ids=["unpacked", "file", "members", "text"],
)
def test_limits(write, monkeypatch, limit, content, cause):
    monkeypatch.setattr(files, limit, 2)
    turns, (problem,) = read(write("big", content))
    assert turns == {}
    assert cause in problem


@given(st.data())
def test_a_damaged_archive_is_read_right_or_reported(write, data):
    archive = bytearray(zipped({"a.md": chat("one")}))
    archive[data.draw(st.integers(4, len(archive) - 1))] = data.draw(st.integers(0, 255))
    turns, said = read(write("a.zip", bytes(archive)))
    assert list(turns.values()) == ["one"] or said
