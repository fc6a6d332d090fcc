"""contextdef against a real llama-server."""

import json

import pytest

from contextdef.ask import INSTRUCTIONS, MAX_TOKENS, define
from contextdef.definition import GRAMMAR, MAX_TERMS, PHRASE_CHARS, TERM_CHARS
from memcommon.client import Client
from tests.support.proxy import CHAT, client_for, user
from tests.support.real_llama import PLAIN_TEMPLATE, real_llama


@pytest.fixture(scope="module")
def llama():
    with real_llama(template=PLAIN_TEMPLATE) as server:
        yield server


def test_the_grammar_holds_even_a_model_that_was_told_nothing(llama):
    with Client(llama.url, timeout=200) as client:
        answer = client.ask("You write long essays.", "Describe the sea.", grammar=GRAMMAR, max_tokens=MAX_TOKENS)
    fields = json.loads(answer.text)
    assert answer.text == json.dumps(fields, separators=(",", ":"), ensure_ascii=False)
    assert max(len(fields["subject"]), len(fields["intent"])) <= PHRASE_CHARS
    assert len(fields["terms"]) <= MAX_TERMS
    assert max(map(len, fields["terms"])) <= TERM_CHARS


def test_a_real_question_gets_its_subject_and_terms(llama):
    definition = define("How do I build llama.cpp with CUDA on Debian? \ud83d", llama.url)
    assert "llama" in definition.subject.lower()
    assert definition.key_terms


@pytest.mark.parametrize("system", [[], [{"role": "system", "content": "Facts about me: I live in Leeds."}]])
def test_the_chat_and_the_stage_both_keep_their_prompt_cache(llama, system):
    messages = [*system, user("Tell me about my garden. " + "It has many tall trees. " * 10)]
    with client_for(llama.url) as client:

        def turn():
            answer = client.post(CHAT, json={"messages": messages, "max_tokens": 4, "temperature": 0}).json()
            messages.extend([answer["choices"][0]["message"], user("And then?")])
            return answer

        for _ in range(2):
            earlier = turn()["usage"]["prompt_tokens"]
            define("And then?", llama.url)
            assert turn()["timings"]["cache_n"] >= earlier

    with Client(llama.url, timeout=200) as client:
        timings = client.ask(INSTRUCTIONS, "Question: Is it wet?", grammar=GRAMMAR, max_tokens=1).timings
        assert timings.cache_n >= client.count_tokens(INSTRUCTIONS)
