"""Two facts often come from one sentence, so the evidence for one may repeat the other."""

import json
import re
import sqlite3
from functools import partial
from typing import Any

from memstore import rows
from memstore.copies.forgotten import Forgotten

# The proposer names an exported chat by its title, which is often its first message, and a tag.
_TITLED_SOURCE = re.compile(r"(?P<title>.+) (?P<tag>\([^()]+\))", re.DOTALL)


def forget(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    _clean_entries(db, forgotten)
    _clean_sources(db, forgotten)
    _clean_former_texts(db, forgotten)


def cleaned(fields: dict[str, Any], forgotten: Forgotten) -> dict[str, Any]:
    """Return an entry's or a proposal's fields, without the evidence that repeats what was forgotten."""
    fields = dict(fields)
    is_repetition = partial(forgotten.is_repeated_in, beyond=str(fields["text"]))
    for name in ("quote", "sentence"):
        if is_repetition(str(fields.get(name, ""))):
            fields[name] = ""
    if isinstance(fields.get("warnings"), list):
        fields["warnings"] = [warning for warning in fields["warnings"] if not is_repetition(str(warning))]
    if isinstance(fields.get("source_id"), str):
        fields["source_id"] = _cleaned_source(fields["source_id"], forgotten)
    return fields


def _cleaned_source(source_id: str, forgotten: Forgotten) -> str:
    titled = _TITLED_SOURCE.fullmatch(source_id)
    if titled and forgotten.is_repeated_in(titled["title"]):
        return f"Untitled {titled['tag']}"
    return source_id


def _clean_sources(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    for (source_id,) in db.execute("SELECT DISTINCT source_id FROM entries").fetchall():
        name = _cleaned_source(source_id, forgotten)
        if name != source_id:
            db.execute("UPDATE entries SET source_id = ? WHERE source_id = ?", [name, source_id])


def _clean_entries(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    has_evidence = "quote != '' OR sentence != '' OR warnings != '[]'"
    changed = []
    for row in db.execute(f"SELECT id, text, quote, sentence, warnings FROM entries WHERE {has_evidence}"):
        entry_id, text, quote, sentence, stored_warnings = row
        warnings = list(rows.parse_warnings(stored_warnings))
        # One look at the whole evidence clears nearly every entry.
        if forgotten.is_repeated_in("\n".join([quote, sentence, *warnings]), beyond=text):
            kept = cleaned({"text": text, "quote": quote, "sentence": sentence, "warnings": warnings}, forgotten)
            changed.append((kept["quote"], kept["sentence"], json.dumps(kept["warnings"]), entry_id))
    db.executemany("UPDATE entries SET quote = ?, sentence = ?, warnings = ? WHERE id = ?", changed)


def _clean_former_texts(db: sqlite3.Connection, forgotten: Forgotten) -> None:
    """The other words of a former text stay, so that a later forget of its own entry can still trace them."""
    for entry_id, text in db.execute("SELECT entry_id, text FROM former_texts").fetchall():
        if forgotten.is_repeated_in(text):
            db.execute(
                "UPDATE OR REPLACE former_texts SET text = ? WHERE entry_id = ? AND text = ?",
                [forgotten.other_words_of(text), entry_id, text],
            )
