"""Removes what surrounds the facts in a file: front matter, comments, an assistant's chatter, a page's buttons."""

import re

_FRONT_MATTER_LINE = re.compile(r"[\w-]+(?::\s.*|:| = .*)|\s.*|- .*|#.*|")
_FENCE = re.compile(r"\s*(?:```|~~~)[\w+-]*\s*")
_LIST_LINE = re.compile(r"\s*(?:[-*+•] |\d+[.)] |\[)")
_OPENING_CHATTER = re.compile(
    r"(?:sure|certainly|of course|absolutely|okay|ok)[!,.]|(?:here is|here are|here['’]s|below|based on)\b.*\byour?\b",
    re.IGNORECASE,
)
_CLOSING_CHATTER = re.compile(r"\b(?:let me know|would you like|do you want|if you(?:['’]d| would| want))\b", re.I)
_PAGE_TITLE = re.compile(r"saved memories|manage memor(?:y|ies)|saved info", re.IGNORECASE)
_PAGE_CONTROL = re.compile(
    r".*\blearn more\.?|(?:delete|clear|forget)(?: all| chatgpt['’]s memory)?|manage|edit|close|search memories"
    r"|(?:memory )?(?:\d+% )?full|chatgpt (?:remembers|tries to remember) .*",
    re.IGNORECASE,
)
_EDGE_LINES = 3  # of chatter, at either end


def blank_wrapping(lines: list[str]) -> bool:
    """Blank those lines, so that the others keep their numbers, and say whether there were any."""
    found = False
    for find in (_front_matter, _page_controls, _chatter):
        for index in find(lines):
            lines[index] = ""
            found = True
    return _blank_comments(lines) or found


def _front_matter(lines: list[str]) -> range:
    if lines[0].rstrip() not in ("---", "+++"):
        return range(0)
    for index in range(1, len(lines)):
        line = lines[index].rstrip()
        if line == lines[0].rstrip():
            has_keys = any(line[:1].isalpha() for line in lines[1:index])
            return range(index + 1 if has_keys else 0)
        if not _FRONT_MATTER_LINE.fullmatch(line):
            break
    return range(0)


def _page_controls(lines: list[str]) -> list[int]:
    """Selecting all on a page of saved memories also copies its title and its buttons."""
    filled = _filled(lines)
    if not filled or not _PAGE_TITLE.fullmatch(lines[filled[0]].strip()):
        return []
    return [filled[0], *(index for index in filled if _PAGE_CONTROL.fullmatch(lines[index].strip()))]


def _chatter(lines: list[str]) -> list[int]:
    """An assistant that is asked for its memories puts a few words before and after the list."""
    filled = _filled(lines)
    if len(filled) < 2:
        return []
    first = lines[filled[0]].strip()
    fences = [index for index in filled if _FENCE.fullmatch(lines[index])]
    is_introduced = bool(_OPENING_CHATTER.match(first))
    if len(fences) == 2 and (is_introduced or (first.endswith((":", "：")) and filled[1] == fences[0])):
        outside = [index for index in filled if not fences[0] <= index <= fences[1]]
        if len(outside) <= 2 * _EDGE_LINES and not any(_LIST_LINE.match(lines[index]) for index in outside):
            return outside
    ending = [index for index in filled[-_EDGE_LINES:] if not _LIST_LINE.match(lines[index])]
    closing = [index for index in ending if _CLOSING_CHATTER.search(lines[index])]
    if is_introduced:
        return [filled[0], *closing]
    return [index for index in closing if lines[index].rstrip().endswith("?")]


def _blank_comments(lines: list[str]) -> bool:
    if not any("<!--" in line for line in lines):
        return False
    *commented, rest = "\n".join(lines).split("-->")
    kept = []
    for piece in commented:
        text, opening, comment = piece.partition("<!--")
        kept += [text, "\n" * comment.count("\n") if opening else "-->"]
    lines[:] = "".join([*kept, rest]).split("\n")
    return True


def _filled(lines: list[str]) -> list[int]:
    return [index for index, line in enumerate(lines) if line and not line.isspace()]
