"""A real Open WebUI on loopback, driven through the requests that its own page sends."""

import json
import os
import secrets
import subprocess
import tempfile
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

from memcommon.embedder import Embedder
from memcommon.embedding_model import DEFAULT_MODEL, find_model
from tests.support.proxy import client_for, wait_for
from tests.support.real_llama import free_port

_OFFLINE = {
    "OFFLINE_MODE": "true",
    "HF_HUB_OFFLINE": "1",
    "ENABLE_VERSION_UPDATE_CHECK": "false",
    "ENABLE_OLLAMA_API": "false",
    "ANONYMIZED_TELEMETRY": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "true",
    "SCARF_NO_ANALYTICS": "true",
    "WEBUI_AUTH": "false",
    "RAG_EMBEDDING_ENGINE": "openai",
    "RAG_EMBEDDING_BATCH_SIZE": "16",
}
_SERVICES = ("", "RAG_", "IMAGES_", "IMAGES_EDIT_", "AUDIO_STT_", "AUDIO_TTS_", "AUDIO_REALTIME_")
_TASKS = ("title_generation", "tags_generation", "follow_up_generation")


class OpenWebUi:
    def __init__(self, client):
        self._client = client
        self._model = None
        token = self.call("POST", "/api/v1/auths/signin", {"email": "", "password": ""})["token"]
        client.headers["Authorization"] = f"Bearer {token}"

    def call(self, method, path, body=None):
        response = self._client.request(method, path, json=body)
        assert response.is_success, f"{path}: {response.text}"
        return response.json()

    def connect(self, url, *, has_tools):
        connection = {"OPENAI_API_BASE_URLS": [f"{url}/v1"], "OPENAI_API_KEYS": ["none"], "ENABLE_OPENAI_API": True}
        self.call("POST", "/openai/config/update", connection | {"OPENAI_API_CONFIGS": {}})
        defaults = dict.fromkeys(["DEFAULT_MODELS", "DEFAULT_PINNED_MODELS"], "") | {"MODEL_ORDER_LIST": []}
        metadata = {"capabilities": {"builtin_tools": has_tools}}
        self.call("POST", "/api/v1/configs/models", defaults | {"DEFAULT_MODEL_METADATA": metadata})
        models = self.call("GET", "/api/models?refresh=true")["data"]
        self._model = next(model["id"] for model in models if model["owned_by"] != "arena")

    def set_memories(self, facts, kind):
        self.call("DELETE", "/api/v1/memories/delete/user")
        for fact in facts:
            self.call("POST", "/api/v1/memories/add", {"content": fact, "type": kind})

    def new_chat(self, *, has_tasks):
        return Conversation(self, self._model, has_tasks)


class Conversation:
    def __init__(self, program, model, has_tasks):
        self._program = program
        self._model = model
        self._has_tasks = has_tasks
        self._id = ""
        self._reply_id = None

    def send(self, question):
        """Return at once, as the page does. The reply goes into Open WebUI's database."""
        parent_id, self._reply_id = self._reply_id, str(uuid.uuid4())
        message = {"id": str(uuid.uuid4()), "parentId": parent_id, "role": "user", "content": question}
        tasks = _TASKS[-1:] if self._id else _TASKS
        body = {
            "model": self._model,
            "stream": True,
            "session_id": "benchmark",
            "chat_id": self._id,
            "id": self._reply_id,
            "parent_id": parent_id,
            "user_message": message | {"childrenIds": [self._reply_id]},
            "messages": [],
            "features": {"memory": True},
            "background_tasks": dict.fromkeys(tasks, self._has_tasks),
        }
        self._id = self._program.call("POST", "/api/chat/completions", body)["chat_id"]

    def has_reply(self):
        chat = self._program.call("GET", f"/api/v1/chats/{self._id}")["chat"]
        reply = chat["history"]["messages"][self._reply_id]
        assert not reply.get("error"), reply
        return reply.get("done")

    def has_work(self):
        return bool(self._program.call("GET", f"/api/tasks/chat/{self._id}")["task_ids"])


class _Embeddings(BaseHTTPRequestHandler):
    """Serves the model that our own recall uses, so that Open WebUI needs no torch."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        vectors = [self.server.embedder.encode(text).vector.tolist() for text in texts]
        self._send({"data": [{"embedding": vector} for vector in vectors]})

    def do_GET(self):
        self._send({"data": []})

    def _send(self, body):
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@contextmanager
def open_webui(program):
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadingHTTPServer(("127.0.0.1", 0), _Embeddings) as embeddings,
        client_for(f"http://127.0.0.1:{port}") as client,
    ):
        embeddings.embedder = Embedder(find_model(DEFAULT_MODEL))
        threading.Thread(target=embeddings.serve_forever, daemon=True).start()
        own = {"HOME": folder, "DATA_DIR": folder, "PATH": os.defpath, "WEBUI_SECRET_KEY": secrets.token_hex(32)}
        for service in _SERVICES:
            own[f"{service}OPENAI_API_BASE_URL"] = f"http://127.0.0.1:{embeddings.server_port}/v1"
        log = Path(folder, "log")
        with log.open("wb") as output:
            command = [program, "serve", "--host", "127.0.0.1", "--port", str(port)]
            process = subprocess.Popen(command, env=_OFFLINE | own, cwd=folder, stdout=output, stderr=output)

        def is_up():
            assert process.poll() is None, "Open WebUI has ended"
            try:
                return client.get("/health").is_success
            except httpx.TransportError:
                return False

        try:
            wait_for(is_up, 900, what="Open WebUI to start", every=1)
            yield OpenWebUi(client)
        except AssertionError as error:
            error.add_note(log.read_text(errors="replace")[-3000:])
            raise
        finally:
            process.kill()
            process.wait()
            embeddings.shutdown()
