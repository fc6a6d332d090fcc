"""Brings texts into the forms in which they are compared."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

# Normalising sorts each run of accents, in quadratic time. Unicode's stream-safe limit is 30 in a run.
# The half-width voicing marks count as letters, but become accents.
_FULL_RUN_OF_MARKS = re.compile(r"((?:[^\w\s]|[\uff9e\uff9f]){30})")
_PLAIN_MARKS = {"‘": "'", "’": "'", "“": '"', "”": '"', "\u2010": "-", "\u00ad": ""}
_FULL_STOPS = ".。।۔"
_ENGLISH_ENDING = re.compile(r"(?:(?<=...)(?:ie[sd]|ing|e[sd]|(?<!s)s|[ye])|(?<=.....)(?:ic|ions?|anc[ey]|ant))$")


def normalize(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """This is `unicodedata.normalize` in linear time, however many accents are stacked on one letter."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _FULL_RUN_OF_MARKS.split(text))


def plain(text: str) -> str:
    """Replace typographic variants, such as curly quotes, ligatures and full-width letters. Case and spacing stay."""
    text = normalize(text, "NFKC")
    for mark, replacement in _PLAIN_MARKS.items():
        text = text.replace(mark, replacement)
    return text


def fold(text: str) -> str:
    """Two texts fold alike if they differ only in typography, letter case or spacing."""
    return " ".join(plain(text).casefold().split())


def fold_statement(text: str) -> str:
    """Two statements are the same if they fold alike, apart from a final full stop."""
    return fold(text).rstrip(f"{_FULL_STOPS} ")


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Return the start that a folded word's forms share: "allerg" for allergy, allergies and allergic.

    It is rough on purpose, and needs no knowledge of the language.
    """
    if not word.isalpha():
        return word
    if word.isascii():
        return _ENGLISH_ENDING.sub("", word)
    is_korean = "가" <= word[0] <= "힣"  # one of its characters is a whole syllable
    return word[:2] if is_korean else word[:5]
