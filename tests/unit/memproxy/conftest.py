from contextlib import ExitStack

import pytest

from memstore.operations import Operations
from tests.support.fake_llama import fake_llama
from tests.support.proxy import running_proxy


@pytest.fixture(scope="module")
def _shared():
    with fake_llama() as llama, running_proxy(llama.port, "--no-read-ahead", "--refresh", 3600) as proxy:
        proxy.settle()
        yield llama, proxy


@pytest.fixture
def llama(_shared):
    _shared[0].reset()
    return _shared[0]


@pytest.fixture
def proxy(_shared, llama):
    """A proxy with the default settings, but no stages or read-ahead, and an empty store. A module's tests share it."""
    proxy = _shared[1]
    Operations(proxy.store).forget([entry.id for entry in proxy.store.find()])
    proxy.clear_log()
    return proxy


@pytest.fixture
def start(memdir):
    """Starts a proxy of the test's own with the given flags, in front of `start.llama`."""
    with ExitStack() as stack:

        def start(*flags, **settings):
            return stack.enter_context(running_proxy(start.llama.port, *flags, memdir=memdir, **settings))

        start.llama = stack.enter_context(fake_llama())
        yield start
