"""The syntax of the commands that the proxy answers in a chat, and the wording of its receipts.

The proxy writes receipts, and reads them again when they come back as history. The proposer reads them in transcripts,
where a command that was carried out must not bring a forgotten fact back.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memcommon.envelope import without_envelope
from memcommon.text import normalize

Verb = Literal["remember", "forget", "replace", "expire", "show"]


class Command(NamedTuple):
    verb: Verb
    argument: str  # the fact to save, what to forget, or the last day of an entry that expires
    line: str  # all that was typed
    in_prose: bool = False  # It was a sentence such as "Forget what I said about Orla", which never erases.
    ids: tuple[int, ...] = ()  # the old and the new entry of a `replace:`, or the entry of an `expire:`


class Numbers(NamedTuple):
    """The argument of a `forget:` that holds only numbers."""

    ids: list[int]
    # "marked" (`#12`, `entry 12`) can only be an id, and "bare" (`12`) may also be a house number.
    # "figure" is written as no id is, with a thousands separator (`1,200`) or a leading zero (`0042`).
    form: Literal["marked", "bare", "figure"]


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


# --- Commands

_COMMAND = _pattern(r"(remember|forget) [^\S\n]* [:：]")
# These two count only in full, since "replace: x with y" is also an everyday request to a model.
_REPLACE = _pattern(r"replace\ ?[:：]\ ? \#(?P<old>[0-9]{1,18})\ with\ \#?(?P<new>[0-9]{1,18})")
_EXPIRE = _pattern(r"expire\ ?[:：]\ ? \#(?P<id>[0-9]{1,18})\ (?:after\ |on\ )? (?P<day>\S+)")
_MAX_SENTENCE_CHARS = 300

_POLITELY = r"(?: (?:ok|okay|oh|also|and|now|please|hey) ,?\ )* (?: (?:can|could|would|will)\ you\ (?:please\ )? )?"
_REMEMBER = _pattern(
    rf"""{_POLITELY} (?: remember | (?:don't|do\ not)\ forget ) (?: [,:：] | \ this: )?
    \ (?P<that>that\ )? (?P<rest>.+)"""
)
_REMEMBER_THAT = _pattern(rf"(?P<rest>.+?) [,.]\ {_POLITELY} remember\ (?P<that>that|this)")
_FORGET = _pattern(rf"{_POLITELY} forget\ (?P<rest>.+)")
_SHOW = _pattern(
    rf"""{_POLITELY} (?: so,?\ )?
    (?: do\ you\ (?:know|remember)\ anything
      | what\ (?:all\ |else\ )? (?: do\ you\ (?:know|remember) | have\ you\ (?:saved|stored|remembered|learned) )
      | (?:tell|show)\ me\ (?:what|everything|all) (?:\ that)? \ you\ (?:know|remember) )
    \ about\ me (?:\ so\ far)?"""
)
_CLOSING = _pattern(r"(?: [,.!]?\ please | [,.!]\ (?:thanks|thank\ you) )? \ ? [.!?]* $")
_ASKS_FOR_HELP = _pattern(r"\b(?:can|could|would|will)\ you\ (?:please\ )?(?:remember|forget)\b")

_ABOUT_THE_OPERATOR = _pattern(r"(?:i|we)(?:'\w+)?\ \S | (?:my|our)\ \S+\ \S | (?:\S+\ ){1,3}(?:is|are)\ (?:my|our)\ ")
_NOUN_PHRASE_ONLY = _pattern(r"(?:my|our)\b (?!.*\b(?:is|are|was|were|has|have|lives?|works?|likes?|loves?|hates?)\b)")
# These show that a sentence steers the task at hand, or goes on to ask for something.
_ABOUT_THE_TASK = _pattern(
    r"""\b(?: your? | above | earlier | previous(?:ly)? | this(?!\ (?:year|month|week|spring|summer|autumn|winter))
            | these | output | role.?play(?:ing)?
            | the\ (?:answer|response|reply|result|code|function|script|file|text|list|format) )\b
      | ^(?:i|we)(?:'ve|\ have|\ just|\ already)*\ (?:asked|said|told|mentioned|discussed|talked|agreed|decided)\b
      | ^(?:i|we)(?:\ only|\ still)?\ (?:need|want)\ (?:it|them|that)\b
      | ^we(?:'re|\ are|\ were)?\ (?:need|must|should|want|have\ to|can't|cannot|using|talking|working|trying)\b
      | \bwhen\ \w+ing\b"""
)
_GOES_ON = _pattern(
    r"""[?;] | (?<!\b[dm][rs]) (?<!\bst|\brd) (?<!\bmrs) (?<!\b\w) [.!]\ \S | \binstead\b | \bfor\ now\b
      | [,-]\ so\b
      | (?: [,:–—-] | \b(?:and|so|then|but) ) \ (?: please | just | now | let's | don't | what | which | how | can\ you
        | tell | give | show | help | suggest | recommend | explain | rewrite | redo | answer | try | start | continue
        | (?:write|make|find|plan|list|use|keep)\ (?:me|it|that|some) | (?:write|plan|list)\ an? )\b"""
)
_ABOUT = _pattern(
    r"""(?: everything | anything | all (?:\ of\ that|\ that)? | what | the\ (?:facts?|things?|stuff|entry|entries) )\s+
        (?: (?:that\s+)? (?: i(?:'ve|\ have)?\s+(?:said|told\ you|wrote) | you\s+know ) \s+ )? about\s+
      | (?:that\s+)? i\s+ (?:ever\s+)? mentioned\s+
      | about\s+ (?= (?:my|our|me)\b | (?-i:[A-Z][a-z]) )  # "Forget about speed" steers the task"""
)
_THAT_I = _pattern(r"that\s+(?=(?:i|my|we|our)\b)")
_NO_SUBJECT = _pattern(r"(?:it|that|this|them|those|the\ (?:rest|last\ \w+))$")

_NUMBER_LIST = _pattern(r"(?:entry\ |entries\ )? \#?[0-9]{1,18} (?: (?:[\s,、]+|,?\ and\ ) \#?[0-9]{1,18} )* [.。]?")
_MAX_NUMBER_LIST_CHARS = 10_000
_FIGURE = re.compile(r"\b0|[0-9],[0-9]{3}\b")


def parse_command(typed: str) -> Command | None:
    """Return the command that a message gives, or None if the message is for the model."""
    line = without_envelope(typed).strip()
    opening = _COMMAND.match(line)
    if opening is None:
        return _parse_sentence(line)
    argument = line[opening.end() :].strip()
    if opening[1].lower() == "remember":
        return Command("remember", _after(_THAT_I, argument), line)
    return Command("forget", argument, line)


def parse_numbers(command: Command) -> Numbers | None:
    """Return the ids that a forget may mean, or None if it can only mean words."""
    if command.in_prose or len(command.argument) > _MAX_NUMBER_LIST_CHARS:
        return None
    argument = normalize(command.argument, "NFKC")
    if not _NUMBER_LIST.fullmatch(argument):
        return None
    ids = list(dict.fromkeys(map(int, re.findall("[0-9]+", argument))))
    if _FIGURE.search(argument):
        return Numbers(ids, "figure")
    if argument[0].isdigit():
        return Numbers(ids, "bare")
    return Numbers(ids, "marked")


def subject_of(argument: str) -> str:
    """Return what a forget is about: "my brother", for "everything about my brother"."""
    return _after(_THAT_I, _after(_ABOUT, argument.replace("’", "'")))


def _parse_sentence(line: str) -> Command | None:
    """Read a command that must be the whole message, and one short line."""
    if len(line) > _MAX_SENTENCE_CHARS or "\n" in line:
        return None
    as_typed = " ".join(line.split())
    sentence = _CLOSING.sub("", as_typed.replace("’", "'"), count=1)
    request = _REPLACE.fullmatch(sentence)
    if request:
        return Command("replace", "", line, ids=(int(request["old"]), int(request["new"])))
    request = _EXPIRE.fullmatch(sentence)
    if request:
        return Command("expire", request["day"], line, ids=(int(request["id"]),))
    if _SHOW.fullmatch(sentence):
        return Command("show", "", line, in_prose=True)
    if as_typed.endswith("?") and not _ASKS_FOR_HELP.search(sentence):
        return None

    request = _REMEMBER.fullmatch(sentence) or _REMEMBER_THAT.fullmatch(sentence)
    if request and _is_plain_statement(request["rest"], follows_that=bool(request["that"])):
        return Command("remember", as_typed[request.start("rest") : request.end("rest")], line, in_prose=True)
    request = _FORGET.fullmatch(sentence)
    if request and _names_a_subject(request["rest"]):
        return Command("forget", request["rest"], line, in_prose=True)
    return None


def _is_plain_statement(text: str, *, follows_that: bool) -> bool:
    if not _ABOUT_THE_OPERATOR.match(text):
        return False
    if _NOUN_PHRASE_ONLY.match(text) and not follows_that:
        return False
    return not _ABOUT_THE_TASK.search(text) and not _GOES_ON.search(text)


def _names_a_subject(text: str) -> bool:
    subject = subject_of(text)
    if subject == text and not text.lower().startswith("my "):
        return False
    return not (_NO_SUBJECT.match(subject) or _ABOUT_THE_TASK.search(subject) or _GOES_ON.search(subject))


def _after(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    return text[found.end() :] if found else text


# --- Receipts

# A receipt is known by its wording, since it carries the proxy's name only if the client named no model.
# The asterisks are gone where a chat was copied from the screen.
_RECEIPT = re.compile(
    r"""\s*(\*\*|)(?:
        (?:Saved|Already\ saved)\1\ as\ entry\ (?P<id>[0-9]{1,18}):
      | Not\ saved\1:
      | Forgotten\1:\ entr(?:y|ies)\ [0-9]
      | Not\ forgotten\1\ completely:
      | Nothing\ forgotten\1(?:[:.]|\ yet\.)
      | Changed\1:\ entry\ [0-9] | Not\ changed\1:
      | In\ memory\1:\ (?:[0-9,]+\ entr(?:y|ies)|unknown)\b
    )""",
    re.VERBOSE,
)


def is_receipt(text: str) -> bool:
    return _RECEIPT.match(text) is not None


def is_forget_receipt(text: str) -> bool:
    return text.startswith(("**Forgotten**", "**Not forgotten**"))


def was_carried_out(typed: str, reply: str) -> bool:
    """Tell a command that the proxy answered from the same words said to a model."""
    return is_receipt(reply) and parse_command(typed) is not None


def saved_id(receipt: str) -> int | None:
    """Return the id of the entry that a receipt says was saved, now or before."""
    found = _RECEIPT.match(receipt)
    if found and found["id"]:
        return int(found["id"])
    return None


def saved(entry_id: int, text: str, *, is_new: bool) -> str:
    outcome = "Saved" if is_new else "Already saved"
    return f"**{outcome}** as entry {entry_id}: {literal(text)}"


def not_saved(reason: str) -> str:
    return f"**Not saved**: {reason}."


def forgotten(ids: Sequence[int]) -> str:
    """The text is not repeated, since the front end would keep it in its history."""
    noun = "entry" if len(ids) == 1 else "entries"
    return f"**Forgotten**: {noun} {', '.join(map(str, ids))}."


def not_forgotten(reason: str) -> str:
    return f"**Not forgotten** completely: {reason}."


def nothing_forgotten(reason: str) -> str:
    return f"**Nothing forgotten**: {reason}."


def changed(entry_id: int, how: str) -> str:
    return f"**Changed**: entry {entry_id} {how}."


def not_changed(reason: str) -> str:
    return f"**Not changed**: {reason}."


def in_memory(count: int) -> str:
    noun = "entry" if count == 1 else "entries"
    return f"**In memory**: {count:,} {noun}."


def memory_unknown(reason: str) -> str:
    return f"**In memory**: unknown, because {reason}."


def literal(text: str) -> str:
    """Return the text as a Markdown code span, in which nothing is markup."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    if longest_run == 0:
        return f"`{text}`"
    fence = "`" * (longest_run + 1)
    return f"{fence} {text} {fence}"
