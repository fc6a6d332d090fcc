"""Tells from a text's labels whether two speakers take turns in it, and which of them is the operator."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import pairwise, permutations, product
from typing import NamedTuple

from memcommon.labels import BARE, Label, Role, Speaker, names_an_assistant

_MOST_CANDIDATES = 6  # of one style. Each two of them are compared.
_ANSWERED_SHARE = 0.6
_HEADER_LINES = 12
_SPEECH_WORDS = 3  # "User: root" and "Host: example" take turns too.

Lines = dict[Speaker, list[int]]


class Pair(NamedTuple):
    first: Speaker  # the operator, unless the pair is unclear
    second: Speaker
    start: int  # the line of the first label
    exchanges: int


def find_pair(labels: Sequence[Label], lines: Sequence[str]) -> Pair | None:
    """Return the operator and the assistant, if at least one of their names tells who is who."""
    lines_of = _lines_by_speaker(labels)
    pairs = list(_pairs_of_one_style(lines_of))
    named = _best_for_each_assistant(filter(_has_both_roles, pairs))
    taken = {speaker for pair in named if pair.exchanges for speaker in (pair.first, pair.second)}
    half_named = [
        pair
        for pair in pairs
        if taken.isdisjoint((pair.first, pair.second))
        and _has_one_role(pair)
        and _takes_turns(pair, lines_of)
        and _is_speech(pair, labels, lines)
    ]
    candidates = named + half_named or _pairs_of_two_styles(lines_of)
    return min(candidates, key=lambda pair: _rank(pair, lines_of), default=None)


def find_unclear_pair(labels: Sequence[Label], lines: Sequence[str]) -> Pair | None:
    """Return two labels that seem to be speakers, in a text for which `find_pair` found none."""
    lines_of = _lines_by_speaker(labels)
    for pair in _pairs_of_one_style(lines_of):
        if pair.first.role or names_an_assistant(pair.second.name):
            is_chat = _takes_turns(pair, lines_of) or _opens_as_a_chat(pair, lines_of)
        else:
            is_chat = _takes_turns(pair, lines_of) and _dominates(pair, lines_of, len(lines))
        if is_chat and _is_speech(pair, labels, lines):
            return pair
    return None


def _lines_by_speaker(labels: Iterable[Label]) -> Lines:
    """Keep only those who could be speakers: known names, and in each style the first and the most frequent."""
    styles: defaultdict[str, Lines] = defaultdict(lambda: defaultdict(list))
    for label in labels:
        styles[label.speaker.style][label.speaker].append(label.line)
    kept: Lines = {}
    for style in nlargest(4 * _MOST_CANDIDATES, styles.values(), key=lambda style: sum(map(len, style.values()))):
        chosen = {*list(style)[:2], *nlargest(_MOST_CANDIDATES, style, key=lambda speaker: len(style[speaker]))}
        kept |= {speaker: found for speaker, found in style.items() if speaker.role or speaker in chosen}
    return kept


def _pairs_of_one_style(lines_of: Lines) -> Iterator[Pair]:
    styles = defaultdict(list)
    for speaker in lines_of:
        styles[speaker.style].append(speaker)
    for speakers in styles.values():
        for first, second in permutations(speakers, 2):
            if first.role in (Role.OPERATOR, None) and second.role in (Role.ASSISTANT, None):
                yield _pair(first, second, lines_of)


def _pairs_of_two_styles(lines_of: Lines) -> list[Pair]:
    """ChatGPT's page, for one, sets the two speakers in headings of different levels."""
    known = [speaker for speaker in lines_of if speaker.role and speaker.style != BARE]
    operators = [speaker for speaker in known if speaker.role is Role.OPERATOR][:_MOST_CANDIDATES]
    assistants = [speaker for speaker in known if speaker.role is Role.ASSISTANT][:_MOST_CANDIDATES]
    pairs = (_pair(first, second, lines_of) for first, second in product(operators, assistants))
    return _best_for_each_assistant(
        pair for pair in pairs if _takes_turns(pair, lines_of) or (pair.exchanges and pair.start <= _HEADER_LINES)
    )


def _best_for_each_assistant(pairs: Iterable[Pair]) -> list[Pair]:
    """A header may name the operator, as in "User: Andrew", above a chat that has other labels."""
    worst_first = sorted(pairs, key=lambda pair: (pair.exchanges, pair.first.name == "human", pair.start))
    return list({pair.second: pair for pair in worst_first}.values())


def _pair(first: Speaker, second: Speaker, lines_of: Lines) -> Pair:
    turns = sorted([(line, True) for line in lines_of[first]] + [(line, False) for line in lines_of[second]])
    exchanges = sum(by_first and not next_by_first for (_, by_first), (_, next_by_first) in pairwise(turns))
    return Pair(first, second, turns[0][0], exchanges)


def _has_both_roles(pair: Pair) -> bool:
    return pair.first.role is Role.OPERATOR and pair.second.role is Role.ASSISTANT


def _has_one_role(pair: Pair) -> bool:
    if pair.first.role is Role.OPERATOR:
        return pair.second.role is None
    if pair.first.style == BARE or names_an_assistant(pair.first.name):
        return False
    return names_an_assistant(pair.second.name)


def _takes_turns(pair: Pair, lines_of: Lines) -> bool:
    """An unknown name must open the chat, or it may be a heading that the assistant likes to use."""
    asked = lines_of[pair.first]
    opens = pair.first.role is Role.OPERATOR or asked[0] == pair.start
    return opens and pair.exchanges >= max(2, _ANSWERED_SHARE * len(asked))


def _opens_as_a_chat(pair: Pair, lines_of: Lines) -> bool:
    """One exchange shows no pattern, but is enough for doubt if a known name takes part."""
    if not pair.exchanges or pair.first.style == BARE:
        return False
    if pair.first.role is Role.OPERATOR:
        return True
    opening = [speaker for speaker in lines_of if speaker.style == pair.first.style][:2]
    return opening == [pair.first, pair.second] and names_an_assistant(pair.second.name.split()[0])


def _dominates(pair: Pair, lines_of: Lines, line_count: int) -> bool:
    """With no name to go by, the two must outnumber the other labels of their style, from the top to the end."""
    if pair.first.style == BARE:  # Any short line has that style.
        return False
    asked, answered = lines_of[pair.first], lines_of[pair.second]
    alike = sum(len(found) for speaker, found in lines_of.items() if speaker.style == pair.first.style)
    is_most = 2 * pair.exchanges >= _ANSWERED_SHARE * alike
    return is_most and asked[0] <= max(_HEADER_LINES, line_count / 10) and answered[-1] >= line_count / 3


def _is_speech(pair: Pair, labels: Sequence[Label], lines: Sequence[str]) -> bool:
    """Say whether the labels introduce sentences, and not the values of a form."""
    own = [label for label in labels if label.speaker in (pair.first, pair.second)]
    sentences = sum(label.stands_alone or _is_sentence(lines[label.line][label.end :]) for label in own)
    return 3 * sentences >= len(own)


def _is_sentence(text: str) -> bool:
    return len(text.split(maxsplit=_SPEECH_WORDS)) > _SPEECH_WORDS or text.endswith(("。", "？", "?"))


def _rank(pair: Pair, lines_of: Lines) -> tuple[bool, bool, int, int, int]:
    """A pair that starts later is inside a turn of the first, unless the first is only the file's header."""
    asked, answered = lines_of[pair.first], lines_of[pair.second]
    is_header = pair.first.style == "**" and len(asked) == 1 and answered == [asked[0] + 1]
    return not pair.exchanges, is_header, pair.start, -pair.exchanges, answered[0]
