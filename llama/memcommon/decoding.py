"""Turns a file as people save it into text."""

# Among all that the detector knows, a short Western text passes for one in a DOS or Mac code page.
_IN_USE = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "euc-jp", "cp949", "gb18030", "big5"),
]
ENCODINGS = "Unicode or a Windows code page"


def encoding_of(data: bytes) -> str:
    import chardet  # slow to import, and most commands read no file

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_IN_USE, no_match_encoding="utf-8")
    # A terminal's colour codes make text look binary, and the data may be only the plain start of a long file.
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8")


def decode(data: bytes) -> str | None:
    """Return None for what is not text."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeError:
        return None
    return None if "\0" in text else text
