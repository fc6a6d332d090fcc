import subprocess
import sys

import pytest

from tests.support.proxy import running_proxy, wait_for


@pytest.mark.parametrize("path", ["", "/entries", "/chats", "/api/entries", "/api/export", "/nowhere", "/entry?id=x"])
def test_no_answer_can_be_cached_or_framed_or_run_inline_code(proxy, path):
    headers = proxy.client.get(f"/memory{path}").headers
    assert headers["cache-control"] == "no-store"
    assert headers["x-content-type-options"] == "nosniff"
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_wrong_addresses_are_explained_in_the_askers_format(proxy, api, view):
    assert api("nowhere", 404) == "there is nothing at this address"
    assert api("entries/999999", 404) == "there is no entry 999999"
    assert api("forget", 405) == "this address does not take GET"
    assert "there is no entry 999999" in view("/entry?id=999999", 404)
    assert proxy.client.get("/memory/", follow_redirects=True).status_code == 200


@pytest.mark.parametrize("path", ["/memory/add?text=tea", "/memory/api/add"])
@pytest.mark.parametrize("origin", ["https://example.invalid", "null"])
def test_another_website_can_change_nothing(proxy, path, origin):
    assert proxy.client.post(path, json={"text": "tea"}, headers={"origin": origin}).status_code == 403
    assert proxy.store.count() == 0


def test_the_page_wants_the_key_and_presents_the_servers_own(llama):
    llama.key = "for-the-model"
    with running_proxy(llama.port, "--key", "sesame", "--llama-api-key", llama.key, "--no-read-ahead") as proxy:
        for path in ("", "/api/export", "/static/page.js"):
            assert proxy.client.get(f"/memory{path}").status_code == 401
        proxy.client.auth = ("", "sesame")
        proxy.client.post("/memory/api/add", json={"text": "I like tea"})
        assert "I like tea" in proxy.client.get("/memory/entries").text
        count = wait_for(lambda: [request for request in llama.requests if request.path == "/tokenize"])[0]
        assert count.header("authorization") == "Bearer for-the-model"


def test_the_page_works_while_the_model_is_down(proxy, llama, api, view, stored):
    llama.stop()
    try:
        api("approve", ids=[stored("I like tea")])
        assert "I like tea" in view("/entries")
        wait_for(lambda: "is unreachable" in view("/status"))
    finally:
        llama.start()


def test_the_templates_library_is_not_loaded_at_start():
    subprocess.run([sys.executable, "-c", "import sys, memproxy.cli; assert 'jinja2' not in sys.modules"], check=True)
