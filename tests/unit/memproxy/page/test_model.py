from tests.support.fake_llama import CHAT, error, event
from tests.support.proxy import wait_for


def a_token_a_character(call):
    text = call.received.json["content"]
    call.send_json({"tokens": [{"piece": char if char.isascii() else list(char.encode())} for char in text]})


def test_the_cost_is_of_the_text_that_a_chat_gets_and_is_counted_once(proxy, llama, api, view, stored):
    llama.routes["/tokenize"] = a_token_a_character
    at, _ = stored("I am Zoë", "approved"), stored("I like tea", "approved")
    standing = api("standing")
    proxy.ask("Hello")
    assert standing["tokens"] == len(llama.chats[0]["messages"][0]["content"])
    assert [entry["tokens"] for entry in standing["entries"]] == [len("- I am Zoë\n"), len("- I like tea")]
    assert f"{standing['tokens']} tokens" in view("/entries")
    assert [request.path for request in llama.requests].count("/tokenize") == 1

    api("edit", id=at, text="I am Zoë!!")
    assert api("standing")["tokens"] == standing["tokens"] + 2


def test_a_server_that_cannot_count_gives_no_made_up_cost(api, view, stored):
    stored("I like tea", "approved")
    assert api("standing")["tokens"] is None
    assert "counted once the model answers" in view("/entries")


def test_no_view_waits_for_a_server_that_hangs(llama, view, stored):
    stored("I like tea", "approved")
    llama.routes["/tokenize"] = llama.routes["/health"] = lambda call: call.hang()
    assert "I like tea" in view("/entries")
    view("/status")
    assert not llama.hung_up.is_set()
    wait_for(lambda: "is not answering" in view("/status"))


def test_the_status_follows_the_server_and_never_polls_its_slots(llama, api, view):
    props = {"model_path": "/models/Qwen3-4B.gguf", "default_generation_settings": {"n_ctx": 8192}}
    llama.routes["/props"] = lambda call: call.send_json(props)
    wait_for(lambda: api("status")["server"]["model"] == "Qwen3-4B.gguf")
    assert "Qwen3-4B.gguf, with a context of 8,192 tokens" in view("/status")

    llama.routes["/health"] = llama.routes["/props"] = lambda call: call.send_json(error(503, "Loading model"), 503)
    wait_for(lambda: not api("status")["server"]["up"])
    assert "still loading the model" in view("/status")
    assert {request.path for request in llama.requests} == {"/health", "/props"}


def test_speeds_come_from_the_servers_own_timings(proxy, llama, api, view):
    proxy.ask("Hello")
    one_token = {"prompt_n": 0, "prompt_ms": 0, "predicted_n": 1, "predicted_ms": 0.001}
    llama.routes[CHAT] = lambda call: call.stream([event(finish="stop", timings=one_token), b"data: [DONE]\n\n"])
    proxy.ask("Hello again")
    assert api("status")["tokens_per_second"] == {"reading": 3.0, "writing": 1.5}
    assert "1.5 <span>tokens a second" in view("/status")
