"""A stand-in for llama-server on a real socket, for faults and odd traffic. Tests script it through `routes`."""

import json
import select
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

CHAT = "/v1/chat/completions"
TIMINGS = {"cache_n": 30, "prompt_n": 12, "prompt_ms": 4000.0, "predicted_n": 3, "predicted_ms": 2000.0}


class Received(NamedTuple):
    method: str
    target: str
    headers: list
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def json(self):
        return json.loads(self.body)

    def header(self, name):
        return next((value for key, value in self.headers if key.lower() == name), None)


def event(delta=None, finish=None, **extra):
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": finish}]
    body = {"id": "x", "object": "chat.completion.chunk", "created": 1, "model": "fake", "choices": choices} | extra
    return f"data: {json.dumps(body, ensure_ascii=False)}\n\n".encode()


def events(text):
    """A whole streamed reply."""
    return [event({"role": "assistant", "content": text}), event(finish="stop", timings=TIMINGS), b"data: [DONE]\n\n"]


def error(status, message, kind="server_error"):
    return {"error": {"code": status, "message": message, "type": kind}}


class Call(BaseHTTPRequestHandler):
    """One request, and the means to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        fake = self.server.fake
        self.close_connection = True
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.received = Received(self.command, self.path, self.headers.items(), body)
        fake.requests.append(self.received)
        route = fake.routes.get(self.received.path, lambda call: call.send_json(error(404, "File Not Found"), 404))
        with suppress(ConnectionError):
            if fake.key and fake.key not in self._keys() and self.received.path not in ("/", "/health"):
                self.send_json(error(401, "Invalid API Key", "authentication_error"), 401)
            else:
                route(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_OPTIONS = serve

    def begin(self, status, headers):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def send_bytes(self, body, status=200, headers=()):
        self.begin(status, [*headers, ("Content-Length", str(len(body)))])
        if self.command != "HEAD" and status != 304:
            self.wfile.write(body)

    def send_json(self, value, status=200):
        self.send_bytes(json.dumps(value).encode(), status, [("Content-Type", "application/json")])

    def stream(self, chunks, *, end=True):
        self.begin(200, [("Content-Type", "text/event-stream"), ("Transfer-Encoding", "chunked")])
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if end:
            self.wfile.write(b"0\r\n\r\n")

    def reply(self, text):
        if self.received.json.get("stream"):
            self.stream(events(text))
            return
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        head = {"id": "x", "object": "chat.completion", "created": 1, "model": "fake"}
        self.send_json(head | {"choices": [choice], "timings": TIMINGS})

    def hang(self):
        """Say no more until the other side closes, and note that it did."""
        self.server.fake.hanging.set()
        if select.select([self.connection], [], [], 30)[0]:
            self.server.fake.hung_up.set()

    def log_message(self, *_):
        pass

    def _keys(self):
        return self.headers.get("authorization", "").removeprefix("Bearer "), self.headers.get("x-api-key")


class _Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN


class FakeLlama:
    def __init__(self, port=0):
        self.port = port
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"
        self.reset()

    def reset(self):
        self.requests = []
        self.key = None
        self.hanging = threading.Event()
        self.hung_up = threading.Event()
        self.routes = {
            CHAT: lambda call: call.reply("Hello."),
            "/chat/completions": lambda call: call.reply("Hello."),
            "/health": lambda call: call.send_json({"status": "ok"}),
            "/props": lambda call: call.send_json({}),
        }

    def add_prompt_routes(self, context=1_000_000, slots=1):
        """The routes of read-ahead and of counting, with one token a character."""
        props = {"default_generation_settings": {"n_ctx": context}, "total_slots": slots}
        self.routes |= {
            "/props": lambda call: call.send_json(props),
            "/apply-template": lambda call: call.send_json({"prompt": prompt_of(call.received.json)}),
            "/tokenize": lambda call: call.send_json({"tokens": list(map(ord, call.received.json["content"]))}),
            "/completion": lambda call: call.send_json({"timings": {"cache_n": 8}}),
        }

    @property
    def chats(self):
        return [request.json for request in self.requests if request.path.endswith("/chat/completions")]

    @property
    def read_ahead(self):
        completions = [request.json["prompt"] for request in self.requests if request.path == "/completion"]
        return ["".join(map(chr, tokens)) for tokens in completions]

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), Call)
        self._server.fake = self
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


def prompt_of(chat):
    tools = "".join(f"[tool {tool['function']['name']}]" for tool in chat.get("tools", []))
    return (
        tools + "".join(f"[{message['role']}]{message.get('content')}" for message in chat["messages"]) + "[assistant]"
    )


@contextmanager
def fake_llama():
    fake = FakeLlama()
    try:
        yield fake
    finally:
        fake.stop()
