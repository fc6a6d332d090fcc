"""Sends a chat to the model with the most memory that fits, and relays the reply."""

import logging
from collections.abc import Callable, Iterator, Sequence

import httpx

from memcommon.profiles import Place
from memproxy.dialects.reply import Reply
from memproxy.http.errors import ProxyError
from memproxy.http.relay import EVENT_STREAM, replayed
from memproxy.logs import text_is_as_of
from memproxy.memory.conversation import Conversation
from memproxy.memory.conversations import Conversations
from memproxy.pipeline.streams import Streams
from memproxy.pipeline.turn import Answer, Turn
from memproxy.pipeline.waits import WaitExplainer
from memproxy.prompt.chat import Kind
from memproxy.prompt.context_limit import is_overflow
from memproxy.prompt.placement import around, block_text, describe
from memproxy.prompt.plan import Plan
from memproxy.slot.cache import PromptCache
from memproxy.slot.forecast import Fitted, Forecaster, as_prompt
from memproxy.slot.progress import Activity

log = logging.getLogger(__name__)

Listener = Callable[[Answer], None]


class ModelCall:
    def __init__(
        self,
        place: Place,
        *,
        forecaster: Forecaster,
        conversations: Conversations,
        waits: WaitExplainer,
        streams: Streams,
        listeners: Sequence[Listener],
    ) -> None:
        self._place = place
        self._forecaster = forecaster
        self._conversations = conversations
        self._waits = waits
        self._streams = streams
        self._listeners = listeners

    async def ask(self, turn: Turn, cache: PromptCache | None) -> None:
        response = await self._send_what_fits(turn, cache)
        if response.status_code != 200:
            turn.record.outcome = f"llama-server answered HTTP {response.status_code}"
            log.debug("%s", turn.record.outcome)
            return await turn.request.exchange.relay(response)
        return await self._relay_reply(turn, response, cache)

    async def _send_what_fits(self, turn: Turn, cache: PromptCache | None) -> httpx.Response:
        plans = self._plans(turn)
        fitted = await self._forecaster.fit(turn.chat, plans)
        assert fitted
        self._log_request(turn, fitted.plan)
        while True:
            response = await self._send(turn, fitted, cache)
            if response.status_code != 400:
                return response
            body = await turn.request.exchange.read(response)
            if not is_overflow(body):
                return replayed(response, body)
            smaller = await self._forecaster.fit(turn.chat, plans)
            if smaller is None and fitted.plan.facts:
                raise _no_room_for(fitted.plan)
            if smaller is None:
                return replayed(response, body)
            fitted = smaller._replace(shrunk=True)

    def _plans(self, turn: Turn) -> Iterator[Plan]:
        if not turn.is_spoken and self._place == "user":
            return iter([Plan()])  # as the next request will send this history
        return self._forecaster.plans(turn.chat, turn.state, turn.findings)

    async def _send(self, turn: Turn, fitted: Fitted, cache: PromptCache | None) -> httpx.Response:
        turn.plan = fitted.plan
        turn.record.note_plan(fitted.plan)
        if fitted.shrunk:
            turn.record.shrunk = True
            log.info("the context would overflow: sending a fresh, smaller block of %d", len(fitted.plan.facts))

        before = self._waits.note_before(turn.chat)
        owner = self._conversations.find(turn.chat).conversation or Conversation("", may_be_stored=False)
        if turn.is_spoken:
            self._conversations.note_opening(turn.chat, turn.state.revision)
            owner = self._conversations.begin(turn.chat, fitted.plan, turn.state.revision, turn.conversation)
            turn.conversation = owner
        if cache is None:
            return await turn.request.send(fitted.chat)

        prompt = as_prompt(fitted.tokens, owner, turn.chat, fitted.plan, turn.state)
        if turn.chat.body.get("lora"):
            prompt = prompt._replace(tokens=[], storable=0)  # other weights than the snapshots'
        to_read = len(prompt.tokens) - await cache.switch_to(prompt)
        turn.record.wait_cause = await self._waits.explain(fitted, to_read, before)
        cache.note_request(prompt)
        return await turn.request.send(fitted.chat, slot=cache.slot_to_name)

    async def _relay_reply(self, turn: Turn, response: httpx.Response, cache: PromptCache | None) -> None:
        is_streamed = response.headers.get("content-type", "").startswith(EVENT_STREAM)
        reply = turn.request.dialect.reply_type(streamed=is_streamed)

        def watch(chunk: bytes) -> None:
            reply.feed(chunk)
            if cache and cache.progress.activity is Activity.READING and reply.has_begun:
                cache.progress.begin(Activity.WRITING)

        def is_whole() -> bool:
            reply.end()
            return reply.complete or not reply.streamed

        has_left = True
        try:
            await turn.request.exchange.relay(response, watch, is_whole)
            has_left = False
        finally:
            # The client may leave the moment that it has the last event.
            if cache and (reply.has_begun or reply.complete):
                cache.note_reply(reply.text, reply.reasoning, reply.timings)
            if has_left and not reply.complete:
                self._streams.await_resumption(turn.request, reply, lambda: self._finish(turn, reply))
            self._finish(turn, reply, has_left=has_left)

    def _finish(self, turn: Turn, reply: Reply, *, has_left: bool = False) -> None:
        turn.record.timings = reply.timings
        turn.record.outcome = _outcome(reply, has_left)
        if not turn.chat.is_private:
            text_is_as_of(turn.state.revision)
            log.debug("reply (%s): %s", turn.record.outcome, reply.text)
        if turn.is_spoken and not reply.calls_tools and (reply.complete or reply.text):
            answer = Answer(turn, reply, turn.chat.with_reply(reply.text, reply.reasoning))
            for listener in self._listeners:
                listener(answer)

    def _log_request(self, turn: Turn, plan: Plan) -> None:
        chat = turn.chat
        if chat.is_private:
            log.info("chat request: no memory to add [private]")
            return
        kind = "" if chat.kind is Kind.QUESTION else f" [{chat.kind}]"
        log.info("chat request: %s%s", describe(chat, plan), kind)
        if not log.isEnabledFor(logging.DEBUG):
            return
        if plan.block:
            log.debug("sent in the system message: %s", block_text(plan))
        # Any other kind repeats an old question, which a forget may have taken out of the log since.
        if chat.kind is Kind.QUESTION:
            before, after = "", ""
            if plan.notes and plan.notes[-1].at == chat.question_at:
                before, after = around(plan.notes[-1], self._place)
            log.debug("sent as the question: %s%s%s", before, chat.question, after)


def _no_room_for(plan: Plan) -> ProxyError:
    message = (
        f"This chat no longer fits the model's context together with the {len(plan.facts)} of your entries that are "
        "never left out: corrections, importance 3 and health. Start a new chat, send less text, or give the model a "
        "larger context."
    )
    return ProxyError(400, message, kind="exceed_context_size_error")


def _outcome(reply: Reply, has_left: bool) -> str:
    if reply.complete:
        return "called a tool" if reply.calls_tools else "answered"
    return "stopped" if has_left and not reply.error else "failed"
