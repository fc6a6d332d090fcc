import pytest

from memproxy.http.errors import ProxyError
from memproxy.page.history import History


def test_undo_walks_back_and_a_stale_tab_cannot_undo_a_later_decision():
    history = History()
    first = history.add("approved", [1], lambda: [1])
    history.add("rejected", [2], lambda: [2])
    with pytest.raises(ProxyError, match="no longer the last decision"):
        history.undo(first)
    assert [history.undo(None), history.undo(first)] == [[2], [1]]
    with pytest.raises(ProxyError, match="nothing to undo"):
        history.undo(None)
