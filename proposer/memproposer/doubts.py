"""A real quote can carry an invented fact. Names and numbers are where that shows."""

import re

_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
_SPELLED = {
    word: str(value)
    for words, values in (
        ("one two three four five six seven eight nine ten eleven twelve", range(1, 13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 101, 10)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
# What a fact opens with when it does not open with a name.
_OPENER = re.compile(
    r"i|my|we|our|the|an?|he|she|it|they|his|her|their|you|your|user|operator|in|on|at|for|do|never|always|is|ha(s|ve)"
    r"|(live|work|use|run|own|like|dislike|love|prefer|want|need|speak|keep|play|call)s?"
)


def doubts(text: str, chunk: str) -> list[str]:
    """A warning for each name and number in the text that the chunk lacks."""
    known_words = {word.casefold() for word in _WORD.findall(chunk)}
    known_numbers = set(_numbers(chunk).values())
    names = [
        word[0]
        for word in _WORD.finditer(text)
        if word[0] != word[0].lower() and word[0].casefold() not in known_words and not _is_opener(word)
    ]
    numbers = [typed for typed, value in _numbers(text).items() if value not in known_numbers and typed != "one"]
    return [
        f'The {what} "{typed}" is not in this part of the transcript.'
        for what, found in (("name", names), ("number", numbers))
        for typed in dict.fromkeys(found)
    ]


def _is_opener(word: re.Match[str]) -> bool:
    opens_sentence = word.string[: word.start()].rstrip()[-1:] in ("", ".", "!", "?")
    return word[0] in ("I", "User") or (opens_sentence and _OPENER.fullmatch(word[0].lower()) is not None)


def _numbers(text: str) -> dict[str, str]:
    """Each number as it was typed, with a form in which "two" equals "2" and "1,500" equals "1500"."""
    spelled = {word: _SPELLED[word] for word in _WORD.findall(text.lower()) if word in _SPELLED}
    return spelled | {typed: _THOUSANDS.sub("", typed) for typed in _NUMBER.findall(text)}
