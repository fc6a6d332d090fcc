"""The memory page's speed with 100 and 100,000 entries: `python -m tests.bench.page`.

Each time is the median of whole HTTP requests to the real proxy, in front of the fake server. A tenth of the entries
are pending, half share one source and the others one for each 50, and 50 chats are in the list. Recall uses the default
embedding model; past the first thousand, entries borrow another's vector, which makes no search cheaper.
"""

import itertools
import json
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from memcommon.embedding_model import DEFAULT_MODEL
from memproxy.page.fields import UPLOAD_LIMITS
from memstore.entries import Draft
from memstore.exchange import MAX_NAME_BYTES
from memstore.recall.recaller import Recaller
from memstore.store import Filter, Store
from tests.bench.recall_scale import made_up, peak_megabytes
from tests.support.fake_llama import fake_llama
from tests.support.proxy import assistant, running_proxy, user

SIZES = (100, 100_000)
ROUNDS = 15
EMBEDDED = 1_000
VIEWS = {
    "Baseline: the health check": "/memproxy/health",
    "Review": "/memory",
    "Review, the last card": "/memory?at={last}",
    "Review, one source": "/memory?source=chat-1.md",
    "Memory": "/memory/entries",
    "Memory, the last page": "/memory/entries?offset={offset}",
    "Memory, standing": "/memory/entries?status=standing",
    "Memory, a filter that finds nothing": "/memory/entries?kind=correction",
    "Search that finds many": "/memory/entries?q=my",
    "Search that finds nothing": "/memory/entries?q=qqqqqq",
    "Search that finds nothing, not ASCII": "/memory/entries?q=qqqqqé",
    "Search that finds nothing, no ASCII at all": "/memory/entries?q=жжж",
    "One large source, in any status": "/memory/entries?status=all&source=large.txt",
    "Edit": "/memory/entry?id=1",
    "Confirmation for a source": "/memory/confirm?action=forget&source=chat-1.md",
    "Sources": "/memory/sources",
    "Recent chats": "/memory/chats",
    "Status": "/memory/status",
    "Search by meaning": "/memory/entries?q=dog",
    "Tidy": "/memory/tidy",
    "The chat's frame": "/memory/chat",
    "The chat's panel": "/memory/panel?chat={key}",
    "API: entries": "/memory/api/entries",
}


def fill(store, size):
    drafts = [
        draft._replace(
            status="approved" if number % 10 else "pending",
            quote=draft.text[:40],
            sentence=draft.text,
            source_id=f"chat-{number // 50}.md" if number < max(size // 2, 100) else "large.txt",
        )
        for number, draft in enumerate(made_up(size))
    ]
    store.load(drafts[:EMBEDDED])
    with closing(Recaller(store, DEFAULT_MODEL)) as recaller:
        recaller.wait()
    store.load(drafts[EMBEDDED:])
    with store.database.writing() as db:
        db.execute(
            "INSERT OR IGNORE INTO vectors SELECT id, model, vector FROM entries"
            " JOIN vectors ON entry_id = (id - 1) % ? + 1 WHERE status = 'approved'",
            [EMBEDDED],
        )


def milliseconds(action, rounds=ROUNDS):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action().raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(times):,.1f} ms"


def wait_until_idle(proxy):
    """Recall indexes in the background."""
    process = psutil.Process(proxy.process.pid)
    while process.cpu_percent(interval=0.5) > 5:
        pass


