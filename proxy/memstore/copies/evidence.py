"""Two facts often come from one sentence, so the evidence for one may repeat the other."""

import json
import sqlite3
from typing import Any

from memstore import rows
from memstore.copies.forgotten import Forgotten


def forget(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    _clean_entries(db, forgotten)
    _clean_former_texts(db, forgotten)


def cleaned(fields: dict[str, Any], forgotten: Forgotten) -> dict[str, Any]:
    """Return an entry's or a proposal's fields, without the evidence that repeats what was forgotten."""
    fields = dict(fields)
    for name in ("quote", "sentence"):
        if forgotten.is_repeated_in(str(fields.get(name, ""))):
            fields[name] = ""
    if isinstance(fields.get("warnings"), list):
        fields["warnings"] = [warning for warning in fields["warnings"] if not forgotten.is_repeated_in(str(warning))]
    return fields


def _clean_entries(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    query = "SELECT id, quote, sentence, warnings FROM entries WHERE quote != '' OR sentence != '' OR warnings != '[]'"
    changed = {}
    for entry_id, quote, sentence, stored_warnings in db.execute(query):
        warnings = [] if stored_warnings == "[]" else json.loads(stored_warnings)
        # One look at the whole evidence clears nearly every entry.
        if forgotten.is_repeated_in("\n".join([quote, sentence, *warnings])):
            changed[entry_id] = cleaned({"quote": quote, "sentence": sentence, "warnings": warnings}, forgotten)
    for entry_id, fields in changed.items():
        rows.update(db, [entry_id], **fields | {"warnings": json.dumps(fields["warnings"])})


def _clean_former_texts(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    """The other words of a former text stay, so that a later forget of its own entry can still trace them."""
    for entry_id, text in db.execute("SELECT entry_id, text FROM former_texts").fetchall():
        if forgotten.is_repeated_in(text):
            db.execute(
                "UPDATE OR REPLACE former_texts SET text = ? WHERE entry_id = ? AND text = ?",
                [forgotten.other_words_of(text), entry_id, text],
            )
