"""What the pipeline needs of a wire format."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from memproxy.dialects.reply import Reply
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import NATIVE

Json = dict[str, Any]

OWN_MODEL_NAME = "qwen-memproxy"


class Dialect(ABC):
    paths: tuple[str, ...]
    reply_type: type[Reply]

    @abstractmethod
    def read(self, body: Json) -> Chat:
        """Give a request the shape of a chat completion. A body of another shape may raise any lookup or type error."""

    @abstractmethod
    def write(self, chat: Chat) -> Json:
        """Undo `read`, keeping the edits to the chat's user messages, system message and tools."""

    @abstractmethod
    def answer(self, chat: Chat, text: str) -> Json:
        """Return an answer of the proxy's own, in the form that a model's would have."""

    @abstractmethod
    def answer_stream(self, chat: Chat, text: str) -> str:
        """Return the same answer as server-sent events."""

    def error_event(self, error: Json) -> str:
        """Report a failure in a stream that has already begun."""
        return f"data: {json.dumps({'error': error})}\n\n"


def model_name(chat: Chat) -> Any:
    # A client may go on with the model that last answered.
    return chat.body.get("model") or OWN_MODEL_NAME


def named_events(events: Iterable[Json]) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def function_tool(function: Json, native: Json) -> Json:
    return {"type": "function", "function": function, NATIVE: native}


def tool_call(call_id: Any, name: Any, arguments: Any) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def with_native_tools(body: Json) -> Json:
    if not body.get("tools"):
        return body
    return body | {"tools": [tool[NATIVE] for tool in body["tools"]]}
