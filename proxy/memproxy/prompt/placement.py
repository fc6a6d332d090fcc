"""Writes a plan into a chat. Equal plans give equal bytes, which is what keeps llama-server's cache."""

from memcommon.markup import defuse
from memcommon.profiles import Place
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import is_system, wrapped
from memproxy.prompt.plan import Fact, Note, Plan, as_text

BLOCK = 'Facts that the user has told you about themselves ("I" and "my" mean the user):\n{facts}'
BEFORE: dict[Place, str] = {
    "user": "Facts about me:\n{facts}\n\nMy question: ",
    "system": "About me:\n{facts}\n\n",
}
AFTER = "\n\nAbout me:\n{facts}"  # terse, because it is read while the operator waits
CONTEXT = "\n\n[About this question, worked out automatically and possibly imperfect]\n{context}"


def placed(chat: Chat, plan: Plan, place: Place) -> Chat:
    """Return the chat as the model should get it, which is the same object if the plan adds nothing."""
    if not plan.block and not plan.notes:
        return chat
    messages = list(chat.messages)
    for note in plan.notes:
        messages[note.at] = wrapped(messages[note.at], *around(note, place))
    if plan.block and is_system(messages[0]):
        gap = "\n\n" if messages[0].get("content") else ""
        messages[0] = wrapped(messages[0], "", gap + block_text(plan))
    elif plan.block:
        messages.insert(0, {"role": "system", "content": block_text(plan)})
    return chat.with_messages(messages)


def block_text(plan: Plan) -> str:
    return _filled(BLOCK, plan.block)


def around(note: Note, place: Place) -> tuple[str, str]:
    """Return the text before a question and the text after it."""
    after = _filled(AFTER, note.after)
    if note.context:
        after += CONTEXT.format(context=defuse(note.context))
    return _filled(BEFORE[place], note.before), after


def describe(chat: Chat, plan: Plan) -> str:
    """Say where the memory went, in the manual's words."""
    if not plan.facts:
        return "no memory to add"
    count = "(1 entry)" if len(plan.facts) == 1 else f"({len(plan.facts)} entries)"
    if not plan.block:
        return f"memory added in front of the latest user message {count}"
    if is_system(chat.messages[0]):
        return f"memory added to the page's system message {count}"
    return f"memory added as a new system message {count}"


def _filled(template: str, facts: tuple[Fact, ...]) -> str:
    if not facts:
        return ""
    return template.format(facts=defuse(as_text(facts)))
