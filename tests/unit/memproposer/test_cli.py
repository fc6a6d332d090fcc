import json
import re
import subprocess
import sys

import pytest

from memcommon import VERSION
from memcommon.profiles import PROFILES
from memstore.exchange import read_proposals
from tests.support.proposer import chat, chatgpt_conversation, facts, texts_in

YORK = chat("Hello there. I live in York. Is it going to rain?")


def test_a_transcript_becomes_a_file_that_memstore_reads(propose, write):
    result = propose(write("chats/one.md", YORK))
    assert result.exit_code == 0
    assert result.proposals == [
        {
            "text": "I live in York.",
            "quote": "I live in York.",
            "kind": "fact",
            "origin": "inferred",
            "importance": 2,
            "source_id": "one.md",
            "said_on": None,
            "sentence": "I live in York.",
            "warnings": [],
        }
    ]
    (draft,) = read_proposals(json.dumps(result.proposals).encode(), "proposals.json")
    assert (draft.status, draft.sentence) == ("pending", "I live in York.")


def test_standard_error_has_the_version_the_settings_and_a_line_for_each_chunk(propose, write, llama):
    version, settings, *progress = propose(write("a.md", chat(*facts(2))), "--chunk-chars", "50").stderr.splitlines()
    assert version == f"qwen_propose {VERSION}"
    assert settings == f"profile 4b: model Qwen3-4B, url {llama.url}, chunk 50 characters, timeout 3600 s"
    assert [re.sub(r"\d+ s", "N s", line) for line in progress] == [
        "a.md: chunk 1/2: 1 kept, 0 dropped, N s, about N s left",
        "You can review while this goes on: `memstore propose`, or the /memory page.",
        "a.md: chunk 2/2: 1 kept, 0 dropped, N s",
    ]


@pytest.mark.parametrize(
    ("arguments", "model", "port", "chars", "seconds"),
    [
        ([], "Qwen3-4B", 8080, 2000, 3600),
        (["--profile", "05b"], "Qwen2.5-0.5B", 8081, 3000, 900),
        (["--profile", "05b", "--model", "Mine", "--chunk-chars", "500", "--timeout", "7"], "Mine", 8081, 500, 7),
    ],
)
def test_profiles_and_what_overrides_them(propose, write, arguments, model, port, chars, seconds):
    result = propose(write("empty.md", ""), *arguments, url=None)  # with nothing to ask, no server is called
    url = f"http://127.0.0.1:{port}/v1/chat/completions"
    assert f"model {model}, url {url}, chunk {chars} characters, timeout {seconds} s" in result.stderr
    assert result.exit_code == 0


def test_the_model_is_named_in_the_request_and_the_profile_sizes_the_chunks(propose, write, llama):
    result = propose(write("a.md", chat(*facts(100))), "--profile", "05b")
    assert llama.chats[0]["model"] == PROFILES["05b"].model
    assert 2900 < len(result.sent[0]) <= 3000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "at least one transcript"),
        (["a.md", "--profile", "7b"], "'4b', '05b'"),
        (["a.md", "--operator-marker", "^Me:"], "both"),
        (["a.md", "--assistant-marker", "^It:"], "both"),
        (["a.md", "--operator-marker", "(", "--assistant-marker", "x"], "not a regular expression"),
        (["a.md", "--chunk-chars", "0"], "--chunk-chars"),
        (["a.md", "--timeout", "0"], "--timeout"),
        (["a.md", "--time-budget", "8"], "with its unit"),
        (["a.md", "--since", "3/4/2025"], "not a date"),
        (["a.md", "--timeout", "nan"], "--timeout"),
        (["a.md", "--url", "localhost:8080"], "not an address"),
        (["a.md", "--url", "http://[::1"], "--url"),
        (["a.md", "--servers", "7b=http://127.0.0.1:1"], "the profiles are 4b, 05b"),
    ],
)
def test_wrong_usage_exits_with_2(propose, write, arguments, message):
    write("a.md", YORK)
    result = propose(*arguments)
    assert (result.exit_code, result.sent) == (2, [])
    assert message in result.stderr


def test_an_existing_out_stops_the_run_before_any_model_work(propose, write, llama, tmp_path):
    result = propose(write("a.md", YORK), "--out", write("old.json", "precious"))
    assert (result.exit_code, llama.requests, (tmp_path / "old.json").read_text()) == (2, [], "precious")
    assert "old.json exists" in result.stderr


def test_an_out_that_cannot_be_written_stops_the_run_before_any_model_work(propose, write):
    result = propose(write("a.md", YORK), "--out", "a.md/p.json")
    assert (result.exit_code, result.sent) == (1, [])
    assert "cannot write in a.md" in result.stderr


