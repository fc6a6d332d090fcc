"""The main job, in a real browser: tell it a name, and a new chat knows it."""

import pytest

from tests.support.chat_page import ChatPage


@pytest.mark.parametrize(("profile", "framed"), [("4b", True), ("05b", False)])
def test_a_name_is_remembered_in_a_new_chat_and_after_down_and_up(new_stack, page, profile, framed):
    stack = new_stack(profile, prebuilt=False)
    stack.start()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    chat = ChatPage(page, stack.url(profile), framed=framed)
    assert {container.Service for container in stack.get_containers()} == {f"llama-{profile}", f"proxy-{profile}"}
    assert f"chat at {stack.url(profile)}/memory/chat" in stack.log(f"proxy-{profile}")

    assert "Saved as entry 1: my name is Andrew" in chat.new_chat().say("remember: my name is Andrew")
    assert "Andrew" in chat.new_chat().say("What is my name?")

    stack.compose("down")
    stack.start()
    assert "Andrew" in chat.new_chat().say("What is my name?")
    assert [entry["text"] for entry in stack.entries()] == ["my name is Andrew"]

    assert "Forgotten" in chat.new_chat().say("forget: #1")
    assert "Andrew" not in chat.new_chat().say("What is my name?")
    copies = stack.compose("exec", f"proxy-{profile}", "grep", "-rl", "Andrew", "/data", "/chats", check=False)
    assert (copies.returncode, copies.stdout) == (1, b"")
    assert [url for url in requested if not url.startswith(f"{stack.url(profile)}/")] == []


def test_with_a_key_the_browser_asks_once_and_nobody_else_gets_in(new_stack, browser):
    stack = new_stack("05b", MEMPROXY_KEY="open $esame", LLAMA_API_KEY="for-the-model")
    stack.start()
    url = stack.url("05b")
    assert stack.http.get(f"{url}/").status_code == 401
    assert stack.http.get(f"http://127.0.0.1:{stack.settings['LLAMA_05B_PORT']}/props").status_code == 401

    with browser.new_context(http_credentials={"username": "", "password": "open $esame"}) as context:
        chat = ChatPage(context.new_page(), url)
        assert "Saved" in chat.new_chat().say("remember: my name is Andrew")
        assert "Andrew" in chat.new_chat().say("What is my name?")

    from_afar = {"Host": "clone:8091", "Authorization": "Bearer open $esame"}
    assert stack.http.get(f"{url}/props", headers=from_afar).status_code == 200
    assert "esame" not in stack.log()


def test_a_wider_address_needs_a_key_and_leaves_the_models_on_loopback(new_stack):
    stack = new_stack("4b", "05b", MEMPROXY_ADDRESS="0.0.0.0")
    services = stack.configuration()["services"]
    addresses = {port["target"]: port["host_ip"] for service in services.values() for port in service.get("ports", [])}
    assert addresses == {8080: "127.0.0.1", 8081: "127.0.0.1", 8090: "0.0.0.0", 8091: "0.0.0.0"}
    refused = stack.compose("run", "--rm", "--no-deps", "proxy-4b", check=False)  # `run` publishes no port
    assert refused.returncode == 2
    assert b"set MEMPROXY_KEY" in refused.stderr
