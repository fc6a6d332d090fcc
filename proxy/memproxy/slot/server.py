"""What the proxy itself asks of llama-server: who it is, a chat's tokens, and the state of its slot."""

import asyncio
import hashlib
import json
import logging
from contextlib import suppress
from typing import Any, NamedTuple

from memcommon.client import Timings
from memproxy.http.errors import ProxyError
from memproxy.http.upstream import RawHeaders, Upstream
from memproxy.prompt.chat import Chat
from memproxy.prompt.think_block import think_block_of, with_think_blocks

Tokens = list[int]

log = logging.getLogger(__name__)

SLOT = 0
ANY_SLOT = -1
PROPS_SECONDS = 30
STRAY_TOKENS = [900, 901, 902]  # no prompt starts with these
MAX_CHARS_A_TOKEN = 16  # a longer chat cannot fit, and is not worth counting
# The server picks a next token even if asked for none, and answers 500 if that is only a part of a character.
_WHOLE_CHARACTER = {"grammar": 'root ::= "a"'}
_LACKS_ROUTE = (404, 405, 501)


class Run(NamedTuple):
    """One run of llama-server, from its start to its stop."""

    identity: str = ""
    context: int = 0  # tokens in one slot; 0 for a server that does not say, which then gets no other questions
    slots: int = 0


class Model(NamedTuple):
    fingerprint: str  # differs for other weights or settings; empty if the server would not show them
    can_rewind: bool  # False for a recurrent or hybrid model, which can only go on from where it stopped


class Saved(NamedTuple):
    tokens: int
    size: int


class Server:
    def __init__(self, upstream: Upstream, *, keeps_think_block: bool) -> None:
        self.credentials = upstream.own_credentials
        self.run = Run()
        self.lacks = ""  # why it cannot read ahead
        self.think_block = ""  # what its template puts before a reply, and can be made to keep in the history
        self._upstream = upstream
        self._keeps_think_block = keeps_think_block

    @property
    def is_usable(self) -> bool:
        return self.run.context > 0 and not self.lacks

    async def identify(self, credentials: RawHeaders | None = None) -> None:
        """Find out whether the server is still the one that we knew. A client's key that works is kept for later."""
        credentials = credentials or self.credentials
        try:
            # A client that leaves just as this connection closes would leave it half closed.
            props = await asyncio.shield(self._upstream.glance("/props", credentials, seconds=PROPS_SECONDS))
            self.credentials = credentials
            # The marker is drawn anew at each start. Builds without one are known by having been away.
            identity = str(props.get("media_marker") or self._upstream.absences)
            run = Run(identity, int(props["default_generation_settings"]["n_ctx"]), int(props["total_slots"]))
        except (ProxyError, LookupError, TypeError, ValueError):
            run = Run()
        if run != self.run:
            self.lacks = ""
            self.think_block = await self._find_think_block() if run.context else ""
            self.run = run

    async def prompt_for(self, chat: Chat) -> str:
        return str(await self._field("prompt", "/apply-template", chat.for_template()))

    async def tokenize(self, text: str, *, is_start: bool = True) -> Tokens:
        return list(await self._field("tokens", "/tokenize", {"content": text, "add_special": is_start}))

    async def tokens_of(self, chat: Chat) -> Tokens:
        """Return the chat's prompt, or no tokens if they cannot be known."""
        if not self.is_usable or chat.has_media or chat.length > self.run.context * MAX_CHARS_A_TOKEN:
            return []
        # The chat itself will meet the same error, and the client should get llama-server's words.
        with suppress(ProxyError):
            return await self.tokenize(await self.prompt_for(chat))
        return []

    async def read(self, tokens: Tokens, *, slot: int | None) -> Timings:
        """Have the model read the tokens and write nothing."""
        body = {"prompt": tokens, "n_predict": 0, "cache_prompt": True, "response_fields": ["timings"]}
        body |= _WHOLE_CHARACTER
        if slot is not None:
            body["id_slot"] = slot
        figures = await self._field("timings", "/completion", body)
        return Timings._make(figures.get(name) or 0 for name in Timings._fields)

    async def examine(self) -> Model:
        """Try the model on four tokens. Nothing else tells one set of weights from another of the same shape."""
        # A request that names the only slot would keep the server from copying it to its RAM cache first.
        slot = SLOT if self.run.slots > 1 else ANY_SLOT
        trial = {"prompt": STRAY_TOKENS, "n_predict": 1, "n_probs": 5, "cache_prompt": False, "id_slot": slot}
        answer = await self._ask("/completion", trial | _WHOLE_CHARACTER)
        fingerprint = ""
        with suppress(LookupError, TypeError):
            likeliest = answer["completion_probabilities"][0]["top_logprobs"]
            evidence = [(token["id"], round(token["logprob"], 4)) for token in likeliest]
            fingerprint = hashlib.sha256(json.dumps(evidence).encode()).hexdigest()[:16]
        first, _, last = STRAY_TOKENS
        timings = await self.read([first, last], slot=slot)
        return Model(fingerprint, can_rewind=timings.cache_n > 0)

    async def save(self, filename: str) -> Saved:
        answer = await self._upstream.ask(f"/slots/{SLOT}?action=save", self.credentials, {"filename": filename})
        return Saved(int(answer.get("n_saved", 0)), int(answer.get("n_written", 0)))

    async def restore(self, filename: str) -> None:
        await self._upstream.ask(f"/slots/{SLOT}?action=restore", self.credentials, {"filename": filename})

    async def _find_think_block(self) -> str:
        if not self._keeps_think_block:
            return ""
        first = Chat({"messages": []}).with_question("One")
        second = first.with_reply("Two").with_question("Three")
        with suppress(ProxyError):
            written = await self.prompt_for(first)
            block = think_block_of(written)
            if block and (await self.prompt_for(with_think_blocks(second, block))).startswith(written + "Two"):
                return block
        return ""

    async def _field(self, name: str, path: str, body: dict[str, Any]) -> Any:
        value = (await self._ask(path, body)).get(name)
        if not isinstance(value, str | list | dict):
            raise self._note_lack(ProxyError(501, f"llama-server's answer to {path} has no {name}."))
        return value

    async def _ask(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        try:
            return await self._upstream.ask(path, self.credentials, body)
        except ProxyError as error:
            if error.status in _LACKS_ROUTE:
                self._note_lack(error)
            raise

    def _note_lack(self, error: ProxyError) -> ProxyError:
        if not self.lacks:
            self.lacks = str(error)
            log.info("read-ahead is off: %s", error)
        return error
