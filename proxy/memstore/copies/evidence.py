"""Two facts often come from one sentence, so the evidence for one may repeat the other."""

import json
import sqlite3

from memstore.copies.forgotten import Forgotten


def forget(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    """Blank each quote and sentence, and drop each warning, that repeats what was forgotten."""
    query = "SELECT id, quote, sentence, warnings FROM entries WHERE quote != '' OR sentence != '' OR warnings != '[]'"
    changed = []
    for entry_id, quote, sentence, warnings in db.execute(query):
        before = (quote, sentence, json.loads(warnings))
        after = (
            _unless_repeating(quote, forgotten),
            _unless_repeating(sentence, forgotten),
            [warning for warning in before[2] if not forgotten.is_repeated_in(warning)],
        )
        if after != before:
            changed.append((after[0], after[1], json.dumps(after[2]), entry_id))
    db.executemany("UPDATE entries SET quote = ?, sentence = ?, warnings = ? WHERE id = ?", changed)


def _unless_repeating(text: str, forgotten: Forgotten) -> str:
    if forgotten.is_repeated_in(text):
        return ""
    return text
