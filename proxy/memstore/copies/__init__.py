"""Whatever keeps text that came from an entry or a chat is a copy, and a forget goes through all of them."""

from memstore.copies.forgotten import Forgotten
from memstore.copies.keeper import Copies

__all__ = ["Copies", "Forgotten"]
