"""The other ways in which a term may have been written.

Looking all of them up takes the same time however many terms are stored, and needs no index of its own.
"""

from string import ascii_lowercase

SHORTEST_WITH_TYPO = 5  # shorter words are one slip from too many others
_LATIN = ascii_lowercase + "àáâãäåæçèéêëìíîïñòóôõöøùúûüýß"
_BLOCK = 128  # an alphabet's letters lie within about this many code points


def number_forms(term: str) -> set[str]:
    """Return the term, and what its English singular or plural might be."""
    forms = {term}
    for singular, plural in (("", "s"), ("", "es"), ("y", "ies")):
        if term.endswith(singular):
            forms.add(term.removesuffix(singular) + plural)
        if term.endswith(plural):
            forms.add(term.removesuffix(plural) + singular)
    return {form for form in forms if form == term or min(len(form), len(term)) > 2}


def typos(term: str) -> set[str]:
    """Drop, add, change or swap one letter in every way. Digits stay: qwen3-8b is no typo for qwen3-4b."""
    if len(term) < SHORTEST_WITH_TYPO:
        return set()
    letters = _alphabet(term)
    found = {term + letter for letter in letters}
    for position, char in enumerate(term):
        before, after = term[:position], term[position + 1 :]
        found.update(before + letter + char + after for letter in letters)
        if not char.isdigit():
            found.update(before + letter + after for letter in (*letters, ""))
            found.add(before + after[:1] + char + after[1:])
    return found - {term}


def _alphabet(term: str) -> set[str]:
    first = ord(max(term)) // _BLOCK * _BLOCK
    own = {char for char in map(chr, range(first, first + _BLOCK)) if char.isalpha() and not char.isupper()}
    return own.union("-.", _LATIN if first <= 2 * _BLOCK else "")
