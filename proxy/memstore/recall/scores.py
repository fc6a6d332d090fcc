"""Scores of all entries at once, in arrays whose index is the entry's id."""

from collections.abc import Sequence

import numpy as np

from memcommon.embedder import Floats
from memstore.recall.vectors import Ids


def sum_by_id(scores: Sequence[tuple[Ids, Floats | float]]) -> Floats:
    total = np.zeros(max((ids.max(initial=0) for ids, _ in scores), default=0) + 1, np.float32)
    for ids, values in scores:
        total[ids] += values
    return total


def best_ids(score_by_id: Floats, count: int) -> list[int]:
    """The ids with the highest scores, best first. Those that score nothing are left out."""
    ids = np.flatnonzero(score_by_id)
    if len(ids) > count:
        ids = ids[np.argpartition(score_by_id[ids], -count)[-count:]]
    return [int(entry_id) for entry_id in ids[np.argsort(-score_by_id[ids], kind="stable")]]


def score_of(score_by_id: Floats, entry_id: int) -> float:
    return float(score_by_id[entry_id]) if entry_id < len(score_by_id) else 0.0


def union(id_lists: Sequence[Ids]) -> Ids:
    return np.flatnonzero(sum_by_id([(ids, 1) for ids in id_lists]))
