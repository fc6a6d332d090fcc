"""Asks a llama-server one question at a time, and waits for the whole answer."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

import httpx

CHAT_PATH = "/v1/chat/completions"
PROXY_HEALTH_PATH = "/memproxy/health"
BACKGROUND_HEADER = "X-Memproxy-Background"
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
    """These are llama-server's own figures for one answer, under its own names."""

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
    """A client talks to llama-server, directly or through the proxy. Use it in a `with` block.

    `url` is the server's address, or that of its chat route. `background` names the program that asks. The proxy
    gives such a request no memory, and holds it while the operator chats. It sends white space meanwhile, so
    `timeout` counts only the model's own silence.
    """

    def __init__(
        self,
        url: str,
        *,
        timeout: float,
        model: str = "",
        background: str = "",
        connect_timeout: float = CONNECT_TIMEOUT,
    ) -> None:
        self.url = url.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
        self._model = model
        self._http = httpx.Client(
            timeout=httpx.Timeout(timeout, connect=min(timeout, connect_timeout)),
            # llama-server drops idle connections without notice, which would fail the next request on one.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,
        )
        if background:
            self._http.headers[BACKGROUND_HEADER] = background

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def ask(
        self,
        instructions: str,
        question: str,
        *,
        grammar: str | None,
        max_tokens: int,
        bias: Mapping[str, float] | None = None,
    ) -> Answer:
        """Pass untrusted text through `markup.defuse` first. The server ignores a GBNF grammar that is invalid.

        `bias` adds to the log-odds of each word's tokens.
        """
        messages = [{"role": "user", "content": question}]
        if instructions:
            messages.insert(0, {"role": "system", "content": instructions})
        body: dict[str, Any] = {
            "model": self._model,
            "messages": messages,
            "max_tokens": max_tokens,
            "temperature": 0,
            "cache_prompt": True,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if grammar:
            body["grammar"] = grammar
        if bias:
            body["logit_bias"] = list(bias.items())
        response = self._send("POST", CHAT_PATH, json=body)
        try:
            reply = response.json()
            if "error" in reply:  # an answer that the proxy held had already begun with status 200
                raise self._failure(int(reply["error"]["code"]), _reason(response))
            return _answer_in(reply, enforced=bool(grammar))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Refused(f"{self.url} did not answer with a chat completion", response.status_code) from None

    def check_ready(self) -> None:
        """Raise the ModelError that says why the server cannot take a question now."""
        self._send("GET", "/health", timeout=self._http.timeout.connect)

    def count_tokens(self, text: str) -> int:
        response = self._send("POST", "/tokenize", json={"content": text})
        try:
            return len(response.json()["tokens"])
        except (ValueError, LookupError, TypeError):
            raise Refused(f"{self.url} did not answer with tokens", response.status_code) from None

    @cached_property
    def is_proxy(self) -> bool:
        """Say whether the address is the proxy's. This raises a ModelError while nothing answers there."""
        return self._request("GET", PROXY_HEALTH_PATH, timeout=self._http.timeout.connect).is_success

    def _key_variable(self) -> str:
        if os.environ.get("MEMPROXY_KEY", "").strip() and self.is_proxy:
            return "MEMPROXY_KEY"
        return "LLAMA_API_KEY"

    def _send(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        key = os.environ.get(self._key_variable(), "").strip()
        if key:
            arguments["headers"] = {b"Authorization": b"Bearer " + os.fsencode(key)}
        response = self._request(method, path, **arguments)
        if not response.is_success:
            raise self._failure(response.status_code, _reason(response))
        return response

    def _request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        try:
            return self._http.request(method, self.url + path, **arguments)
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            seconds = error.request.extensions["timeout"]["read"]
            raise TimedOut(f"the model at {self.url} did not answer within {seconds:g} s") from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise Unreachable(f"the model at {self.url} is unreachable ({error})") from None

    def _failure(self, status: int, reason: str) -> ModelError:
        if status == httpx.codes.SERVICE_UNAVAILABLE:
            return Loading(f"the model at {self.url} is still loading ({reason})")
        if status == httpx.codes.BAD_GATEWAY:
            return Unreachable(f"the model behind {self.url} is unreachable ({reason})")
        if status == httpx.codes.UNAUTHORIZED:
            reason = "set LLAMA_API_KEY to the server's key, or MEMPROXY_KEY to the proxy's"
        return Refused(f"the model at {self.url} answered HTTP {status}: {reason}", status)


def _answer_in(reply: Any, *, enforced: bool) -> Answer:
    choice = reply["choices"][0]
    text = choice["message"].get("content")
    if enforced and not text:
        # A template that always thinks opens the think block itself, and a grammar never lets the model close it.
        text = choice["message"].get("reasoning_content")
    figures = reply.get("timings") or {}
    timings = Timings(*(figures.get(name) or 0 for name in Timings._fields))
    return Answer(str(text or ""), str(choice.get("finish_reason") or ""), timings)


def _reason(response: httpx.Response) -> str:
    try:
        return str(response.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase
