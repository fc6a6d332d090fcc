"""Turns one item of a JSON file into drafts, whether this program wrote it or another."""

from collections.abc import Iterator
from typing import Any

from memcommon.file_dates import date_of
from memcommon.notes import Note, claude_summaries, read_notes
from memcommon.text import fold_statement
from memstore.entries import IMPORTANCES, KINDS, ORIGINS, STATUSES, Draft, from_format_1
from memstore.errors import BadInput

WRAPPERS = ("results", "memories", "facts", "entries", "entities", "items", "data")
TEXT_KEYS = ("text", "memory", "fact", "content", "observation", "value")
DATE_KEYS = ("said_on", "date", "updated_at", "created_at", "createdat", "created", "timestamp")
IS_A_CHAT = "this is a chat, and not a list of facts: give it to the proposer (`qwen-propose`), which finds yours in it"

_CHAT_KEYS = ("mapping", "chat_messages", "messages", "chat", "conv", "conversations", "safehtmlitem")
_NOT_AN_OBJECT = 'it must be an object, such as {"text": "I live in York"}'
_CHOICES_AS_TYPED = {str(choice): choice for choice in (*KINDS, *ORIGINS, *STATUSES, *IMPORTANCES)}


def proposals_of(item: Any, source: str) -> Iterator[Draft]:
    draft = own_draft(_with_plain_keys(item), source)
    yield draft._replace(status="pending", origin="inferred", created_at=None, importance_set=False)


def drafts_of(item: Any, source: str) -> Iterator[Draft]:
    if isinstance(item, str):
        yield Draft(item, source_id=source)
        return
    record = _with_plain_keys(item)
    if record.get("role") == "assistant" and "memory" not in record:
        raise BadInput(IS_A_CHAT)
    if "text" in record:
        yield _from_export(record, source)
        return
    wrapped = [record[key] for key in WRAPPERS if isinstance(record.get(key), list)]
    if wrapped:
        for inner in wrapped[0]:
            yield from drafts_of(inner, source)
    else:
        yield from _from_another_tool(record, source)


def drafts_of_note(note: Note, source: str) -> Iterator[Draft]:
    said_on = note.said_on.isoformat() if note.said_on else None
    yield Draft(note.text, status="approved" if note.as_written else "pending", source_id=source, said_on=said_on)


def own_draft(record: dict[str, Any], source: str) -> Draft:
    """Read a record whose keys are the names of an entry's fields. Other keys are ignored."""
    fields = {key: value for key, value in record.items() if key in Draft._fields}
    if "text" not in fields:
        raise BadInput("text is missing")
    warnings = fields.get("warnings", [])
    if not isinstance(warnings, list):
        raise BadInput("warnings must be a list of strings")
    fields["warnings"] = tuple(warnings)
    fields.setdefault("source_id", source)
    for field in ("kind", "origin", "status", "importance"):
        value = fields.get(field)
        if isinstance(value, str):
            fields[field] = _CHOICES_AS_TYPED.get(fold_statement(value), value)
    return Draft(**fields)


def _with_plain_keys(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise BadInput(_NOT_AN_OBJECT)
    return {key.lower(): value for key, value in item.items() if value is not None}


def _from_export(record: dict[str, Any], source: str) -> Draft:
    draft = own_draft(record, source)
    # An export always states the status. Without one, an inferred entry with a quote is a model's proposal.
    if "status" not in record and draft.origin == "inferred" and draft.quote:
        return draft._replace(status="pending", importance_set=False)
    if "importance_set" in record or draft.said_on:
        return draft
    if "id" in record and "created_at" in record and "origin" in record:
        return from_format_1(draft)
    return draft._replace(said_on=_said_on(record))


def _from_another_tool(record: dict[str, Any], source: str) -> Iterator[Draft]:
    """Such memories are mostly a model's wording, so they wait for the operator."""
    for text in _texts(record):
        yield Draft(text, origin="inferred", status="pending", source_id=source, said_on=_said_on(record))


def _texts(record: dict[str, Any]) -> Iterator[str]:
    summaries = claude_summaries(record)
    if summaries is not None:
        yield from (note.text for summary in summaries for note in read_notes(summary))
        return
    match record:
        case {"name": str(name), "observations": [*observations]}:  # the knowledge graph of MCP's memory server
            yield from (f"{_in_words(name)}: {observation}" for observation in observations)
        case {"from": str(subject), "relationtype": str(relation), "to": str(target)}:
            yield _in_words(f"{subject} {relation} {target}")
        case {"role": _, "content": _}:
            raise BadInput(IS_A_CHAT)
        case {"key": str(name), "value": str(value)}:
            yield f"{_in_words(name)}: {value}"
        case _:
            yield from _texts_under_a_usual_key(record)


def _texts_under_a_usual_key(record: dict[str, Any]) -> list[str]:
    for key in TEXT_KEYS:
        text = record.get(key)
        if isinstance(text, str):
            return [note.text for note in read_notes(text)] if "\n" in text.strip() else [text]
    if any(key in record for key in _CHAT_KEYS) or record.get("type") == "session":
        raise BadInput(IS_A_CHAT)
    raise BadInput(f"text is missing: it is looked for under the keys {', '.join(TEXT_KEYS)}")


def _said_on(record: dict[str, Any]) -> str | None:
    for key in DATE_KEYS:
        day = date_of(record.get(key))
        if day:
            return day.isoformat()
    return None


def _in_words(name: str) -> str:
    return name.replace("_", " ")
