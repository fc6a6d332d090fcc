"""Writes a plan into a chat. Equal plans give equal bytes, which is what keeps llama-server's cache."""

from memcommon.markup import defuse
from memcommon.profiles import Place
from memproxy.pipeline.commands import without_our_answers
from memproxy.prompt.chat import Chat, Message, is_system, is_text
from memproxy.prompt.plan import Note, Plan, as_text

BLOCK = 'Facts that the user has told you about themselves ("I" and "my" mean the user):\n{facts}'
BESIDE: dict[Place, str] = {
    "user": "Facts about me:\n{facts}\n\nMy question: ",
    "system": "About me:\n{facts}\n\n",  # terse, because it is read while the operator waits
}
CONTEXT = "\n\n[About this question, worked out automatically and possibly imperfect]\n{context}"


def placed(chat: Chat, plan: Plan, place: Place) -> Chat:
    """The chat as the model should get it; the same object if that needs no change."""
    messages = without_our_answers(chat.messages)
    for note in plan.notes:
        messages[note.at] = _wrapped(messages[note.at], *around(note, place))
    if plan.block and is_system(messages[0]):
        messages[0] = _wrapped(messages[0], "", ("\n\n" if messages[0].get("content") else "") + block_text(plan))
    elif plan.block:
        messages.insert(0, {"role": "system", "content": block_text(plan)})
    return chat if messages == chat.messages else chat.with_messages(messages)


def block_text(plan: Plan) -> str:
    return BLOCK.format(facts=defuse(as_text(plan.block)))


def around(note: Note, place: Place) -> tuple[str, str]:
    """The text before a question and the text after it."""
    before = BESIDE[place].format(facts=defuse(as_text(note.facts))) if note.facts else ""
    return before, CONTEXT.format(context=defuse(note.context)) if note.context else ""


def describe(chat: Chat, plan: Plan) -> str:
    """Where the memory went, in the manual's words."""
    count = f"({len(plan.facts)} {'entry' if len(plan.facts) == 1 else 'entries'})"
    if plan.block and is_system(chat.messages[0]):
        return f"memory added to the page's system message {count}"
    if plan.block:
        return f"memory added as a new system message {count}"
    return f"memory added in front of the latest user message {count}" if plan.facts else "no memory to add"


def _wrapped(message: Message, before: str, after: str) -> Message:
    content = message.get("content") or ""
    if isinstance(content, str):
        return message | {"content": before + content + after}
    parts = list(content)
    if before and is_text(parts[0]):
        # As one part, the prompt begins as it would without attachments, and so as it was read ahead.
        parts[0] = parts[0] | {"text": before + parts[0]["text"]}
    elif before:
        parts.insert(0, {"type": "text", "text": before})
    if after:
        parts.append({"type": "text", "text": after})
    return message | {"content": parts}
