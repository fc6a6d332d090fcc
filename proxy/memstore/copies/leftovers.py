"""What a restore over a damaged store leaves beside the database."""

import glob
import shutil
from pathlib import Path

from memcommon.files import DRAFT_SUFFIX, write_file
from memstore.copies.forgotten import Forgotten


def forget(database: Path, forgotten: Forgotten) -> None:
    name = glob.escape(database.name)
    for unfinished_restore in database.parent.glob(f"{name}.restoring-*"):
        shutil.rmtree(unfinished_restore)
    for draft in database.parent.glob(f".{name}.damaged-*{DRAFT_SUFFIX}"):
        draft.unlink()
    for damaged in database.parent.glob(f"{name}.damaged-*"):
        _overwrite_texts(damaged, forgotten)


def _overwrite_texts(damaged: Path, forgotten: Forgotten) -> None:
    """SQLite cannot open the file. Spaces of the same length leave the rest of it as it was, for salvage."""
    original = damaged.read_bytes()
    data = original
    for text in sorted([*forgotten.texts, *forgotten.quotes], key=len, reverse=True):
        encoded = text.encode()
        data = data.replace(encoded, b" " * len(encoded))
    if data != original:
        write_file(damaged, data)
