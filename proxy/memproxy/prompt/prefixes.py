"""Compares the starts of prompts and of conversations."""

from collections.abc import Sequence

_STRIDE = 128  # slices compare in C, which for thousands of tokens beats a loop


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    end = min(len(one), len(other))
    at = 0
    while at + _STRIDE <= end and one[at : at + _STRIDE] == other[at : at + _STRIDE]:
        at += _STRIDE
    while at < end and one[at] == other[at]:
        at += 1
    return at
