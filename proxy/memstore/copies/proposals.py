"""The proposer's files that wait to be loaded."""

import json
from pathlib import Path

from memcommon.files import DRAFT_SUFFIX, write_file
from memcommon.folder_lock import locked_folder
from memcommon.paths import configured, memdir
from memstore.copies import evidence
from memstore.copies.forgotten import Forgotten


def default_place() -> Path:
    return configured("MEMSTORE_PROPOSALS", memdir())


def forget(folder: Path, forgotten: Forgotten) -> None:
    with locked_folder(folder):
        # The proposer writes under the same lock, so any draft was left by a kill.
        for draft in [*folder.glob(f".proposals*{DRAFT_SUFFIX}"), *folder.glob(".qwen-propose-*.part")]:
            draft.unlink()
        for path in filter(Path.is_file, folder.glob("proposals*.json")):
            _clean(path, forgotten)


def _clean(path: Path, forgotten: Forgotten) -> None:
    try:
        proposals = json.loads(path.read_bytes())
        texts = [str(proposal["text"]) for proposal in proposals]
    except (ValueError, LookupError, TypeError, RecursionError):
        return  # the proposer did not write this
    kept = [
        evidence.cleaned(proposal, forgotten)
        for proposal, text in zip(proposals, texts, strict=True)
        if not forgotten.is_repeated_in(text)
    ]
    if kept == proposals:
        return
    if kept:
        write_file(path, json.dumps(kept, ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n")
    else:
        path.unlink()
