import pytest

from memproxy.http.errors import ProxyError
from memproxy.page.history import History
from memstore.entries import Draft
from memstore.store import Filter, Store


def test_undo_walks_back_and_a_stale_tab_cannot_undo_a_later_decision(memdir):
    store = Store(memdir / "memstore.db")
    store.propose([Draft("I live in Leeds"), Draft("I like tea")])
    history = History(store)
    first = history.add(store.decide("approved", [1]))
    history.add(store.decide("rejected", [2]))
    with pytest.raises(ProxyError, match="no longer the last decision"):
        history.undo(first)
    assert store.count(Filter("pending")) == 0
    assert [history.undo(None), history.undo(first)] == [[2], [1]]
    with pytest.raises(ProxyError, match="nothing to undo"):
        history.undo(None)