def measure(proxy, size):
    client, pending = proxy.client, proxy.store.ids(Filter("pending"))
    wait_until_idle(proxy)
    times = {"The first view after a start": milliseconds(lambda: client.get("/memory"), 1)}
    for number in range(50):
        question = f"What did my sister say about garden {number}?"
        proxy.ask(question)
    key = client.post("/memory/chat/draft", json={"messages": [user(question)]}).json()["key"]
    times["Tidy, the first time"] = milliseconds(lambda: client.get("/memory/tidy"), 1)
    for name, path in VIEWS.items():
        url = path.format(key=key, last=pending[-1], offset=size - len(pending) - 50)
        times[name] = milliseconds(lambda url=url: client.get(url))

    def post(action, ids):
        return lambda: client.post(f"/memory/{action}?ids={next(ids)}", follow_redirects=True)

    times["Approve, and the next card"] = milliseconds(post("approve", iter(pending)), 9)
    times["Pin, and the next card"] = milliseconds(post("pin", itertools.count(2)), 5)
    for turns in (1, 100):
        said = "I keep two hives of bees. My sister lives in Cork. What should I plant for them? " * 3
        body = {"messages": [user(said), assistant(said * 3)] * turns, "content": said}
        for route in ("draft", "offers"):
            post_chat = partial(client.post, f"/memory/chat/{route}", json=body)
            times[f"The chat's {route}, after {turns} turns"] = milliseconds(post_chat)
    times["Export"] = milliseconds(lambda: client.get("/memory/api/export"), 1)
    times["Forget"] = milliseconds(post("forget", itertools.count(2)), 1)
    return times


def fifty_by_keyboard(proxy):
    """From each key to the next card, as the browser sees it."""
    proxy.store.propose([Draft(f"I have counted to {number}", source_id="fifty.md") for number in range(50)])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{proxy.url}/memory?source=fifty.md")
        start = time.perf_counter()
        for number in range(50):
            page.keyboard.press("a")
            page.wait_for_function("n => !document.getElementById('claim')?.textContent.endsWith(` ${n}`)", arg=number)
        return f"{time.perf_counter() - start:.1f} s"


def costly_files():
    """Those that take the most memory within the limits. One emoji makes Python use four bytes for each character."""
    size, entries, _ = UPLOAD_LIMITS

    def listed(items):
        return json.dumps(list(items), ensure_ascii=False, separators=(",", ":")).encode()

    yield "Too large", b" " * (2 * size)
    yield "One item of empty objects", listed([[{}] * (size // 3 - 9)])
    yield "One string", listed([{"text": "🐝" + "x" * (size - 99)}])
    yield "Empty lines", "🐝".encode() + b"\n" * (size - 9)
    yield "Warnings", listed({"text": f"🐝{n}", "warnings": ["ab"] * 40} for n in range(entries))
    yield (
        "Most entries",
        listed({"text": f"🐝 {n} {'word ' * 40}", "warnings": ["ab"] * 4} for n in range(entries)),
    )


def largest_uploads(proxy):
    """Into the largest store, with the model loaded, under the longest name, and three at once."""

    def upload(body):
        return proxy.client.post("/memory/api/import", files={"file": ("n" * MAX_NAME_BYTES, body)}).status_code

    lines = ["| Upload, three at once | Statuses | Time | The proxy's peak memory so far |", "|---|---|---|---|"]
    lines.append(f"| Baseline: none | | | {peak_megabytes(proxy):.0f} MB |")
    for name, body in costly_files():
        start = time.perf_counter()
        with ThreadPoolExecutor() as pool:
            statuses = ", ".join(map(str, sorted(pool.map(upload, [body] * 3))))
        seconds = time.perf_counter() - start
        lines.append(
            f"| {name}, {len(body) >> 20} MB | {statuses} | {seconds:.1f} s | {peak_megabytes(proxy):.0f} MB |"
        )
    return "\n".join(lines)


def a_token_a_line(call):
    call.send_json({"tokens": [{"piece": line} for line in call.received.json["content"].splitlines(keepends=True)]})


def main():
    columns = []
    with fake_llama() as llama:
        llama.routes["/tokenize"] = a_token_a_line
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                fill(Store(Path(folder, "memstore.db")), size)
                with running_proxy(
                    llama.port, "--no-read-ahead", "--embedding-model", DEFAULT_MODEL, memdir=folder
                ) as proxy:
                    columns.append(measure(proxy, size) | {"Fifty approvals in Chromium": fifty_by_keyboard(proxy)})
                    uploads = largest_uploads(proxy) if size == max(SIZES) else None
        print(f"| View | {' | '.join(f'{size:,} entries' for size in SIZES)} |\n|---|---|---|")
        for name in columns[0]:
            print(f"| {name} | {' | '.join(column[name] for column in columns)} |")
        print(f"\n{uploads}")


if __name__ == "__main__":
    main()
