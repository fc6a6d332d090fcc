"""Read-ahead against a server that fails, lacks a route or wants a key. The integration tests count its tokens."""

import pytest

from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import TOOLS
from tests.support.fake_llama import CHAT, error, event, prompt_of
from tests.support.proxy import assistant, user, wait_for


@pytest.fixture
def llama(start, memdir):
    Store(memdir / "memstore.db").add(Draft("I like tea"))
    start.llama.add_prompt_routes()
    return start.llama


def has_read(llama, text):
    return wait_for(lambda: any(text in prompt for prompt in llama.read_ahead), what=f"{text!r} to be read")


@pytest.mark.parametrize("place", ["system", "user"])
def test_what_is_read_is_how_the_next_request_begins(start, llama, place):
    proxy = start("--place", place, "--refresh", "0", "--drop-tools", "runtime")
    has_read(llama, "I like tea")
    proxy.ask("One", tools=TOOLS)
    proxy.store.add(Draft("I keep bees"))
    has_read(llama, "I keep bees")
    proxy.settle()
    read = llama.read_ahead[-1]
    proxy.ask([user("One"), assistant("Hello."), user("Next")], tools=TOOLS)
    assert prompt_of(llama.chats[-1]).partition("Next")[0].rstrip(" ") == read


def test_a_step_that_hangs_is_given_up_for_a_chat(start, llama):
    proxy = start()
    proxy.settle()
    answers = llama.routes["/completion"]
    llama.routes["/completion"] = lambda call: call.hang()
    proxy.ask("One")
    assert llama.hanging.wait(30)
    llama.routes["/completion"] = answers
    assert proxy.ask("Hi").complete
    assert llama.hung_up.wait(30)
    has_read(llama, "Hi[assistant]Hello.")


def test_it_leaves_the_slot_alone_while_a_tool_runs(start, llama):
    proxy = start("--place", "user")
    proxy.settle()
    llama.routes[CHAT] = lambda call: call.stream([event({"tool_calls": [{"index": 0}]}, "tool_calls")])
    llama.requests.clear()
    proxy.ask("What time is it?")
    proxy.settle()
    assert llama.read_ahead == []


def test_a_command_and_its_receipt_are_never_read(start, llama):
    proxy = start()
    history = [user("One"), assistant(proxy.ask("One").text)]
    for command in ("remember: my PIN is 4711", "forget: #2", "forget: 8150"):
        history += [user(command), assistant(proxy.ask([*history, user(command)]).text)]
    proxy.settle()
    llama.requests.clear()
    proxy.ask([*history, user("Two")])
    has_read(llama, "Two[assistant]Hello.")
    assert not any(pin in text for pin in ("4711", "8150") for text in (str(llama.chats), *llama.read_ahead))


def test_the_chat_is_read_again_after_the_model_has_restarted(start, llama):
    proxy = start("--refresh", "0")
    proxy.ask("One")
    proxy.settle()
    llama.requests.clear()
    props, llama.routes["/props"] = llama.routes["/props"], lambda call: call.send_json(error(503, "Loading"), 503)
    wait_for(lambda: len(llama.requests) > 1)
    llama.routes["/props"] = props
    has_read(llama, "One[assistant]Hello.")
    assert "[system]" in llama.read_ahead


def test_a_step_that_is_broken_off_is_tried_again(start, llama):
    proxy = start()
    proxy.settle()
    answers = llama.routes["/completion"]
    llama.routes["/completion"] = lambda call: llama.routes.update({"/completion": answers})
    proxy.ask("A question that takes more than one step to read")
    has_read(llama, "to read[assistant]Hello.")


def test_a_failed_chat_does_not_end_it(start, llama):
    proxy = start("--refresh", "0")
    llama.routes[CHAT] = lambda call: call.send_json(error(500, "broken"), 500)
    proxy.client.post(CHAT, json={"messages": [user("Hi")]})
    llama.routes[CHAT] = lambda call: call.reply("Mended.")
    proxy.ask("Hi")
    has_read(llama, "Mended.")


def test_it_expects_a_stage_to_replace_the_memory_again(start, llama, tmp_path):
    (tmp_path / "own.sh").write_text("""# @hook before-model\necho '{"memory": "Replaced"}'\n""")
    start("--stages", tmp_path).ask("One")
    has_read(llama, "Replaced[user]One[assistant]Hello.[user]")


@pytest.mark.parametrize("route", ["/apply-template", "/tokenize", "/completion"])
def test_it_turns_itself_off_against_a_server_that_lacks_a_route(start, llama, route):
    del llama.routes[route]
    proxy = start()
    proxy.wait_for_log(f"read-ahead is off: llama-server answered HTTP 404 to {route}")
    proxy.ask("Hi")
    proxy.stop()
    assert llama.requests[-1].path == CHAT


def test_with_it_and_snapshots_switched_off_nothing_is_read_or_kept(start, llama, memdir):
    proxy = start("--no-read-ahead", "--snapshot-mb", 0)
    proxy.ask("Hi")
    proxy.stop()
    assert (llama.read_ahead, (memdir / "snapshots").exists()) == ([], False)


def test_it_uses_the_key_that_the_chat_used(start, llama):
    llama.key = "secret"
    proxy = start()
    proxy.client.post(CHAT, json={"messages": [user("Hi")]}, headers={"Authorization": "Bearer secret"})
    has_read(llama, "Hello.")
