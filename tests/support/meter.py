"""A relay in front of llama-server that counts the tokens it reads, and lets a test decide how many it may.

With the counting model, a pause of the operator's is then a number of tokens, and takes no time.
"""

import http.client
import json
import math
import re
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS_A_SECOND = 3
READS_A_WRITE = 2  # the model writes half as fast as it reads
_PROMPT_N = re.compile(rb'"prompt_n":(\d+)')


class Meter:
    def __init__(self, server_port):
        self.server_port = server_port
        self.tokens = 0  # read so far, and written for a stage, as tokens read in the same time
        self.requests = []  # each path and body
        self.is_holding = False
        self.is_busy = False
        self.stage_grammar = None  # takes the place of a stage's own, since the counting model writes nonsense
        self._limit = math.inf
        self._changed = threading.Condition()

    def allow(self, tokens=math.inf):
        """Let the model read ahead so many tokens more. The step that begins before they are used up is finished."""
        with self._changed:
            self._limit = self.tokens + tokens
            self.is_holding = False
            self._changed.notify_all()

    def allow_more(self, tokens):
        """As `allow`, but a step that ran past the last allowance is paid for first."""
        self.allow(tokens - max(self.tokens - self._limit, 0))

    def stop_reading_ahead(self):
        self._limit = self.tokens

    def pass_on(self, method, path, headers, body):
        self.requests.append((path, body))
        if path == "/completion":
            with self._changed:
                while self.tokens >= self._limit:
                    self.is_holding = True
                    self._changed.wait()
        is_stage = headers.get("x-memproxy-background") == "stage"
        if is_stage and self.stage_grammar:
            body = json.dumps(json.loads(body) | self.stage_grammar).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.server_port)
        self.is_busy = True
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
            self.is_busy = False
        self.tokens += int((_PROMPT_N.findall(content) or [0])[-1])
        if is_stage and response.status == 200:
            self.tokens += READS_A_WRITE * self._count(json.loads(content)["choices"][0]["message"]["content"])
        if path == "/completion" and response.status == 200:
            answer = json.loads(content)
            answer["timings"]["prompt_ms"] = 1000 * answer["timings"]["prompt_n"] / TOKENS_A_SECOND
            content = json.dumps(answer).encode()
        return response.status, response.getheader("content-type", ""), content

    def _count(self, text):
        return len(json.loads(self.pass_on("POST", "/tokenize", {}, json.dumps({"content": text}))[2])["tokens"])


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "content-length"}
        with suppress(OSError, http.client.HTTPException):  # the proxy sees the server as down
            status, content_type, content = self.server.meter.pass_on(self.command, self.path, headers, body)
            self.send_response_only(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_DELETE = serve


class _Relay(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN


@contextmanager
def meter_before(server_port):
    with _Relay(("127.0.0.1", 0), _Handler) as relay:
        relay.meter = meter = Meter(server_port)
        meter.port = relay.server_address[1]
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield meter
        finally:
            meter.allow()
            relay.shutdown()
