"""Refuses JSON values that nest so deeply that code which walks them would run out of stack."""

from typing import Any


def nests_deeper(value: Any, levels: int) -> bool:
    containers: list[Any] = [[value]]
    for _ in range(levels + 1):
        containers = [child for parent in containers for child in _children(parent) if type(child) in (dict, list)]
        if not containers:
            return False
    return True


def _children(container: Any) -> Any:
    if type(container) is dict:
        return container.values()
    return container
