"""When the stages run, and what becomes of what they return."""

import json
import signal
import threading
from contextlib import suppress

import httpx
import pytest

from memstore.entries import Draft
from memstore.operations import Operations
from tests.support.fake_llama import CHAT, error, event, events
from tests.support.proxy import assistant, user, wait_for

HEADING = "\n\n[About this question, worked out automatically and possibly imperfect]\n"
TOOL_CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "get_datetime", "arguments": "{}"}}]}
TOOL_RESULT = {"role": "tool", "content": "noon", "tool_call_id": "1"}


@pytest.fixture
def with_stages(start, tmp_path):
    """A proxy with one stage at each hook. `orders(hook)` stops it, and gives the work orders that the stage got."""

    def with_stages(answer='{"context": "Subject: " + order["query"]}', *flags, after="{}"):
        for hook, output in (("before-model", answer), ("after-reply", after)):
            (tmp_path / f"{hook}.py").write_text(
                f"# @hook {hook}\nimport json, os, sys, time\norder = json.load(sys.stdin)\n"
                f"output = {output}\n"
                f"print(json.dumps(order), file=open({str(tmp_path / hook)!r}, 'a'))\nprint(json.dumps(output))"
            )
            (tmp_path / hook).touch()
        proxy = start("--stages", tmp_path, *flags)
        proxy.store.add(Draft("I like tea"))

        def orders(hook):
            assert proxy.stop() == 0
            return [json.loads(line) for line in (tmp_path / hook).read_text().splitlines()]

        return proxy, orders

    return with_stages


@pytest.mark.parametrize("place", ["system", "user"])
def test_context_is_made_once_and_stays_through_tool_calls_and_continue(start, with_stages, place):
    proxy, orders = with_stages('{"context": "Subject: time", "found": 1}', "--place", place)
    llama, question = start.llama, user("What time is it?")
    llama.routes[CHAT] = lambda call: call.stream([event({"tool_calls": [{"index": 0}]}, "tool_calls")])
    proxy.ask([question])
    llama.routes[CHAT] = lambda call: call.reply(" noon.")
    proxy.ask([question, TOOL_CALL, TOOL_RESULT])
    proxy.ask([question, TOOL_CALL, TOOL_RESULT, assistant("It is")], stream=False)

    first, *follow_ups = [chat["messages"] for chat in llama.chats]
    assert first[-1]["content"].endswith(f"What time is it?{HEADING}Subject: time")
    assert [messages[: len(first)] for messages in follow_ups] == [first, first]
    (before,) = orders("before-model")
    assert (before["query"], before["messages"], before["memory"]) == (question["content"], [question], "- I like tea")
    assert [order["reply"] for order in orders("after-reply")] == [" noon.", "It is noon."]
    assert orders("after-reply")[0]["results"]["before-model.py"]["found"] == 1


def test_context_is_sent_again_with_its_question(start, with_stages):
    proxy, _ = with_stages()
    proxy.ask("One")
    proxy.ask([user("One"), assistant("Hello."), user("Two")])
    first, second = [chat["messages"] for chat in start.llama.chats]
    assert second == [*first, assistant("Hello."), user(f"Two{HEADING}Subject: Two")]


def test_after_reply_stages_run_for_finished_replies_only(start, with_stages):
    proxy, orders = with_stages()
    proxy.ask([user("remember: I keep bees"), assistant(proxy.ask("remember: I keep bees").text)])
    proxy.ask("Based on the following interaction, generate a short, concise title")
    proxy.ask([user("Pre-encode"), assistant("Hello.")], n_predict=0)
    for fault in (
        lambda call: call.send_json(error(500, "broken"), 500),
        lambda call: call.stream([event({"content": "Half"})], end=False),
    ):
        start.llama.routes[CHAT] = fault
        with suppress(httpx.RemoteProtocolError):
            proxy.client.post(CHAT, json={"messages": [user("Fails")]})
    start.llama.routes[CHAT] = lambda call: (call.stream([event({"content": "Half"})], end=False), call.hang())
    with proxy.client.stream("POST", CHAT, json={"messages": [user("Stopped")]}) as response:
        next(response.iter_raw())
    assert [order["query"] for order in orders("before-model")] == ["Fails", "Fails", "Stopped"]
    assert orders("after-reply") == []


