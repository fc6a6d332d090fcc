"""Shows on stderr how far a slow indexing has come."""

from typing import Any

from rich.console import Console

from memstore.recall.follower import Follower


def show_progress(follower: Follower[Any]) -> None:
    """Returns when the work has ended."""

    def state() -> str:
        return f"Indexing for recall: {follower.remaining:,} entries to go" if follower.index else "Fetching the model"

    console = Console(stderr=True, highlight=False)
    if console.is_terminal:
        with console.status(state()) as status:
            while not follower.join(0.2):
                status.update(state())
    else:
        console.print(state())
        while not follower.join(10):
            console.print(state())
