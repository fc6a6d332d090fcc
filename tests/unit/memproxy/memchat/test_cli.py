"""`qwen-memchat` through the real proxy, to a model that the test scripts."""

import json

import pytest
from click.testing import CliRunner

from memproxy.memchat.cli import main
from memstore.entries import Draft
from tests.support.fake_llama import CHAT, error, event, events, fake_llama
from tests.support.proxy import assistant, running_proxy, user
from tests.support.real_llama import free_port
from tests.support.terminal import terminal

KEY = "a-long-enough-key-for-tests"


@pytest.fixture(scope="module")
def stack():
    arguments = ["--key", KEY, "--record", "--no-read-ahead", "--embedding-model", "none"]
    with fake_llama() as llama, running_proxy(llama.port, *arguments) as proxy:
        yield llama, proxy


@pytest.fixture
def llama(stack):
    stack[0].reset()
    return stack[0]


@pytest.fixture
def proxy(stack, llama, monkeypatch):
    monkeypatch.setenv("MEMPROXY_KEY", KEY)
    monkeypatch.setenv("MEMCHAT_PORT", str(stack[1].port))
    return stack[1]


@pytest.fixture
def transcripts(memdir):
    def turns_in(path):
        return [{"role": turn["role"], "content": turn["content"]} for turn in json.loads(path.read_text())["messages"]]

    return lambda: [turns_in(path) for path in (memdir / "transcripts").glob("*.json")]


def chat(*lines, options=(), status=0):
    result = CliRunner().invoke(main, list(map(str, options)), input="\n".join(lines), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def spoken(request):
    return [message for message in request["messages"] if message["role"] != "system"]


def answer_once(llama, route):
    usual = llama.routes[CHAT]

    def once(call):
        llama.routes[CHAT] = usual
        route(call)

    llama.routes[CHAT] = once


def test_a_conversation_is_carried_on_and_recorded_once(proxy, llama, transcripts):
    assert chat("one", "", "two é").stdout == "Hello.\nHello.\n"
    said = [user("one"), assistant("Hello."), user("two é")]
    assert spoken(llama.chats[-1]) == said
    assert transcripts() == [[*said, assistant("Hello.")]]
    assert not list(proxy.memdir.glob("transcripts/*"))


def test_the_question_is_on_disk_before_the_reply_comes(proxy, llama, transcripts):
    answer_once(llama, lambda call: call.reply(json.dumps(transcripts())))
    assert json.loads(chat("one").stdout) == [[user("one")]]


def test_remember_and_forget_work_and_are_kept_nowhere(proxy, llama, transcripts):
    assert "Saved" in chat("Remember: I have gout", "one").stdout
    assert "gout" in str(llama.chats[-1])
    assert "Forgotten" in chat("forget: gout", "forget: 1", "two").stdout
    assert "gout" not in str([llama.chats[-1], transcripts()])
    assert [len(transcript) for transcript in transcripts()] == [2, 2]


def test_new_starts_another_conversation_and_quit_leaves(proxy, llama, transcripts):
    chat("one", "/new", "two", "/quit", "three")
    assert list(map(spoken, llama.chats)) == [[user("one")], [user("two")]]
    assert len(transcripts()) == 2


def test_recording_can_be_off(proxy, memdir):
    chat("one", options=["--no-record"])
    assert not memdir.exists()


def test_a_transcript_that_cannot_be_written_is_a_failure_but_the_chat_goes_on(proxy, tmp_path):
    (tmp_path / "file").touch()
    result = chat("one", options=["--record-dir", tmp_path / "file" / "chats"], status=1)
    assert "was not written" in result.stderr
    assert result.stdout == "Hello.\n"


HALF = event({"content": "Half a"})


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (lambda call: call.stream([HALF], end=False), "FAILED: the reply broke off"),
        (lambda call: call.stream([HALF]), "FAILED: the reply broke off"),
        (lambda call: call.stream([HALF, b'data: {"error": {"message": "out of room"}}\n\n']), "FAILED: out of room"),
        (lambda call: call.send_json(error(503, "Loading model"), 503), "FAILED: HTTP 503"),
    ],
)
def test_a_broken_reply_is_a_failure_and_the_question_can_be_asked_again(proxy, llama, transcripts, route, cause):
    answer_once(llama, route)
    assert cause in chat("one", "one", status=1).stderr
    assert spoken(llama.chats[-1]) == [user("one")]
    assert transcripts() == [[user("one"), assistant("Hello.")]]


def test_a_reply_cut_at_the_limit_says_so(proxy, llama):
    answer_once(llama, lambda call: call.stream([HALF, event(finish="length")]))
    assert "cut off" in chat("one").stderr


def test_neither_a_reply_nor_an_error_can_drive_the_terminal(proxy, llama):
    lone_surrogate = HALF.replace(b"Half a", rb"\ud83d")
    answer_once(llama, lambda call: call.stream([event({"content": "\x1b"}), lone_surrogate, *events("]0;x\x07\x9bH")]))
    assert chat("one", "two").stdout == "<U+001B><U+D83D>]0;x<U+0007><U+009B>H\nHello.\n"
    answer_once(llama, lambda call: call.send_json(error(500, "\x1b]0;x\x07"), 500))
    assert "<U+001B>]0;x<U+0007>" in chat("one", status=1).stderr


def test_a_wrong_key_is_explained(proxy):
    assert "Set MEMPROXY_KEY" in chat("one", options=["--key", "wrong"], status=1).stderr


def test_it_will_not_start_without_a_proxy(llama):
    assert "no proxy answers" in chat(options=["--port", free_port()], status=1).stderr
    assert "is not qwen-memproxy" in chat("remember: x", options=["--port", llama.port], status=1).stderr
    assert llama.chats == []


def test_a_private_chat_is_not_recorded_and_a_forget_starts_a_new_conversation(proxy, llama, transcripts):
    entry = proxy.store.add(Draft("I keep newts")).entry
    chat("private: one", "two", "/new", "three", f"forget: #{entry.id}", "four")
    assert sorted(turns[0]["content"] for turns in transcripts()) == ["four", "three"]
    assert [message for message in llama.chats[-1]["messages"] if message["role"] == "user"] == [user("four")]


def test_in_a_terminal_replies_stream_and_ctrl_c_stops_only_the_reply(proxy, llama, transcripts):
    def half_then_silence(call):
        call.stream([HALF], end=False)
        call.hang()

    answer_once(llama, half_then_silence)
    with terminal("qwen-memchat") as screen:
        screen.expect_exact("> ")
        screen.sendline("ne\x01o")  # Ctrl-A goes to the start of the line
        screen.expect_exact("Half a")
        screen.sendintr()
        screen.expect_exact("Stopped.")
        assert llama.hung_up.wait(10)
        screen.expect_exact("> ")
        screen.sendline("\x1b[200~pasted\nlines\x1b[201~")
        screen.expect_exact("Hello.")
        screen.expect_exact("> ")
        screen.sendeof()
        screen.expect_exact("The transcript is")
        assert screen.wait() == 0
    assert transcripts() == [[user("one"), assistant("Half a"), user("pasted\nlines"), assistant("Hello.")]]
