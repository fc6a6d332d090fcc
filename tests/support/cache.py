"""Things that are slow to make, made once a machine and shared by all test runs."""

import os
from pathlib import Path

from filelock import FileLock

REPO = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "qwen-memstore-tests"


def cached(name, make, *, finished="."):
    """The path `name` in the cache. Unless `finished` exists below it, one process at a time calls `make(path)`."""
    path = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (path / finished).exists():
            make(path)
    return path