def test_a_folder_as_out_gets_a_new_dated_file_each_run(propose, write, tmp_path):
    for out in ("out/", "out", "out"):
        assert propose(write("a.md", YORK), "--out", out, "--force").exit_code == 0
    names = [path.name for path in (tmp_path / "out").iterdir()]
    assert len(names) == 3
    assert all(re.fullmatch(r"proposals_\d{4}-\d\d-\d\d_\d{6}(_\d)?\.json", name) for name in names)
    assert texts_in(tmp_path / "out") == ["I live in York."] * 3


def test_no_file_is_created_when_nothing_survives(propose, write):
    result = propose(write("a.md", chat("Is it going to rain?")))
    assert (result.exit_code, result.proposals, len(result.sent)) == (0, None, 1)
    assert result.last_line.startswith("No proposals")


def test_the_files_are_private_and_no_database_is_made(propose, write, memdir):
    propose(write("a.md", YORK), "--out", str(memdir / "p.json"))
    assert {path.name: path.stat().st_mode & 0o777 for path in memdir.iterdir()} == {
        "p.json": 0o600,
        "qwen_propose_state.json": 0o600,
        "qwen_propose_state.json.journal": 0o600,
    }


def test_the_last_line_says_what_to_do_next(propose, write, llama):
    name = write("a.md", YORK)
    assert "`memstore propose`" in propose(name).last_line
    assert "Nothing new" in propose(name).last_line
    assert "`memstore propose 'my file.json'`" in propose(name, "--force", "--out", "my file.json").last_line
    in_compose = propose(name, "--force", "--servers", f"4b={llama.url}", url=None)
    assert "`docker compose run --rm memstore propose`" in in_compose.last_line
    write("empty/.gitkeep", "")
    assert "put transcripts in empty" in propose("empty").last_line


def test_the_environment_gives_the_inputs_unless_some_are_named(propose, write, monkeypatch):
    write("transcripts/.gitkeep", "")
    write("my chats/chat-1.json", {"messages": [{"role": "user", "content": "I keep two goats."}]})
    monkeypatch.setenv("PROPOSE_INPUTS", "transcripts:my chats")
    monkeypatch.setenv("PROPOSE_PROFILE", "")
    assert propose(write("a.md", YORK)).texts == ["I live in York."]
    assert propose().texts == ["I keep two goats."]


def test_a_bad_file_is_named_and_the_others_are_done(propose, write):
    result = propose("missing.md", write("photo.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), write("a.md", YORK))
    assert (result.exit_code, result.texts) == (1, ["I live in York."])
    assert "Error: missing.md: No such file" in result.stderr
    assert "Error: photo.md: not text" in result.stderr


def test_markers_from_the_command_line(propose, write):
    name = write("a.txt", "Andrew> I keep two goats.\nOracle> I am an oracle.\n")
    assert propose(name, "--operator-marker", "^Andrew>", "--assistant-marker", "^Oracle>").sent == [
        "I keep two goats."
    ]
    wrong = propose(name, "--operator-marker", "^Human:", "--assistant-marker", "^Oracle>")
    assert (wrong.exit_code, wrong.sent) == (1, [])
    assert "a.txt: --operator-marker '^Human:' matches no line" in wrong.stderr


def test_a_file_without_markers_is_read_whole_and_says_so(propose, write):
    result = propose(write("notes.txt", "I keep two goats."))
    assert result.texts == ["I keep two goats."]
    assert "notes.txt has no speaker markers" in result.stderr


@pytest.mark.parametrize("name", ["empty.md", "empty.json"])
def test_an_empty_file_is_pointed_out(propose, write, name):
    assert f"{name} holds no turn of yours" in propose(write(name, "")).stderr


def test_the_summary_says_what_was_left_out_and_why(propose, write):
    result = propose(write("a.md", chat("I live in York.\n```\n12345\n```", "ok")))
    assert result.stdout.splitlines()[:3] == [
        "1 conversation: 15 new characters of yours in 1 chunk.",
        "Left out 100 characters (87%): 84 not yours, 14 in code blocks, 2 too short to quote.",
        "The model read 12 tokens and wrote 3, in 6 s.",
    ]


def test_a_title_cannot_steer_the_terminal(propose, write):
    result = propose(write("c.json", [chatgpt_conversation("1", "a\x1b[2Jb\ud800", "I live in York.")]))
    assert "\x1b" not in result.output
    assert result.proposals[0]["source_id"].startswith(r"a\x1b[2Jb\ud800 (")


def test_the_proposer_knows_nothing_of_the_store():
    code = "import sys, memproposer.cli; print(sorted({'memstore', 'memproxy', 'sqlite3'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
