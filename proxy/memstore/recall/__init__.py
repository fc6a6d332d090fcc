"""Recall: the few entries that bear on a question, found by meaning and by words."""
