import io
import json
import os
import zipfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproposer.transcripts import archives, files
from memproposer.transcripts.files import find_transcripts, read_transcript
from tests.support.proposer import chat, chatgpt_conversation
from tests.support.transcripts import said

WORDS = "My café in Zürich costs £5 – it’s “cheap”."
EXPORT = json.dumps([chatgpt_conversation("1", "Title", WORDS)], ensure_ascii=False, indent=1)


def read(*names):
    """The first turn of each source, and what was remarks of any file."""
    remarks = []

    def report(name, remark):
        remarks.append(f"{name}: {remark}")

    transcripts = find_transcripts(map(Path, names), report, report)
    conversations = [one for transcript in transcripts for one in read_transcript(transcript, None, report)]
    return {one.source.partition(" (")[0]: said(one)[0].strip() for one in conversations if said(one)}, remarks


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [chat(WORDS), EXPORT], ids=["text", "json"])
def test_however_a_file_was_saved_it_reads_the_same(write, text, encoding, newline):
    turns, remarks = read(write("a.txt", text.replace("\n", newline).encode(encoding)))
    assert (list(turns.values()), remarks) == ([WORDS], [])


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])) | st.text("éÃ©£─│🙂±§{}<>|ツ¯ "))
def test_utf_8_is_never_taken_for_anything_else(write, words):
    assert read(write("a.md", chat(f"I {words}.")))[0] == {"a.md": f"I {words}."}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_file_is_decoded_as_it_is_read(write, monkeypatch, encoding):
    monkeypatch.setattr(files, "_SAMPLE_BYTES", 11)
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
    turns, remarks = read("in", "in/b.MD")
    assert turns == {"b.MD": "in/b.MD", "2025/b.MD": "in/2025/b.MD"}
    assert remarks == [f"in/{name}: name it on the command line to have it read" for name in ("loop", "photo.png")]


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
    assert problem.startswith("x.zip/bad.json: this JSON is not a known export")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bytes(range(256)) * 8, "not text"),
        (b"\x7fELF\2\1\1" + bytes(99), "not text"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0\0H", "not text"),
        (b"%PDF-1.7\n1 0 obj", "not text"),
        (b'{"name": "package"}', "not a known export"),
        (b"<!DOCTYPE html><script>var jsonData = []</script>", "conversations.json"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"a.md": "x"})})})}), "nested deeper"),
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
        ("MAX_FILES", zipped(dict.fromkeys("abc", "")), "more than the limit of 2 files"),
        ("MAX_CONVERSATION_CHARS", "xxx", "longer than the limit of 2 characters"),
        ("MAX_TEXT_LINES", "x\r" * 3, "longer than the limit of 2 lines"),
    ],
    ids=["unpacked", "file", "members", "text", "lines"],
)
def test_limits(write, monkeypatch, limit, content, cause):
    monkeypatch.setattr(files if hasattr(files, limit) else archives, limit, 2)
    turns, (problem,) = read(write("big", content))
    assert turns == {}
    assert cause in problem


@given(st.data())
def test_a_damaged_archive_is_read_right_or_reported(write, data):
    archive = bytearray(zipped({"a.md": chat("one")}))
    archive[data.draw(st.integers(4, len(archive) - 1))] = data.draw(st.integers(0, 255))
    turns, remarks = read(write("a.zip", bytes(archive)))
    assert list(turns.values()) == ["one"] or remarks


def gemini(prompt):
    return json.dumps([{"header": "Gemini Apps", "title": f"Prompted {prompt}", "time": "2025-03-02T12:00:00Z"}])


@pytest.mark.parametrize(
    "members",
    [
        {"conversations.json": EXPORT, "user.json": "{}", "chat.html": "<html>", "uploads/letter.txt": "no"},
        {"x/conversations-000.json": EXPORT, "x/file-1-letter.txt": "no"},
        {
            "User Online Activity/Conversations__1.zip": zipped({"conversations.json": EXPORT, "letter.txt": "no"}),
            "User Online Activity/Files__1.zip": zipped({"letter.txt": "no"}),
        },
        {
            "manifest-1.json": "{}",
            "conversations-000.zip": zipped({"conversations.json": EXPORT}),
            "projects-000.zip": zipped({"projects/letter.md": "no"}),
            "memories-000.zip": zipped({"memories/1.json": '{"conversations_memory": "Has a cat."}'}),
        },
        {
            "Takeout/Meine Aktivitäten/Gemini-Apps/MeineAktivitäten.json": gemini(WORDS),
            "Takeout/Meine Aktivitäten/Gemini-Apps/letter-1a2b.txt": "no",
            "Takeout/Meine Aktivitäten/Gemini-Apps/data-1a2b.json": "{}",
            "Takeout/Drive/letter.txt": "no",
        },
    ],
    ids=["ChatGPT", "split", "privacy portal", "Claude.ai", "Takeout"],
)
def test_an_export_gives_only_its_chats_whether_zipped_or_not(write, members):
    for name, content in members.items():
        write(f"in/export/{name}", content)
    write("in/own.md", chat("one"))
    turns, (remark,) = read("in")
    assert sorted(turns.values()) == [WORDS, "one"]
    assert "attachments and account details" in remark
    turns, remarks = read(write("export.zip", zipped(members)))
    assert (list(turns.values()), remarks) == ([WORDS], [])


def test_a_lone_export_file_hides_no_transcript_beside_it(write):
    write("in/conversations.json", EXPORT)
    write("in/own.md", chat("one"))
    assert read("in") == ({"Title": WORDS, "own.md": "one"}, [])


def test_a_table_of_messages(write):
    table = 'Conversation,Time,Author,Message\r\nGoats,2025-03-02,AI,no\r\nGoats,2025-03-02,Human,"one, two"\r\n'
    assert read(write("a.csv", table)) == ({"a.csv": "one, two"}, [])
    assert "`memstore import` reads facts" in read(write("b.csv", "text\nI keep goats"))[1][0]


@pytest.mark.parametrize(
    ("name", "day"),
    [("memchat-20250302-101500-ab12.json", date(2025, 3, 2)), ("chat-4b-a20250302f-1.json", None)],
)
def test_a_date_in_the_files_name_dates_its_turns(write, name, day):
    path = Path(write(name, [{"role": "user", "content": "one"}]))
    (conversation,) = read_transcript(files.Transcript(path, name), None, pytest.fail)
    assert conversation.own_turns == [("one", day)]
