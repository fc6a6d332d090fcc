"""The bundled stages keep the distinctive words of each reply, and a reply may have repeated an entry."""

import json
import subprocess
import sys
from pathlib import Path

from memcommon.paths import hotwords_db
from memstore.copies.forgotten import Forgotten
from memstore.errors import MemstoreError

default_place = hotwords_db


def forget(database: Path, forgotten: Forgotten) -> None:
    """The database belongs to the stages, so their own program changes it. Like a stage, that takes JSON."""
    order = {"database": str(database), "texts": forgotten.texts, "all_replies": forgotten.store_replaced}
    done = subprocess.run(
        [sys.executable, "-P", "-m", "hotwords.eraser"], input=json.dumps(order), capture_output=True, text=True
    )
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise MemstoreError(last_line or f"the program that erases them ended with status {done.returncode}")
