"""Spots the facts that are too important to leave to recall, which misses an allergy when asked what to cook."""

import re

_HEALTH = re.compile(r"\b(allerg|anaphyla|asthma|diabet|epilep|pregnan|medicat|intoleran|coeliac|celiac)", re.I)


def concerns_safety(text: str) -> bool:
    return _HEALTH.search(text) is not None
