import pytest

from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import TOOLS
from tests.support.fake_llama import CHAT, error, event, prompt_of
from tests.support.proxy import assistant, user, wait_for

DONE = "read ahead:"


@pytest.fixture
def llama(start, memdir):
    Store(memdir / "memstore.db").add(Draft("I like tea"))
    start.llama.add_prompt_routes()
    return start.llama


@pytest.mark.parametrize("place", ["system", "user"])
def test_what_is_read_is_how_the_next_request_begins(start, llama, place):
    proxy = start("--place", place, "--refresh", "0", "--drop-tools", "runtime")
    proxy.wait_for_log(DONE)
    assert "I like tea" in llama.read_ahead[-1]
    proxy.ask("One", tools=TOOLS)
    proxy.wait_for_log(DONE, 2)
    proxy.store.add(Draft("I keep bees"))
    proxy.wait_for_log(DONE, 3)
    read = llama.read_ahead

    for messages in ([user("One"), assistant("Hello."), user("Next")], [user("Next")]):
        proxy.ask(messages, tools=TOOLS)
        assert prompt_of(llama.chats[-1]).partition("Next")[0].rstrip(" ") in read
    assert proxy.log.count("chat request:") == len(llama.chats) == 3


def test_it_gives_way_to_a_chat_at_once_and_goes_on_afterwards(start, llama):
    answers = llama.routes["/completion"]
    llama.routes["/completion"] = lambda call: call.hang()
    proxy = start()
    assert llama.hanging.wait(30)
    llama.routes["/completion"] = answers
    assert proxy.ask("Hi").complete
    assert llama.hung_up.wait(30)
    proxy.wait_for_log(DONE)


def test_it_leaves_the_slot_alone_while_a_tool_runs(start, llama):
    proxy = start("--place", "user", "--refresh", "0")
    proxy.wait_for_log(DONE)
    llama.routes[CHAT] = lambda call: call.stream([event({"tool_calls": [{"index": 0}]}, "tool_calls")])
    proxy.ask("What time is it?")
    llama.requests.clear()
    wait_for(lambda: len(llama.requests) > 2)
    assert {request.path for request in llama.requests} == {"/health"}


def test_a_history_is_not_sent_again_once_something_has_been_forgotten(start, llama):
    proxy = start("--refresh", "0")
    proxy.ask("remember: my PIN is 4711")
    wait_for(lambda: "remember: my PIN" in "".join(llama.read_ahead))
    proxy.ask([user("remember: my PIN is 4711"), assistant("Saved."), user("forget: 2")])
    proxy.store.add(Draft("I keep bees"))
    wait_for(lambda: "bees" in "".join(llama.read_ahead))
    assert "4711" not in str([request.body for request in llama.requests if b"forget" in request.body])
    assert "4711" not in llama.read_ahead[-1]


def test_a_new_chat_that_opens_with_remember_is_read_as_well_as_the_one_in_progress(start, llama):
    proxy = start("--place", "user")
    proxy.ask("One")
    history = [user("remember: I keep bees"), assistant(proxy.ask("remember: I keep bees").text)]
    facts = "[user]Facts about me:\n- I like tea\n- I keep bees\n\nMy question:"
    for start_of_chat in ("[user]One[assistant]Hello.", f"[user]{history[0]['content']}[assistant]Saved.", ""):
        wait_for(lambda prompt=start_of_chat + facts: prompt in llama.read_ahead)


def test_the_chat_is_read_again_after_the_model_has_restarted(start, llama):
    proxy = start("--refresh", "0")
    proxy.wait_for_log(DONE)
    proxy.ask("One")
    proxy.wait_for_log(DONE, 2)
    llama.requests.clear()
    healthy, llama.routes["/health"] = llama.routes["/health"], lambda call: call.send_json(error(503, "Loading"), 503)
    wait_for(lambda: len(llama.requests) > 1)
    llama.routes["/health"] = healthy
    proxy.wait_for_log(DONE, 3)
    assert "[system]" in llama.read_ahead
    assert "One" in llama.read_ahead[-1]


def test_a_failed_chat_does_not_end_it(start, llama):
    proxy = start("--refresh", "0")
    llama.routes[CHAT] = lambda call: call.send_json(error(500, "broken"), 500)
    proxy.client.post(CHAT, json={"messages": [user("Hi")]})
    proxy.store.add(Draft("I keep bees"))
    wait_for(lambda: "bees" in "".join(llama.read_ahead))


def test_it_expects_a_stage_to_replace_the_memory_again(start, llama, tmp_path):
    (tmp_path / "own.sh").write_text("""# @hook before-model\necho '{"memory": "Replaced"}'\n""")
    start("--stages", tmp_path).ask("One")
    wait_for(lambda: any(read.endswith("Replaced[user]One[assistant]Hello.[user]") for read in llama.read_ahead))


def test_it_waits_for_a_model_that_is_loading(start, llama):
    answers = llama.routes["/apply-template"]
    llama.routes["/apply-template"] = lambda call: (
        llama.routes.update({"/apply-template": answers}),
        call.send_json(error(503, "Loading model"), 503),
    )
    start("--refresh", "0").wait_for_log(DONE)
    assert "I like tea" in llama.read_ahead[-1]


@pytest.mark.parametrize("route", ["/apply-template", "/tokenize", "/completion"])
def test_it_turns_itself_off_against_a_server_that_lacks_a_route(start, llama, route):
    del llama.routes[route]
    proxy = start("--refresh", "0")
    proxy.wait_for_log(f"read-ahead is off: llama-server answered HTTP 404 to {route}")
    proxy.ask("Hi")
    proxy.stop()
    assert llama.requests[-1].path == CHAT


def test_it_can_be_switched_off(start, llama):
    proxy = start("--no-read-ahead")
    proxy.ask("Hi")
    proxy.stop()
    assert {request.path for request in llama.requests} == {"/props", CHAT}


def test_it_uses_the_key_that_the_chat_used(start, llama):
    llama.key = "secret"
    proxy = start()
    proxy.client.post(CHAT, json={"messages": [user("Hi")]}, headers={"Authorization": "Bearer secret"})
    proxy.wait_for_log(DONE)
    assert "Hello." in llama.read_ahead[-1]
