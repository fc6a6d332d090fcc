"""A real llama-server with a test model, on a loopback port."""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.support.conda import CONDA, llama_prefix
from tests.support.llama_image import OFFICIAL_IMAGE, server_from_image
from tests.support.tiny_model import tiny_model

_CHATML = Path(__file__).with_name("chatml.jinja").read_text()
# Like Qwen3: a reply follows an empty think block, which the history then drops, so the cache loses that reply.
THINK_TEMPLATE = "{%- set thinks = true -%}" + _CHATML
# Like Qwen2.5: the history holds exactly what was generated.
PLAIN_TEMPLATE = "{%- set thinks = false -%}" + _CHATML

# Variables, so that a flag overrides them. One thread, because several crawl when other tests keep the cores busy.
DEFAULTS = {
    "LLAMA_ARG_N_PARALLEL": "1",
    "LLAMA_ARG_CTX_SIZE": "4096",
    "LLAMA_ARG_CACHE_RAM": "256",
    "LLAMA_ARG_THREADS": "1",
}


class RealLlama(NamedTuple):
    url: str
    port: int
    process: subprocess.Popen
    log: Path


def llama_server():
    """The program: the one that TEST_LLAMA_SERVER names, else conda-forge's, else the official image's."""
    if os.environ.get("TEST_LLAMA_SERVER"):
        return Path(os.environ["TEST_LLAMA_SERVER"])
    if CONDA:
        return llama_prefix() / "bin/llama-server"
    return server_from_image(OFFICIAL_IMAGE)


def free_port():
    """Below the ports that the kernel hands to outgoing connections, one of which could take it before it is used."""
    while True:
        port = 12000 + secrets.randbelow(20000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@contextmanager
def real_llama(*server_args, template=None, model=None, port=None):
    """Run llama-server until the block ends, by default with the tiny model and on a free port.

    `template` is the text of a chat template to use for the model's own. Give an earlier server's `port` to restart it.
    """
    port = port or free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = [llama_server(), "-m", model or tiny_model(), "--port", port]
        if template:
            Path(folder, "template.jinja").write_text(template)
            command += ["--chat-template-file", Path(folder, "template.jinja")]
        log = Path(folder, "server.log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                [str(word) for word in (*command, *server_args)], env=DEFAULTS, stdout=output, stderr=output
            )
        try:
            server = RealLlama(f"http://127.0.0.1:{port}", port, process, log)
            _wait_until_loaded(server)
            yield server
        finally:
            process.kill()
            process.wait()


def _wait_until_loaded(server):
    deadline = time.monotonic() + 120
    with httpx.Client(trust_env=False) as client:
        while server.process.poll() is None and time.monotonic() < deadline:
            try:
                if client.get(f"{server.url}/health").is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.05)
    raise RuntimeError(f"llama-server did not come up:\n{server.log.read_text(errors='replace')[-3000:]}")
