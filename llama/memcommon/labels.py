"""Finds the lines that could say who speaks, such as "**You:**" or "## maeve", by their shape."""

import re
from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    OPERATOR = auto()
    ASSISTANT = auto()
    MACHINE = auto()  # a system prompt, or a tool's output


class Speaker(NamedTuple):
    style: str  # the punctuation before the name, which the two speakers of a chat share
    name: str  # in lower case, without a verb or a model's version
    role: Role | None  # None if the name does not tell


class Label(NamedTuple):
    line: int
    end: int  # the column at which the turn's text starts
    speaker: Speaker
    spelling: str  # the indentation and the name as written
    stands_alone: bool


BARE = "bare"  # the style of a name without any punctuation, as a chat copied from the screen has it

# Structure shows that two speakers take turns. One known name is enough to tell which is which.
_OPERATORS = (
    *("human", "user", "you", "me", "prompt", "benutzer", "du", "ich", "utilisateur", "vous", "moi"),
    *("usuario", "tú", "yo", "você", "пользователь", "вы", "用户", "你", "我", "ユーザー", "あなた", "사용자"),
)
_ASSISTANTS = (
    *("assistant", "assistent", "asistente", "ассистент", "助手", "アシスタント"),
    *("chatgpt", "gpt", "claude", "qwen", "llama", "gemini", "gemma", "copilot", "deepseek", "grok", "mistral"),
)
_ASSISTANTS_IF_ALONE = ("agent", "model", "ai", "bot", "response")  # Within a longer name, these mean nothing.
_ROLES = {
    **dict.fromkeys(_OPERATORS, Role.OPERATOR),
    **dict.fromkeys(_ASSISTANTS + _ASSISTANTS_IF_ALONE, Role.ASSISTANT),
    **dict.fromkeys(("system", "tool"), Role.MACHINE),
}
_SAID = re.compile(r"(?: (?:said|asked|responded|replied|message|\w+ (?:gesagt|dit)|сказал\w?)| ?[说說])$")
_VERSION = re.compile(r"[ -]?\d.*")

_LONGEST_LABEL = 160
_LABEL = re.compile(
    r"""
    (?P<indent> [ \t]{0,3}+ ) (?![ \t])
    (?P<lead> (?: \[![\w-]+\] | <\|im_start\|> | </?(?:details|summary|b|strong|h\d)> | role:[ ]
               | \d[\d:./-]*+ (?:[ ]?[AP]M\b)? (?=\W) | [\W_] ){0,40}+ )
    (?P<name> [^\W\d_] (?: [^\W_] | [.'’/:_-](?=\d) | [.'’/_-](?=[^\W_]) ){0,40}+
              (?: [ ] (?!\d+[:/-]\d) [^\W_] (?: [^\W_] | [.'’-](?=[^\W_]) ){0,20}+ ){0,3}+ )
    (?P<notes> (?: [*_]{0,3} [ ]? [(\[] [^()\[\]]{0,80} [)\]] ){0,2}+ )
    (?P<closing> (?: [^\w:：.,;!?"”] | _ ){0,40}+ )
    (?P<colon> [:：] (?!//) )?
    """,
    re.VERBOSE,
)
_PICTURE = re.compile(r"([🤖👤🧑👨👩🙋])[^\w\s]{0,4}(?:\s+|$)")
_SENT_AT = re.compile(r"(?:,| [—–-]) .{0,25}\d:\d\d.{0,8}")  # as a messenger has it after the name
_CLOSING_TAGS = re.compile(r"(?:</\w+>)+")
_CLOSING_EMPHASIS = re.compile(r"[*_]{0,3}")
_NOT_STYLE = re.compile(r"\[![\w-]+\]|\[\d[^]]*\]|\d[\d:./-]*|[^!-~]|[AP]M")
_DASH = re.compile(r"[—–·•|]| - ")
_TIME = re.compile(r"\d{1,4}[:/.-]\d[\d:/.,+ TZ-]*(?:[AP]M)?[*_]*:?\s*")


def label_of(index: int, line: str) -> Label | None:
    found = _LABEL.match(line, 0, _LONGEST_LABEL)
    label = found and _named_label(index, line, found)
    picture = _PICTURE.match(line)
    if picture and not (label and label.speaker.role):
        role = Role.ASSISTANT if picture[1] == "🤖" else Role.OPERATOR
        speaker = Speaker("picture", picture[1], role)
        return Label(index, picture.end(), speaker, picture[1], picture.end() == len(line))
    return label


def names_an_assistant(name: str) -> bool:
    """Say whether any word is an assistant's name, as in "ChatGPT powiedział" or "GitHub Copilot"."""
    words = re.findall(r"[^\W\d_]+", name)
    return name in _ASSISTANTS_IF_ALONE or (len(name.split()) <= 3 and any(word in _ASSISTANTS for word in words))


def _named_label(index: int, line: str, found: re.Match[str]) -> Label | None:
    if found["lead"].startswith(("```", "~~~", "|", ":")):  # a fence, a table's row or an option
        return None
    end = _end_of_label(found, line)
    if end is None:
        return None
    style = _NOT_STYLE.sub("", found["lead"])
    if not style and not found["colon"] and not line[found.end("notes") :].strip(" "):
        style = BARE
    speaker = _speaker(style, found["name"].lower(), found["notes"].lower())
    return Label(index, end, speaker, found["indent"] + found["name"], not line[end:].strip())


def _end_of_label(found: re.Match[str], line: str) -> int | None:
    """Return None if the line is only text that starts with a word."""
    end = found.end()
    if found["colon"]:
        emphasis = _CLOSING_EMPHASIS.match(line, end)
        is_open = found["lead"].endswith(("*", "_")) and not found["closing"].strip()
        return emphasis.end() if emphasis and is_open else end
    if len(line) <= _LONGEST_LABEL:
        rest = line[end:]
        is_annotated = bool(found["lead"]) and _DASH.search(found["closing"])  # "# Claude — Monday"
        if not rest or is_annotated or _TIME.fullmatch(rest):
            return len(line)
        if _SENT_AT.fullmatch(line, found.end("name")) or _CLOSING_TAGS.fullmatch(line, found.end("name")):
            return len(line)
    if found["closing"].startswith(("\t", "** ")) and found["name"].lower() in _ROLES:
        return end
    if found["closing"].startswith(("] ", "> ")):  # "[User] ..." and "<maeve> ..."
        return found.start("closing") + 1
    return None


def _speaker(style: str, name: str, notes: str) -> Speaker:
    name = _SAID.sub("", name)
    for known in (_VERSION.sub("", name), notes.strip("*_ ()[]")):
        if known in _ROLES:
            return Speaker(style, known, _ROLES[known])
    return Speaker(style, name, None)
