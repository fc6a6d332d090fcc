"""The real `qwen-memproxy`, as a process on a free loopback port."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from memproxy.dialects.completions import CompletionReply
from memstore.store import Store
from tests.support.real_llama import free_port

COMMAND = Path(sys.executable).with_name("qwen-memproxy")
CHAT = "/v1/chat/completions"


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def wait_for(condition, seconds=30, *, what="a condition", every=0.005):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(every)
    return value


def ask(client, messages, **fields):
    """Send a chat, or one question, and return its `Reply`."""
    body = {"messages": [user(messages)] if isinstance(messages, str) else messages, "stream": True} | fields
    response = client.post(CHAT, json=body)
    assert response.status_code == 200, response.text
    reply = CompletionReply(streamed=body["stream"])
    reply.feed(response.content)
    reply.end()
    return reply


def client_for(url, **settings):
    # llama-server drops idle connections without notice.
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(base_url=url, timeout=120, trust_env=False, verify=False, limits=limits, **settings)


class Proxy:
    def __init__(self, process, port, memdir, log_path, client):
        self.process = process
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.memdir = memdir
        self.store = Store(memdir / "memstore.db")
        self.client = client
        self._console = log_path
        self._console_cleared = 0

    @property
    def console(self):
        return self._console.read_text(errors="replace")

    @property
    def log(self):
        """The console, and then the lines with the operator's text, for the newest of which one has to wait."""
        text_lines = [line for line in self.log_file.splitlines(keepends=True) if line[20:].startswith("| ")]
        return self.console[self._console_cleared :] + "".join(text_lines)

    @property
    def log_file(self):
        return "".join(file.read_text(errors="replace") for file in sorted(self.memdir.glob("logs/*.log")))

    def settle(self):
        """Wait until the model has read all that it will read ahead."""
        wait_for(self.is_idle, 200, what="the slot to be idle", every=0.02)

    def is_idle(self):
        return self.client.get("/memproxy/health").json()["idle"]

    def clear_log(self):
        assert "Traceback" not in self.console, self.console
        self._console_cleared = len(self.console)
        for file in self.memdir.glob("logs/*.log"):
            file.write_text("")

    def ask(self, messages, **fields):
        return ask(self.client, messages, **fields)

    def wait_for_log(self, text, count=1, seconds=30):
        try:
            wait_for(lambda: self.log.count(text) >= count, seconds)
        except AssertionError:
            raise AssertionError(f"{text!r} is not {count} times in the log:\n{self.log}") from None

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def is_ready(self):
        assert self.process.poll() is None, self.console
        try:
            return self.client.get("/memproxy/health").is_success
        except httpx.TransportError:
            return False


@contextmanager
def running_proxy(upstream_port, *arguments, memdir=None, env=None):
    """Stages are off and memory is empty, unless `arguments` or `memdir` say otherwise."""
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch, client_for(f"http://127.0.0.1:{port}") as client:
        memdir, log_path = Path(memdir or Path(scratch, "memdir")), Path(scratch, "proxy.log")
        command = [COMMAND, "--listen-port", port, "--upstream-port", upstream_port, "--stages", "none", *arguments]
        variables = os.environ | {"MEMDIR": str(memdir), "MEMSTORE_DB": ""} | (env or {})
        with log_path.open("wb") as log:
            process = subprocess.Popen(list(map(str, command)), env=variables, stdout=log, stderr=log)
        proxy = Proxy(process, port, memdir, log_path, client)
        try:
            wait_for(proxy.is_ready)
            yield proxy
            assert "Traceback" not in proxy.console, proxy.console + proxy.log
        finally:
            process.kill()
            process.wait()
