"""The port with no memory, and the requests that are no chats."""

import pytest

from memstore.entries import Draft
from tests.support.fake_llama import CHAT, fake_llama
from tests.support.proxy import ask, client_for, running_proxy, user
from tests.support.real_llama import free_port


@pytest.fixture(scope="module")
def ports():
    port = free_port()
    flags = "--direct-port", port, "--key", "secret", "--refresh", 3600, "--allow-origins", "http://localhost:3000"
    with fake_llama() as llama, running_proxy(llama.port, *flags) as proxy:
        proxy.store.add(Draft("I like tea"))
        proxy.client.headers["Authorization"] = "Bearer secret"
        proxy.settle()
        with client_for(f"http://127.0.0.1:{port}") as direct:
            yield llama, proxy, direct


def test_the_direct_port_has_no_memory_no_commands_and_no_page_and_wants_no_key(ports):
    llama, proxy, direct = ports
    assert ask(direct, "remember: I keep bees").text == "Hello."
    assert (llama.chats[-1]["messages"], proxy.store.count()) == ([user("remember: I keep bees")], 1)
    assert direct.get("/memory/api/entries").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "rebound.example.org"}, 403),
        ({"Host": "192.0.2.7:8080"}, 200),
        ({"Origin": "http://localhost:3000"}, 200),
    ],
)
def test_the_direct_port_has_the_origin_and_host_rules(ports, headers, status):
    assert ports[2].post(CHAT, json={"messages": [user("Hi")]}, headers=headers).status_code == status


def test_the_server_finds_the_origin_and_the_host_alike(ports):
    llama, proxy, _ = ports
    response = proxy.client.get("/health", headers={"Origin": "http://localhost:3000"})
    assert llama.requests[-1].header("origin") == f"http://{llama.requests[-1].header('host')}"
    assert response.headers["access-control-allow-origin"] == "http://localhost:3000"


@pytest.mark.parametrize(
    "target",
    [
        "/slots/0?action=save",
        "/slots/0?action=restore",
        "/%73lots/0?%61ction=restore",
        "/%u0073lots/0?action=restore",
        "/slots/0?action=restore&action=erase",
        "/slots/0",
    ],
)
def test_no_client_saves_or_restores_the_slot(ports, target):
    llama, proxy, direct = ports
    llama.requests.clear()
    for client in (proxy.client, direct):
        assert client.post(target, json={"filename": "x"}).status_code == 403
    assert llama.requests == []
