"""A body survives `read` and `write`, and the proxy's own answers are what each API's reference describes."""

import json
from copy import deepcopy

import anthropic.types
import openai.types.chat
import openai.types.responses
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from memproxy.dialects.routes import DIALECTS, encode_chat, parse_chat
from memproxy.http.errors import ProxyError
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import NATIVE
from memproxy.prompt.placement import placed
from memproxy.prompt.plan import Fact, Note, Plan
from memproxy.prompt.think_block import with_think_blocks
from tests.support.proxy import assistant, user

COMPLETIONS, MESSAGES, RESPONSES = (DIALECTS[f"/v1/{path}"] for path in ("chat/completions", "messages", "responses"))

texts = st.text('ab \né名"', max_size=4)


def shape(optional=None, **required):
    def strategies(fields):
        return {key: value if isinstance(value, st.SearchStrategy) else st.just(value) for key, value in fields.items()}

    return st.fixed_dictionaries(strategies(required), optional=strategies(optional or {}))


def some(*strategies, least=1):
    return st.lists(st.one_of(strategies), min_size=least, max_size=3)


def with_a_question(questions, *others):
    parts = st.tuples(some(questions, *others, least=0), questions, some(*others, least=0))
    return parts.map(lambda parts: [*parts[0], parts[1], *parts[2]])


def anthropic_bodies():
    cached = {"cache_control": {"type": "ephemeral"}}
    text = shape(cached, type="text", text=texts)
    image = shape(type="image", source={"type": "base64", "media_type": "image/png", "data": "AA=="})
    thinking = shape(type="thinking", thinking=texts, signature="s") | shape(type="redacted_thinking", data="x")
    call = shape(type="tool_use", id=texts, name="f", input=shape({"a": texts}))
    result = shape({"is_error": True, "content": texts | some(text, image)}, type="tool_result", tool_use_id=texts)
    question = shape(role="user", content=texts | some(text, image))
    reply = shape(role="assistant", content=texts | some(text, thinking, call))
    results = shape(role="user", content=st.builds(list.__add__, some(result), some(text, least=0)))
    optional = {
        "system": texts | some(text, least=0),
        "tools": some(shape(cached, name=texts, input_schema={"type": "object"}), least=0),
        "tool_choice": shape(type="any") | shape(type="none") | shape(type="tool", name=texts),
        "output_config": {"effort": "low"},
        "metadata": {"user_id": "u"},
    }
    return shape(optional, model="m", max_tokens=9, messages=with_a_question(question, reply, results))


def responses_bodies():
    labels = {"id": "i", "status": "completed"}
    parts = some(shape(type="input_text", text=texts), shape(type="input_image", image_url="data:", detail="low"))
    output = some(shape(type="output_text", text=texts, annotations=[]), shape(type="refusal", refusal=texts))
    question = shape(labels | {"type": "message"}, role="user", content=texts | parts)
    others = (
        shape(labels, role=st.sampled_from(["system", "developer"]), content=texts | parts),
        shape(labels, type="message", role="assistant", content=texts | output),
        shape(labels, type="reasoning", summary=[], content=some(shape(type="reasoning_text", text=texts))),
        shape(labels, type="function_call", call_id=texts, name="f", arguments="{}"),
        shape(labels, type="function_call_output", call_id=texts, output=texts | parts),
    )
    optional = {
        "instructions": texts,
        "tools": some(shape({"strict": False}, type="function", name=texts), shape(type="web_search"), least=0),
        "tool_choice": "auto",
        "reasoning": {"effort": "low"},
        "store": False,
    }
    return shape(optional, model="m", input=with_a_question(question, *others))


CASES = st.tuples(st.just(MESSAGES), anthropic_bodies()) | st.tuples(st.just(RESPONSES), responses_bodies())


def read(dialect, body):
    return parse_chat(json.dumps(body).encode(), dialect)


@given(CASES)
@settings(max_examples=150)
def test_writing_what_was_read_loses_nothing(case):
    dialect, body = case
    assert json.loads(encode_chat(read(dialect, body), dialect)) == body


