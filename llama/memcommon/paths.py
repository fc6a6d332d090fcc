"""Where the operator's files are kept."""

import os
from pathlib import Path


def memdir() -> Path:
    return Path(os.environ.get("MEMDIR") or "~/memstore").expanduser()


def memstore_db() -> Path:
    return configured("MEMSTORE_DB", memdir() / "memstore.db")


def hotwords_db() -> Path:
    return configured("HOTWORDS_DB", memdir() / "hotwords.db")


def configured(variable: str, default: Path) -> Path:
    """Return the path that the environment variable names. No shell has expanded a value from an .env file."""
    return Path(os.environ.get(variable) or default).expanduser()
