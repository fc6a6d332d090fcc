"""What the operator should know before approving a proposal."""

import re

from memproposer.passages import Passage, Statement

UNKNOWN_SPEAKER = "The speaker is unknown: nothing in this file shows whose words these are."
UNLIKELY = "This does not read much like a lasting fact about you."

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


def warnings_about(passage: Passage, quote: slice) -> list[str]:
    """Return the warnings that follow from where the quote stands."""
    frames = [frame for span, frame in passage.frames if span.start < quote.stop and quote.start < span.stop]
    warnings = [str(frame) for frame in dict.fromkeys(frames)]
    if isinstance(passage, Statement) and not passage.is_likely and not warnings:
        warnings.append(UNLIKELY)
    if passage.source.speaker_unknown:
        warnings.append(UNKNOWN_SPEAKER)
    return warnings


def unsupported(text: str, transcript: str) -> list[str]:
    """A real quote can carry an invented fact. That shows in names and numbers which the transcript lacks."""
    known_words = {word.casefold() for word in _WORD.findall(transcript)}
    known_numbers = set(_numbers(transcript).values())
    missing = []
    for word in _WORD.finditer(text):
        has_capital = word[0] != word[0].lower()
        if has_capital and word[0].casefold() not in known_words and not _is_opener(word):
            missing.append(f'name "{word[0]}"')
    for typed, value in _numbers(text).items():
        if value not in known_numbers and typed != "one":
            missing.append(f'number "{typed}"')
    return [f"The {what} is not in this part of the transcript." for what in dict.fromkeys(missing)]


def _is_opener(word: re.Match[str]) -> bool:
    opens_sentence = word.string[: word.start()].rstrip()[-1:] in ("", ".", "!", "?")
    return word[0] in ("I", "User") or (opens_sentence and _OPENER.fullmatch(word[0].lower()) is not None)


def _numbers(text: str) -> dict[str, str]:
    """Map each number as it was typed to a form in which "two" equals "2" and "1,500" equals "1500"."""
    spelled = {word: _SPELLED[word] for word in _WORD.findall(text.lower()) if word in _SPELLED}
    return spelled | {typed: _THOUSANDS.sub("", typed) for typed in _NUMBER.findall(text)}
