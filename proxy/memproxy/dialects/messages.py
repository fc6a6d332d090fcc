"""Anthropic's messages. `read` arranges them as llama-server does, so that both arrive at the same prompt."""

import json
import re
import secrets
from typing import Any

from memcommon.client import Timings
from memproxy.dialects.dialect import (
    Dialect,
    Json,
    effort_in,
    function_tool,
    model_name,
    named_events,
    native_body,
    native_tools,
    tool_call,
)
from memproxy.dialects.reply import Reply
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import NATIVE, Message, has_media, is_text, texts_of, without_native

# A stamp that differs in each request. llama-server blanks it too, or nothing after it would stay cached.
_BILLING_STAMP = re.compile(r"\A(x-anthropic-billing-header:.{0,200}?cch=).{5};")


class MessageReply(Reply):
    def _read(self, event: Json) -> None:
        match event.get("type"):
            case "message":
                for block in event["content"]:
                    self._read_block(block)
                self._read_usage(event["usage"])
                self.finish_reason = str(event["stop_reason"])
            case "message_start":
                self._read_usage(event["message"]["usage"])
            case "content_block_start":
                self._read_block(event["content_block"])
            case "content_block_delta":
                self._read_block(event["delta"])
            case "message_delta":
                self.finish_reason = str(event["delta"]["stop_reason"])

    def _read_block(self, block: Json) -> None:
        self._add(block.get("text"), block.get("thinking"))
        if block.get("type") == "tool_use":
            self.calls_tools = True

    def _read_usage(self, usage: Json) -> None:
        self.timings = Timings(int(usage.get("cache_read_input_tokens", 0)), int(usage["input_tokens"]))


class Messages(Dialect):
    paths = ("/v1/messages",)
    reply_type = MessageReply

    def read(self, body: Json) -> Chat:
        messages = []
        if body.get("system") is not None:
            messages.append({"role": "system", "content": _system_text(body["system"])})
        for message in body["messages"]:
            messages += _read_message(message)
        read = body | effort_in(body.get("output_config")) | {"messages": messages, NATIVE: body}
        if body.get("tools"):
            read["tools"] = [_read_tool(tool) for tool in body["tools"]]
        if body.get("tool_choice"):
            read["tool_choice"] = _read_tool_choice(body["tool_choice"])
        return Chat(read)

    def write(self, chat: Chat) -> Json:
        body = native_body(chat)
        if chat.tools:
            body["tools"] = native_tools(chat)
        first, *messages = chat.messages
        if first["role"] == "system":
            body["system"] = _write_system(first["content"], body.get("system"))
        else:
            messages.insert(0, first)
        body["messages"] = [native for message in messages for native in _write_message(message)]
        return body

    def answer(self, chat: Chat, text: str) -> Json:
        return {
            "id": f"msg_{secrets.token_hex(16)}",
            "type": "message",
            "role": "assistant",
            "model": model_name(chat),
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def answer_stream(self, chat: Chat, text: str) -> str:
        begun: Json = self.answer(chat, text) | {"content": [], "stop_reason": None}
        ending = {"stop_reason": "end_turn", "stop_sequence": None}
        events: list[Json] = [
            {"type": "message_start", "message": begun},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 0}},
            {"type": "message_stop"},
        ]
        return named_events(events)

    def error_event(self, error: Json) -> str:
        kind = "invalid_request_error" if error["code"] < 500 else "api_error"
        return named_events([{"type": "error", "error": {"type": kind, "message": error["message"]}}])


def _system_text(system: Any) -> str:
    return _BILLING_STAMP.sub(r"\1fffff;", _joined(system))


def _write_system(content: Any, native: Any) -> Any:
    if not isinstance(native, list):
        return content
    added = content.removeprefix(_system_text(native))
    if not added:
        return native
    return [*native, {"type": "text", "text": added}]


def _read_tool_choice(choice: Json) -> Json | str:
    if choice["type"] == "tool":
        return {"type": "function", "function": {"name": choice["name"]}}
    return "required" if choice["type"] == "any" else "auto"


def _read_tool(tool: Json) -> Json:
    function = {
        "name": tool.get("name", ""),
        "description": tool.get("description", ""),
        "parameters": tool.get("input_schema", {}),
    }
    return function_tool(function, tool)


def _read_message(message: Message) -> list[Message]:
    if not isinstance(message.get("content"), list):
        return [message]
    if message["role"] == "assistant":
        return [_read_assistant_blocks(message)]
    results = _blocks(message, "tool_result")
    if not results:
        return [message]
    tools = [_read_tool_result(block) for block in results]
    said = [block for block in message["content"] if block["type"] != "tool_result"]
    if said:
        return [message | {"content": said, NATIVE: results}, *tools]
    tools[0][NATIVE] = [message]
    return tools


def _read_tool_result(block: Json) -> Message:
    """The result is written back with the user message that held it."""
    content = block["content"] if has_media(block) else _joined(block.get("content"))
    return {"role": "tool", "tool_call_id": block["tool_use_id"], "content": content, NATIVE: []}


def _read_assistant_blocks(message: Message) -> Message:
    read = {"role": "assistant", "content": list(filter(is_text, message["content"])) or "", NATIVE: [message]}
    reasoning = "".join(block["thinking"] for block in _blocks(message, "thinking"))
    if reasoning:
        read["reasoning_content"] = reasoning
    calls = [
        tool_call(block["id"], block["name"], json.dumps(block["input"], separators=(",", ":"), ensure_ascii=False))
        for block in _blocks(message, "tool_use")
    ]
    if calls:
        read["tool_calls"] = calls
    return read


def _write_message(message: Message) -> list[Message]:
    if NATIVE not in message:
        return [message]
    if message["role"] == "user":
        return [without_native(message) | {"content": message[NATIVE] + message["content"]}]
    return list(message[NATIVE])


def _blocks(message: Message, kind: str) -> list[Json]:
    return [block for block in message["content"] if block["type"] == kind]


def _joined(content: Any) -> str:
    return "".join(texts_of({"content": content}))
