"""Spots the facts that are too important to leave to recall, which misses an allergy when asked what to cook."""

from memstore.recall.topics import SAFETY, topics_of


def concerns_safety(text: str) -> bool:
    return not SAFETY.isdisjoint(topics_of(text))
