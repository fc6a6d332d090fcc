import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.proxy import assistant, user

DRAFT = "/memory/chat/draft"


def about(proxy, messages, content=""):
    return proxy.client.post(DRAFT, json={"messages": messages, "content": content, "read": True}).json()


def test_the_panel_shows_the_open_chats_facts_and_not_another_chats(proxy, stored, view):
    stored("I live in York", "approved")
    proxy.ask("The first chat")
    stored("I keep bees", "approved")
    proxy.ask("The second chat")
    key = about(proxy, [user("The first chat"), assistant("Hello.")])["key"]
    assert "York" in view(f"/panel?chat={key}")
    assert "bees" not in view(f"/panel?chat={key}")
    assert "no longer known" in view(f"/panel?chat={about(proxy, [user('Never asked')])['key']}")


@pytest.mark.parametrize(
    ("messages", "content", "is_private"),
    [
        ([], "Private: hello", True),
        ([{"role": "system", "content": "Be brief."}, user("private: hello"), assistant("Hello.")], "More", True),
        ([user("Hello"), assistant("Hello.")], "private: too late", False),
    ],
)
def test_only_the_first_message_makes_a_chat_private(proxy, messages, content, is_private):
    assert about(proxy, messages, content)["private"] is is_private


@pytest.mark.parametrize("route", ["draft", "offers"])
def test_another_website_cannot_post(proxy, route):
    response = proxy.client.post(f"/memory/chat/{route}", json={"messages": []}, headers={"origin": "null"})
    assert response.status_code == 403


_words = st.sampled_from(["user", "assistant", "text", "private: a", "remember: a", "\ud83d", ""])
_keys = st.sampled_from(["role", "content", "type", "text", "tool_calls"])
_values = st.recursive(
    _words | st.none() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(_keys, inner)
)
_messages = st.lists(st.fixed_dictionaries({"role": _words}, optional={"content": _values, "tool_calls": _values}))


@settings(max_examples=60)
@given(messages=_messages | _values, content=_values)
def test_no_body_causes_a_server_error(proxy, messages, content):
    body = json.dumps({"messages": messages, "content": content, "read": True, "settled": True})
    for route in ("draft", "offers"):
        assert proxy.client.post(f"/memory/chat/{route}", content=body).status_code in (200, 400)
