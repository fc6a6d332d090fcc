"""Where the operator's files are kept."""

import os
from pathlib import Path


def memdir() -> Path:
    return Path(os.environ.get("MEMDIR") or "~/memstore").expanduser()
