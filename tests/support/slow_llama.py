"""A real llama-server that is as slow as the operator's, and uses no CPU for it. This needs Linux and a C compiler.

Only the decoding of a batch sleeps. Batches, cancels, progress, timings and the cache are the server's own.
"""

import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from tests.support.real_llama import DEFAULTS, RealLlama, real_llama

_starting = threading.Lock()


class Batch(NamedTuple):
    began: float  # as time.time() gives it
    ended: float
    tokens: float


class SlowLlama(NamedTuple):
    server: RealLlama
    log: Path

    def batches(self):
        """List every batch so far. The last may still be running."""
        return [Batch(*map(float, line.split())) for line in self.log.read_text().splitlines()]


@contextmanager
def slow_llama(*server_args, tokens_a_second=3, **settings):
    """The arguments are those of `real_llama`."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        library, log = Path(folder, "slow_decode.so"), Path(folder, "batches")
        log.touch()
        source = Path(__file__).with_name("slow_decode.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        variables = {"LD_PRELOAD": str(library), "SLOW_LOG": str(log), "SLOW_TOKENS_A_SECOND": str(tokens_a_second)}
        with _starting, patch.dict(DEFAULTS, variables):
            server = running.enter_context(real_llama(*server_args, **settings))
        yield SlowLlama(server, log)
