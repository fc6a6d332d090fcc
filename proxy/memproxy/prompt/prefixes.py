"""Compares the starts of prompts and of conversations."""

from bisect import bisect_left
from collections.abc import Sequence


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    # Slices compare in C, which for thousands of tokens beats a loop.
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: one[:length] != other[:length])
