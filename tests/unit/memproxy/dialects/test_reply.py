import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from memproxy.dialects.completions import CompletionReply
from tests.support.fake_llama import event, events

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["choices", "delta", "content", "timings", "prompt_n", "error"]), inner)
    ),
)


def collected(*chunks, streamed=True):
    reply = CompletionReply(streamed=streamed)
    for chunk in chunks:
        reply.feed(chunk)
    reply.end()
    return reply


@given(st.lists(st.text()), st.lists(st.integers(0, 600)), st.sampled_from([b"\n", b"\r\n"]))
def test_the_text_is_the_same_however_the_bytes_are_cut(words, cuts, newline):
    stream = b": ping\n\n".join([*(event({"content": word}) for word in words), *events("")]).replace(b"\n", newline)
    reply = CompletionReply(streamed=True)
    as_it_came = [reply.feed(stream[start:end]) for start, end in pairwise([0, *sorted(cuts), None])]
    assert "".join(as_it_came) == reply.text == "".join(words)
    assert (reply.complete, reply.timings.prompt_n, reply.size) == (True, 12, len(stream))


@given(st.lists(st.binary() | ANY_JSON.map(lambda value: json.dumps(value).encode())))
def test_nonsense_is_never_a_finished_reply(payloads):
    assert not collected(*(b"data: " + payload + b"\n\n" for payload in payloads)).complete


def test_reasoning_tool_calls_and_other_choices_are_not_the_text():
    second_choice = b'data: {"choices": [{"index": 1, "delta": {"content": "other"}}]}\n\n'
    calls = event({"content": None, "tool_calls": [{"index": 0}]})
    reply = collected(event({"reasoning_content": "Hm."}), second_choice, calls, event(finish="tool_calls"))
    assert (reply.text, reply.reasoning, reply.complete, reply.calls_tools) == ("", "Hm.", True, True)


def test_a_reply_that_is_not_streamed():
    body = b'{"choices": [{"message":\n{"content": "Hi"}, "finish_reason": "length"}]}'
    reply = collected(body[:30], body[30:], streamed=False)
    assert (reply.text, reply.finish_reason, reply.complete) == ("Hi", "length", True)
    assert not collected(body[:30], streamed=False).complete
