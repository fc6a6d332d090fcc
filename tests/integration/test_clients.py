"""The official clients of all three APIs, in front of the real proxy and the real server."""

import json
import shutil
from itertools import product

import pytest

from memproxy.stages.options import BUNDLED
from memstore.entries import Draft
from memstore.store import Store
from tests.support.api_clients import APIS, api_client
from tests.support.machine import Machine
from tests.support.proxy import running_proxy, user, wait_for
from tests.support.real_llama import PLAIN_TEMPLATE, real_llama

STANDING = ["My name is Andrew.", "I am allergic to peanuts."]
RECALLED = "My sister lives in Lisbon and visits each summer."
SYSTEM = "Answer in a few words, and use metric units. " * 12  # long enough to be worth a snapshot
ALLOWED = 18  # tokens beyond the question
# Not every API takes a grammar. A reply made of the token " water" is the same tokens when it comes back as history.
ONE_WORD = ("--grammar", "root ::= <[913]>+", "--temp", 0)
STAGE = """# @hook before-model
import json, sys
order = json.load(sys.stdin)
if "stage" in order["query"]:
    print(json.dumps({"context": "The stage saw: " + order["query"]}))
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    memdir = tmp_path_factory.mktemp("memdir")
    drafts = [Draft(RECALLED, importance=1), *map(Draft, STANDING)]
    Store(memdir / "memstore.db").load(drafts)
    stages = memdir / "stages"
    stages.mkdir()
    (stages / "echo.py").write_text(STAGE)
    shutil.copy(BUNDLED / "hotwords_store_stage.py", stages)
    server_flags = ("--slot-save-path", memdir / "snapshots", "--cache-ram", 0, *ONE_WORD)
    flags = ("--limit", 2, "--stages", stages, "--drop-tools", "unwanted", "--record")
    with Machine(memdir, *flags, server_flags=server_flags) as machine:
        machine.pause()
        yield machine


@pytest.fixture(params=list(product(APIS, ["streamed", "whole"])), ids="-".join)
def api(request, machine):
    name, form = request.param
    with api_client(name, machine.proxy.url, streamed=form == "streamed") as api:
        api.label = f"{name} {form}"
        yield api


in_one_form = pytest.mark.parametrize("api", [(name, "streamed") for name in APIS], indirect=True, ids="-".join)


def sent(machine, api):
    """Return the last body that the server got."""
    return json.loads([body for path, body in machine.meter.requests if path == api.path][-1])


def sent_text(machine, api):
    return json.dumps(sent(machine, api), ensure_ascii=False)


def beyond(machine, api, history, question, **fields):
    machine.pause()
    return api.ask(history, question, **fields).tokens_read - len(machine.tokens_of(question))


def test_facts_recall_and_a_stage_reach_the_model_and_stay_through_a_tools_result(machine, api):
    tools = [api.tool("get_weather"), api.tool("unwanted_shell")]
    question = f"Where does my sister live? A stage for {api.label}."
    history = []
    api.ask(history, question, system=SYSTEM, tools=tools)
    text = sent_text(machine, api)
    for order in ([SYSTEM, *STANDING], [question, RECALLED, "The stage saw: Where"]):
        assert sorted(order, key=text.index) == order
    assert sent(machine, api)["tools"] == tools[:1]

    history[1:] = api.tool_use("get_weather", "Sunny.")
    reply = api.ask(history, system=SYSTEM, tools=tools)
    text = sent_text(machine, api)
    assert [text.count(words) for words in (RECALLED, "The stage saw", "Sunny.", "Łódź")] == [1, 1, 1, 1]
    assert reply.tokens_read < 70  # the call and its result
    assert beyond(machine, api, history, "Thank you.", system=SYSTEM, tools=tools) <= ALLOWED


def test_a_reply_is_not_read_a_second_time(machine, api):
    history = []
    api.ask(history, f"Say something long, {api.label}.", max_tokens=40)
    assert api.ask(history, "And then?").tokens_read < 40


@in_one_form
def test_a_choice_of_a_dropped_tool_goes_with_it(machine, api):
    api.ask([], "Hello", tools=[api.tool("get_weather"), api.tool("unwanted")], tool_choice=api.choice_of("unwanted"))
    assert "tool_choice" not in sent(machine, api)
    api.ask([], "Hello", tools=[api.tool("unwanted")])
    assert "tools" not in sent(machine, api)


@in_one_form
def test_the_next_question_waits_only_for_itself_in_a_new_chat_and_after_another(machine, api):
    fields = {"system": f"{api.label}. {SYSTEM}", "tools": [api.tool("get_weather")]}
    bees, roses = [], []
    api.ask(bees, "Tell me about bees. " * 20, **fields)
    assert beyond(machine, api, roses, "Tell me about roses. " * 20, **fields) <= ALLOWED
    for history in (roses, bees, roses):
        assert beyond(machine, api, history, "And then?", **fields) <= ALLOWED


def test_a_command_is_carried_out_and_the_model_gets_its_entry_instead(machine, api):
    fact = f"I named my boat {api.label}"
    history = []
    assert api.ask(history, f"remember: {fact}").text.startswith("**Saved** as entry")
    api.ask(history, "Hello")
    text = sent_text(machine, api)
    assert (text.count(fact), text.count("remember"), text.count("Saved")) == (1, 0, 0)

    (entry,) = (entry for entry in machine.proxy.store.find() if entry.text == fact)
    assert api.ask(history, f"forget: #{entry.id}").text.startswith("**Forgotten**")
    api.ask(history, "Hello again")
    assert "boat" not in sent_text(machine, api)


def test_a_chat_is_recorded_and_the_after_reply_stages_run(machine, api):
    question = f"Is {api.label} recorded?"
    reply = api.ask([], question)
    (file,) = wait_for(
        lambda: [file for file in machine.memdir.glob("transcripts/*.json") if question in file.read_text()]
    )
    assert [turn["content"] for turn in json.loads(file.read_text())["messages"]] == [question, reply.text]
    wait_for(lambda: len(recent_chats(machine.proxy)[0]["stages"]) == 2)


def recent_chats(proxy):
    return proxy.client.get("/memory/api/chats").json()["chats"]


def files_holding(machine, text):
    """A snapshot holds its text as tokens."""
    tokens = b"".join(token.to_bytes(4, "little") for token in machine.tokens_of(text))
    files = {file.name: file.read_bytes() for file in machine.memdir.rglob("*") if file.is_file()}
    return [name for name, content in files.items() if tokens in content or text.encode() in content]


@pytest.mark.parametrize("name", APIS)
@pytest.mark.parametrize(
    ("prefix", "headers"), [("Private: ", {}), ("", {"X-Memproxy-Memory": "no"})], ids=["prefix", "header"]
)
def test_a_private_chat_gets_nothing_and_leaves_nothing(machine, name, prefix, headers):
    secret = " marmalade submarine"
    with api_client(name, machine.proxy.url, default_headers=headers) as api:
        history = []
        api.ask(history, f"{prefix}Where does my sister hide a stage{secret}? " + "Think hard. " * 40, system=SYSTEM)
        assert beyond(machine, api, history, f"And my other{secret}?", system=SYSTEM) <= ALLOWED
    text = sent_text(machine, api)
    assert secret in text
    assert [words for words in (*STANDING, RECALLED, "The stage saw", "rivate") if words in text] == []
    chats = recent_chats(machine.proxy)
    assert [chat["stages"] for chat in chats[:2]] == [[], []]
    assert secret not in json.dumps(chats)

    machine.pause()
    machine.proxy.ask("Another chat takes the slot.", max_tokens=2)
    machine.pause()
    assert files_holding(machine, secret) == []
    assert secret not in machine.proxy.log


def test_chats_come_back_from_their_snapshots_after_a_restart(machine):
    histories = {name: [] for name in APIS}
    for name, history in histories.items():
        with api_client(name, machine.proxy.url) as api:
            api.ask(history, f"Tell me about {name}. " * 30, system=SYSTEM)
        machine.pause()
    machine.stop()
    machine.start()
    before = machine.meter.tokens
    for name, history in histories.items():
        with api_client(name, machine.proxy.url) as api:
            assert beyond(machine, api, history, "And then?", system=SYSTEM) <= ALLOWED
    assert machine.meter.tokens - before < len(machine.tokens_of(SYSTEM))


def test_a_real_models_call_of_a_tool_is_known_for_one():
    with (
        real_llama("--temp", 0, template=PLAIN_TEMPLATE) as server,
        running_proxy(server.port, "--no-read-ahead") as proxy,
    ):
        for name, streamed in product(APIS, [True, False]):
            with api_client(name, proxy.url, streamed=streamed) as api:
                history = [user("Call f."), *api.tool_use("f", "Again.") * 3]  # the tiny model needs the examples
                api.ask(history, tools=[api.tool("f")], tool_choice=api.any_tool, max_tokens=30)
        wait_for(lambda: "in progress" not in json.dumps(recent_chats(proxy)))
        assert [chat["outcome"] for chat in recent_chats(proxy)] == ["called a tool"] * 6
