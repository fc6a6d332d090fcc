"""The one list of copies. Whatever comes to keep the operator's text on disk must be added here."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memstore.copies import hot_words
from memstore.copies.forgotten import Forgotten


class Kind(NamedTuple):
    # The default store's copy is there. Any other place is reached once its writer has registered it.
    default_place: Callable[[], Path]
    # This rids one existing place of the text, or raises OSError or MemstoreError. It may be run again after a kill.
    forget: Callable[[Path, Forgotten], None]


KINDS = {
    "hot words": Kind(hot_words.default_place, hot_words.forget),
}
