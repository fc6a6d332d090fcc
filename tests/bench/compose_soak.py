"""Memory over many distinct chats, start and stop times and image sizes: `python -m tests.bench.compose_soak`.

The baseline is the same stack with llama-server's own default for the RAM cache.
"""

import random
import statistics
import tempfile
import time
from pathlib import Path

import click

from tests.support.images import IMAGES, run, uses_stand_ins
from tests.support.stack import Stack

SERVERS = ("llama-05b", "proxy-05b")
WORDS = ["apple", "river", "stone", "cloud", "horse", "paper", "light", "glass", "train", "bread", "chair", "ocean"]
# The tiny model takes 22.5 KiB a token. The limit is tight, so that a cache which keeps growing meets it.
SMALL = {"LLAMA_05B_CONTEXT": 1024, "LLAMA_05B_CACHE": 45, "LLAMA_05B_MEMORY": "400m"}
UNBOUNDED = SMALL | {"LLAMA_05B_CACHE": 8192}


def peak_mib(stack, service):
    """The most that the container's main process has held, mapped files included."""
    script = "cat /proc/$(cut -d' ' -f1 /proc/1/task/1/children)/status"
    status = stack.exec_in_container(["sh", "-c", script], service)[0]
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def soak(stack, chats):
    """How many chats were answered before one failed, and each server's peak at the last look."""
    words, peaks = random.Random(0), {}
    for number in range(1, chats + 1):
        try:
            stack.chat("05b", f"{number} {' '.join(words.choices(WORDS, k=60))}", max_tokens=1)
        except AssertionError:
            return number - 1, peaks
        if number % 20 == 0 or number == chats:
            peaks = {service: peak_mib(stack, service) for service in SERVERS}
    return chats, peaks


def seconds(action, *words):
    start = time.perf_counter()
    action(*words)
    return time.perf_counter() - start


def print_soaks(stack, chats):
    print("| RAM cache | Model's limit | Chats answered | Model restarts | Model's peak, MiB | Proxy's peak, MiB |")
    print("|---|---|---|---|---|---|")
    for label, settings in [("a context and 1,024 tokens", SMALL), ("llama-server's default", UNBOUNDED)]:
        stack.configure(**settings)
        stack.start()
        answered, peaks = soak(stack, chats)
        stack.wait_for_model("05b")
        restarts = stack.inspect("llama-05b")["RestartCount"]
        figures = " | ".join(str(peaks.get(service, "")) for service in SERVERS)
        print(f"| {label} | {settings['LLAMA_05B_MEMORY']} | {answered} of {chats} | {restarts} | {figures} |")
        stack.compose("down")


def print_times(stack):
    times = {"`up` until the model answers": [], "`run --rm memstore list`": [], "`down`": []}
    up, command, down = times.values()
    for _ in range(3):
        up.append(seconds(stack.compose, "up", "--detach") + seconds(stack.wait_for_model, "05b"))
        stack.chat("05b", "Hello", max_tokens=1)
        command.append(seconds(stack.run, "memstore", "list"))
        down.append(seconds(stack.compose, "down"))
    print("\n| Step | Median of 3, s | Worst, s |\n|---|---|---|")
    for step, taken in times.items():
        print(f"| {step} | {statistics.median(taken):.1f} | {max(taken):.1f} |")


def print_sizes():
    print(f"\n| Image, on {'a stand-in' if uses_stand_ins() else 'the official'} base | MB |\n|---|---|")
    for name, image in IMAGES.items():
        print(f"| {name} | {int(run('docker', 'image', 'inspect', '--format={{.Size}}', image)) / 1e6:.0f} |")


@click.command()
@click.option("--chats", default=200, show_default=True)
def main(chats):
    quick = {"MEMPROXY_STAGES": "none", "LLAMA_BATCH": 512}  # the defaults would add minutes to the run
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), "05b", **quick) as stack:
        print_soaks(stack, chats)
        print_times(stack)
    print_sizes()


if __name__ == "__main__":
    main()
