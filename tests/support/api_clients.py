"""The official `openai` and `anthropic` clients behind one face, so that a test can run in each of the three APIs.

A history is a list in the API's own shape, and each reply goes back into it as the client returned it.
"""

from contextlib import contextmanager
from typing import NamedTuple

import anthropic
import openai

MAX_TOKENS = 6
_NO_ARGUMENTS = {"type": "object", "properties": {}}


class Reply(NamedTuple):
    text: str
    tokens_read: int  # by the server's own count, without those that it had cached
    items: list  # for the history


class Api:
    def __init__(self, client, streamed):
        self.client = client
        self.streamed = streamed

    def ask(self, history, question=None, **fields):
        """Add the question, if there is one, and the reply to the history."""
        if question is not None:
            history.append({"role": "user", "content": question})
        reply = self.send(history, **fields)
        history += reply.items
        return reply


class Completions(Api):
    path = "/v1/chat/completions"
    any_tool = "required"

    def send(self, history, system=None, max_tokens=MAX_TOKENS, **fields):
        messages = [{"role": "system", "content": system}, *history] if system else history
        fields = {"model": "any", "messages": messages, "max_tokens": max_tokens} | fields
        if self.streamed:
            chunks = list(
                self.client.chat.completions.create(**fields, stream=True, stream_options={"include_usage": True})
            )
            text = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
            usage = chunks[-1].usage
        else:
            completion = self.client.chat.completions.create(**fields)
            text, usage = completion.choices[0].message.content, completion.usage
        cached = usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else 0
        return Reply(text, usage.prompt_tokens - cached, [{"role": "assistant", "content": text}])

    def tool(self, name):
        return {"type": "function", "function": {"name": name, "description": "A tool.", "parameters": _NO_ARGUMENTS}}

    def choice_of(self, name):
        return {"type": "function", "function": {"name": name}}

    def tool_use(self, name, result):
        call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": '{"town":"Łódź"}'}}
        return [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "call_1", "content": result},
        ]


class Messages(Api):
    path = "/v1/messages"

    @property
    def any_tool(self):
        return {"type": "any"}

    def send(self, history, system=None, max_tokens=MAX_TOKENS, **fields):
        fields = {"model": "any", "messages": history, "max_tokens": max_tokens} | fields
        if system:
            fields["system"] = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
        if self.streamed:
            with self.client.messages.stream(**fields) as stream:
                message = stream.get_final_message()
        else:
            message = self.client.messages.create(**fields)
        text = "".join(block.text for block in message.content if block.type == "text")
        return Reply(text, message.usage.input_tokens, [{"role": "assistant", "content": message.content}])

    def tool(self, name):
        return {"name": name, "description": "A tool.", "input_schema": _NO_ARGUMENTS}

    def choice_of(self, name):
        return {"type": "tool", "name": name}

    def tool_use(self, name, result):
        call = {"type": "tool_use", "id": "call_1", "name": name, "input": {"town": "Łódź"}}
        return [
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": result}]},
        ]


class Responses(Api):
    path = "/v1/responses"
    any_tool = "required"

    def send(self, history, system=None, max_tokens=MAX_TOKENS, **fields):
        fields = {"model": "any", "input": history, "max_output_tokens": max_tokens} | fields
        if system:
            fields["instructions"] = system
        if self.streamed:
            *_, last = self.client.responses.create(**fields, stream=True)
            response = last.response
        else:
            response = self.client.responses.create(**fields)
        tokens_read = response.usage.input_tokens - response.usage.input_tokens_details.cached_tokens
        return Reply(response.output_text, tokens_read, response.output)

    def tool(self, name):
        return {"type": "function", "name": name, "description": "A tool.", "parameters": _NO_ARGUMENTS}

    def choice_of(self, name):
        return {"type": "function", "name": name}

    def tool_use(self, name, result):
        return [
            {"type": "function_call", "call_id": "call_1", "name": name, "arguments": '{"town":"Łódź"}'},
            {"type": "function_call_output", "call_id": "call_1", "output": result},
        ]


APIS = {"completions": Completions, "messages": Messages, "responses": Responses}


@contextmanager
def api_client(name, url, *, streamed=True, **settings):
    settings = {"api_key": "none", "max_retries": 0} | settings
    library, make, base_url = openai, openai.OpenAI, f"{url}/v1"
    if name == "messages":
        library, make, base_url = anthropic, anthropic.Anthropic, url
    with make(base_url=base_url, http_client=library.DefaultHttpxClient(trust_env=False), **settings) as client:
        yield APIS[name](client, streamed)
