"""Removes the tools that the operator does not want the model to be offered."""

import logging
from dataclasses import replace
from typing import Any

from memproxy.prompt.chat import Chat

log = logging.getLogger(__name__)

_MAX_SETS_LOGGED = 100


class ToolFilter:
    def __init__(self, words: tuple[str, ...]) -> None:
        self._words = tuple("" if word == "all" else word for word in words if word != "none")
        self._logged: set[tuple[str, ...]] = set()

    def apply(self, chat: Chat) -> tuple[Chat, list[str]]:
        """Return the chat without the unwanted tools, and their names."""
        tools = chat.tools
        if not tools:
            return chat, []
        kept = [tool for tool in tools if not self._is_unwanted(tool)]
        dropped = [_field(tool, "name") for tool in tools if self._is_unwanted(tool)]
        self._log_once(tuple(_field(tool, "name") for tool in tools), dropped)
        if not dropped:
            return chat, []
        body = chat.body | {"tools": kept}
        choice = body.get("tool_choice")
        if not kept or (choice if isinstance(choice, str) else _field(choice, "name")) in dropped:
            body.pop("tool_choice", None)
        if not kept:
            del body["tools"]
            body.pop("parallel_tool_calls", None)
        return replace(chat, body=body), dropped

    def _is_unwanted(self, tool: Any) -> bool:
        about = f"{_field(tool, 'name')}\n{_field(tool, 'description')}".casefold()
        return any(word in about for word in self._words)

    def _log_once(self, offered: tuple[str, ...], dropped: list[str]) -> None:
        if offered not in self._logged and len(self._logged) < _MAX_SETS_LOGGED:
            self._logged.add(offered)
            log.info("the page offers the tools: %s; dropped: %s", ", ".join(offered), ", ".join(dropped) or "none")


def _field(tool: Any, name: str) -> str:
    function = tool.get("function", tool) if isinstance(tool, dict) else None
    return str(function.get(name) or "") if isinstance(function, dict) else ""
