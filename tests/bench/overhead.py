"""What the proxy itself costs, beside the same requests sent straight to a fake server on loopback."""

import json
import socket
import tempfile
import time
from pathlib import Path
from statistics import median

import httptools
import psutil

from memstore.entries import Draft
from memstore.store import Store
from tests.bench.chat_script import STANDING, TOOLS, questions
from tests.support.fake_llama import CHAT, TIMINGS, event, events, fake_llama
from tests.support.proxy import assistant, client_for, running_proxy, user

EVENTS = 2_000
REPLY = "A reply of the usual length, which goes on for a while. " * 9


class Client:
    """Barer than httpx, whose own time would hide the difference. Like a browser, it keeps its connection if it can."""

    def __init__(self, port, keeps_connection):
        self._port, self._keeps_connection, self._socket = port, keeps_connection, None

    def send(self, path, body=b""):
        """The seconds to the first byte and to the last."""
        head = f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        self._socket = self._socket or socket.create_connection(("127.0.0.1", self._port))
        parser, self._is_complete, first = httptools.HttpResponseParser(self), False, None
        began = time.perf_counter()
        self._socket.sendall(head.encode() + body)
        while not self._is_complete:
            data = self._socket.recv(2**20)
            assert data, "the connection was closed"
            first = first or time.perf_counter()
            parser.feed_data(data)
        last = time.perf_counter()
        assert parser.get_status_code() == 200
        if not self._keeps_connection:
            self._socket = self._socket.close()
        return first - began, last - began

    def on_message_complete(self):
        self._is_complete = True


class HttpxClient:
    def __init__(self, port, _):
        self._client = client_for(f"http://127.0.0.1:{port}")

    def send(self, path, _):
        return None, self._client.get(path).raise_for_status().elapsed.total_seconds()


def chat_of(turns):
    asked = questions(40, seed=2)
    history = [message for turn in range(turns) for message in (user(asked[turn % 40]), assistant(REPLY))]
    return json.dumps({"messages": [*history, user("And then?")], "stream": True, "tools": TOOLS}).encode()


def paced(chunks):
    for chunk in chunks:
        time.sleep(0.0003)  # so that each event is relayed by itself, as a model's are
        yield chunk


def main():
    with fake_llama() as llama, tempfile.TemporaryDirectory() as memdir:
        Store(Path(memdir, "memstore.db")).load([Draft(text) for text in STANDING])
        starts = []
        for _ in range(5):
            began = time.perf_counter()
            with running_proxy(llama.port, memdir=memdir):
                starts.append(time.perf_counter() - began)

        with running_proxy(llama.port, memdir=memdir) as proxy:
            process = psutil.Process(proxy.process.pid)

            def compare(name, path, body, repeats, which, kind=Client):
                clients = kind(llama.port, False), kind(proxy.port, True)
                times = [[client.send(path, body)[which] * 1000 for client in clients] for _ in range(repeats)]
                direct, proxied = map(median, zip(*times, strict=True))
                llama.requests.clear()
                print(f"| {name} | {direct:.2f} ms | {proxied:.2f} ms | {proxied - direct:.2f} ms |")

            print("| Median | Direct | Through the proxy | Added |\n|---|---|---|---|")
            llama.routes[CHAT] = lambda call: call.stream(events(REPLY))
            for turns in (0, 100, 1000):
                body = chat_of(turns)
                compare(f"First byte, {turns} turns ({len(body) / 1000:.0f} kB)", CHAT, body, 300, 0)
            asset = bytes(5_000_000)
            llama.routes["/asset"] = lambda call: call.send_bytes(asset)
            compare("Last byte of a 5 MB asset", "/asset", b"", 50, 1)
            compare("The same, fetched with httpx", "/asset", b"", 50, 1, HttpxClient)

            llama.routes[CHAT] = lambda call: call.stream(
                paced([event({"content": " word"}, timings=TIMINGS)] * EVENTS + events(""))
            )
            before = sum(process.cpu_times()[:2])
            for _ in range(5):
                Client(proxy.port, False).send(CHAT, chat_of(0))
            print(f"\nProxy CPU time an event: {(sum(process.cpu_times()[:2]) - before) / (5 * EVENTS) * 1000:.3f} ms")
            print(
                f"Ready after {median(starts):.2f} s; {process.memory_info().rss / 1e6:.0f} MB after all of the above"
            )


if __name__ == "__main__":
    main()
