"""Finds which of some hundreds of listed phrases a text holds, several times quicker than one large pattern would.

A list has phrases in lower case, with commas or line ends between them. Within a phrase:

    a/b     either word
    allerg* any word that starts so; *statin any that ends so
    #       a number
    ...     up to three words
    I       the operator as the subject: "I", "we now", "the user", or nothing, as in "Lives in Cork"
    MY      the operator as the owner: "my", "our new", "the user's", or nothing, as in "Name: Tom"
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

Label = TypeVar("Label", bound=Hashable)

_KEY_LETTERS = 4
_KEY = re.compile(rf"\b\w{{1,{_KEY_LETTERS}}}")
_LEAD_INS = {
    "I": r"(?:^|\b(?:i|we|user)\W+(?:\w+\W+){0,2})",
    "MY": r"(?:^|\b(?:my|our|user\Ws)\W+)(?:(?:new|current|main|first|full|preferred)\W+)?",
    "...": r"(?:\w+\W+){0,3}",
    "#": r"\b\d+\W*",
}


class Phrases(Generic[Label]):
    """Each phrase is filed under the first letters of its longest word, and tried only on texts that have those."""

    def __init__(self, lists: Mapping[Label, str]) -> None:
        filed: dict[tuple[str, Label], list[str]] = defaultdict(list)
        for label, listed in lists.items():
            for phrase in re.split(r"[,\n]", listed):
                words = phrase.split()
                for key in _keys(words):
                    filed[key, label].append(_pattern(words))
        self._by_key: dict[str, list[tuple[Label, str]]] = defaultdict(list)
        for (key, label), patterns in filed.items():
            self._by_key[key].append((label, "|".join(patterns)))
        self._compiled: dict[str, list[tuple[Label, re.Pattern[str]]]] = {}

    def labels(self, text: str) -> set[Label]:
        """The labels of the lists that have a phrase in the text."""
        text = text.lower()
        keys = self._by_key.keys() & ["", *_KEY.findall(text)]
        return {label for key in keys for label, pattern in self._patterns(key) if pattern.search(text)}

    def _patterns(self, key: str) -> list[tuple[Label, re.Pattern[str]]]:
        # Compiling them all at once would add a tenth of a second to every command.
        if key not in self._compiled:
            self._compiled[key] = [(label, re.compile(pattern)) for label, pattern in self._by_key[key]]
        return self._compiled[key]


def _keys(words: list[str]) -> set[str]:
    """The keys to file a phrase under. The empty key, for one with no fixed start of a word, is tried on every text."""
    if not words:
        return set()
    choices = [word.split("/") for word in words if word not in _LEAD_INS]
    longest = max(choices, key=lambda forms: min(map(len, forms)))
    keys = {form[:_KEY_LETTERS] for form in longest}
    return {""} if any("*" in key for key in keys) else keys


def _pattern(words: list[str]) -> str:
    pattern = ""
    for word in words:
        if word in _LEAD_INS:
            pattern += _LEAD_INS[word]
        else:
            forms = word.replace("*/", r"\w*/").replace("/", "|")
            start = "" if word.startswith("*") or pattern.endswith(_LEAD_INS["#"]) else r"\b"
            end = r"\w*" if word.endswith("*") else r"\b"
            pattern += rf"{start}(?:{forms.strip('*')}){end}\W*"
    return pattern
