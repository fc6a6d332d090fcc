"""Turns a text into its hot-term array. The array depends on that text alone, never on what is stored."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from hotwords.stopwords import STOPWORDS
from memcommon.text import plain

MAX_TERMS = 64
MAX_TERM_CHARS = 48  # anything longer is a hash or a blob
TOP_WEIGHT = 100

# Term to weight, heaviest first.
Array = dict[str, int]

_ADDRESS_SCHEME = re.compile(r"https?://(?:www\.)?")
_NEGATION = re.compile(r"\b[A-Za-z]{2,6}n't\b", re.IGNORECASE)
_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)\b", re.IGNORECASE)
# Chinese and Japanese put no spaces between words. A change of script is the best sign of a boundary.
_UNSPACED = re.compile("([\u3400-\u9fff]+)|([\u30a1-\u30fa\u30fc]+)|[\u3041-\u309f]+")
_LONGEST_HAN_WORD = 4


def hot_terms(text: str) -> Array:
    """A term weighs more for being repeated, long, or shaped like a name: `llama.cpp`, `C++`, `SQLite`."""
    counts: Counter[str] = Counter()
    names = set()
    for token, count in Counter(_tokens(text)).items():
        term = token.lower()
        if _is_telling(term) and any(map(str.isalpha, term)):
            counts[term] += count
            if _looks_like_a_name(token):
                names.add(term)
    scores = {
        term: (1 + math.log(count)) * (1.5 if term in names else 1) * (1 + min(len(term), 10) / 20)
        for term, count in counts.items()
    }
    heaviest = sorted(scores, key=lambda term: -scores[term])[:MAX_TERMS]
    return {term: math.ceil(scores[term] / scores[heaviest[0]] * TOP_WEIGHT) for term in heaviest}


def words_in(text: str) -> set[str]:
    """Return whatever two texts can have in common: all terms and numbers, and the pieces of compound terms."""
    words: set[str] = set()
    for token in set(map(str.lower, _tokens(text))):
        words.update([token], re.split(r"[-._'+#]", token))
        if _UNSPACED.match(token):
            words.update(_pairs(token))
    return set(filter(_is_telling, words))


def format_array(array: Array) -> str:
    return " ".join(f"{term}:{weight}" for term, weight in array.items())


def _tokens(text: str) -> Iterator[str]:
    text = plain(text)
    for noise in (_ADDRESS_SCHEME, _NEGATION, _CLITIC):
        text = noise.sub(" ", text)
    text = _UNSPACED.sub(_space_out, text)
    # \w leaves out the vowel signs and joiners that many scripts write inside words.
    marks = "".join(sorted(char for char in set(text) if unicodedata.category(char)[0] == "M" or char == "\u200c"))
    word = rf"[^\W_]++(?:[{marks}]++[^\W_]*+)*+" if marks else r"[^\W_]++"
    return (token[0] for token in re.finditer(rf"{word}(?:[-._']{word})*+(?:\+\+\d*+(?!\w)|#(?!\w))?", text))


def _space_out(run: re.Match[str]) -> str:
    han, katakana = run[1] or "", run[2] or ""  # hiragana is mostly grammar, and is dropped
    words = _pairs(han) if len(han) > _LONGEST_HAN_WORD else [han or katakana]
    return f" {' '.join(words)} "


def _pairs(word: str) -> list[str]:
    return [word[start : start + 2] for start in range(len(word) - 1)]


def _is_telling(term: str) -> bool:
    return 1 < len(term) <= MAX_TERM_CHARS and term not in STOPWORDS


def _looks_like_a_name(token: str) -> bool:
    return any(char.isdigit() or char.isupper() or char in "._+#" for char in token[1:])
