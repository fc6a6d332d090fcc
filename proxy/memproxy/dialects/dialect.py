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
    is_always_rewritten = False  # whether `write` mends what llama-server would refuse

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


def native_tools(chat: Chat) -> list[Json]:
    return [tool[NATIVE] for tool in chat.tools]


def effort_in(settings: Json | None) -> Json:
    """Return the field from which a template learns how long the model should think."""
    if settings and "effort" in settings:
        return {"reasoning_effort": settings["effort"]}
    return {}


def native_body(chat: Chat) -> Json:
    """Return the client's own body, with the chat's slot and without the fields that went with dropped tools."""
    lost = {"tools", "tool_choice", "parallel_tool_calls"} - chat.body.keys()
    body = {field: value for field, value in chat.body[NATIVE].items() if field not in lost}
    if "id_slot" in chat.body:
        body["id_slot"] = chat.body["id_slot"]
    return body
