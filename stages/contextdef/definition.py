"""A question's subject, intent and terms: the shape in which the model must give them, and how they are read."""

import json
import re
from typing import NamedTuple

from memcommon.text import fold

PHRASE_CHARS = 60
TERM_CHARS = 30
MAX_TERMS = 5
ADDED_MARK = "[+]"

# A JSON schema would let the model spend its time on white space.
GRAMMAR = rf"""
root ::= "{{\"subject\":" phrase ",\"intent\":" phrase ",\"terms\":[" term ("," term){{0,{MAX_TERMS - 1}}} "]}}"
phrase ::= "\"" first char{{0,{PHRASE_CHARS - 1}}} "\""
term ::= "\"" first char{{0,{TERM_CHARS - 1}}} "\""
first ::= [^ ,:"\\\x00-\x1f]
char ::= [^"\\\x00-\x1f]
""".lstrip()

# A letter or digit of a script that puts spaces between words.
_SPACED = r"[^\W_\u0e00-\U0010ffff]"


class Definition(NamedTuple):
    subject: str
    intent: str
    key_terms: list[str]  # found in the question
    added_terms: list[str]  # the model's own

    @property
    def terms(self) -> list[str]:
        return [*self.key_terms, *(f"{term} {ADDED_MARK}" for term in self.added_terms)]

    @property
    def context(self) -> str:
        """Only this reaches the chat's model. The intent and the added terms are guesses, which could mislead it."""
        lines = {"Subject": self.subject, "Key terms": ", ".join(self.key_terms)}
        return "\n".join(f"{title}: {text}" for title, text in lines.items() if text)

    def as_results(self) -> dict[str, object]:
        return self._asdict() | {"terms": self.terms, "context": self.context}


def parse_definition(answer: str, question: str) -> Definition:
    """Read the answer, or raise ValueError. The grammar's bounds are applied again, since a server may ignore it."""
    match json.loads(answer):
        case {"subject": str(subject), "intent": str(intent), "terms": list(given)}:
            tidied = (_tidy(term, TERM_CHARS) for term in given[:MAX_TERMS] if isinstance(term, str))
            terms = {fold(term): term for term in tidied if term}
            asked = fold(question)
            found = [term for term in terms if _occurs(term, asked)]
            # "chain" beside "bike chains" would only give the chat's model more to read.
            key = [terms[term] for term in found if not any(_occurs(term, other) for other in found if other != term)]
            added = [terms[term] for term in terms if term not in found]
            return Definition(_tidy(subject, PHRASE_CHARS), _tidy(intent, PHRASE_CHARS), key, added)
    raise ValueError("no subject, intent and terms")


def _tidy(text: str, limit: int) -> str:
    """Make the text one printable line. Text that fills the limit was cut off there, so its last word is dropped."""
    words = "".join(char if char.isprintable() else " " for char in text[:limit]).split()
    return " ".join(words[:-1] if len(text) >= limit and len(words) > 1 else words).strip(" ,;:")


def _occurs(term: str, question: str) -> bool:
    """Whether the term is there as whole words, or in the plural: "cat" is in "my cats", and not in "category"."""
    start = f"(?<!{_SPACED})" if re.match(_SPACED, term[:1]) else ""
    end = f"(?:e?s)?(?!{_SPACED})" if re.match(_SPACED, term[-1:]) else ""
    return any(map(str.isalnum, term)) and bool(re.search(start + re.escape(term) + end, question))
