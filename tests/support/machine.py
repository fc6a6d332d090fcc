"""The operator's machine in small: the real server with the counting model, a meter, and the real proxy."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from tests.support.meter import TOKENS_A_SECOND, meter_before
from tests.support.proxy import CHAT, ask, assistant, client_for, running_proxy, user, wait_for
from tests.support.real_llama import THINK_TEMPLATE, free_port, real_llama
from tests.support.tiny_model import counting_model

AS_IN_COMPOSE = ("-c", 8192, "-b", 32, "-ub", 64, "-fa", "off")
# Each is one token, so a reply made of them is the same tokens when it comes back as history.
_REPLY_WORDS = " water stone field light river house music paper green window garden market winter bridge"


class Wait(NamedTuple):
    tokens: int  # all that the model read between the question and its first word
    question: int

    @property
    def beyond_question(self):
        return self.tokens - self.question


class Machine:
    """Use in a `with` block. Without `has_proxy` it is a bare server, with its own RAM cache."""

    def __init__(self, memdir, *proxy_flags, template=THINK_TEMPLATE, server_flags=None, has_proxy=True, env=None):
        self.memdir = memdir
        self.proxy_flags = proxy_flags
        self.template = template
        self.model = counting_model()
        self.snapshots = memdir / "snapshots"
        self.snapshots.mkdir(parents=True, exist_ok=True)
        with_snapshots = ("--slot-save-path", self.snapshots, "--cache-ram", 0)
        self.server_flags = with_snapshots if server_flags is None else server_flags
        self.proxy = None
        self._has_proxy = has_proxy
        self._env = env
        self._port = free_port()
        self._all, self._server, self._proxy = ExitStack(), ExitStack(), ExitStack()

    def __enter__(self):
        with self._all as stack:
            stack.enter_context(self._server)
            self.meter = stack.enter_context(meter_before(self._port))
            self.meter.allow(0)
            stack.enter_context(self._proxy)
            self.start()
            self._all = stack.pop_all()
        return self

    def __exit__(self, *failure):
        return self._all.__exit__(*failure)

    def start(self):
        self.start_server()
        self.start_proxy()

    def stop(self):
        self.stop_proxy()
        self.stop_server()

    def start_server(self):
        flags = *AS_IN_COMPOSE, *self.server_flags
        if self.model == counting_model():
            # Left to itself it may write half a character, to which the server answers 500.
            flags += ("--logit-bias", "902+50")
        self.server = self._server.enter_context(
            real_llama(*flags, template=self.template, model=self.model, port=self._port)
        )
        self.direct = self._server.enter_context(client_for(self.server.url))

    def stop_server(self):
        self._server.close()

    def start_proxy(self):
        if not self._has_proxy:
            self.client = self._proxy.enter_context(client_for(f"http://127.0.0.1:{self.meter.port}"))
            return
        running = running_proxy(self.meter.port, *self.proxy_flags, memdir=self.memdir, env=self._env)
        self.proxy = self._proxy.enter_context(running)
        self.client = self.proxy.client

    def stop_proxy(self):
        if self.proxy and self.proxy.process.poll() is None:
            self.proxy.process.terminate()
            self._let_held_steps_end_until(lambda: self.proxy.process.poll() is not None)
        self._proxy.close()

    @property
    def last_chat(self):
        return [body for path, body in self.meter.requests if path == CHAT][-1].decode()

    def tokens_of(self, text):
        return self.direct.post("/tokenize", json={"content": text}).json()["tokens"]

    def files_holding(self, text):
        """A snapshot holds its text as tokens."""
        tokens = b"".join(token.to_bytes(4, "little") for token in self.tokens_of(text))
        files = {file.name: file.read_bytes() for file in self.memdir.rglob("*") if file.is_file()}
        return [name for name, content in files.items() if tokens in content or text.encode() in content]

    def pause(self, seconds=float("inf")):
        """Let the model read ahead for as long as that many seconds allow, at the operator's speed."""
        self.meter.allow(seconds * TOKENS_A_SECOND)
        if self.proxy:
            wait_for(lambda: self.meter.is_holding or self.proxy.is_idle(), 200, what="a pause", every=0.02)

    def ask(self, history, question, reply_tokens=25, **fields):
        """Add the turn to the history. Nothing is read ahead afterwards until there is a pause."""
        words = [[token, 100] for token in self.tokens_of(_REPLY_WORDS)]
        fields = {"max_tokens": reply_tokens, "logit_bias": words, "seed": len(question) + len(history)} | fields
        before = self.meter.tokens
        self.meter.stop_reading_ahead()
        with ThreadPoolExecutor(1) as sender:
            asking = sender.submit(ask, self.client, [*history, user(question)], **fields)
            self._let_held_steps_end_until(asking.done)
        reply = asking.result()
        history += [user(question), assistant(reply.text)]
        return Wait(self.meter.tokens - before, len(self.tokens_of(question)))

    def _let_held_steps_end_until(self, is_done):
        """A step that is under way when a question comes is part of its wait."""
        while not is_done():
            was_holding = self.meter.is_holding
            time.sleep(0.1 if was_holding else 0.005)
            if was_holding and not is_done():
                self.meter.allow(1)
