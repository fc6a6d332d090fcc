"""A place is a view as it is filtered and scrolled. Each form carries the place that it returns to."""

from typing import Any, NamedTuple

from memproxy.page.fields import Fields, of_query
from memproxy.page.markup import ROOT, link

REVIEW = ""
PLACES = (REVIEW, "/entries", "/tidy", "/sources", "/chats", "/status", "/panel")


class Place(NamedTuple):
    path: str
    fields: Fields

    @classmethod
    def at(cls, address: str) -> "Place":
        """Any address that is not ours gives Review, so that no form can send the operator elsewhere."""
        full_path, _, query = address.partition("?")
        for path in PLACES:
            if full_path == ROOT + path:
                return cls(path, of_query(query.encode(errors="surrogateescape")))
        return cls(REVIEW, {})

    def but(self, /, **changes: Any) -> str:
        """Return this place's address, with the given fields changed."""
        return link(self.path, **self.fields | changes)
