"""Failures whose message is written for the operator."""


class MemstoreError(Exception):
    pass


class BadInput(MemstoreError):
    """What was typed or loaded cannot be stored. Nothing was changed."""


class NoSuchEntry(BadInput):
    pass


class StoreUnavailable(MemstoreError):
    """The database cannot be read or written."""


class StoreDamaged(StoreUnavailable):
    """The file is broken, so that only a restore helps."""


class ForgetUnfinished(MemstoreError):
    """The entries are deleted and reach no model, but a copy of their text could not be cleaned yet."""
