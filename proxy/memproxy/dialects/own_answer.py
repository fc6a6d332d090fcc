"""An answer of the proxy's own, in the form that a model's would have."""

import json
import secrets
import time

from starlette.responses import Response

from memproxy.prompt.chat import Chat


def own_answer(chat: Chat, text: str) -> Response:
    model = chat.body.get("model") or "qwen-memproxy"  # a client may go on with the model that last answered
    head = {"id": f"chatcmpl-{secrets.token_hex(16)}", "created": int(time.time()), "model": model}
    message = {"role": "assistant", "content": text}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    if not chat.body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
        return Response(json.dumps(body), media_type="application/json")
    head["object"] = "chat.completion.chunk"
    events = [
        json.dumps(head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]}),
        json.dumps(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage}),
        "[DONE]",
    ]
    return Response("".join(f"data: {event}\n\n" for event in events), media_type="text/event-stream")
