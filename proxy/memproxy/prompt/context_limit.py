"""Keeps our additions from being what overflows the model's context."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from memcommon.profiles import Place
from memproxy.http.errors import ProxyError
from memproxy.http.upstream import RawHeaders, Upstream
from memproxy.prompt.chat import Chat
from memproxy.prompt.placement import placed
from memproxy.prompt.plan import Plan

REPLY_TOKENS = 256  # a prompt that only just fits would leave no room to answer
# Ordinary text takes about 4. Denser text that overflows all the same is caught by llama-server's own refusal.
FEW_BYTES_A_TOKEN = 3


class Fitted(NamedTuple):
    plan: Plan
    chat: Chat  # with the plan written in
    encoded: bytes
    shrunk: bool


async def first_that_fits(
    chat: Chat, plans: Iterator[Plan], place: Place, upstream: Upstream, credentials: RawHeaders
) -> Fitted | None:
    """Takes plans until one fits, or else the last. None if there was none left."""
    context = (await upstream.capacity(credentials)).context
    fitted = None
    for plan in plans:
        filled = placed(chat, plan, place)
        fitted = Fitted(plan, filled, json.dumps(filled.body, separators=(",", ":")).encode(), fitted is not None)
        if not context or not (plan.block or plan.notes):
            break
        room = context - min(REPLY_TOKENS, context // 8)
        if len(fitted.encoded) < room * FEW_BYTES_A_TOKEN or not chat.is_all_text:
            break
        try:
            if len(await upstream.tokens_of(await upstream.prompt_for(filled.body, credentials), credentials)) <= room:
                break
        except ProxyError:
            break  # the chat itself will meet the same refusal, and the client should get llama-server's words
    return fitted


def is_overflow(response_body: bytes) -> bool:
    return b'"exceed_context_size_error"' in response_body
