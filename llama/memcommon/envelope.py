"""Some front ends put an envelope before each message: a timestamp, or JSON about the sender."""

import json
import re

_FLAGS = re.IGNORECASE | re.VERBOSE
_MAX_ENVELOPE_CHARS = 8_000
_DATE = r"(?: \d{4}[-/]\d\d?[-/]\d\d? | \d\d?[./]\d\d?[./]\d{2,4} | [a-z]{3}\ \d\d?,\ \d{4} | [a-z]{3}\ \d{4} )"
_MOMENT = rf"[^\[\]\n]{{0,60}}? {_DATE} [^\[\]\n]{{1,6}}? \d\d?:\d\d [^\[\]\n]{{0,40}}"
_TIMESTAMP = re.compile(rf"\s* (?: \[{_MOMENT}\] | current\ (?:date|time) {_MOMENT} \n )", _FLAGS)
_JSON_LABEL = re.compile(r"\s*+ [^\n{]{0,60} \( [^\n)]{0,30} (?:untrusted|metadata) [^\n)]{0,30} \):", _FLAGS)
_OPENING_FENCE = re.compile(r"\s* (?: ```(?:json)? \s* )?", _FLAGS)
_CLOSING_FENCE = re.compile(r"[ ]*\r?\n```(?!\w)")
_ENVELOPE_KEYS = {"sender", "sender_id", "message_id", "chat_id", "conversation_id", "channel", "timestamp"}


def without_envelope(text: str) -> str:
    """Return the typed words of a message."""
    head = text[:_MAX_ENVELOPE_CHARS]
    start = 0
    while True:
        end = _end_of_timestamp(head, start) or _end_of_json(head, start)
        if end is None:
            break
        start = end
    if start == 0:
        return text
    return text[start:].lstrip() or text


def _end_of_timestamp(text: str, start: int) -> int | None:
    found = _TIMESTAMP.match(text, start)
    return found.end() if found else None


def _end_of_json(text: str, start: int) -> int | None:
    after_label = _skip(_JSON_LABEL, text, start)
    opening = _skip(_OPENING_FENCE, text, after_label)
    if not text.startswith(("{", "["), opening):
        return None
    try:
        value, end = json.JSONDecoder().raw_decode(text, opening)
    except (ValueError, RecursionError):
        return None
    # JSON that the operator pasted is part of the question.
    is_labelled = after_label > start
    if is_labelled or (isinstance(value, dict) and len(_ENVELOPE_KEYS.intersection(value)) >= 2):
        return _skip(_CLOSING_FENCE, text, end)
    return None


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
