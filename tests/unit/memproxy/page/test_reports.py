import json

from tests.support.fake_llama import CHAT, error
from tests.support.proxy import assistant, running_proxy, user, wait_for


def test_each_entry_is_listed_with_why_it_was_sent(proxy, api, view, stored):
    stored("My greyhound is called Biscuit", "approved", importance=1)
    stored("I like tea", "approved")
    stored("I live in York", "approved")
    proxy.ask("Hello")
    stored("I am allergic to peanuts", "approved", importance=3)
    question = "What is my greyhound called?"
    tools = [{"type": "function", "function": {"name": "clock"}}]
    proxy.ask([user("Hello"), assistant("Hello."), user(question)], tools=tools)

    chat = api("chats")["chats"][0]
    assert {entry["text"]: entry["reason"] for entry in chat["entries"]} == {
        "I like tea": "standing",
        "I live in York": "standing",
        "I am allergic to peanuts": "new",
        "My greyhound is called Biscuit": "recalled",
    }
    assert (chat["question"], chat["outcome"], chat["tools_dropped"]) == (question, "answered", ["clock"])
    page = view("/chats")
    for shown in (question, "2 standing", "1 new", "1 recalled", "1 tool dropped", "<title>12 read, 30 cached</title>"):
        assert shown in page


def test_what_the_command_forgets_is_gone_from_the_next_view(proxy, api, view, stored):
    secret, _ = stored("My PIN is zebra-9", "approved"), stored("I like tea", "approved")
    proxy.ask("Is my PIN zebra-9?")
    assert "zebra" in view("/chats")
    proxy.store.forget([secret])
    page = view("/chats")
    assert "zebra" not in page + str(api("chats"))
    assert all(words in page for words in ("Question erased", "no longer in memory", "I like tea"))


def test_odd_questions_and_failures_are_shown(proxy, llama, api, view):
    llama.routes[CHAT] = lambda call: call.send_json(error(500, "bad JSON"), 500)
    for content in ("half \ud83d <i>", [{"type": "image_url", "image_url": {"url": "data:,"}}]):
        proxy.client.post(CHAT, content=json.dumps({"messages": [user(content)]}))
    proxy.ask("remember: I keep bees")
    assert [chat["question"] for chat in api("chats")["chats"][:3]] == ["", "", "half \ud83d <i>"]
    page = view("/chats")
    for shown in ("&lt;U+D83D&gt;</span> &lt;i&gt;", "A message with no text", "answered HTTP 500", "saved as entry"):
        assert shown in page


def test_stages_are_shown_with_their_results_and_warnings_until_something_is_forgotten(llama, tmp_path):
    (tmp_path / "hint.sh").write_text(
        '# @hook before-model\n# @needs absent.db\necho \'{"context": "<b>zebra</b>", "score": NaN}\''
    )
    (tmp_path / "late.sh").write_text("# @hook after-reply\necho no zebra here >&2; exit 3")
    (tmp_path / "plain.sh").write_text("true")
    with running_proxy(llama.port, "--stages", tmp_path, "--no-read-ahead") as proxy:
        proxy.ask("remember: I keep bees")
        proxy.ask("Hello")
        runs = wait_for(lambda: proxy.client.get("/memory/api/chats").json()["chats"][0]["stages"][1:])
        assert "no zebra here" in runs[0]["skipped"]
        page = proxy.client.get("/memory/chats").text
        assert all(words in page for words in ("hint.sh", "&lt;b&gt;zebra", "NaN", "no zebra here"))

        status = proxy.client.get("/memory/status").text
        assert "hint.sh needs absent.db" in status
        assert "stage plain.sh: not hooked in" in status

        proxy.client.post("/memory/forget?ids=1")
        page = proxy.client.get("/memory/chats").text
        assert "hint.sh" in page
        assert "zebra" not in page
