"""Reads and edits single messages, which are in the shape of OpenAI's chat completions."""

from typing import Any

from memcommon.envelope import without_envelope

Message = dict[str, Any]

# Under this key a dialect keeps the client's own form of a message or a tool, to send it on unchanged.
NATIVE = "memproxy_native"
TASK_HEADING = "### Task:"  # Open WebUI starts its own prompts with this

_ATTACHMENT = "\n\n--- "  # the page heads each attached file, PDF or paste "--- File: name ---" or the like


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("role"), str):
        return False
    return isinstance(value.get("content"), str | list | None)


def is_system(message: Message) -> bool:
    return message["role"] in ("system", "developer")


def is_text(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)


def has_media(message: Message) -> bool:
    content = message.get("content")
    return isinstance(content, list) and not all(map(is_text, content))


def texts_of(message: Message) -> list[str]:
    content = message.get("content") or ""
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content if is_text(part)]


def whole_text(message: Message) -> str:
    return "\n".join(texts_of(message))


def typed_text(message: Message) -> str:
    """Return what the speaker said, without attachments, documents or a front end's envelope."""
    if message["role"] != "user":
        return whole_text(message)
    return "\n".join(typed for typed, _ in _split_parts(message) if typed)


def attached_text(message: Message) -> str:
    return "\n".join(attached for _, attached in _split_parts(message) if attached)


def wrapped(message: Message, before: str, after: str) -> Message:
    content = message.get("content") or ""
    if isinstance(content, str):
        return message | {"content": before + content + after}
    # Joined to the text beside them, our words give the same prompt as they would without attachments.
    parts = list(content)
    if before and not is_text(parts[0]):
        parts.insert(0, {"type": "text", "text": ""})
    if after and not is_text(parts[-1]):
        parts.append({"type": "text", "text": ""})
    if before:
        parts[0] = parts[0] | {"text": before + parts[0]["text"]}
    if after:
        parts[-1] = parts[-1] | {"text": parts[-1]["text"] + after}
    return message | {"content": parts}


def without_native(item: Any) -> Any:
    if isinstance(item, dict) and NATIVE in item:
        return {key: value for key, value in item.items() if key != NATIVE}
    return item


def _split_parts(message: Message) -> list[tuple[str, str]]:
    """Split each text into the typed words and the attached ones."""
    has_parts = isinstance(message.get("content"), list)
    pairs = []
    for text in texts_of(message):
        if has_parts and text.startswith(_ATTACHMENT):
            pairs.append(("", text))
        elif text.startswith(TASK_HEADING) and "</context>" in text:
            pairs.append(_split_document_question(text))
        else:
            pairs.append((without_envelope(_without_file_list(text)), ""))
    return pairs


def _split_document_question(text: str) -> tuple[str, str]:
    # The last closing tag counts, so that a document cannot pose as the operator.
    head, _, typed = text.rpartition("</context>")
    if "<user_query>" in typed:
        typed = typed.partition("<user_query>")[2].partition("</user_query>")[0]
    return _without_file_list(typed.strip()), head.partition("<context>")[2]


def _without_file_list(text: str) -> str:
    """Open WebUI names the attached files before the typed words."""
    if text.startswith("<attached_files>") and "</attached_files>" in text:
        return text.partition("</attached_files>")[2].lstrip()
    return text
