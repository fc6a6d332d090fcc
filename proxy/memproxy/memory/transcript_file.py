"""Writes a conversation in a form that the proposer reads."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def write_transcript(path: Path, messages: Sequence[Mapping[str, Any]]) -> None:
    """Replace the file in one step, so that a reader or a kill never meets half of it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    text = json.dumps({"messages": messages}, ensure_ascii=False, indent=1)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            # For half of a surrogate pair, backslashreplace writes exactly JSON's escape.
            file.write(text.encode(errors="backslashreplace") + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
