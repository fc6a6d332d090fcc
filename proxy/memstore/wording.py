"""What the terminal and the memory page say alike."""

import re

from memstore.entries import Entry


def count_of(number: int, one: str = "entry", many: str = "entries") -> str:
    return f"{number:,} {one if number == 1 else many}"


def around_quote(entry: Entry) -> tuple[str, str, str]:
    """The sentence up to the quote, the quote and the rest. One that lacks the quote follows it on a new line."""
    quote, sentence = (" ".join(text.split()) for text in (entry.quote, entry.sentence))
    if found := re.search(re.escape(quote), sentence, re.IGNORECASE):
        return sentence[: found.start()], found[0], sentence[found.end() :]
    return "", quote, f"\n{sentence}".rstrip()
