import signal
import socket
import threading

import httpx
import pytest
from click.testing import CliRunner

from memproxy import cli
from tests.support.fake_llama import CHAT, event
from tests.support.proxy import user


@pytest.fixture
def settings_from(monkeypatch):
    """Runs the command up to the point at which it would open its port."""
    served = []
    monkeypatch.setattr(cli, "listen", lambda host, port: socket.socket())
    monkeypatch.setattr(cli, "start_logging", lambda quiet: None)
    monkeypatch.setattr(cli, "serve", lambda settings, listener: served.append(settings))

    def run(*arguments, **variables):
        result = CliRunner().invoke(cli.main, arguments, env=variables, catch_exceptions=False)
        return served.pop() if served else result

    return run


def test_the_profiles_give_the_defaults(settings_from):
    big, small = settings_from(), settings_from("--profile", "05b")
    assert (big.host, big.listen_port, big.upstream_port, big.place) == ("127.0.0.1", 8090, 8080, "system")
    assert (small.listen_port, small.upstream_port, small.place) == (8091, 8081, "user")
    assert (big.limit, big.refresh, big.quiet, big.record, big.read_ahead) == (None, 5, False, False, True)


def test_a_flag_beats_a_variable_and_an_empty_variable_is_unset(settings_from):
    settings = settings_from("--place", "user", MEMPROXY_PLACE="system", MEMPROXY_LIMIT="", MEMPROXY_READ_AHEAD="false")
    assert (settings.place, settings.limit, settings.read_ahead) == ("user", None, False)


@pytest.mark.parametrize(
    "arguments",
    [("--host", "0.0.0.0"), ("--host", ""), ("--published-on", "192.0.2.1:80"), ("--published-on", "[::]:80")],
)
def test_beyond_loopback_needs_a_key(settings_from, arguments):
    result = settings_from(*arguments, MEMPROXY_KEY=" ")
    assert (result.exit_code, "MEMPROXY_KEY" in result.stderr) == (2, True)
    assert settings_from(*arguments, MEMPROXY_KEY="secret").key == "secret"


def test_in_a_container_the_published_address_decides(settings_from):
    assert settings_from("--host", "0.0.0.0", "--published-on", "127.0.0.1:9").reached_at == ("127.0.0.1", "9")


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--allow-origins", "*"), ("--allow-origins", "localhost:3000"), ("--published-on", "8090"), ("--profile", "7b")],
)
def test_a_bad_value_is_named(settings_from, flag, value):
    assert f"'{value}' is not" in settings_from(flag, value).stderr


def test_a_busy_port_gives_exit_code_2():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(cli.main, ["--listen-port", str(taken.getsockname()[1])])
    assert (result.exit_code, "running already" in result.stderr) == (2, True)


def test_a_file_that_is_not_a_store_stops_the_start(start, memdir):
    memdir.mkdir()
    (memdir / "memstore.db").write_text("notes" * 100)
    with pytest.raises(AssertionError, match=r"Error: .*memstore\.db"):
        start()
    assert (memdir / "memstore.db").read_text() == "notes" * 100


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_log_gives_the_start_the_address_the_count_and_the_stop(start, stop):
    proxy = start("--refresh", "0")
    proxy.ask("remember: I like tea")
    proxy.wait_for_log("memory: 1 approved")
    proxy.process.send_signal(stop)
    assert proxy.process.wait(30) == 0
    assert proxy.log.count("qwen_memproxy 3.") == 1
    assert f"{proxy.url}/memory" in proxy.log
    assert proxy.console.endswith("stopped\n")


def test_a_stop_does_not_wait_for_a_reply_and_the_client_sees_it_fail(start):
    start.llama.routes[CHAT] = lambda call: (call.stream([event({"content": "Half"})], end=False), call.hang())
    proxy = start()
    stopper = threading.Thread(target=lambda: start.llama.hanging.wait(30) and proxy.process.terminate())
    stopper.start()
    with pytest.raises(httpx.RemoteProtocolError):
        proxy.client.post(CHAT, json={"messages": [user("Hi")], "stream": True})
    stopper.join()
    assert proxy.process.wait(30) == 0


def test_quiet_logs_one_line_a_chat_and_none_of_its_text(start):
    proxy = start("--quiet", "--no-read-ahead")
    proxy.ask("remember: I like tea")
    proxy.ask("A private question")
    assert "tea" not in proxy.log
    proxy.clear_log()
    proxy.ask("A private question")
    assert [line[20:] for line in proxy.log.splitlines()] == [
        "chat request: memory added as a new system message (1 entry)"
    ]


def test_text_cannot_forge_a_log_line(proxy):
    proxy.ask("Hi\n2027-01-01 00:00:00 chat request: remember: saved\r\x1b[2K\u2028\x85")
    assert len(proxy.log.splitlines()) == proxy.log.count("\n")
    assert not any(line[20:].startswith("chat request: remember") for line in proxy.log.splitlines())
    assert "\x1b" not in proxy.log
