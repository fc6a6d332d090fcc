import pytest

from tests.support.fake_llama import CHAT
from tests.support.proxy import user

REMEMBER = {"messages": [user("remember: I like tea")]}
QUESTION = {"messages": [user("Hi")]}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.example"},
    ],
)
def test_another_website_can_neither_write_nor_read(proxy, llama, headers):
    for body in (REMEMBER, QUESTION):
        response = proxy.client.post(CHAT, json=body, headers=headers | {"Content-Type": "text/plain"})
        assert (response.status_code, response.json()["error"]["type"]) == (403, "permission_error")
    assert proxy.client.get("/memory", headers=headers).status_code == 403
    assert (proxy.store.count(), llama.chats) == (0, [])


@pytest.mark.parametrize("host", ["localhost:8090", "127.0.0.1:9", "[::1]:8090", "LOCALHOST"])
def test_the_proxys_own_page_is_let_in(proxy, host):
    assert proxy.client.post(CHAT, json=QUESTION, headers={"Host": host, "Origin": f"http://{host}"}).is_success


def test_listed_origins_and_hosts_are_let_in(start):
    proxy = start("--allow-origins", "http://localhost:3000/, https://notes.example", "--allow-hosts", "Clone")
    origin = {"Origin": "http://localhost:3000"}
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    for response in (
        proxy.client.options(CHAT, headers=origin | asks),
        proxy.client.post(CHAT, json=REMEMBER, headers=origin | {"Host": "clone:8090"}),
    ):
        assert response.is_success
        assert response.headers["access-control-allow-origin"] == origin["Origin"]
    assert proxy.client.post(CHAT, json=QUESTION, headers={"Origin": "http://localhost:3001"}).status_code == 403


def test_the_key_as_a_token_or_a_password(start):
    proxy = start(env={"MEMPROXY_KEY": "pass: wörd"})
    for wrong in ({}, bearer("pass"), {"Authorization": "Basic !"}):
        refused = proxy.client.post(CHAT, json=REMEMBER, headers=wrong)
        assert (refused.status_code, refused.headers["www-authenticate"][:5]) == (401, "Basic")
    assert proxy.client.get("/memory").status_code == 401
    assert proxy.store.count() == 0

    token = {"Authorization": "Bearer pass: wörd".encode(), "Host": "any.example"}
    assert proxy.client.post(CHAT, json=QUESTION, headers=token).is_success
    assert proxy.client.post(CHAT, json=REMEMBER, auth=("anyone", "pass: wörd")).is_success
    foreign = token | {"Origin": "https://example.com"}
    assert proxy.client.post(CHAT, json=QUESTION, headers=foreign).status_code == 403
    assert not any(request.header("authorization") for request in start.llama.requests)
    assert "wörd" not in proxy.log


def test_a_client_with_the_proxys_key_needs_no_other(start):
    start.llama.key = "the server's"
    proxy = start("--key", "ours", env={"LLAMA_API_KEY": "the server's"})
    for body in (QUESTION, REMEMBER):
        assert proxy.client.post(CHAT, json=body, headers=bearer("ours")).is_success
        assert proxy.client.post(CHAT, json=body, headers=bearer("the server's")).status_code == 401


@pytest.mark.parametrize("env", [{}, {"LLAMA_API_KEY": "secret"}])
def test_whom_llama_server_refuses_cannot_touch_memory_even_while_it_is_down(start, env):
    start.llama.key = "secret"
    proxy = start(env=env)
    for text in ("remember: while it is up", "remember: while it is down"):
        body = {"messages": [user(text)]}
        for wrong in ({}, bearer("guess")):
            assert proxy.client.post(CHAT, json=body, headers=wrong).status_code == 401
            assert proxy.client.post(CHAT, json={"messages": [user("forget: up")]}, headers=wrong).status_code == 401
            assert proxy.client.get("/memory", headers=wrong).status_code == 401
        assert "Saved" in proxy.client.post(CHAT, json=body, headers={"X-Api-Key": "secret"}).text
        start.llama.stop()
    assert proxy.store.count() == 2


def test_remember_works_while_a_server_with_no_key_is_down(start):
    proxy = start()
    proxy.ask("remember: one")
    start.llama.stop()
    assert "Saved" in proxy.ask("remember: two").text


def test_remember_waits_for_a_server_that_has_never_been_seen(start):
    start.llama.stop()
    proxy = start()
    response = proxy.client.post(CHAT, json=REMEMBER)
    assert (response.status_code, proxy.store.count()) == (503, 0)
    assert "Memory was not touched" in response.json()["error"]["message"]
