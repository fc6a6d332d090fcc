import pytest

from memstore.entries import Draft
from tests.support.fake_llama import fake_llama
from tests.support.proxy import running_proxy

STANDING_LIMIT = 2


@pytest.fixture(scope="package")
def _shared():
    arguments = ("--limit", STANDING_LIMIT, "--no-read-ahead", "--embedding-model", "none", "--drop-tools", "clock")
    with fake_llama() as llama, running_proxy(llama.port, *arguments) as proxy:
        yield llama, proxy


@pytest.fixture
def proxy(proxy):
    """With no proposals file waiting."""
    for file in proxy.memdir.glob("proposals*"):
        file.unlink()
    return proxy


@pytest.fixture
def stored(proxy):
    """Stores an entry, pending unless told otherwise, and gives its id."""

    def store(text, status="pending", **fields):
        assert proxy.store.load([Draft(text, status=status, **fields)]).added
        return proxy.store.find(newest_first=True, limit=1)[0].id

    return store


@pytest.fixture
def api(proxy):
    """`api("status")` reads, and `api("add", text=...)` acts. A refusal gives its message."""

    def call(path, expect=200, **fields):
        url = f"/memory/api/{path}"
        response = proxy.client.post(url, json=fields) if fields or path == "undo" else proxy.client.get(url)
        assert response.status_code == expect, response.text
        return response.json() if expect == 200 else response.json()["error"]["message"]

    return call


@pytest.fixture
def view(proxy):
    def get(path="", expect=200):
        response = proxy.client.get(f"/memory{path}")
        assert response.status_code == expect, response.text
        return response.text

    return get
