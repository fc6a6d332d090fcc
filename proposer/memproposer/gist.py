"""Reduces a fact to what it says, so that its paraphrases are known as repeats.

This goes by words and not by the embedder, to which "my son" and "my daughter" are as close as two paraphrases.
A fact that is wrongly taken for a repeat is lost, while a repeat that is missed costs one more card.
"""

import re

from memcommon.text import fold

_WORD = re.compile(r"\w+(?:[.,']\w+)*[+#]*")
_REWRITES = [
    (re.compile(rf"\b(?:{pattern})\b"), replacement)
    for pattern, replacement in [
        (r"(?:the )?(?:user|operator)(?:'s)?", "i"),
        (r"can't|cannot", "can not"),
        (r"can not (?:stand|bear)|do(?:n't| not|esn't|es not) (?:like|enjoy)|hates?|detests?|loathes?", "dislike"),
        (r"(?:do|does|is|are|have|has)n't|dont|never", "not"),
        # "I have a doctor" is not "I am a doctor".
        (r"(?:have|has|got|owns?|keeps?) an?(?!.{0,40}(?:named|called|allergy))", "possess"),
        (r"work(?:s|ing)? as|by (?:trade|profession)|for a living|(?:job|profession|occupation) is", ""),
        (r"(?:work(?:s|ing)?|employed) (?:at|for|by)", "employer"),
        (r"(?:based|living|lives|resides?|residing|home is|resident) (?:in|of)", "live in"),
        (r"years? old|aged|name is|name's|is called|called|named|go by", ""),
        (r"(?:big |huge )?fan of|loves?|enjoys?|adores?|fond of", "like"),
        (r"allergies|allergic", "allergy"),
        (r"diabetic", "diabetes"),
        (r"asthmatic", "asthma"),
        (r"kids?|children", "child"),
        (r"mum|mom", "mother"),
        (r"dad", "father"),
        (r"teacher|teaches", "teach"),
        (r"favorite", "favourite"),
        (r"suffers? from|these days", ""),
    ]
]
_FILLER = re.compile(
    r"i|i'?m|i'?ve|my|we|we're|we've|our|an?|the|am|is|are|be|being|ha(ve|s)|got|do|does|owns?|keeps?"
    r"|to|of|in|on|at|as|and|that|who|also|too|really|very|just|still|currently|now|actually"
)
# With one of these, the order of the other words matters: "tea over coffee".
_ORDERING = re.compile(
    r"\b(?:prefers?|over|than|instead|not|from|before|after|but|and [a-z]+ [a-z]+ [a-z]+)\b", re.IGNORECASE
)
_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_DIGITS = {word: str(value) for value, word in enumerate(_NUMBERS)}
_NAME = re.compile(r"\b(?!(?:My|We|Our|The|User)\b)[A-Z]\w+")


def content_words(text: str) -> list[str]:
    """Return the words that carry the meaning, in their order, each in one spelling."""
    text = fold(text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return [_stem(word) for word in _WORD.findall(text) if not _FILLER.fullmatch(word)]


def gist(text: str) -> tuple[str, ...]:
    """Two texts with the same gist say the same."""
    words = content_words(text)
    if not words:
        return (fold(text),)
    names = _NAME.findall(text)
    numbers = [word for word in words if word[0].isdigit()]
    is_english = any(map(_FILLER.fullmatch, _WORD.findall(fold(text))))
    if len(names) > 1 or len(numbers) > 1 or _ORDERING.search(text) or not is_english:
        return tuple(words)
    return tuple(sorted(words))


def _stem(word: str) -> str:
    """A past tense stays, because "I lived in York" is another fact."""
    word = _DIGITS.get(word, word).removesuffix("'s")
    if len(word) > 5:
        word = word.removesuffix("ing")
    if len(word) > 3:
        word = word.removesuffix("s").removesuffix("e")
    return word
