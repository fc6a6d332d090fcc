import html
import json
import re
from html.parser import HTMLParser

import pytest

from memstore.store import Filter

HOSTILE = "\"'><img src=x onerror=alert(1)></textarea>{{7*7}}\u202e\U000e0041"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.forms = set(), set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links |= {attributes[name] for name in ("href", "src") if name in attributes}
        self.forms += [attributes[name] for name in ("action", "formaction") if name in attributes]


def form(source, action):
    return next(url for url in Page(source).forms if url.startswith(f"/memory/{action}?"))


def test_every_link_works_changes_nothing_and_shows_stored_text_as_text(proxy, api, stored):
    for number, status in enumerate(["approved", "pending", "pending", "pending"]):
        fields = {"quote": HOSTILE, "sentence": f"So {HOSTILE}.", "warnings": (HOSTILE,), "source_id": HOSTILE + "\n"}
        at = stored(f"I live in {HOSTILE} {number}", status, kind="correction", **fields)
    api("reject", ids=[at])
    (proxy.memdir / "proposals<img>.json").write_text(json.dumps([{"text": "I keep bees"}]))
    proxy.ask(HOSTILE)
    before = proxy.store.revision()

    seen, waiting = set(), ["/memory"]
    while waiting:
        seen.add(url := waiting.pop())
        response = proxy.client.get(url)
        assert response.status_code == 200, url
        if response.headers["content-type"].startswith("text/html"):
            page = Page(response.text)
            assert "img" not in page.tags, url
            # A hidden field must hold a source's name exactly.
            assert "\u202e" not in re.sub('<input type="hidden".*?>', "", response.text, flags=re.DOTALL), url
            assert all(link.startswith(("/", "#")) and not link.startswith("//") for link in page.links), url
            for action in set(page.forms) - {"/memory/entries", "/memory/confirm"}:
                assert proxy.client.get(action).status_code == 405
            waiting += {link for link in page.links if link.startswith("/memory")} - seen - set(waiting)

    assert len(seen) > 25
    assert proxy.store.revision() == before
    assert (proxy.memdir / "proposals<img>.json").exists()


def test_the_card_holds_all_that_a_reviewer_needs(stored, view):
    stored("I take asthma medication daily", "approved")
    evidence = {"quote": "twice daily", "sentence": "Now it is twice daily.", "warnings": ("No asthma here.",)}
    stored("I take asthma medication twice\u200b daily", kind="correction", source_id="chat.md", **evidence)
    page = html.unescape(view())
    for shown in ("is <mark>twice daily</mark>.", "chat.md", "CORRECTION", "No asthma here.", "<U+200B>"):
        assert shown in page
    for shown in ("invisible characters", "health or safety", "I take asthma medication daily", "(1) Review"):
        assert shown in page


def test_an_old_proposal_is_not_offered_in_place_of_a_later_fact(stored, view):
    stored("I live in Leeds", "approved", said_on="2026-01-01")
    stored("I live in York", said_on="2023-01-01")
    assert "It may be out of date" in view()
    assert "Replace it" not in view()


def test_a_source_of_any_name_is_forgotten_only_by_the_confirmations_form(proxy, stored, view):
    stored("I like tea", source_id=" a&b=\r\n\u200b")
    kept = stored("I like coffee", source_id="a")
    confirm = min(link for link in Page(view("/sources")).links if "/confirm" in link)
    answer = proxy.client.post(form(proxy.client.get(confirm).text, "forget"), follow_redirects=True)
    assert proxy.store.ids(Filter()) == [kept]
    assert answer.url.path == "/memory/sources"
    assert "Forgot entry" in answer.text


def test_undo_returns_to_the_card_even_from_another_source(proxy, stored, view):
    stored("Skipped", source_id="a.md")
    at = stored("I like tea", source_id="a.md")
    stored("I like coffee", source_id="b.md")
    assert proxy.client.post(form(view(f"?at={at}"), "approve")).status_code == 303
    answer = proxy.client.post(form(view("?source=b.md"), "undo"), follow_redirects=True)
    assert "2 of 3" in answer.text


def test_the_last_decision_does_not_show_what_was_forgotten_since(proxy, api, stored, view):
    at = stored("My PIN is zebra-9")
    api("approve", ids=[at])
    assert "zebra" in view()
    proxy.store.forget([at])
    assert "zebra" not in view()
    assert "Nothing was undone" in api("undo")["message"]


@pytest.mark.parametrize("back", ["//example.invalid/", "https://example.invalid/memory", "/memory/../x", "/memoryx"])
def test_a_form_returns_only_to_this_page(proxy, back):
    answer = proxy.client.post("/memory/add", params={"back": back}, data={"text": "I like tea"})
    assert answer.headers["location"].startswith("/memory?notice=")


def test_a_link_cannot_put_words_in_the_notice(view):
    assert "Pay me" not in view("?notice=Pay+me")


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("", "docker compose run --rm proposer"),
        ("/entries", "Nothing is remembered yet"),
        ("/entries?q=tea", "Clear the filters"),
        ("/tidy", "Nothing to tidy"),
        ("/sources", "Load proposals under"),
        ("/status", "No stage is hooked in"),
    ],
)
def test_an_empty_view_says_what_to_do_next(view, path, advice):
    assert advice in view(path)