@given(CASES)
@settings(max_examples=150)
def test_what_is_placed_is_written_where_it_is_read_back(case):
    dialect, body = case
    chat = read(dialect, body)
    untouched = deepcopy(chat.body)
    note = Note(chat.question_at, (Fact("- before", "new"),), (Fact("- after", "recalled"),))
    filled = placed(chat, Plan((Fact("- standing", "standing"),), (note,)), "system")
    written = encode_chat(filled, dialect)
    assert parse_chat(written, dialect).for_template() == filled.for_template()
    assert NATIVE not in written.decode() + json.dumps(filled.for_template())
    assert chat.body == untouched


def test_a_greeting_that_is_given_a_think_block_stays_a_reply():
    chat = read(RESPONSES, {"input": [assistant("Hello"), user("Hi")]})
    body = RESPONSES.write(with_think_blocks(chat, "<think></think>"))
    assert "instructions" not in body
    assert [(item.get("type"), item["role"]) for item in body["input"]] == [("message", "assistant"), (None, "user")]


def test_a_stamp_that_changes_in_each_request_does_not_change_the_prompt():
    def opening(stamp):
        system = [{"type": "text", "text": f"x-anthropic-billing-header: cc_version=2; cch={stamp};"}]
        return read(MESSAGES, {"system": system, "messages": [user("Hi")]}).opening()

    assert opening("a5145") == opening("0b1c2")


def test_a_picture_in_a_tools_result_counts_as_media():
    result = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "image", "source": {}}]}
    assert read(MESSAGES, {"messages": [user("Look"), user([result])]}).has_media


@pytest.mark.parametrize("dialect", [COMPLETIONS, MESSAGES, RESPONSES], ids=lambda dialect: dialect.paths[0])
@pytest.mark.parametrize("odd", [None, 1, "", [], [1], [{}], [{"role": "user", "content": 1}], {"role": "user"}])
def test_a_body_of_another_shape_is_left_to_the_server(dialect, odd):
    assert read(dialect, odd) is None
    assert read(dialect, {"messages": odd, "input": odd or None}) is None


def events_in(stream):
    payloads = [line.removeprefix("data: ") for line in stream.split("\n") if line.startswith("data: ")]
    return [payload for payload in payloads if payload != "[DONE]"]


def validated(model, payload):
    return TypeAdapter(model).validate_json(payload, strict=True)


@pytest.mark.parametrize(
    ("dialect", "answer_model", "event_model"),
    [
        (COMPLETIONS, openai.types.chat.ChatCompletion, openai.types.chat.ChatCompletionChunk),
        (MESSAGES, anthropic.types.Message, anthropic.types.RawMessageStreamEvent),
        (RESPONSES, openai.types.responses.Response, openai.types.responses.ResponseStreamEvent),
    ],
    ids=["completions", "messages", "responses"],
)
@pytest.mark.parametrize("text", ["", "**Saved**: 名\u2028\n\ndata: x"])
def test_our_own_answers_match_the_official_clients_models(dialect, answer_model, event_model, text):
    chat = Chat({"messages": [], "stream_options": {"include_usage": True}})
    whole, stream = json.dumps(dialect.answer(chat, text)), dialect.answer_stream(chat, text)
    validated(answer_model, whole)
    for event in events_in(stream):
        validated(event_model, event)
    for streamed, response in ((False, whole), (True, stream)):
        reply = dialect.reply_type(streamed=streamed)
        reply.feed(response.encode())
        reply.end()
        assert (reply.text, reply.complete) == (text, True)


def test_usage_comes_last_and_only_when_it_is_asked_for():
    def chunks(**fields):
        return [json.loads(event) for event in events_in(COMPLETIONS.answer_stream(Chat(fields), "Hi"))]

    *earlier, last = chunks(stream_options={"include_usage": True})
    assert [chunk["usage"] for chunk in earlier] == [None, None]
    assert (last["choices"], last["usage"]["total_tokens"]) == ([], 0)
    assert ["usage" in chunk for chunk in chunks()] == [False, False]


@pytest.mark.parametrize("status", [400, 502])
@pytest.mark.parametrize(
    ("dialect", "model"),
    [(MESSAGES, anthropic.types.ErrorResponse), (RESPONSES, openai.types.responses.ResponseErrorEvent)],
    ids=["messages", "responses"],
)
def test_a_late_error_matches_the_official_clients_model(dialect, model, status):
    (event,) = events_in(dialect.error_event(ProxyError(status, "The cause.").details))
    assert "The cause." in validated(model, event).model_dump_json()
