"""Markdown and text transcripts, in which a marker at the start of a line says who speaks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from memcommon.commands import was_carried_out
from memcommon.file_dates import date_in
from memcommon.labels import BARE, Label, Role, label_of
from memcommon.speakers import Pair, find_pair, find_unclear_pair
from memproposer.errors import BadTranscript
from memproposer.transcripts.conversation import Conversation, LeftOut, Turn
from memproposer.transcripts.fences import blocks_between_turns
from memproposer.transcripts.prose import without_noise
from memproposer.transcripts.terminal import PROMPT, Evidence, Terminal, find_terminal, typed_lines

_UNMARKED = "has no speaker markers, so all of it is taken as your own words."
_CHECK = "check it with --dry-run --verbose."
_ADVICE = "give --operator-marker and --assistant-marker"
_NOTES_ADVICE = "If all of it is your own notes, give '^' for both"
_LONGEST_HEADER_CHARS = 1_000
_CREATED = re.compile(r"\W*(?:created?(?:[ _](?:time|at|on))?|date|started)\b|#", re.IGNORECASE)
_TEMPLATE_TOKEN = re.compile(r"(?:<s>)?\[INST\]|<start_of_turn>|<\|\w+\|>")
_COMMENT_LINE = re.compile(r"<!--.*-->\s*|</(?:user|human|details)>\s*")


class Markers(NamedTuple):
    operator: re.Pattern[str]
    assistant: re.Pattern[str]


class _Start(NamedTuple):
    """A turn's text starts at this line and column."""

    line: int
    column: int
    by_operator: bool
    unusual: bool = False  # Its marker is not spelled and indented as this speaker's mostly is.


class _Exchange(NamedTuple):
    turn: Turn
    reply: str


class _Reading(NamedTuple):
    exchanges: list[_Exchange]
    caveat: str = ""


def read_marked(text: str, source: str, identity: str, markers: Markers | None) -> Conversation:
    conversation = Conversation(source, identity)
    lines = without_noise(text).split("\n")
    if not any(lines):
        return conversation
    reading = _by_given_markers(lines, markers) if markers else _by_structure(lines)
    if reading is None:
        return Conversation(source, identity, [Turn(text)], speaker_unknown=True, caveat=_UNMARKED)
    conversation.caveat = reading.caveat
    for turn, reply in reading.exchanges:
        if was_carried_out(turn.text, reply):
            conversation.left_out[LeftOut.COMMAND] += len(turn.text)
        else:
            conversation.own_turns.append(turn)
    conversation.left_out[LeftOut.OTHERS] = len(text) - sum(len(turn.text) for turn, _ in reading.exchanges)
    return conversation


def _by_given_markers(lines: list[str], markers: Markers) -> _Reading:
    starts = {}
    for index, line in enumerate(lines):
        found = line and (markers.operator.search(line) or markers.assistant.search(line))
        if found:
            starts[index] = _Start(index, found.end(), found.re is markers.operator)
    outside = _outside_fences(lines, starts, starts)
    for option, pattern in markers._asdict().items():
        if not any(pattern.search(lines[index]) for index in outside):
            raise BadTranscript(f"--{option}-marker '{pattern.pattern}' matches no line")
    return _Reading(_exchanges(lines, [starts[index] for index in outside]))


def _by_structure(lines: list[str]) -> _Reading | None:
    """Return None if nothing suggests that more than one person speaks."""
    found = (label_of(index, line) for index, line in enumerate(lines) if line)
    all_labels = {label.line: label for label in found if label}
    prompted = [index for index, line in enumerate(lines) if PROMPT.match(line)]
    known = [index for index, label in all_labels.items() if label.speaker.role]
    labels = [all_labels[index] for index in _outside_fences(lines, all_labels, known)]
    pair = find_pair(labels, lines)
    terminal = find_terminal(lines, _outside_fences(lines, prompted, prompted))

    if terminal and terminal.evidence is Evidence.CERTAIN and (not pair or terminal.lines[:1] < [pair.start]):
        return _by_prompts(lines, terminal)
    if pair:
        return _by_labels(lines, labels, pair)
    if terminal and terminal.evidence is Evidence.LIKELY:
        return _by_prompts(lines, terminal)
    doubt = _doubt(lines, labels, terminal)
    if doubt:
        raise BadTranscript(f"{doubt}: {_ADVICE}. {_NOTES_ADVICE}")
    return None


def _outside_fences(lines: list[str], indexes: Iterable[int], markers: Iterable[int]) -> list[int]:
    blocks = blocks_between_turns(lines, list(markers))
    fenced = {index for first, last in blocks for index in range(first + 1, last + 1)}
    return [index for index in indexes if index not in fenced]


def _doubt(lines: list[str], labels: list[Label], terminal: Terminal | None) -> str | None:
    """Say what suggests a chat, in a text where the operator's turns cannot be told."""
    uses = Counter(label.speaker for label in labels)
    for label in labels:
        style, name, role = label.speaker
        speaks = name in ("claude", "assistant", "chatgpt") or uses[label.speaker] > 1
        if role is Role.ASSISTANT and name != "model" and speaks and style in ("", "**"):
            return f"line {label.line + 1} starts a turn of the assistant, but yours cannot be told"
    pair = find_unclear_pair(labels, lines)
    if pair:
        return f'"{pair.first.name}" and "{pair.second.name}" seem to take turns, but who is who cannot be told'
    for label in labels:
        if label.speaker.role is Role.OPERATOR and uses[label.speaker] > 1 and lines[label.line].endswith("?"):
            return f"line {label.line + 1} starts a turn of yours, but where it ends cannot be told"
    headings = [index for index, line in enumerate(lines) if line.startswith("# ")]
    asked = [index for index in headings if lines[index].rstrip().endswith("?")]
    if asked and (len(headings) > 1 or "perplexity" in lines[0]):
        return f"line {asked[0] + 1} may be your question, with an assistant's answer below it"
    for index, line in enumerate(lines):
        if _TEMPLATE_TOKEN.match(line):
            return f"line {index + 1} starts a turn in a model's own notation"
    if terminal:
        return f"line {terminal.lines[0] + 1} may be your turn at a '{terminal.prompt}' prompt, or a quotation"
    return None


