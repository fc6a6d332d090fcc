"""What a batch size costs, and how long read-ahead keeps a different chat waiting, on the real llama-server."""

import random
import tempfile
import time
from pathlib import Path
from statistics import median

from memstore.entries import Draft
from tests.bench.chat_script import TOPICS, facts_about
from tests.support.machine import AS_IN_COMPOSE
from tests.support.proxy import ask, client_for, running_proxy
from tests.support.real_llama import THINK_TEMPLATE, real_llama

# A stage's request is as urgent as a chat, but gets no memory and does not become the chat in progress.
AS_A_STAGE = {"X-Memproxy-Background": "stage"}
SAMPLES = 8


def server_with_snapshots(folder, batch):
    folder.mkdir()
    flags = ("-b", batch, "--slot-save-path", folder, "--cache-ram", 0)
    return real_llama(*AS_IN_COMPOSE, *flags, template=THINK_TEMPLATE)


def reading_speed(server):
    with client_for(server.url) as client:
        body = {"prompt": list(range(1000, 1256)), "n_predict": 0, "cache_prompt": False}
        return median(client.post("/completion", json=body).json()["timings"]["prompt_per_second"] for _ in range(3))


def seconds_not_reading(proxy, topic):
    """Of the wait for another chat's first word, the part that the server did not spend on that chat."""
    with client_for(proxy.url, headers=AS_A_STAGE) as client:
        began = time.perf_counter()
        reply = ask(client, f"Tell me about {topic}.", max_tokens=1, ignore_eos=True)
        return time.perf_counter() - began - reply.timings.prompt_ms / 1000


def main():
    chance = random.Random(1)
    print("| Server's batch | Tokens read a second | One batch, s | Delay to another chat, s: median (worst) |")
    print("|---|---|---|---|")
    for batch in (8, 16, 32, 64, 2048):
        with (
            tempfile.TemporaryDirectory() as memdir,
            server_with_snapshots(Path(memdir, "snapshots"), batch) as server,
        ):
            speed = reading_speed(server)
            with running_proxy(server.port, "--refresh", 0, "--limit", 200, memdir=Path(memdir)) as proxy:
                proxy.settle()
                proxy.store.load([Draft(fact) for topic in TOPICS for fact in facts_about(topic)])
                delays = []
                for topic in TOPICS[:SAMPLES]:
                    time.sleep(chance.uniform(0.2, 0.7))
                    delays.append(seconds_not_reading(proxy, topic))
                assert not proxy.is_idle(), "read-ahead had finished, so nothing gave way"
        print(f"| {batch} | {speed:.0f} | {batch / speed:.2f} | {median(delays):.2f} ({max(delays):.2f}) |", flush=True)


if __name__ == "__main__":
    main()
