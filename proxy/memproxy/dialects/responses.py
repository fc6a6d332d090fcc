"""OpenAI's responses. `read` arranges their items as llama-server does, so that both arrive at the same prompt."""

import secrets
import time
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
from memproxy.prompt.messages import NATIVE, Message

_NO_USAGE = {
    "input_tokens": 0,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 0,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 0,
}


class ResponseReply(Reply):
    def _read(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self._add(text=event["delta"])
            case "response.reasoning_text.delta":
                self._add(reasoning=event["delta"])
            case "response.function_call_arguments.delta":
                self.calls_tools = True
            case "response.completed" | "response.incomplete":
                self._read_ending(event["response"])
            case None if "output" in event:
                for item in event["output"]:
                    self._read_item(item)
                self._read_ending(event)

    def _read_item(self, item: Json) -> None:
        for part in item.get("content") or ():
            if item["type"] == "reasoning":
                self._add(reasoning=part.get("text"))
            else:
                self._add(text=part.get("text"))

    def _read_ending(self, response: Json) -> None:
        self.calls_tools = any(item["type"] == "function_call" for item in response["output"])
        self.finish_reason = str(response["status"])
        cached = int(response["usage"]["input_tokens_details"]["cached_tokens"])
        self.timings = Timings(cached, int(response["usage"]["input_tokens"]) - cached)


class Responses(Dialect):
    paths = ("/v1/responses", "/responses")
    reply_type = ResponseReply
    is_always_rewritten = True

    def read(self, body: Json) -> Chat:
        items = body["input"]
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        messages: list[Message] = []
        if "instructions" in body:
            messages.append({"role": "system", "content": body["instructions"] or ""})
        for item in items:
            _read_item(item, messages)
        read = body | effort_in(body.get("reasoning")) | {"messages": messages, NATIVE: body}
        if body.get("tools"):
            read["tools"] = [_read_tool(tool) for tool in body["tools"] if tool["type"] == "function"]
        return Chat(read)

    def write(self, chat: Chat) -> Json:
        body = native_body(chat)
        if body.get("tools"):
            kept = set(map(id, native_tools(chat)))
            body["tools"] = [tool for tool in body["tools"] if tool["type"] != "function" or id(tool) in kept]
        messages = chat.messages
        if messages[0]["role"] == "system" and NATIVE not in messages[0]:
            instructions, *messages = messages
            body["instructions"] = instructions["content"]
        body["input"] = [item for message in messages for item in _write_message(message)]
        return body

    def answer(self, chat: Chat, text: str) -> Json:
        part = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
        item = {"id": f"msg_{secrets.token_hex(16)}", "type": "message", "role": "assistant", "status": "completed"}
        return {
            "id": f"resp_{secrets.token_hex(16)}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "model": model_name(chat),
            "output": [item | {"content": [part]}],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": _NO_USAGE,
        }

    def answer_stream(self, chat: Chat, text: str) -> str:
        response = self.answer(chat, text)
        (item,) = response["output"]
        (part,) = item["content"]
        begun: Json = response | {"status": "in_progress", "output": [], "usage": None}
        begun_item = item | {"status": "in_progress", "content": []}
        where = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        events: list[Json] = [
            {"type": "response.created", "response": begun},
            {"type": "response.in_progress", "response": begun},
            {"type": "response.output_item.added", "output_index": 0, "item": begun_item},
            {"type": "response.content_part.added", **where, "part": part | {"text": ""}},
            {"type": "response.output_text.delta", **where, "delta": text, "logprobs": []},
            {"type": "response.output_text.done", **where, "text": text, "logprobs": []},
            {"type": "response.content_part.done", **where, "part": part},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": response},
        ]
        return named_events(event | {"sequence_number": number} for number, event in enumerate(events))

    def error_event(self, error: Json) -> str:
        event = {"type": "error", "code": error["type"], "message": error["message"], "param": None}
        # OpenAI's own client raises only for an event that has the field `error`.
        return named_events([event | {"sequence_number": 0, "error": error}])


def _read_tool(tool: Json) -> Json:
    function = {key: value for key, value in tool.items() if key != "type"}
    function.setdefault("strict", True)
    return function_tool(function, tool)


def _read_item(item: Json, messages: list[Message]) -> None:
    if item.get("type") == "function_call_output":
        output = _as_text_parts(item["output"])
        messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": output, NATIVE: [item]})
    elif item.get("role") in ("user", "system", "developer"):
        messages.append({"role": item["role"], "content": _as_text_parts(item["content"]), NATIVE: [item]})
    else:
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": [], NATIVE: []})
        _add_to_reply(item, messages[-1])


def _add_to_reply(item: Json, reply: Message) -> None:
    if item.get("type") == "function_call":
        reply.setdefault("tool_calls", []).append(tool_call(item["call_id"], item["name"], item["arguments"]))
    elif item.get("type") == "reasoning":
        reply["reasoning_content"] = item["content"][0]["text"]
    elif isinstance(item["content"], str):
        reply["content"].append({"type": "text", "text": item["content"]})
    else:
        reply["content"] += _as_text_parts(item["content"])
    # The API lets a client leave out a message's type, but llama-server does not.
    reply[NATIVE].append({"type": "message"} | item)


def _write_message(message: Message) -> list[Json]:
    if NATIVE in message and message["role"] in ("assistant", "tool"):
        return list(message[NATIVE])
    # A reply that was edited has lost its items.
    (item,) = message.get(NATIVE) or [{"type": "message"} | message]
    return [item | {"content": _retyped(message["content"], ("text",), "input_text")}]


def _as_text_parts(content: Any) -> Any:
    return _retyped(content, ("input_text", "output_text"), "text")


def _retyped(content: Any, old_types: tuple[str, ...], new_type: str) -> Any:
    if isinstance(content, str):
        return content
    return [part | {"type": new_type} if part["type"] in old_types else part for part in content]
