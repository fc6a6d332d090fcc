"""The chat's line to the proxy."""

import os
from collections.abc import Generator, Sequence
from contextlib import suppress

import httpx

from memcommon.client import CHAT_PATH, CONNECT_TIMEOUT
from memproxy.dialects.completions import CompletionReply
from memproxy.dialects.reply import Reply
from memproxy.prompt.messages import Message

DRAFT_PATH = "/memory/chat/draft"


class Failed(Exception):
    """There is no whole reply. The message names the cause."""


class Link:
    def __init__(self, url: str, key: str) -> None:
        self.url = url
        headers = {b"X-Memproxy-Record": b"no"}  # the chat keeps its own transcript
        if key:
            headers[b"Authorization"] = b"Bearer " + os.fsencode(key)
        self._http = httpx.Client(
            headers=headers,
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),  # a slow model may be silent for an hour
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,
        )

    def close(self) -> None:
        self._http.close()

    def check(self) -> None:
        """A bare llama-server would chat too, but with no memory, and might claim to have saved a `remember:`."""
        try:
            response = self._http.get(f"{self.url}/memproxy/health", timeout=CONNECT_TIMEOUT)
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise Failed(f"no proxy answers at {self.url} ({error}): start it, or give --profile or --port") from None
        if not response.is_success:
            raise Failed(f"{self.url} is not qwen-memproxy (HTTP {response.status_code}): give the proxy's port")

    def send_draft(self, messages: Sequence[Message], text: str, *, settled: bool) -> None:
        """A draft that does not arrive costs only time."""
        body = {"messages": messages, "content": text, "settled": settled, "fields": {}}
        with suppress(httpx.HTTPError, UnicodeError):
            self._http.post(self.url + DRAFT_PATH, json=body, timeout=CONNECT_TIMEOUT)

    def ask(self, messages: Sequence[Message], reply: Reply) -> Generator[str, None, None]:
        """Fills `reply`, and yields its text as it comes. Closing the iterator stops the model."""
        try:
            with self._http.stream(
                "POST", self.url + CHAT_PATH, json={"messages": messages, "stream": True}
            ) as response:
                if not response.is_success:
                    raise Failed(_refusal(response))
                for chunk in response.iter_bytes():
                    yield reply.feed(chunk)
        except httpx.ConnectError as error:
            raise Failed(f"the proxy at {self.url} is unreachable ({error})") from None
        except httpx.RequestError:
            pass  # the reply knows whether it had ended
        reply.end()
        if not reply.complete:
            raise Failed(reply.error or "the reply broke off: the model or the proxy has stopped")


def _refusal(response: httpx.Response) -> str:
    body = CompletionReply(streamed=False)
    body.feed(response.read())
    body.end()
    advice = (
        " Set MEMPROXY_KEY, or LLAMA_API_KEY if only llama-server has a key." if response.status_code == 401 else ""
    )
    return f"HTTP {response.status_code}: {body.error or response.reason_phrase}{advice}"