def _by_prompts(lines: list[str], terminal: Terminal) -> _Reading:
    exchanges = [_Exchange(Turn(typed), "\n".join(lines[end : end + 2])) for typed, end in typed_lines(lines, terminal)]
    caveat = f"is read as a chat in a terminal, where your turns start with '{terminal.prompt}': {_CHECK}"
    return _Reading(exchanges, "" if terminal.evidence is Evidence.CERTAIN else caveat)


def _by_labels(lines: list[str], labels: list[Label], pair: Pair) -> _Reading:
    candidates = _candidates(labels, pair)
    starts = _without_lookalikes(candidates)
    strangers = _replies_by_strangers(starts, labels, pair)
    odd = [*set(candidates).difference(starts), *strangers]
    starts = sorted(starts + strangers)
    for first, second in pairwise(starts):
        # An agent takes several turns in a row as a matter of course.
        if first.by_operator == second.by_operator and (first.by_operator or not pair.second.style):
            odd.append(second)
    if not starts[0].by_operator and any(lines[: starts[0].line]):
        odd.append(starts[0])
    caveat = ""
    if odd:
        caveat = f"has a speaker out of turn on line {min(odd).line + 1}: {_CHECK}"
    elif sum(map(len, lines[: starts[0].line])) > _LONGEST_HEADER_CHARS:
        caveat = f"is read from line {starts[0].line + 1} on, where a chat seems to start: {_CHECK}"
    elif pair.first.role is None:
        caveat = f'is read with "{pair.first.name}" as you: {_CHECK}'
    return _Reading(_exchanges(lines, starts), caveat)


def _candidates(labels: list[Label], pair: Pair) -> list[_Start]:
    """Return the turns of the pair, and the lines that could be further turns."""
    spellings: defaultdict[bool, Counter[str]] = defaultdict(Counter)
    for label in labels:
        if label.speaker in (pair.first, pair.second):
            spellings[label.speaker == pair.first][label.spelling] += 1
    usual = {by_operator: _usual_spelling(uses) for by_operator, uses in spellings.items()}
    starts = []
    for label in labels:
        style, _, role = label.speaker
        if label.speaker in (pair.first, pair.second):
            by_operator = label.speaker == pair.first
            starts.append(_Start(label.line, label.end, by_operator, label.spelling != usual[by_operator]))
        elif label.line > pair.start and style == pair.second.style and role in (Role.ASSISTANT, Role.MACHINE):
            # The model may have been changed in mid-chat. "System: Debian" may as well be the operator's text.
            is_heading = label.stands_alone and style not in ("", BARE)
            starts.append(_Start(label.line, label.end, by_operator=False, unusual=not is_heading))
    return starts


def _usual_spelling(uses: Counter[str]) -> str:
    return max(uses, key=lambda spelling: (uses[spelling], spelling[0].isupper()))


def _without_lookalikes(starts: list[_Start]) -> list[_Start]:
    """A marker that is both spelled unusually and out of turn is text, as "  user: root" is in YAML."""
    next_by_operator = [start.by_operator for start in starts[1:]] + [True]
    pairs = zip(starts, next_by_operator, strict=True)
    return [start for start, following in pairs if not (start.unusual and following == start.by_operator)]


def _replies_by_strangers(starts: list[_Start], labels: list[Label], pair: Pair) -> list[_Start]:
    """In a turn of the operator's that nobody known answers, the next label starts an unknown model's reply."""
    if pair.second.style == BARE:
        return []
    unanswered = {
        start.line
        for start, following in zip(starts, [*starts[1:], starts[-1]], strict=True)
        if start.by_operator and following.by_operator
    }
    alike = [label for label in labels if label.line in unanswered or label.speaker.style == pair.second.style]
    return [
        _Start(following.line, following.end, by_operator=False)
        for label, following in pairwise(alike)
        if label.line in unanswered and following.speaker.role is None and following.speaker != pair.first
    ]


def _exchanges(lines: list[str], starts: list[_Start]) -> list[_Exchange]:
    ends = [start.line for start in starts[1:]] + [len(lines)]
    texts = [_text_of(lines, start, end) for start, end in zip(starts, ends, strict=True)]
    said_on = _date_in_header(lines[: starts[0].line])
    exchanges = []
    for start, text, reply in zip(starts, texts, [*texts[1:], ""], strict=True):
        said_on = date_in(lines[start.line][: start.column]) or said_on
        if start.by_operator:
            exchanges.append(_Exchange(Turn(text, said_on), reply))
    return exchanges


def _text_of(lines: list[str], start: _Start, end: int) -> str:
    """Exporters leave comments and closing tags of their own between the turns."""
    kept = [line for line in lines[start.line + 1 : end] if not _COMMENT_LINE.fullmatch(line)]
    return "\n".join([lines[start.line][start.column :].lstrip(" \t"), *kept])


def _date_in_header(header: list[str]) -> date | None:
    """The date of the export, which many headers give, is not the conversation's."""
    dates = (date_in(line) for line in header if _CREATED.match(line))
    return next(filter(None, dates), None)
