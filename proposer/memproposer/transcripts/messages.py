"""Reads one message of a JSON export. Programs differ mostly in the names of the same few fields."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memcommon.file_dates import moment_of
from memcommon.text import fold_statement

Json = dict[str, Any]

_ROLE_KEYS = ("role", "sender", "author", "from", "speaker")
_OPERATOR_FLAGS = ("isCreatedByUser", "is_user", "isUser")
_TEXT_KEYS = ("content", "text", "parts", "message", "say", "value", "mes")
_ID_KEYS = ("uuid", "messageId", "id", "_id")
_PARENT_KEYS = ("parent", "parentId", "parent_message_uuid", "parentMessageId", "parent_response_id")
_TIME_KEYS = ("create_time", "created_at", "createdAt", "inserted_at", "timestamp", "time", "send_date", "date")
_OPERATOR_ROLES = ("user", "human", "prompt", "you", "me")
_OTHER_ROLES = ("assistant", "system", "developer", "tool", "model", "ai", "bot", "gpt", "response")


class Message(NamedTuple):
    by_operator: bool
    parts: list[str]
    attached_chars: int = 0
    id: Any = None
    parent: Any = None
    time: datetime | None = None

    @property
    def chars(self) -> int:
        return sum(map(len, self.parts)) + self.attached_chars


def is_message(item: Any) -> bool:
    if not isinstance(item, dict) or item.keys().isdisjoint(_ROLE_KEYS + _OPERATOR_FLAGS):
        return False
    return item.get("role") == "assistant" or not item.keys().isdisjoint(_TEXT_KEYS)


def read_messages(rows: Sequence[Json]) -> list[Message]:
    """Raise ValueError if the speakers have names that do not tell who the operator is."""
    messages = [read_message(row) for row in rows]
    if not any(message.by_operator for message in messages):
        roles = {_role(row) for row in rows}
        if not roles.issubset(_OTHER_ROLES):
            raise ValueError("no speaker is known to be the operator")
    return messages


def read_message(row: Json) -> Message:
    if "versions" in row:  # LM Studio keeps each edit of a message.
        row = row["versions"][row.get("currentlySelected") or 0]
    by_operator = _role(row) in _OPERATOR_ROLES
    if row.get("type") == "root" or row.get("isSynthetic") or row.get("is_system"):
        by_operator = False
    attachments = [*(row.get("attachments") or []), *_list_in(row.get("extra"))]
    if by_operator and row.keys().isdisjoint(_TEXT_KEYS) and not attachments and "driveDocument" not in row:
        raise ValueError("the operator's words are under an unknown key")
    return Message(
        by_operator,
        text_parts(first_of(row, _TEXT_KEYS)),
        sum(len(first_of(file, ("extracted_content", "content")) or "") for file in attachments),
        first_of(row, _ID_KEYS),
        first_of(row, _PARENT_KEYS),
        time_of(row),
    )


def text_parts(content: Any) -> list[str]:
    """Return the text in a string, or in a list of strings and typed blocks."""
    parts = []
    for part in _list_in(content) or [content]:
        match part:
            case str(text):
                parts.append(text)
            case {"text": str(text) | {"value": str(text)}} if part.get("type", "text") in ("text", "input_text"):
                parts.append(text)
    return parts


def time_of(row: Json) -> datetime | None:
    value = first_of(row, _TIME_KEYS)
    match value:
        case {"$date": {"$numberLong": inner}} | {"$date": inner}:  # MongoDB's notation, in Grok's export
            return moment_of(inner)
    return moment_of(value)


def first_of(row: Json, keys: Iterable[str]) -> Any:
    for key in keys:
        if row.get(key):
            return row[key]
    return None


def _role(row: Json) -> str:
    for flag in _OPERATOR_FLAGS:
        if flag in row:
            return "user" if row[flag] is True else "assistant"
    role = first_of(row, (*_ROLE_KEYS, "type")) or ""
    if isinstance(role, dict):
        role = role["role"]
    return fold_statement(str(role))


def _list_in(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
