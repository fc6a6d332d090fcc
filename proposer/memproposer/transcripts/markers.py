"""Markdown and text transcripts, in which a marker at the start of a line says who speaks."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from memproposer.errors import BadTranscript
from memproposer.transcripts.commands import was_carried_out
from memproposer.transcripts.conversation import Conversation, LeftOut, Turn
from memproposer.transcripts.fences import blocks_between_turns
from memproposer.transcripts.prose import without_noise

_OPERATORS = (
    *("human", "user", "you", "me", "prompt"),
    *("benutzer", "du", "ich", "utilisateur", "vous", "moi", "usuario", "yo", "пользователь", "用户", "我", "ユーザー"),
)
_ASSISTANTS = (
    *("claude", "assistant", "chatgpt", "response", "qwen", "llama", "gemini", "copilot", "ai", "bot"),
    *("gpt", "deepseek", "grok", "mistral", "gemma", "assistent", "asistente", "ассистент", "助手", "アシスタント"),
)
# As in "Human:", "**You:**", "[10:02] User:", "ChatGPT said:", "Qwen3-4B:", "### USER" and "# Claude — 26 October".
_MARKER = re.compile(
    rf"""(?P<indent>[ \t]{{0,3}})(?:\[\d[^]]{{3,30}}\][ ])?(?P<heading>\#{{1,6}}[ \t]+)?(?P<bold>\*\*)?
    (?P<name>{"|".join(_OPERATORS + _ASSISTANTS)})(?:-?\d[\w.-]{{0,30}})?(?:[ ]said)?(?:[ ]\(\d[^)]{{3,30}}\))?(?:\*\*)?
    (?:[ ]?(?P<colon>[:：])(?(bold)(?:\*\*)?) | (?(heading)(?:[ ][—–][ ].*|[ ]-[ ]\d.*)?)\s*$)""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE = "bare"  # the style of a name alone on its line, as a chat copied from the screen has it
_LABEL = re.compile(r"(\w[\w .-]{0,30}):(?: |$)")
_UNMARKED = "has no speaker markers, so all of it is taken as your own words."
_ADVICE = "give --operator-marker and --assistant-marker"


class Markers(NamedTuple):
    operator: re.Pattern[str]
    assistant: re.Pattern[str]


class _Start(NamedTuple):
    """Where a turn's text starts."""

    line: int
    column: int
    by_operator: bool
    unusual: bool = False  # its marker is not spelled and indented as this speaker's mostly is


class _Speaker(NamedTuple):
    style: str  # the heading's level and the bold type, which the two markers of a pair share
    name: str


def read_marked(text: str, source: str, identity: str, markers: Markers | None) -> Conversation:
    lines = without_noise(text).split("\n")
    if not any(lines):
        return Conversation(source, identity)
    finders = [pattern.search for pattern in markers] if markers else [_MARKER.match]
    marked = [index for index, line in enumerate(lines) if line and any(find(line) for find in finders)]
    fenced = {index for first, last in blocks_between_turns(lines, marked) for index in range(first + 1, last + 1)}
    outside = [(index, lines[index]) for index in marked if index not in fenced]
    if not (candidates := _given(outside, markers) if markers else _detected(outside)):
        _refuse_unknown_speaker(lines)
        return Conversation(source, identity, [Turn(text)], speaker_unknown=True, caveat=_UNMARKED)
    starts = _without_lookalikes(candidates)
    conversation = Conversation(source, identity, caveat="" if markers else _caveat(candidates, starts, lines))
    ends = [start.line for start in starts[1:]] + [len(lines)]
    said = [
        "\n".join(lines[start.line : end])[start.column :].lstrip(" \t")
        for start, end in zip(starts, ends, strict=True)
    ]
    for start, turn, reply in zip(starts, said, [*said[1:], ""], strict=True):
        if start.by_operator and was_carried_out(turn, reply):
            conversation.left_out[LeftOut.COMMAND] += len(turn)
        elif start.by_operator:
            conversation.own_turns.append(Turn(turn))
    conversation.left_out[LeftOut.OTHERS] = (
        len(text) - conversation.left_out.total() - sum(map(len, conversation.turns))
    )
    return conversation


def _without_lookalikes(starts: list[_Start]) -> list[_Start]:
    """A marker that is both spelled unusually and out of turn is text, as "  user: root" is in YAML."""
    next_by_operator = [start.by_operator for start in starts[1:]] + [True]
    pairs = zip(starts, next_by_operator, strict=True)
    return [start for start, following in pairs if not (start.unusual and following == start.by_operator)]


