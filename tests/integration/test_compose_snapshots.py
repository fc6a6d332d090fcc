"""Coming back to a chat after `down` and `up`, in a real browser and under the memory limits."""

import json

from playwright.sync_api import expect

from tests.support.chat_page import REPLY_MS, ChatPage

STORY = "Here is my diary. " + " ".join(f"On day {day} I walked to the harbour." for day in range(30))
TEMPLATE_TOKENS = 18  # the most that a turn may cost beyond its own words


def timings_of(chat, question):
    """Ask, and return what llama-server says that it read and kept."""
    with chat.page.expect_response("**/v1/chat/completions", timeout=REPLY_MS) as exchange:
        chat.say(question)
    events = [line.removeprefix("data: ") for line in exchange.value.text().splitlines() if '"timings"' in line]
    return json.loads(events[-1])["timings"]


def files_with(stack, *conditions):
    """The mode and owner of each such file that the model can see."""
    search = ("/snapshots", "-type", "f", *conditions, "-printf", "%m %U\n")
    return stack.run("--entrypoint=find", "llama-4b", *search).splitlines()


def test_an_old_chat_costs_only_its_question_and_a_forget_deletes_its_snapshot(new_stack, page):
    stack = new_stack("4b")
    stack.start()
    stack.run("memstore", "add", "my name is Andrew")
    stack.compose("down")
    stack.run("--entrypoint=find", "llama-4b", "/snapshots", "-type", "f", "-delete")  # read with no memory yet
    stack.start()
    chat = ChatPage(page, stack.url("4b")).new_chat()
    chat.say(STORY)
    chat.say("What is my name?")
    old_chat = page.url
    chat.new_chat().say("Hello.")

    stack.compose("down")
    assert set(files_with(stack)) == {"600 1000"}
    stack.start()
    page.goto("about:blank")
    page.goto(old_chat, wait_until="networkidle")
    expect(chat.replies).to_have_count(2)
    timings = timings_of(chat, "Why?")
    assert timings["cache_n"] > 300
    assert timings["prompt_n"] <= 2 + TEMPLATE_TOKENS

    stack.compose("down")
    stack.run("memstore", "forget", "1")
    assert files_with(stack, "(", "-name", "*.bin", "-o", "-exec", "grep", "-q", "Andrew", "{}", ";", ")") == []
