"""A stand-in for the model hub, which runs in a container beside the model's. It needs only the standard library.

Like the real one, it answers with a redirect that carries the file's SHA-256, and serves ranges. Every file is
/model.gguf. Each download takes one word from the command line as its fault: cut, stall, damage or portal.
"""

import hashlib
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MODEL = Path("/model.gguf").read_bytes()
FAULTS = sys.argv[1:]


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/file":
            self.answer(302, {"Location": "/file", "X-Linked-ETag": f'"{hashlib.sha256(MODEL).hexdigest()}"'})
            return
        fault = FAULTS.pop(0) if FAULTS else None
        file = {"damage": MODEL[:-1] + bytes([MODEL[-1] ^ 1]), "portal": b"<html>Sign in</html>"}.get(fault, MODEL)
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))
        print(f"sending from byte {start}", flush=True)
        if start >= len(file):
            self.answer(416, {"Content-Range": f"bytes */{len(file)}"})
            return
        span = {"Content-Range": f"bytes {start}-{len(file) - 1}/{len(file)}"} if start else {}
        self.answer(206 if start else 200, span, len(file) - start)
        self.wfile.write(file[start : len(file) // 2] if fault in ("cut", "stall") else file[start:])
        if fault == "stall":
            time.sleep(300)

    def answer(self, status, headers, length=0):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": length}.items():
            self.send_header(name, value)
        self.end_headers()


ThreadingHTTPServer(("", 8000), Hub).serve_forever()
