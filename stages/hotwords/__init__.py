"""Stores the distinctive terms of texts, and finds the terms related to a question.

Two stages import this package for every chat, so only `cli` may import more than the standard library and `memcommon`.
"""
