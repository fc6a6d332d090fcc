import asyncio
import json
import tracemalloc

import pytest

from memproxy.dialects.completions import Completions
from memproxy.dialects.routes import MAX_TEXT_CHARS, encode_chat, parse_chat
from memproxy.http.budget import Budget, cost_of_json
from memproxy.http.errors import ProxyError
from tests.support.fake_llama import CHAT
from tests.support.proxy import user


def test_a_large_request_waits_a_small_one_passes_it_and_later_work_keeps_its_share():
    async def play():
        budget, order = Budget(100), []

        async def enter(name, amount):
            async with budget.reserve(amount):
                order.append(name)

        later_work = asyncio.get_running_loop().create_future()
        async with budget.reserve(70) as first:
            first.hold_until(later_work)
            large = asyncio.create_task(enter("large", 70))
            await asyncio.create_task(enter("small", 30))
        await asyncio.sleep(0.01)
        order.append("work done")
        later_work.set_result(None)
        await large
        return order, budget.free

    assert asyncio.run(play()) == (["small", "work done", "large"], 100)


@pytest.mark.parametrize(("amount", "status"), [(60, 429), (101, 413)])
def test_a_share_that_cannot_grow_is_refused_at_once(amount, status):
    async def play():
        budget = Budget(100)
        async with budget.reserve(50), budget.reserve(10) as reservation:
            with pytest.raises(ProxyError) as refusal:
                reservation.grow_to(amount)
        return refusal.value.status, budget.free

    assert asyncio.run(play()) == (status, 100)


FILLERS = {
    "lists": [[]] * 50_000,
    "objects": [{"a": 1.5}] * 20_000,
    "one wide character": "x" * 300_000 + "😀",
    "wide characters": "😀" * 50_000,
}


@pytest.mark.parametrize("filler", FILLERS.values(), ids=FILLERS)
def test_the_estimate_covers_what_parsing_and_writing_take(filler):
    body = json.dumps({"messages": [user("Hi")], "x": filler}, ensure_ascii=False, separators=(",", ":")).encode()
    tracemalloc.start()
    encode_chat(parse_chat(body, Completions()), Completions())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak <= cost_of_json(body) * 1.1


@pytest.mark.parametrize("path", [CHAT, "/tokenize"])
def test_json_of_too_many_parts_reaches_neither_the_parser_nor_the_server(proxy, llama, path):
    response = proxy.client.post(path, content=b'{"x":[' + b"[]," * 4_000_000 + b"[]]}")
    assert (response.status_code, llama.requests) == (413, [])


def test_a_huge_paste_passes_and_one_past_the_limit_is_refused(proxy):
    assert proxy.ask("a\tb\u0301\u0316" * 1_000_000).complete
    response = proxy.client.post(CHAT, json={"messages": [user("x" * (MAX_TEXT_CHARS + 1))]})
    assert (response.status_code, "8,000,000 characters" in response.text) == (413, True)
