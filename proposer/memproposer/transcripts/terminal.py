"""Chats copied from a terminal, in which a prompt such as "> " marks the operator and nothing marks the reply."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

PROMPT = re.compile(r"(?:>>>|>|❯|›|####)(?:\s|$)")
_REPLY_BULLET = re.compile(r"[⏺●✦]\s")
_PROGRAM = re.compile(r"ollama run|llama[-_.]|Claude Code|Codex|interactive mode|available commands", re.IGNORECASE)
_IDLE = re.compile(r"/[a-z?]+|Send a message \(/\? for help\)|EOF by user")
_AIDER = "# aider chat started"


class Evidence(IntEnum):
    UNCLEAR = 1  # The prompts could as well be quotations in notes.
    LIKELY = 2
    CERTAIN = 3


class Terminal(NamedTuple):
    prompt: str
    lines: list[int]  # those that start with the prompt
    evidence: Evidence


def find_terminal(lines: Sequence[str], prompted: Sequence[int]) -> Terminal | None:
    """Judge the lines that match PROMPT, given by their indexes."""
    prompts = {index: lines[index].split(maxsplit=1)[0] for index in prompted}
    if any(line.startswith(_AIDER) for line in lines[:3]):
        return Terminal("####", [index for index in prompted if prompts[index] == "####"], Evidence.CERTAIN)
    uses = Counter(prompt for prompt in prompts.values() if prompt != "####")
    if not uses:
        return None
    prompt = next((prompt for prompt in uses if prompt != ">"), ">")
    own = {index for index in prompted if prompts[index] == prompt}
    # A quotation or a Python session repeats its mark on the next line, whereas a prompt waits for the reply.
    single = sorted(index for index in own if index - 1 not in own and index + 1 not in own)
    if 2 * len(single) < len(own) and not _is_banner(lines[: min(own)]):
        return None
    evidence = _evidence(lines, prompt, single)
    if evidence is None:
        return None
    return Terminal(prompt, single, evidence)


def typed_lines(lines: Sequence[str], terminal: Terminal) -> Iterator[tuple[str, int]]:
    """Yield what was typed at each prompt, and the index of the line on which the reply starts."""
    has_bullets = any(map(_REPLY_BULLET.match, lines))
    for start in terminal.lines:
        typed = [lines[start].removeprefix(terminal.prompt).strip()]
        end = start + 1
        while end < len(lines) and not PROMPT.match(lines[end]):
            line = lines[end]
            if typed[-1].endswith("\\"):
                typed[-1] = typed[-1].removesuffix("\\")
            elif line.startswith("... ") or (has_bullets and line.startswith("  ") and "⎿" not in line):
                line = line.removeprefix("... ")
            else:
                break
            typed.append(line.strip())
            end += 1
        if typed != [""] and not _IDLE.fullmatch(typed[0]):
            yield "\n".join(typed).strip('"'), end


def _evidence(lines: Sequence[str], prompt: str, prompted: list[int]) -> Evidence | None:
    if not prompted:
        return None
    before = "\n".join(lines[: prompted[0]]).strip()
    typed = [lines[index].removeprefix(prompt).strip() for index in prompted]
    if any(map(_REPLY_BULLET.match, lines)) or (prompt != ">" and not before):
        return Evidence.CERTAIN
    if _is_banner(lines[: prompted[0]]) or not typed[-1] or _IDLE.fullmatch(typed[-1]):
        return Evidence.LIKELY
    if not before and len(prompted) > 1:
        return Evidence.LIKELY
    if not before or any(text.endswith(("?", "？")) for text in typed):
        return Evidence.UNCLEAR
    return None


def _is_banner(lines: Sequence[str]) -> bool:
    """Say whether a chat program printed the lines as it started. Notes about such a program have headings."""
    return any(map(_PROGRAM.search, lines)) and not any(line.startswith(("# ", "## ")) for line in lines)
