"""Asks a llama-server one question at a time, and waits for the whole answer."""

import os
from typing import Any, NamedTuple, Self

import httpx

CHAT_PATH = "/v1/chat/completions"
CONNECT_TIMEOUT = 5.0


class ModelError(Exception):
    """The model gave no answer. The message names the server and the cause."""


class Unreachable(ModelError):
    """Nothing answers at the address, or the connection broke."""


class Loading(ModelError):
    """The server is up, and still loading its model."""


class TimedOut(ModelError):
    """The server took the question, and did not answer in time."""


class Refused(ModelError):
    """The server answered with an HTTP error, or with something that is not an answer."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Timings(NamedTuple):
    """llama-server's own figures for one answer, under its own names."""

    cache_n: int = 0  # prompt tokens that it had kept
    prompt_n: int = 0  # prompt tokens that it read
    prompt_ms: float = 0
    predicted_n: int = 0  # tokens that it wrote
    predicted_ms: float = 0


class Answer(NamedTuple):
    text: str
    finish_reason: str  # "length" when the answer was cut off
    timings: Timings


class Client:
    """`url` is the server's address, or that of its chat route. Use in a `with` block."""

    def __init__(self, url: str, *, timeout: float, model: str = "", connect_timeout: float = CONNECT_TIMEOUT) -> None:
        self.url = url.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
        self._model = model
        key = os.environ.get("LLAMA_API_KEY", "").strip()
        self._http = httpx.Client(
            headers={b"Authorization": b"Bearer " + os.fsencode(key)} if key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, connect_timeout)),
            # llama-server drops idle connections without notice, which would fail the next request on one.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def ask(self, instructions: str, question: str, *, grammar: str | None, max_tokens: int) -> Answer:
        """Pass untrusted text through `markup.defuse` first. The server ignores a GBNF grammar that is invalid."""
        body = {
            "model": self._model,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": question}],
            "max_tokens": max_tokens,
            "temperature": 0,
            "cache_prompt": True,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        response = self._send("POST", CHAT_PATH, json=(body | {"grammar": grammar}) if grammar else body)
        try:
            reply = response.json()
            choice, figures = reply["choices"][0], reply.get("timings") or {}
            timings = Timings(*(figures.get(name) or 0 for name in Timings._fields))
            return Answer(str(choice["message"].get("content") or ""), str(choice.get("finish_reason") or ""), timings)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Refused(f"{self.url} did not answer with a chat completion", response.status_code) from None

    def check_ready(self) -> None:
        """Raises the ModelError that says why the server cannot take a question now."""
        self._send("GET", "/health", timeout=self._http.timeout.connect)

    def count_tokens(self, text: str) -> int:
        response = self._send("POST", "/tokenize", json={"content": text})
        try:
            return len(response.json()["tokens"])
        except (ValueError, LookupError, TypeError):
            raise Refused(f"{self.url} did not answer with tokens", response.status_code) from None

    def _send(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        try:
            response = self._http.request(method, self.url + path, **arguments)
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            seconds = error.request.extensions["timeout"]["read"]
            raise TimedOut(f"the model at {self.url} did not answer within {seconds:g} s") from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise Unreachable(f"the model at {self.url} is unreachable ({error})") from None
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise Loading(f"the model at {self.url} is still loading")
        if not response.is_success:
            message = f"the model at {self.url} answered HTTP {response.status_code}: {_reason(response)}"
            raise Refused(message, response.status_code)
        return response


def _reason(response: httpx.Response) -> str:
    if response.status_code == httpx.codes.UNAUTHORIZED:
        return "set LLAMA_API_KEY to the server's key"
    try:
        return str(response.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase
