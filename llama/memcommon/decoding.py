"""Turns a file as people save it into text."""

import math

ENCODINGS = "UTF-8, UTF-16 or Windows-1252"
_BY_PREFERENCE = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes) -> str | None:
    """None for what is not text. The first encoding that fits wins: on short texts, the detector's ranking misreads."""
    from charset_normalizer import from_bytes  # slow to import, and most commands read no file

    fitting = from_bytes(data, cp_isolation=_BY_PREFERENCE, preemptive_behaviour=False, threshold=math.inf)
    match = min(fitting, key=lambda match: _BY_PREFERENCE.index(match.encoding), default=None)
    return None if match is None or "\0" in str(match) else str(match)
