"""What the terminal and the memory page say alike."""

import re

from memstore.entries import Entry


def count_of(number: int, one: str = "entry", many: str = "entries") -> str:
    noun = one if number == 1 else many
    return f"{number:,} {noun}"


def around_quote(entry: Entry) -> tuple[str, str, str]:
    """Split the entry's sentence around its quote. A sentence that lacks the quote follows it on a new line."""
    quote, sentence = (" ".join(text.split()) for text in (entry.quote, entry.sentence))
    found = re.search(re.escape(quote), sentence, re.IGNORECASE)
    if found:
        return sentence[: found.start()], found[0], sentence[found.end() :]
    return "", quote, f"\n{sentence}".rstrip()
