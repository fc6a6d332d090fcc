"""The folder in which the proxy keeps chats, its plans for them, and the model's state after reading them.

Each `NAME.json` there says what it, and every other file `NAME.*`, was made from. All of it can be made again, so a
forget deletes whatever is in doubt.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memcommon.paths import memstore_db
from memstore.copies.forgotten import Forgotten

FOLDER_NAME = "snapshots"
# An empty file `MARK.forgotten` says that a chat repeats something forgotten, which its client may send again.
TOMBSTONE_SUFFIX = ".forgotten"


class Contents(NamedTuple):
    entry_ids: Sequence[int] = ()
    texts: Sequence[str] = ()  # what was said in the chat
    has_stage_text: bool = False  # which may derive from any entry
    mark: str = ""  # a short hash by which the chat is known again


def default_place() -> Path:
    return memstore_db().parent / FOLDER_NAME


def forget(folder: Path, forgotten: Forgotten) -> None:
    innocent = set()
    for description in sorted(folder.glob("*.json")):
        if _may_hold(description, forgotten):
            _remove_group(folder, description.stem)
        else:
            innocent.add(description.stem)
    for path in folder.iterdir():
        if path.is_file() and path.stem not in innocent and path.suffix != TOMBSTONE_SUFFIX:
            path.unlink(missing_ok=True)


def _remove_group(folder: Path, name: str) -> None:
    for path in folder.glob(f"{name}.*"):
        path.unlink(missing_ok=True)


def tombstone(folder: Path, mark: str) -> Path:
    return folder / f"{mark}{TOMBSTONE_SUFFIX}"


def _may_hold(description: Path, forgotten: Forgotten) -> bool:
    try:
        contents = Contents(**json.loads(description.read_bytes())["contents"])
        is_repeated = any(map(forgotten.is_repeated_in, contents.texts))
        is_named = not forgotten.ids.isdisjoint(contents.entry_ids)
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return True
    if is_repeated and contents.mark:
        tombstone(description.parent, contents.mark).touch(mode=0o600)
    return is_repeated or is_named or contents.has_stage_text or forgotten.store_replaced
