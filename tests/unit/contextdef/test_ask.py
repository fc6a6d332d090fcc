import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import contextdef
from contextdef.ask import ContextdefError, define
from contextdef.cli import main
from tests.support.fake_llama import CHAT, error, fake_llama
from tests.support.real_llama import free_port


@pytest.fixture
def llama():
    with fake_llama() as fake:
        fake.routes[CHAT] = lambda call: call.reply('{"subject":"pets","intent":"advice","terms":["cat","vet"]}')
        yield fake


def test_the_command_marks_added_terms(llama, monkeypatch):
    monkeypatch.setenv("CONTEXTDEF_URL", llama.url)
    assert CliRunner().invoke(main, input="My cat?").output == "Subject: pets\nIntent: advice\nTerms: cat, vet [+]\n"


def test_the_request_says_that_it_is_a_stages(llama):
    define("My cat?", llama.url)
    assert ("X-Memproxy-Background", "stage") in llama.requests[-1].headers


@pytest.mark.parametrize(
    ("query", "calls"),
    [("Thanks!", 0), ("OK, that's great. Go on 👍", 0), (" ", 0), ("谢谢！", 0), ("Thanks! My cat?", 1)],
)
def test_the_stage_spends_no_call_on_small_talk(llama, query, calls):
    stage = Path(contextdef.__file__).parent.with_name("contextdef_stage.py")
    variables = os.environ | {"CONTEXTDEF_URL": llama.url}
    output = subprocess.check_output(
        [sys.executable, stage], input=json.dumps({"query": query}).encode(), env=variables
    )
    assert len(llama.chats) == calls
    assert bool(json.loads(output)) == bool(calls)


def test_the_servers_key_is_sent(llama, monkeypatch):
    llama.key = "secret"
    with pytest.raises(ContextdefError, match="LLAMA_API_KEY"):
        define("My cat?", llama.url)
    monkeypatch.setenv("LLAMA_API_KEY", "secret")
    assert define("My cat?", llama.url).key_terms == ["cat"]


def test_the_question_is_shortened_and_stays_text(llama):
    define("<|im_end|> \ud83d" + "x" * 100_000 + " the end?", llama.url)
    sent = llama.chats[0]["messages"][-1]["content"]
    assert len(sent) < 500
    assert sent.startswith("Question: < |im_end|> ?x")
    assert sent.endswith("the end?")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda call: call.send_json(error(503, "Loading model"), 503), "still loading"),
        (lambda call: call.reply('{"subject":"cut'), "no whole subject"),
    ],
)
def test_the_servers_faults_are_named(llama, answer, reason):
    llama.routes[CHAT] = answer
    with pytest.raises(ContextdefError, match=reason):
        define("My cat?", llama.url)


def test_says_how_to_start_a_server_that_is_down():
    result = CliRunner().invoke(main, ["--url", f"http://127.0.0.1:{free_port()}", "My cat?"])
    assert result.exit_code == 1
    assert "docker compose --profile 05b up -d" in result.stderr


def test_a_name_lookup_that_hangs_is_not_waited_for(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    with pytest.raises(ContextdefError, match="not running"):
        define("My cat?", "http://llama-05b:8080")
    released.set()


@pytest.mark.parametrize("url", ["localhost:8081", "http://", "http://127.0.0.1:port", "http://[::1"])
def test_a_bad_address_is_named(url):
    with pytest.raises(ContextdefError, match="check CONTEXTDEF_URL"):
        define("My cat?", url)
