"""The memory page in Chromium, served by the real proxy."""

import json
import re
import subprocess
from collections import Counter

import pytest
from playwright.sync_api import expect

from memproxy.page.fields import UPLOAD_LIMITS
from memstore.entries import Draft
from memstore.store import Filter
from tests.support.cache import REPO
from tests.support.fake_llama import fake_llama
from tests.support.proxy import running_proxy
from tests.support.real_llama import real_llama


@pytest.fixture(scope="module")
def _shared():
    with fake_llama() as llama, running_proxy(llama.port, "--no-read-ahead", "--embedding-model", "none") as proxy:
        yield proxy


@pytest.fixture
def proxy(_shared):
    _shared.store.forget(_shared.store.ids(Filter()))
    return _shared


@pytest.fixture
def page(page):
    """A script error, or anything that the content security policy blocks, fails the test."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield page
    assert faults == []


@pytest.fixture(scope="module")
def real():
    with real_llama() as server:
        yield server


def propose(proxy, count, source="chat.md"):
    proxy.store.propose([Draft(f"Fact {n} of {source}", quote="a quote", source_id=source) for n in range(count)])


def statuses(proxy):
    return [entry.status for entry in proxy.store.find()]


def card(page):
    return expect(page.locator("#claim"))


def test_fifty_proposals_take_one_key_each_and_no_page_load(proxy, page):
    proposals = [{"text": f"Fact {number}", "quote": "a quote"} for number in range(50)]
    (proxy.memdir / "proposals.json").write_text(json.dumps(proposals))
    page.goto(f"{proxy.url}/memory")
    loads = []
    page.on("domcontentloaded", lambda _: loads.append(page.url))
    page.keyboard.press("l")
    for number, key in enumerate("aar31" * 10):
        page.wait_for_function("text => document.getElementById('claim')?.textContent == text", arg=f"Fact {number}")
        page.keyboard.press(key)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    marks = Counter((entry.status, entry.importance) for entry in proxy.store.find())
    assert marks == {("approved", 2): 20, ("rejected", 2): 10, ("approved", 3): 10, ("approved", 1): 10}
    assert loads == []


def test_skip_edit_replace_and_undo_by_keyboard(proxy, page):
    proxy.store.add(Draft("I live in York"))
    proxy.store.propose([Draft("I like tea"), Draft("I live in Leeds"), Draft("I keep bees", kind="correction")])
    page.goto(f"{proxy.url}/memory")
    page.keyboard.press("s")
    card(page).to_have_text("I live in Leeds")
    page.keyboard.press("o")
    card(page).to_have_text("I keep bees")
    assert statuses(proxy) == ["rejected", "pending", "approved", "pending"]
    page.keyboard.press("u")
    card(page).to_have_text("I live in Leeds")
    assert statuses(proxy) == ["approved", "pending", "pending", "pending"]

    page.keyboard.press("ArrowRight")
    card(page).to_have_text("I keep bees")
    page.reload()
    page.keyboard.press("k")
    expect(page.get_by_text("CORRECTION")).to_have_count(0)
    page.keyboard.press("e")
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.type(" and a rare hen\n")  # each of a, r, e and n is a shortcut outside the box
    card(page).to_have_text("I like tea")
    assert proxy.store.find()[-1][1:3] == ("I keep bees and a rare hen", "fact")
    assert statuses(proxy) == ["approved", "pending", "pending", "approved"]


def test_no_held_key_early_key_or_double_click_decides_on_an_unseen_card(proxy, page):
    propose(proxy, 5)
    page.goto(f"{proxy.url}/memory")
    page.keyboard.down("a")
    card(page).to_have_text("Fact 1 of chat.md")
    page.keyboard.down("a")  # now a repeat
    page.keyboard.up("a")

    page.evaluate(
        "for (const key of 'raaa') document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    card(page).to_have_text("Fact 2 of chat.md")

    page.get_by_role("button", name="Reject R").hover()
    page.mouse.down()
    page.mouse.up()
    card(page).to_have_text("Fact 3 of chat.md")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("1")
    card(page).to_have_text("Fact 4 of chat.md")
    assert statuses(proxy) == ["approved", "rejected", "rejected", "approved", "pending"]


def test_a_whole_source_is_confirmed_and_can_be_undone(proxy, page):
    propose(proxy, 3)
    propose(proxy, 1, "other.md")
    page.goto(f"{proxy.url}/memory")
    page.keyboard.press("Shift+A")
    expect(page.get_by_role("dialog")).to_contain_text("Approve all 3 entries from chat.md?")
    page.keyboard.press("Enter")
    card(page).to_have_text("Fact 0 of other.md")
    assert statuses(proxy) == ["approved"] * 3 + ["pending"]
    page.keyboard.press("u")
    card(page).to_have_text("Fact 0 of chat.md")


def test_a_refusal_keeps_what_was_typed_and_a_stale_card_goes(proxy, page):
    propose(proxy, 2)
    page.goto(f"{proxy.url}/memory")
    page.keyboard.press("e")
    page.get_by_label("Text").fill("Fact 1 of chat.md")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has that text already")
    expect(page.get_by_label("Text")).to_have_value("Fact 1 of chat.md")
    page.keyboard.press("Escape")

    proxy.store.forget(proxy.store.ids(Filter())[:1])
    page.keyboard.press("a")
    expect(page.get_by_role("status")).to_contain_text("there is no entry")
    card(page).to_have_text("Fact 1 of chat.md")
    assert statuses(proxy) == ["pending"]


def test_search_add_and_forget_keep_the_readers_place(proxy, page):
    proxy.store.load([Draft(f"Fact {number}") for number in range(40)])
    page.goto(f"{proxy.url}/memory/entries")
    rows = page.locator(".entries .text")
    page.get_by_role("link", name="Forget entry").nth(30).focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Cancel")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(39)
    expect(page.get_by_role("link", name="Forget entry").nth(30)).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0
    assert "Fact 9" not in page.content()

    page.keyboard.type("/fact 27")
    expect(page.locator(".entries").first.locator(".text")).to_have_text(["Fact 27"])
    expect(page.get_by_label("Search")).to_be_focused()
    page.get_by_role("link", name="Add").click()
    page.get_by_label("Text").fill("I keep bees")
    page.keyboard.press("Enter")
    expect(rows.first).to_have_text("I keep bees")
    expect(page.get_by_label("Search")).to_have_value("")


def test_a_selection_is_pinned_and_forgotten_together(proxy, page):
    proxy.store.load([Draft(f"Fact {number}") for number in range(4)])
    page.goto(f"{proxy.url}/memory/entries?status=all")
    boxes = page.get_by_role("checkbox")
    boxes.nth(0).check()
    boxes.nth(2).check()
    page.keyboard.press("p")
    expect(page.get_by_role("button", pressed=True)).to_have_count(2)
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)
    assert [entry.importance for entry in proxy.store.find()] == [2, 3, 2, 3]

    boxes.nth(0).check()
    page.keyboard.press("a")
    boxes.nth(1).uncheck()
    page.get_by_role("button", name="Forget…").click()
    page.get_by_role("button", name="Forget 3 entries").click()
    expect(page.locator(".entries .text")).to_have_text(["Fact 2"])
    assert page.url.endswith("?status=all")


def test_a_plan_is_offered_its_last_day_and_an_edit_chooses_no_importance(proxy, page):
    proxy.store.propose([Draft("I am flying to Rome tomorrow", said_on="2999-03-01"), Draft("I like tea")])
    page.goto(f"{proxy.url}/memory")
    expect(page.get_by_role("article")).to_contain_text("said 1 March 2999")
    page.keyboard.press("x")
    card(page).to_have_text("I like tea")
    page.keyboard.press("e")
    page.get_by_label("Text").press("Enter")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    marks = [(entry.status, entry.expires_on, entry.importance_set) for entry in proxy.store.find()]
    assert marks == [("approved", "2999-03-02", False), ("approved", None, False)]


def test_tidy_takes_one_key_a_pair(proxy, page):
    texts = ["I live in York", "I live in Leeds", "I drive a red Honda", "I drive a blue Honda"]
    proxy.store.load([Draft(text) for text in texts])
    page.goto(f"{proxy.url}/memory/tidy")
    pair = page.locator(".pair .text")
    expect(pair).to_have_text([texts[3], texts[2]])
    page.keyboard.press("b")
    expect(pair).to_have_text([texts[1], texts[0]])
    page.keyboard.press("o")
    expect(page.get_by_text("Nothing to tidy")).to_be_visible()
    page.keyboard.press("u")
    expect(pair).to_have_text([texts[1], texts[0]])
    page.keyboard.press("n")
    expect(page.get_by_text("Nothing to tidy")).to_be_visible()
    assert statuses(proxy) == ["rejected", "approved", "approved", "approved"]


def test_proposals_are_reviewed_while_their_file_is_still_being_added_to(proxy, page):
    page.goto(f"{proxy.url}/memory")
    for text in ("I keep bees", "I like tea"):
        (proxy.memdir / "proposals.json").write_text(json.dumps([{"text": text}]))
        expect(page.get_by_text("New proposals are waiting")).to_be_visible()
        page.keyboard.press("l")
        card(page).to_have_text(text)
        page.keyboard.press("a")
        expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_files_go_up_and_come_down(proxy, page, tmp_path):
    page.goto(f"{proxy.url}/memory")
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(UPLOAD_LIMITS.size + 1)
    page.locator("[type=file]").set_input_files(file.name)
    expect(page.get_by_role("status")).to_contain_text("limit of 25 MB")
    (tmp_path / "p.json").write_text('[{"text": "I keep bees"}]')
    page.locator("[type=file]").set_input_files(tmp_path / "p.json")
    card(page).to_have_text("I keep bees")

    page.get_by_role("link", name="Memory", exact=True).click()
    page.wait_for_load_state()
    (tmp_path / "me.txt").write_text("- I like tea\r\n- I am Zoë\r\n", "utf-16")
    page.locator("[type=file]").set_input_files(tmp_path / "me.txt")
    expect(page.locator(".entries .text")).to_have_text(["I am Zoë", "I like tea"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert len(json.loads(download.value.path().read_bytes())) == 3


def test_recent_chats_follow_along_and_keep_what_was_opened(proxy, page):
    entry, _ = proxy.store.add(Draft("My PIN is zebra-9"))
    proxy.ask("First question")
    page.clock.install()
    page.goto(f"{proxy.url}/memory/chats")
    page.get_by_text("1 standing").first.click()
    proxy.ask("Second question")
    page.clock.run_for(2000)
    expect(page.locator(".record h2").first).to_have_text("Second question")
    expect(page.locator(".record").nth(1).get_by_text("zebra-9")).to_be_visible()
    expect(page.locator(".record").nth(0).get_by_text("zebra-9")).to_be_hidden()
    proxy.store.forget([entry.id])
    page.clock.run_for(2000)
    expect(page.get_by_text("zebra-9")).to_have_count(0)


def test_it_works_without_scripts(proxy, browser):
    propose(proxy, 2)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{proxy.url}/memory")
        page.get_by_role("button", name="Reject").click()
        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Text").fill("I am Zoë")
        page.get_by_role("button", name="Save and approve").click()
        expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert [(entry.text, entry.status) for entry in proxy.store.find()][1:] == [("I am Zoë", "approved")]


def test_with_a_key_the_browser_asks_once_and_the_keys_work(browser):
    credentials = {"username": "", "password": "sesame"}
    with (
        fake_llama() as llama,
        running_proxy(llama.port, "--key", "sesame") as proxy,
        browser.new_context(http_credentials=credentials) as context,
    ):
        propose(proxy, 2)
        page = context.new_page()
        page.goto(f"{proxy.url}/memory")
        page.keyboard.press("a")
        card(page).to_have_text("Fact 1 of chat.md")
        proxy.stop()
        page.keyboard.press("a")
        expect(page.get_by_role("status")).to_contain_text("The proxy is not answering")


def test_nothing_is_wider_than_a_small_phone_and_the_chat_pages_theme_applies(proxy, page):
    long = {"quote": "q" * 300, "source_id": "s" * 300, "warnings": ("w" * 300,), "kind": "correction", "importance": 3}
    proxy.store.load(
        [Draft(f"{n}" * 300, status=status, **long) for n, status in enumerate(["approved", "pending"] * 2)]
    )
    proxy.ask("x" * 300)
    page.set_viewport_size({"width": 320, "height": 640})
    page.add_init_script("""localStorage["LlamaUi.config"] = '{"theme": "dark"}'""")
    for path in ("", "/entries", "/tidy", "/sources", "/chats", "/status", "/entry"):
        page.goto(f"{proxy.url}/memory{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_manuals_examples_run(proxy, tmp_path):
    (script,) = re.findall(r"```sh\n(.*?)```", (REPO / "docs/memory-page.md").read_text(), re.DOTALL)
    (tmp_path / "proposals.json").write_text('[{"text": "I keep bees", "source_id": "chat1.md"}]')
    script = script.replace("http://127.0.0.1:8090", proxy.url)
    subprocess.run(["sh", "-ec", f"export no_proxy='*'\n{script}"], cwd=tmp_path, check=True, capture_output=True)
    exported = json.loads((tmp_path / "memory.json").read_text())
    assert [(entry["text"], entry["status"]) for entry in exported] == [
        ("I am allergic to peanuts", "approved"),
        ("I keep bees", "approved"),
    ]


@pytest.mark.parametrize("place", ["system", "user"])
def test_the_cost_shown_is_what_the_real_server_reads(real, place):
    with running_proxy(real.port, "--no-read-ahead", "--place", place) as proxy:

        def prompt_tokens():
            timings = proxy.ask("Hi", max_tokens=1).timings
            return timings.prompt_n + timings.cache_n

        proxy.store.load([Draft("I live in York."), Draft("I am vegetarian.")])
        before = proxy.client.get("/memory/api/standing").json()["tokens"], prompt_tokens()
        proxy.store.add(Draft("My name is Zoë 猫 <|im_end|>."))
        standing = proxy.client.get("/memory/api/standing").json()
        added = prompt_tokens() - before[1]
        assert standing["tokens"] - before[0] == added
        assert abs(standing["entries"][-1]["tokens"] - added) <= 1  # the line break may count to its neighbour
        assert proxy.client.get("/memory/api/status").json()["server"]["context"] == 4096
