"""The one list of copies. Whatever comes to keep the operator's text on disk must be added here."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memstore.copies import chats, hot_words, log_files, proposals, snapshots
from memstore.copies.forgotten import Forgotten


class Kind(NamedTuple):
    # The default store's copy is there. Any other place is reached once its writer has registered it.
    default_place: Callable[[], Path]
    # This rids one existing place of the text, or raises OSError or MemstoreError. It may be run again after a kill.
    forget: Callable[[Path, Forgotten], None]


# Chats come before proposals: the proposer writes a proposal only while its passage is still in the chat.
KINDS = {
    "log": Kind(log_files.default_place, log_files.forget),
    "chats": Kind(chats.default_place, chats.forget),
    "proposals": Kind(proposals.default_place, proposals.forget),
    "hot words": Kind(hot_words.default_place, hot_words.forget),
    "snapshots": Kind(snapshots.default_place, snapshots.forget),
}
