"""Holds many streams and sends many requests through the proxy, to a fake server on loopback, and looks for leaks."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import click
import psutil

from memstore.entries import Draft
from tests.bench.chat_script import STANDING
from tests.bench.overhead import Client
from tests.support.fake_llama import CHAT, event, events, fake_llama
from tests.support.proxy import running_proxy, user


def chat(number):
    return json.dumps({"messages": [user(f"Question {number}")], "stream": True}).encode()


def hold_streams(llama, proxy, count):
    all_open = threading.Barrier(count, timeout=120)

    def once_all_are_open():
        yield event({"content": "First"})
        all_open.wait()
        yield from [event({"content": " word"})] * 50 + events(".")

    llama.routes[CHAT] = lambda call: call.stream(once_all_are_open())
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda number: Client(proxy.port, False).send(CHAT, chat(number)), range(count)))


def send_requests(llama, proxy, numbers):
    def send_some(numbers):
        client = Client(proxy.port, True)
        for number in numbers:
            client.send(*(["/health"] if number % 5 == 0 else [CHAT, chat(number)]))

    llama.reset()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send_some, [numbers[start::8] for start in range(8)]))


def leave_early(llama, proxy, count):
    llama.routes[CHAT] = lambda call: call.hang()
    for number in range(count):
        with socket.create_connection(("127.0.0.1", proxy.port)) as connection:
            body = chat(number)
            connection.sendall(
                f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            )
            connection.sendall(body)
            time.sleep(number % 40 / 10_000)  # so as to leave at each point of the request's way


@click.command(help=__doc__)
@click.option("--streams", default=200)
@click.option("--requests", default=20_000)
def main(streams, requests):
    with fake_llama() as llama, running_proxy(llama.port, "--quiet") as proxy:
        proxy.store.load([Draft(text) for text in STANDING])
        process = psutil.Process(proxy.process.pid)

        def report(name, work, *arguments):
            began = time.perf_counter()
            work(*arguments)
            seconds = time.perf_counter() - began
            time.sleep(1)
            megabytes = process.memory_info().rss / 1e6
            print(f"| {name} | {seconds:.1f} | {megabytes:.0f} | {process.num_fds()} | {len(process.children())} |")

        print("| After | Seconds | MB | Descriptors | Children |\n|---|---|---|---|---|")
        report("The start", proxy.settle)
        report(f"{streams} streams at once", hold_streams, llama, proxy, streams)
        for start in range(0, requests, requests // 4):
            end = start + requests // 4
            report(f"{end:,} requests", send_requests, llama, proxy, range(start, end))
        report("1,000 clients that left early", leave_early, llama, proxy, 1000)
        report(f"{streams} streams again", hold_streams, llama, proxy, streams)
        print("\nNo request failed.")


if __name__ == "__main__":
    main()
