"""Where a store's copies are.

The list is a file beside the database and not a table in it, so that a forget in a scratch copy of the database
leaves the original's chats alone, and so that a restore keeps the list.
"""

import json
from pathlib import Path
from typing import NamedTuple

from memcommon.files import write_file
from memcommon.paths import memstore_db
from memstore.copies.kinds import KINDS
from memstore.errors import StoreUnavailable


class Place(NamedTuple):
    kind: str
    path: Path


class Places:
    def __init__(self, database: Path) -> None:
        self._database = database
        self._file = database.with_name(f"{database.name}.copies")

    def existing(self) -> list[Place]:
        """List the places in the order of KINDS."""
        places = self._registered()
        if self._database == memstore_db().resolve():
            places += [Place(name, kind.default_place().resolve()) for name, kind in KINDS.items()]
        existing = [place for place in dict.fromkeys(places) if place.path.exists()]
        return [place for kind in KINDS for place in existing if place.kind == kind]

    def __contains__(self, place: Place) -> bool:
        return place in self._registered()

    def add(self, place: Place) -> None:
        listed = [[kind, self._portable(path)] for kind, path in [*self._registered(), place]]
        write_file(self._file, json.dumps(listed, indent=1).encode())

    def _registered(self) -> list[Place]:
        try:
            listed = json.loads(self._file.read_bytes())
            return [Place(kind, self._database.parent / path) for kind, path in listed]
        except FileNotFoundError:
            return []
        except (ValueError, TypeError) as error:
            raise StoreUnavailable(f"{self._file} is damaged: delete it and start the proxies again") from error

    def _portable(self, path: Path) -> str:
        """A place inside the memory's folder is named from there, so that it moves with the folder."""
        if path.is_relative_to(self._database.parent):
            return str(path.relative_to(self._database.parent))
        return str(path)
