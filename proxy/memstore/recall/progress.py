"""Shows on stderr how far a slow indexing has come."""

from typing import Any

from rich.console import Console

from memstore.recall.updater import IndexUpdater


def show_progress(updater: IndexUpdater[Any]) -> None:
    """Returns when the work has ended."""

    def state() -> str:
        return f"Indexing for recall: {updater.remaining:,} entries to go" if updater.index else "Fetching the model"

    console = Console(stderr=True, highlight=False)
    if console.is_terminal:
        with console.status(state()) as status:
            while not updater.join(0.2):
                status.update(state())
    else:
        console.print(state())
        while not updater.join(10):
            console.print(state())