def _caveat(candidates: list[_Start], starts: list[_Start], lines: list[str]) -> str:
    """Where the turns do not alternate, a marker may be missing, or be part of what somebody wrote."""
    odd = [second for first, second in pairwise(starts) if first.by_operator == second.by_operator]
    if not starts[0].by_operator and any(lines[: starts[0].line]):
        odd.append(starts[0])
    odd += set(candidates).difference(starts)
    return f"has a speaker out of turn on line {min(odd).line + 1}: check it with --dry-run --verbose." if odd else ""


def _given(lines: list[tuple[int, str]], markers: Markers) -> list[_Start]:
    starts = []
    for index, line in lines:
        if match := markers.operator.search(line) or markers.assistant.search(line):
            starts.append(_Start(index, match.end(), match.re is markers.operator))
    for option, pattern, by_operator in (("operator", markers.operator, True), ("assistant", markers.assistant, False)):
        if not any(start.by_operator == by_operator for start in starts):
            raise BadTranscript(f"--{option}-marker '{pattern.pattern}' matches no line")
    return starts


def _detected(lines: list[tuple[int, str]]) -> list[_Start]:
    """The turns by the file's one pair of markers, and the lines that could be further turns."""
    found: defaultdict[_Speaker, list[_Start]] = defaultdict(list)
    spellings = {}
    for index, line in lines:
        if match := _MARKER.match(line):
            name, style = match["name"].lower(), (match["heading"] or "").strip() + (match["bold"] or "")
            speaker = _Speaker(style or ("" if match["colon"] else _BARE), name)
            found[speaker].append(_Start(index, match.end(), name in _OPERATORS))
            spellings[index] = match["indent"] + match["name"]
    if not (pair := _pair(found)):
        return []
    starts = []
    for speaker in pair:
        uses = Counter(spellings[start.line] for start in found[speaker])
        usual = max(uses, key=lambda spelling: (uses[spelling], spelling[0].isupper()))
        starts += [start._replace(unusual=spellings[start.line] != usual) for start in found[speaker]]
    first = min(starts)
    for speaker, others in found.items():  # the model may have been changed in mid-chat
        if speaker not in pair and speaker.style == pair[0].style and speaker.name in _ASSISTANTS:
            starts += [start._replace(unusual=True) for start in others if start > first]
    return sorted(starts)


def _pair(found: dict[_Speaker, list[_Start]]) -> tuple[_Speaker, _Speaker] | None:
    assistants = [speaker for speaker in found if speaker.name in _ASSISTANTS]
    readings = []
    for assistant in assistants:
        partners = [speaker for name in _OPERATORS if (speaker := _Speaker(assistant.style, name)) in found]
        if chats := {one: sorted(found[one] + found[assistant]) for one in partners}:
            operator, starts = max(chats.items(), key=lambda chat: _exchanges(chat[1]))
            # A pair that starts later is inside a turn of the first, unless the first is only the file's header.
            is_header = assistant.style == "**" and len(starts) == 2 and starts[1].line == starts[0].line + 1
            rank = (is_header, starts[0].line, -_exchanges(starts), found[assistant][0].line)
            readings.append((rank, (operator, assistant)))
    if readings:
        return min(readings)[-1]
    for assistant in assistants:
        speaks = assistant.name in ("claude", "assistant", "chatgpt") or len(found[assistant]) > 1
        if speaks and assistant.style in ("", "**"):
            number = found[assistant][0].line + 1
            raise BadTranscript(f"line {number} starts a turn of the assistant, but yours cannot be told: {_ADVICE}")
    return None


def _refuse_unknown_speaker(lines: list[str]) -> None:
    """Where "User:" takes turns with a name that is not known, the text is a chat and not notes."""
    labels = [label[1] for line in lines if (label := _LABEL.match(line))]
    replies = Counter(second for first, second in pairwise(labels) if first.lower() in ("user", "human", "you"))
    for name, count in replies.items():
        if count > 1 and name.lower() not in _OPERATORS:
            raise BadTranscript(f'"{name}:" seems to be another speaker, but is not a known one: {_ADVICE}')


def _exchanges(starts: list[_Start]) -> int:
    return sum(turn.by_operator and not following.by_operator for turn, following in pairwise(starts))
