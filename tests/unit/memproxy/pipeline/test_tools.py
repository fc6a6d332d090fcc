import logging

import pytest

from memproxy.pipeline.tools import ToolFilter
from memproxy.prompt.chat import Chat
from tests.bench.chat_script import TOOLS

CLOCK, INFO = TOOLS


def choice(tool):
    return {"type": "function", "function": {"name": tool["function"]["name"]}}


@pytest.mark.parametrize(
    ("words", "tool_choice", "expected"),
    [
        (["none"], "auto", {"tools": TOOLS, "tool_choice": "auto"}),
        (["runtime"], "required", {"tools": [CLOCK], "tool_choice": "required"}),
        (["runtime"], choice(INFO), {"tools": [CLOCK]}),
        (["runtime"], choice(CLOCK), {"tools": [CLOCK], "tool_choice": choice(CLOCK)}),
        (["get_info", "date"], "required", {}),
        (["all"], "auto", {}),
    ],
)
def test_tools_go_by_name_or_description_and_their_choice_with_them(words, tool_choice, expected):
    chat, _ = ToolFilter(tuple(words)).apply(Chat({"tools": TOOLS, "tool_choice": tool_choice}))
    assert chat.body == expected


def test_each_set_is_logged_once(caplog):
    caplog.set_level(logging.INFO)
    tools = ToolFilter(("runtime",))
    for offered in (TOOLS, TOOLS, [CLOCK, "junk"]):
        tools.apply(Chat({"tools": offered}))
    assert len(caplog.messages) == 2
    assert "get_datetime, get_info; dropped: get_info" in caplog.messages[0]


def test_the_flag_reaches_the_request(start):
    start("--drop-tools", "Runtime, other").ask("Hi", tools=TOOLS)
    assert start.llama.chats[-1]["tools"] == [CLOCK]
