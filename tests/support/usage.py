"""What one run of a command costs, for the benchmarks."""

import subprocess
import sys
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a bare interpreter starts each command.
_LAUNCHER = """
import os, sys, time
reader, writer = os.pipe()
start = time.perf_counter()
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
os.close(writer)
os.read(reader, 1)
first = time.perf_counter()
while os.read(reader, 2**20): pass
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - start, first - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
sys.exit(bool(status))
"""


class Usage(NamedTuple):
    seconds: float
    first_output_seconds: float
    peak_megabytes: float
    processor_seconds: float


def usage_of(command, **options):
    """The command starts with a program's full path. The options are those of `subprocess.run`."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return Usage(*map(float, done.stdout.split()))
