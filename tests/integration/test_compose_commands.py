"""What the operator does with `docker compose run`, and with the stages/ folder."""

import json
import re

import pexpect
import pytest

from tests.support.stack import wait_until

MINIMAL_STAGE = """\
# @hook before-model
import json, sys
order = json.load(sys.stdin)
print(json.dumps({"context": "The question has %d words." % len(order["query"].split())}))
"""


def test_both_profiles_and_the_command_share_one_store(stack):
    assert "Saved" in stack.chat("4b", "remember: my name is Andrew")
    assert "Already saved" in stack.chat("05b", "remember: my name is Andrew")
    assert "my name is Andrew" in stack.run("memstore", "list")


def test_files_go_in_and_out_on_the_standard_streams(stack):
    stack.run("memstore", "import", "-", input="I live in Zürich\r\nI play the oboe\r\n".encode("utf-16"))
    backup = stack.compose("run", "--rm", "memstore", "backup", "-").stdout
    stack.run("memstore", "add", "added since")
    stack.run("memstore", "restore", "--force", "-", input=backup)
    texts = [entry["text"] for entry in json.loads(stack.run("memstore", "export"))]
    assert texts[-2:] == ["I live in Zürich", "I play the oboe"]


def test_recall_by_meaning_works_from_the_model_in_the_image(stack):
    facts = [{"text": "I drive a red Volvo", "importance": 1}, {"text": "My sister is a vet", "importance": 1}]
    stack.run("memstore", "import", "-", input=json.dumps(facts).encode())
    words = ("run", "--rm", "--env", "MEMPROXY_LIMIT=0", "memstore", "recall", "What car do I own?")
    assert "Volvo" in stack.compose(*words).stdout.decode().splitlines()[0]


def test_review_takes_single_keys_on_a_terminal(stack):
    proposals = [{"text": "I keep bees", "quote": "my two hives"}, {"text": "I am a king", "quote": "if I were king"}]
    stack.run("memstore", "propose", "-", input=json.dumps(proposals).encode())
    program, *words = [*stack.compose_command_property, "run", "--rm", "memstore", "review"]
    with pexpect.spawn(program, words, cwd=stack.folder, env=stack.environment, encoding="utf-8") as screen:
        for quote, key in [("my two hives", "a"), ("if I were king", "r")]:
            screen.expect(quote)
            screen.expect_exact("[q]uit")
            screen.send(key)
        screen.expect(pexpect.EOF)
    status = {entry["text"]: entry["status"] for entry in json.loads(stack.run("memstore", "export"))}
    assert (status["I keep bees"], status["I am a king"]) == ("approved", "rejected")


def test_a_stage_dropped_into_the_folder_runs_at_the_next_question(stack):
    stage = stack.folder / "stages/count_words.py"
    stage.write_text(MINIMAL_STAGE)
    stack.chat("4b", "Why is the sky blue?")
    stack.wait_for_detail("4b", r"sent as the question: .*The question has 5 words\.")
    assert "The question has 2 words." in stack.run("stage", "count_words.py", "Why not?")

    stage.unlink()
    stack.chat("4b", "Why is grass green?")
    stack.wait_for_log("proxy-4b", "stage count_words.py: hooked out")
    stack.wait_for_detail("4b", "sent as the question: .*grass")
    assert "The question has 4 words." not in stack.detailed_log("4b")


@pytest.mark.parametrize("profile", ["4b", "05b"])
def test_the_bundled_stages_run(stack, profile):
    before = len(stack.detailed_log(profile))
    reply = stack.chat(profile, "How do I prune an apple tree?")
    wait_until(lambda: "hotwords_store_stage.py: done" in stack.detailed_log(profile)[before:], "the after-reply stage")

    log = stack.detailed_log(profile)[before:]
    assert "SKIPPED" not in log
    assert re.search(r"hotwords_rag_stage.py: done.*query_terms.*prune", log)
    assert re.search(r"sent as the question: .*apple tree\?.*Subject: ", log)
    newest = stack.run("hotwords", "list").splitlines()[-1]
    assert "proxy 20" in newest
    assert any(word in newest.lower() for word in re.findall(r"\w{5,}", reply.lower()))


def test_the_detailed_log_is_one_command_away_and_docker_keeps_none_of_its_text(stack):
    stack.chat("05b", "Is the marmalade ready?")
    stack.wait_for_detail("05b", "marmalade")
    assert "marmalade" in stack.run("memstore", "log")
    assert "marmalade" not in stack.log("proxy-05b", "llama-05b")


def test_the_terminal_chat_runs_in_the_proxys_container_and_keeps_a_transcript(stack):
    said = stack.compose("exec", "proxy-05b", "qwen-memchat", input=b"remember: I row on Sundays\nHello\n").stdout
    assert b"I row on Sundays" in said
    assert "1 conversation" in stack.run("proposer", "--dry-run")
