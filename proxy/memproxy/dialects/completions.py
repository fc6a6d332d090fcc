"""OpenAI's chat completions, which llama-server's own page speaks too."""

import json
import secrets
import time

from memproxy.dialects.dialect import Dialect, Json, model_name
from memproxy.dialects.reply import Reply
from memproxy.prompt.chat import Chat

_NO_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


class CompletionReply(Reply):
    def _read(self, event: Json) -> None:
        for choice in event.get("choices") or ():
            if choice.get("index"):
                continue
            message = choice.get("delta" if self.streamed else "message") or {}
            self._add(message.get("content"), message.get("reasoning_content"))
            finish_reason = choice.get("finish_reason")
            if message.get("tool_calls") or finish_reason == "tool_calls":
                self.calls_tools = True
            if finish_reason:
                self.finish_reason = str(finish_reason)


class Completions(Dialect):
    paths = ("/v1/chat/completions", "/chat/completions")
    reply_type = CompletionReply

    def read(self, body: Json) -> Chat:
        return Chat(body)

    def write(self, chat: Chat) -> Json:
        return chat.body

    def answer(self, chat: Chat, text: str) -> Json:
        message = {"role": "assistant", "content": text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return _head(chat, "chat.completion") | {"choices": [choice], "usage": _NO_USAGE}

    def answer_stream(self, chat: Chat, text: str) -> str:
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        ]
        options = chat.body.get("stream_options")
        if isinstance(options, dict) and options.get("include_usage"):
            chunks = [chunk | {"usage": None} for chunk in chunks]
            chunks.append({"choices": [], "usage": _NO_USAGE})
        head = _head(chat, "chat.completion.chunk")
        return "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def _head(chat: Chat, kind: str) -> Json:
    return {
        "id": f"chatcmpl-{secrets.token_hex(16)}",
        "object": kind,
        "created": int(time.time()),
        "model": model_name(chat),
    }
