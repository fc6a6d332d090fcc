import json
import re

import pytest

from memstore.entries import Draft


@pytest.fixture
def shelf(stored):
    stored("I like green tea", "approved", source_id="a.md", importance=1)
    stored("My name is Zoë", "approved", kind="correction")
    stored("I like 100% cocoa", "approved", source_id="a.md", importance=3)
    stored("I like black tea", source_id="a.md")
    stored("I like mint tea", "rejected")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("", "cocoa Zoë tea"),
        ("status=all&q=TEA+like", "tea tea tea"),
        ("q=ZOË", "Zoë"),
        ("q=%25", "cocoa"),
        ("q=%FF", ""),
        ("kind=correction", "Zoë"),
        ("importance=1&kind=&q=", "tea"),
        ("source=", "Zoë"),
        ("status=all&source=a.md", "tea cocoa tea"),
        ("status=standing", "cocoa Zoë"),
        ("status=standing&q=ZOË", "Zoë"),
        ("status=standing&source=a.md", "cocoa"),
        ("status=standing&offset=1", "Zoë"),
    ],
)
def test_search_and_filters_newest_first(shelf, api, view, query, words):
    texts = [entry["text"] for entry in api(f"entries?{query}")["entries"]]
    assert [text.split()[-1] for text in texts] == words.split()
    exact_matches = view(f"/entries?{query}").partition("Close in meaning")[0]
    assert re.findall(r'<p class="text">(.*?)</p>', exact_matches) == texts


def test_pages_and_the_export_cover_every_entry_once(proxy, api):
    proxy.store.load([Draft(f"Fact {number}") for number in range(1_001)])
    first, rest = api("entries?limit=1000"), api("entries?limit=1000&offset=1000")
    assert (first["more"], rest["more"]) == (True, False)
    assert first["entries"] + rest["entries"] == api("export")[::-1]
    assert len(api("export")) == 1_001
    assert "at most 1,000" in api("entries?limit=1001", 400)


def test_sources_count_their_pending_entries(shelf, api):
    expected = [{"source": "", "entries": 2, "pending": 0}, {"source": "a.md", "entries": 3, "pending": 1}]
    assert api("sources")["sources"] == expected


def test_the_queue_keeps_its_place_and_comes_round_to_what_was_skipped(stored, view, api):
    first, second, third = (stored(f"Fact {number}") for number in (1, 2, 3))

    def card(at):
        return re.search(r"<b>(\d of \d)</b>.*?(Fact \d)", view(f"?at={at}"), re.DOTALL).groups()

    assert card(second) == ("2 of 3", "Fact 2")
    api("reject", ids=[second])
    assert card(second) == ("2 of 2", "Fact 3")
    assert card(third + 1) == card(first) == ("1 of 2", "Fact 1")


def test_an_entry_comes_with_the_approved_ones_that_it_may_replace(stored, api):
    york, _ = stored("I live in York", "approved"), stored("My dog is a greyhound", "approved")
    assert [entry["id"] for entry in api(f"entries/{stored('I live in Leeds')}")["similar"]] == [york]


def test_waiting_files_are_listed_with_their_problems_and_follow_changes(proxy, api, view):
    file = proxy.memdir / "proposals-1.json"
    file.write_text("[{")
    assert "not valid JSON" in api("files")["files"][0]["problem"]
    assert "/memory/load" not in view()
    file.write_text(json.dumps([{"text": "I keep bees"}]))
    assert api("files")["files"] == [{"name": file.name, "proposals": 1, "problem": ""}]
    assert "/memory/load?name=proposals-1.json" in view()
