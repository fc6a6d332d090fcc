"""One request's way to the model and back: prepare, place, relay, collect the reply, then the after-reply work."""

import logging

import httpx

from memproxy.dialects.reply import Reply
from memproxy.http.relay import Exchange
from memproxy.memory.recent import ChatRecord
from memproxy.parts import Parts
from memproxy.pipeline.commands import parse_command
from memproxy.pipeline.preparation import Prepared, memory_text, prepare
from memproxy.pipeline.resumable import Resumable
from memproxy.prompt.chat import Chat, Kind
from memproxy.prompt.context_limit import Fitted, first_that_fits, is_overflow
from memproxy.prompt.placement import around, block_text, describe
from memproxy.slot.expected import Answered

log = logging.getLogger(__name__)


class Turn:
    _prepared: Prepared
    _fitted: Fitted

    def __init__(self, parts: Parts, resumable: Resumable, exchange: Exchange, chat: Chat, visit: ChatRecord) -> None:
        self._parts = parts
        self._resumable = resumable
        self._exchange = exchange
        self._chat = chat
        self._visit = visit
        self._place = parts.settings.place
        self._is_spoken = chat.kind in (Kind.QUESTION, Kind.FOLLOW_UP)

    async def run(self) -> None:
        memory = self._parts.memory
        snapshot = await memory.current()
        memory.activity.add(self._visit)  # not sooner, or an earlier forget would wipe it
        self._prepared = await prepare(self._chat, self._visit, self._place, snapshot, memory, self._parts.stages)
        await self._choose_plan()
        self._log_request()
        if self._is_spoken:
            self._parts.read_ahead.expected.before_model(self._chat)
        else:
            self._parts.read_ahead.expected.is_due = True  # this one takes the slot
        response = await self._forward()
        if response.status_code == 200:
            await self._relay_reply(response)
        else:
            self._visit.outcome = f"llama-server answered HTTP {response.status_code}"
            log.debug("%s", self._visit.outcome)
            await self._exchange.relay(response)

    async def _choose_plan(self, *, after_overflow: bool = False) -> bool:
        """Take the next plan that may fit. False if there is none."""
        parts, chat = self._parts, self._chat
        plans, made_from = self._prepared
        fitted = await first_that_fits(chat, plans, self._place, parts.upstream, self._exchange.credentials)
        if fitted is None:
            return False
        self._fitted = fitted
        if fitted.shrunk or after_overflow:
            self._visit.shrunk = True
            log.info("the context would overflow: sending a fresh, smaller block of %d", len(fitted.plan.facts))
        self._visit.note_plan(fitted.plan)
        if self._is_spoken:
            parts.memory.keep(chat, fitted.plan, made_from, through=chat.question_at)
        return True

    async def _forward(self) -> httpx.Response:
        while True:
            is_untouched = self._fitted.chat is self._chat and not self._visit.tools_dropped
            response = await self._exchange.forward(self._exchange.body if is_untouched else self._fitted.encoded)
            if response.status_code != 400:
                return response
            refusal = await self._parts.upstream.read(response)
            if not is_overflow(refusal) or not await self._choose_plan(after_overflow=True):
                return httpx.Response(400, headers=response.headers, stream=httpx.ByteStream(refusal))

    async def _relay_reply(self, response: httpx.Response) -> None:
        reply = Reply(streamed=response.headers.get("content-type", "").startswith("text/event-stream"))

        def is_whole() -> bool:
            reply.end()
            return reply.complete or not reply.streamed

        try:
            await self._exchange.relay(response, reply.feed, is_whole)
        finally:
            # The client may leave the moment that it has the last event.
            if not reply.complete and (conversation_id := self._exchange.headers.get("x-conversation-id")):
                self._resumable.keep(conversation_id, reply, lambda: self._finish(reply))
            else:
                self._finish(reply)

    def _finish(self, reply: Reply) -> None:
        parts, visit, made_from = self._parts, self._visit, self._prepared.made_from
        visit.timings = reply.timings
        visit.outcome = _outcome(reply)
        log.debug("reply (%s): %s", visit.outcome, reply.text)
        if not self._is_spoken or reply.calls_tools or not (reply.complete or reply.text):
            return
        plan, answered = self._fitted.plan, self._chat.with_reply(reply.text, reply.reasoning)
        parts.memory.keep(answered, plan, made_from, through=-1)
        followed = Answered(answered, made_from, self._exchange.credentials)
        parts.read_ahead.expected.after_model(followed, self._fitted.chat, reply.text)
        parts.read_ahead.start()
        # The page offers Continue on our own answers too.
        if reply.complete and not parse_command(self._chat.question):
            self._after_reply(answered)

    def _after_reply(self, answered: Chat) -> None:
        parts, chat, plan = self._parts, self._chat, self._fitted.plan
        if parts.recorder and self._exchange.headers.get("x-memproxy-record") != "no":
            parts.recorder.record(answered.messages)
        made_from = self._prepared.made_from

        async def objection() -> str:
            # A stage that stores the reply would bring back what was forgotten while the model wrote.
            is_current = await parts.memory.are_live([*made_from.standing, *plan.entries], made_from)
            return "" if is_current else "an entry that this reply may repeat has since been forgotten or changed"

        memory, results = memory_text(made_from, plan.findings), plan.findings.results or {}
        reply = answered.messages[-1]["content"]
        parts.stages.after_reply(
            chat.question, chat.messages, memory, reply, results, self._visit.note_stages, objection
        )

    def _log_request(self) -> None:
        chat, plan = self._chat, self._fitted.plan
        log.info("chat request: %s%s", describe(chat, plan), "" if chat.kind is Kind.QUESTION else f" [{chat.kind}]")
        if log.isEnabledFor(logging.DEBUG):
            if plan.block:
                log.debug("sent in the system message: %s", block_text(plan))
            latest = [note for note in plan.notes[-1:] if note.at == chat.question_at]
            before, after = around(latest[0], self._place) if latest else ("", "")
            log.debug("sent as the question: %s%s%s", before, chat.question, after)


def _outcome(reply: Reply) -> str:
    if not reply.complete:
        return "failed" if reply.error else "stopped"
    return "called a tool" if reply.calls_tools else "answered"
