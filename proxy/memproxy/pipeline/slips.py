"""Notices when what follows `remember:` is not a fact, such as a pasted mail that happens to begin with the word."""

import re

from memstore.entries import MAX_TEXT_CHARS

MAX_SENTENCES = 3

_FLAGS = re.IGNORECASE | re.VERBOSE
_DOCUMENT = "letter|e?-?mail|message|text|file|document|note|list|chat|conversation|answer|reply|info(?:rmation)?"
_POINTER = re.compile(
    rf"""(?: please\ )? (?: all\ (?:of\ )? )?
    (?: (?:this|that|these|those) (?: (?:\ \w+)?\ (?:{_DOCUMENT}) | \ \w+ )?
      | it (?:\ all)? | everything
      | (?: (?:see\ )?(?:the\ )? (?:above|below|following|attached|attachment) | (?:the|my|your)\ last )
        (?:\ (?:{_DOCUMENT}))?
      | (?:what|everything)\ (?:i|you|we)(?:\ just)?\ (?:said|wrote|told\ (?:you|me)|discussed) )
    (?: ,?\ (?: please | too | above | for\ (?:me|later|next\ time) ) )* [\ .!:]*""",
    _FLAGS,
)
# Three small letters come first, so that "Dr. Rao" and "J. Smith" end no sentence.
_SENTENCE_BREAK = re.compile(r"(?<=[^\W\dA-Z]{3})[.!?]\s+(?=[A-Z])|[。！？](?=.)")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_PART_OF_A_MAIL = re.compile(
    r"""^(?: from | to | subject | sent ):\ | ^>\ | ^sent\ from\ my\ | ^(?:dear|hi|hello)\ [\w\ .]{1,30},
      | (?: ^ | [.!?]\ ) (?: (?:kind\ |best\ |warm\ )?regards | best(?:\ wishes)? | (?:many\ )?thanks | thank\ you
                           | cheers | (?:yours\ )?sincerely | love ) (?: ,\s*\w | \s*\n\s*\w )""",
    _FLAGS | re.MULTILINE,
)


def why_not_a_fact(text: str) -> str | None:
    """Return the reason not to save the text, which quotes none of it, or None if it may be saved."""
    if len(text) > MAX_TEXT_CHARS:
        return None  # The store refuses it, and names the limit.
    if _POINTER.fullmatch(" ".join(text.split())):
        return "that points to other text, and only the words after `remember:` are saved. Write out the fact itself"
    if _looks_pasted(text):
        return "that looks like a pasted text. Send one fact at a time, or add a long one on the memory page"
    if text.endswith(("?", "？")):
        return "that is a question. To ask it, leave out `remember:`"
    return None


def _looks_pasted(text: str) -> bool:
    if _BLANK_LINE.search(text) or _PART_OF_A_MAIL.search(text):
        return True
    sentences = len(_SENTENCE_BREAK.findall(text)) + 1
    lines = text.count("\n") + 1
    # One sentence may be wrapped, or be a list, over any number of lines.
    return sentences > MAX_SENTENCES or (sentences > 1 and lines > 2)
