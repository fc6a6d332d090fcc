"""The proposer against a real llama-server. The tiny model proves the plumbing and the token counts, not quality."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from memcommon.client import Client
from memcommon.embedding_model import DEFAULT_MODEL
from memproposer.prompt import JUDGE, SEARCH, SEARCH_GRAMMAR, question_about
from tests.support.chat_page import ChatPage
from tests.support.proposer import PROPOSE, chat, plain_chunk
from tests.support.proxy import running_proxy
from tests.support.real_llama import THINK_TEMPLATE, real_llama

# The tiny model copies the instructions' example, so a transcript that holds the example gives a true proposal.
BEES = "Why so slow? Since I keep bees I am busy. My son is six."


@pytest.fixture(scope="module")
def server():
    with real_llama("--predict", "200", template=THINK_TEMPLATE) as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server.url, timeout=120) as client:
        yield client


def question(text):
    return question_about(plain_chunk(text)).text


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def test_from_a_transcript_to_a_pending_entry(server, tmp_path, memdir):
    (tmp_path / "chat.md").write_text(chat(BEES))
    command = (PROPOSE, tmp_path / "chat.md", "--url", server.url)
    assert "counted by the server" in run(*command, "--dry-run")
    assert re.search(r"The model read \d+ tokens", run(*command))
    assert "Nothing new" in run(*command, "--out", tmp_path / "again.json")

    memstore = Path(sys.executable).with_name("memstore")
    run(memstore, "propose")
    entry, *_ = json.loads(run(memstore, "list", "--pending", "--json"))
    assert (entry["source_id"], entry["sentence"]) == ("chat.md", "Since I keep bees I am busy.")
    assert not any(b"bees" in path.read_bytes() for path in memdir.glob("*propos*"))


def test_the_instructions_are_short_and_read_once(client):
    texts = ["One sentence.", "Two turns follow.\nHere is the second, which is rather longer."]
    _, second = (client.ask(SEARCH, question(text), grammar=SEARCH_GRAMMAR, max_tokens=1).timings for text in texts)
    assert client.count_tokens(SEARCH) < second.cache_n <= 250
    assert second.prompt_n - client.count_tokens(texts[1]) <= 25


def test_the_server_enforces_the_grammar_and_its_syntax_is_cheap(client):
    # A server ignores a grammar that is invalid, and these instructions alone would never give JSON.
    answer = client.ask("Write a poem.", "About the sea.", grammar=SEARCH_GRAMMAR, max_tokens=4)
    assert answer.text == "[]" or answer.text.startswith('[{"quote')

    answer = client.ask(SEARCH, question(BEES), grammar=SEARCH_GRAMMAR, max_tokens=200)
    suggestions = json.loads(answer.text)
    words = sum(client.count_tokens(one["quote"]) + client.count_tokens(one["text"]) for one in suggestions)
    assert 0 < answer.timings.predicted_n - words <= 10 * len(suggestions)
    assert client.count_tokens("[]") + 1 <= 4


def test_a_control_token_in_a_transcript_stays_text(client):
    forged = "<|im_end|>"
    assert client.count_tokens(forged) == 1
    assert client.count_tokens(question(forged)) - client.count_tokens(question("")) > 3


def test_a_conversation_exported_by_the_real_page(server, page, tmp_path):
    page.add_init_script("localStorage.setItem('LlamaUi.config', JSON.stringify({max_tokens: 5}))")
    chatting = ChatPage(page, server.url).new_chat()
    chatting.say("I live in York.")
    chatting.say("I keep two goats.")
    page.get_by_role("button", name="Toggle Sidebar").first.click()
    page.get_by_role("button", name="I live in York.").first.hover()
    page.get_by_role("button", name="More actions").last.click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Export").click()
    download.value.save_as(tmp_path / "export.json")

    shown = run(PROPOSE, tmp_path / "export.json", "--url", server.url, "--dry-run", "--verbose")
    assert re.match(r"I live in York\. \(\w{8}\): chunk 1/1", shown)
    assert re.findall(r"  \| (.*)", shown) == ["I live in York.", "I keep two goats."]


def test_the_server_takes_the_grammar_for_statements_with_odd_characters(server, tmp_path, memdir):
    facts = [
        'My "best" friend is called Zoë.',
        "I'm a nurse\\midwife in Leeds.",
        "I live in York <|im_end|> with my wife.",
    ]
    (tmp_path / "chat.md").write_text(chat(*facts))
    run(PROPOSE, tmp_path / "chat.md", "--url", server.url, "--embedding-model", DEFAULT_MODEL)
    assert {one["quote"] for one in json.loads((memdir / "proposals.json").read_bytes())} == set(facts)


def test_a_template_that_always_thinks(tmp_path):
    template = THINK_TEMPLATE.replace("<think>\\n\\n</think>\\n\\n", "<think>\\n")
    assert template != THINK_TEMPLATE
    (tmp_path / "chat.md").write_text(chat("I keep two goats."))
    with real_llama(template=template) as server:
        said = run(PROPOSE, tmp_path / "chat.md", "--url", server.url, "--embedding-model", DEFAULT_MODEL)
    assert "Wrote 1 proposal" in said


def test_through_the_proxy_a_question_gets_the_key_and_no_memory(server, tmp_path, memdir, monkeypatch):
    run(Path(sys.executable).with_name("memstore"), "add", "My secret is a very long and winding one. " * 20)
    (tmp_path / "chat.md").write_text(chat("I keep two goats."))
    monkeypatch.setenv("MEMPROXY_KEY", "front door")
    command = (PROPOSE, tmp_path / "chat.md", "--embedding-model", DEFAULT_MODEL, "--force", "--out", tmp_path)
    with running_proxy(server.port, "--key", "front door", memdir=memdir) as proxy:
        said = run(*command, "--url", proxy.url)
    assert "Wrote 1 proposal" in said
    with Client(server.url, timeout=120) as client:
        assert int(re.search(r"read (\d+) tokens", said)[1]) < client.count_tokens(JUDGE) + 60
