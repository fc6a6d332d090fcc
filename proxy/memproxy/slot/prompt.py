"""A prompt as the slot knows it: its tokens, and what must be known to keep it on disk."""

from typing import NamedTuple

from memproxy.slot.server import Tokens
from memstore.copies.snapshots import Contents
from memstore.store import Revision


class Prompt(NamedTuple):
    tokens: Tokens
    owner: str  # the conversation or the program, each of which has one snapshot
    revision: Revision | None = None  # it holds nothing that was forgotten before this
    contents: Contents = Contents()
    storable: int = 0  # how many of the tokens a snapshot may hold: none of a private chat, and none of a draft
    has_history: bool = False
    draft: str = ""  # the message that it ends with, if that has not been sent


UNKNOWN = Prompt([], owner="")
