"""Removes what surrounds the facts in a file: front matter, comments, code, chatter and a page's buttons."""

import re

_FRONT_MATTER_LINE = re.compile(r"[\w-]+(?::\s.*|:| = .*)|\s.*|- .*|#.*|")
_FENCE = re.compile(r"\s*(?:```|~~~)[\w+-]*\s*")
_LIST_LINE = re.compile(r"\s*(?:[-*+•] |\d+[.)] |\[)")
_OPENING_CHATTER = re.compile(
    r"""(?:sure|certainly|of\ course|absolutely|okay|ok)[!,.]
      | (?:here\ is|here\ are|here['’]s|below|based\ on|I\ (?:remember|know|have\ (?:saved|stored)))\b
        (?=.*\byour?\b) .*[:.]$
      | ¡?\w+(?:\ \w+)?[!！] .*[:：]$  # an exclamation and then a colon, in any language
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING_CHATTER = re.compile(
    r"\b(?:let me know|would you like|feel free|if you(?:['’]d| would| want))\b|[?？!]$", re.I
)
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
    for find in (_front_matter, _page_controls, _chatter, _code):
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
    if len(filled) < 2:
        return []
    title, blurb, last = (lines[index].strip() for index in (filled[0], filled[1], filled[-1]))
    controls = []
    if _is_button(title) and blurb.startswith("ChatGPT") and re.search(r"[.。] ?\w", blurb):  # in any language
        controls = [filled[1], filled[-1]] if _is_button(last) else [filled[1]]
    elif not _PAGE_TITLE.fullmatch(title):
        return []
    return [filled[0], *controls, *(index for index in filled if _PAGE_CONTROL.fullmatch(lines[index].strip()))]


def _is_button(text: str) -> bool:
    return len(text.split(maxsplit=2)) <= 2 and text[-1].isalpha()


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
    closing = []
    for index in reversed(filled[1:][-_EDGE_LINES:]):
        if _LIST_LINE.match(lines[index]):
            break
        if _CLOSING_CHATTER.search(lines[index].rstrip()):
            closing.append(index)
    if is_introduced:
        return [filled[0], *closing]
    return [index for index in closing if lines[index].rstrip().endswith("?") and "you" in lines[index]]


def _code(lines: list[str]) -> list[int]:
    code: list[int] = []
    opening = None
    for index, line in enumerate(lines):
        if not line.startswith("```"):
            continue
        if opening is None:
            opening = index
            continue
        if lines[opening].strip("` ") not in ("", "text", "txt", "plaintext", "markdown", "md"):
            code += range(opening, index + 1)
        opening = None
    return code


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
