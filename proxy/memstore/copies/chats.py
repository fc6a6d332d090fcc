"""The chats that the proxy and `qwen-memchat` record. Other files in their folder are the operator's own."""

import json
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from memcommon.files import DRAFT_SUFFIX, write_file
from memcommon.paths import configured, memdir
from memstore.copies.forgotten import Forgotten

# A forgotten turn keeps its place, so that the recorder knows the conversation when the browser sends it again.
BLANK = ""

Transcript = dict[str, Any]


def default_place() -> Path:
    return configured("MEMPROXY_RECORD_DIR", memdir() / "transcripts")


def local_time() -> str:
    """A turn's `created_at` is in local time, so that its date is the operator's."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def read(path: Path) -> Transcript | None:
    """Return None if the operator has made something else of the file."""
    try:
        transcript: Transcript = json.loads(path.read_bytes())
        fields = [turn[key] for turn in transcript["messages"] for key in ("role", "content")]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not all(isinstance(field, str) for field in fields):
        return None
    return transcript


def write(path: Path, transcript: Transcript) -> None:
    text = json.dumps(transcript, ensure_ascii=False, indent=1)
    # For half of a surrogate pair, backslashreplace writes exactly JSON's escape.
    write_file(path, text.encode(errors="backslashreplace") + b"\n")


def forget(folder: Path, forgotten: Forgotten) -> None:
    _remove_drafts(folder)
    for path in [*folder.glob("chat-*-*-*.json"), *folder.glob("memchat-*-*-*.json")]:
        transcript = read(path)
        if transcript is None or not _blank_turns(transcript["messages"], forgotten):
            continue
        if any(turn["content"] != BLANK for turn in transcript["messages"]):
            write(path, transcript)
        else:
            path.unlink()


def _blank_turns(turns: list[dict[str, str]], forgotten: Forgotten) -> bool:
    """Blank each turn that repeats what was forgotten, and the reply to it. Return whether there was one."""
    has_changed = False
    question_went = False
    for turn in turns:
        goes = forgotten.is_repeated_in(turn["content"])
        if turn["role"] == "user":
            question_went = goes
        if goes or question_went:
            turn["content"] = BLANK
            has_changed = True
    return has_changed


def _remove_drafts(folder: Path) -> None:
    """Writers wait while a forget runs, so any draft was left by a kill."""
    for draft in folder.glob(f".*chat-*{DRAFT_SUFFIX}"):
        draft.unlink()
    for draft in folder.glob(".????????/draft"):  # where earlier releases left its drafts
        shutil.rmtree(draft.parent)
