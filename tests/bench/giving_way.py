"""What a batch size costs, and how long read-ahead keeps a different chat waiting, on the real llama-server."""

import random
import tempfile
import time
from pathlib import Path
from statistics import median

from memstore.entries import Draft
from tests.bench.chat_script import TOPICS, facts_about
from tests.support.machine import AS_IN_COMPOSE
from tests.support.proxy import client_for, running_proxy
from tests.support.real_llama import THINK_TEMPLATE, real_llama

QUESTION = "private: Tell me about {}."  # with no memory, it shares nothing with what is being read
SAMPLES = 8


def reading_speed(server):
    with client_for(server.url) as client:
        body = {"prompt": list(range(1000, 1256)), "n_predict": 0, "cache_prompt": False}
        return median(client.post("/completion", json=body).json()["timings"]["prompt_per_second"] for _ in range(3))


def seconds_not_reading(proxy, topic):
    """Of the wait for another chat's first word, the part that the server did not spend on that chat."""
    began = time.perf_counter()
    reply = proxy.ask(QUESTION.format(topic), max_tokens=1, ignore_eos=True)
    seconds = time.perf_counter() - began
    return seconds - reply.timings.prompt_ms / 1000


def main():
    chance = random.Random(1)
    print("| Server's batch | Tokens read a second | One batch, s | Delay to another chat, s: median (worst) |")
    print("|---|---|---|---|")
    for batch in (8, 16, 32, 64, 2048):
        with (
            real_llama(*AS_IN_COMPOSE, "-b", batch, template=THINK_TEMPLATE) as server,
            tempfile.TemporaryDirectory() as memdir,
        ):
            speed = reading_speed(server)
            with running_proxy(server.port, "--refresh", 0, "--limit", 200, memdir=Path(memdir)) as proxy:
                proxy.wait_for_log("read ahead:")
                proxy.store.load([Draft(fact) for topic in TOPICS for fact in facts_about(topic)])
                rounds, delays = proxy.log.count("read ahead:"), []
                for topic in TOPICS[:SAMPLES]:
                    time.sleep(chance.uniform(0.2, 0.7))
                    delays.append(seconds_not_reading(proxy, topic))
                assert proxy.log.count("read ahead:") == rounds, "read-ahead had finished, so nothing gave way"
        print(f"| {batch} | {speed:.0f} | {batch / speed:.2f} | {median(delays):.2f} ({max(delays):.2f}) |", flush=True)


if __name__ == "__main__":
    main()
