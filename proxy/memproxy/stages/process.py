"""Runs one program within limits of time and output, and leaves none of its processes behind.

This blocks, and is meant for a thread. uvloop's own subprocesses get sockets in place of pipes,
on which a shell's /dev/stdin and /dev/stderr cannot be opened.
"""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from threading import Event
from typing import NamedTuple

MAX_OUTPUT_BYTES = 1 << 20  # for stdout and for stderr
GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.05
_CHUNK_BYTES = 1 << 16


class Finished(NamedTuple):
    stdout: bytes
    stderr: bytes
    failure: str  # empty when the program ended by itself with status 0


def run_program(
    command: Sequence[str], stdin: bytes, *, environment: Mapping[str, str], timeout: float, cancelled: Event
) -> Finished:
    pipe = subprocess.PIPE
    try:
        # A session of its own makes the program and its children one process group, out of reach of Ctrl-C.
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, env=environment, start_new_session=True
        )
    except OSError as error:
        return Finished(b"", b"", f"cannot start {command[0]}: {error.strerror}")
    with process:
        try:
            pipes = _Pipes(process, stdin)
            failure = _supervise(process, pipes, timeout, cancelled)
        finally:
            _end_group(process)
    return Finished(bytes(pipes.stdout), bytes(pipes.stderr), failure)


class _Pipes:
    """Feeds and empties a process's pipes without ever blocking on one."""

    def __init__(self, process: subprocess.Popen[bytes], stdin: bytes) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.stdout, self.stderr = bytearray(), bytearray()
        self._stdin, self._unsent = process.stdin, memoryview(stdin)
        os.set_blocking(process.stdin.fileno(), False)
        self._selector = selectors.PollSelector()
        self._selector.register(process.stdin, selectors.EVENT_WRITE)
        self._selector.register(process.stdout, selectors.EVENT_READ, self.stdout)
        self._selector.register(process.stderr, selectors.EVENT_READ, self.stderr)

    @property
    def are_open(self) -> bool:
        return bool(self._selector.get_map())

    def move(self, timeout: float) -> bool:
        """False if there was nothing to move."""
        ready = self._selector.select(timeout)
        for key, _ in ready:
            if key.fileobj is self._stdin:
                self._feed()
            elif chunk := os.read(key.fd, _CHUNK_BYTES):
                key.data.extend(chunk)
            else:
                self._selector.unregister(key.fileobj)
        return bool(ready)

    def _feed(self) -> None:
        try:
            self._unsent = self._unsent[self._stdin.write(self._unsent[:_CHUNK_BYTES]) or 0 :]
        except BrokenPipeError:  # a stage need not read its work order
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._selector.unregister(self._stdin)
            self._stdin.close()


def _supervise(process: subprocess.Popen[bytes], pipes: _Pipes, timeout: float, cancelled: Event) -> str:
    deadline = time.monotonic() + timeout
    while not cancelled.is_set():
        # The program's exit ends the run, even if a child that it left still holds the pipes.
        status = process.poll()
        moved = pipes.move(_POLL_SECONDS if status is None and pipes.are_open else 0)
        if max(len(pipes.stdout), len(pipes.stderr)) > MAX_OUTPUT_BYTES:
            return f"printed more than {MAX_OUTPUT_BYTES >> 20} MiB"
        if status is not None and not moved:
            return _describe(status)
        if status is None and time.monotonic() > deadline:
            return f"timed out after {timeout:g} s"
        if not pipes.are_open:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
    return "stopped, because nothing waits for it any more"


def _describe(status: int) -> str:
    if status < 0:
        return f"ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exit code {status}" if status else ""


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """Ask, wait, then force. The signals raise as soon as no process of the group is left."""
    deadline = time.monotonic() + GRACE_SECONDS
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS / 10)
            process.poll()  # until it is reaped, the program still counts as one of the group
            os.killpg(process.pid, 0)
        os.killpg(process.pid, signal.SIGKILL)