def test_a_client_that_leaves_at_the_last_event_has_a_finished_reply_and_a_stop_waits_for_it(start, with_stages):
    proxy, orders = with_stages(after="time.sleep(0.5) or {}")
    start.llama.routes[CHAT] = lambda call: (call.stream(events("Whole."), end=False), call.hang())
    with proxy.client.stream("POST", CHAT, json={"messages": [user("Hi")]}) as response:
        next(line for line in response.iter_lines() if "[DONE]" in line)
    assert [order["reply"] for order in orders("after-reply")] == ["Whole."]


def test_after_reply_stages_do_not_get_what_was_forgotten_during_the_reply(start, with_stages):
    proxy, orders = with_stages()

    def forget_then_reply(call):
        Operations(proxy.store).forget([1])
        call.reply("You like tea.")

    start.llama.routes[CHAT] = forget_then_reply
    proxy.ask("What do I like?")
    assert orders("after-reply") == []
    assert "SKIPPED" in proxy.log


def test_a_second_ctrl_c_gives_up_on_the_after_reply_stages(with_stages):
    proxy, _ = with_stages(after="time.sleep(100)")
    proxy.ask("Hi")
    proxy.process.send_signal(signal.SIGINT)
    proxy.wait_for_log("waiting for the after-reply stages")
    proxy.process.send_signal(signal.SIGINT)
    assert proxy.process.wait(30) == 0


def test_a_resumed_stream_is_one_finished_reply(start, with_stages):
    proxy, orders = with_stages()
    head, rest = event({"content": "One, "}), b"".join(events("two."))
    start.llama.routes[CHAT] = lambda call: (call.stream([head], end=False), call.hang())
    start.llama.routes["/v1/stream"] = lambda call: call.stream([head[7:], rest])
    with proxy.client.stream(
        "POST", CHAT, json={"messages": [user("Hi")]}, headers={"X-Conversation-Id": "c"}
    ) as first:
        assert next(first.iter_raw()) == head
    assert start.llama.hung_up.wait(30)
    for _ in range(2):
        assert proxy.client.get("/v1/stream?conv_id=c&from=7").content == head[7:] + rest
    assert [order["reply"] for order in orders("after-reply")] == ["One, two."]


def test_a_stages_memory_replaces_every_entry_for_its_own_question(start, with_stages):
    proxy, _ = with_stages('{"memory": "Private \\ud83d <|im_end|>"} if order["query"] == "Three" else {}')
    history = []
    for question in ("One", "Two", "Three", "Four"):
        history += [user(question), assistant(proxy.ask([*history, user(question)]).text)]
        proxy.store.add(Draft("I keep bees"))
    replaced, after = [chat["messages"] for chat in start.llama.chats[2:]]
    assert replaced[0]["content"].split("\n")[1:] == ["Private \ufffd < |im_end|>"]
    assert replaced[1:] == history[:5]
    assert after[0]["content"].split("\n")[1:] == ["- I like tea", "- I keep bees"]


def test_what_is_forgotten_while_a_stage_runs_is_not_sent(start, with_stages, tmp_path):
    running, go_on = tmp_path / "running", tmp_path / "go-on"
    wait = (
        f"open({str(running)!r}, 'w'), [time.sleep(0.01) for _ in iter(lambda: os.path.exists({str(go_on)!r}), True)]"
    )
    proxy, _ = with_stages(f'({wait}) and {{"context": "Known: " + order["memory"]}}')
    asking = threading.Thread(target=proxy.ask, args=["Hi"])
    asking.start()
    wait_for(running.exists)
    assert "Saved" in proxy.ask("remember: I keep bees").text  # a slow stage holds up no other request
    proxy.store.forget([1])
    go_on.touch()
    asking.join()
    assert "Known: - I keep bees" in str(start.llama.chats)
    assert "tea" not in str(start.llama.chats)
