"""Failures that the operator can act on. Each message names its cause."""


class ProposerError(Exception):
    """The run cannot go on."""


class BadTranscript(Exception):
    """One file cannot be read. The others still are."""


class BadReply(Exception):
    """The model answered, and the answer cannot be used."""
