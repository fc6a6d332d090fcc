import gzip
import json
import socket
import struct
import threading
import time
from contextlib import suppress

import httpx
import openai
import psutil
import pytest

from memproxy.http.bodies import MAX_REQUEST_BYTES
from tests.support.fake_llama import CHAT, error, event, events
from tests.support.proxy import running_proxy, user, wait_for

STREAM = {"messages": [user("Hi")], "stream": True}


def send_raw(proxy, request):
    connection = socket.create_connection(("127.0.0.1", proxy.port), timeout=30)
    connection.sendall(request)
    return connection


def raw_post(path, body):
    data = json.dumps(body).encode()
    return b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (path.encode(), len(data), data)


def test_other_requests_pass_byte_for_byte(proxy, llama):
    data = bytes(range(256)) * 1000
    answer_headers = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("Server", "llama.cpp")]
    llama.routes["/echo"] = lambda call: call.send_bytes(call.received.body, 418, answer_headers)

    response = proxy.client.put("/echo?a=%20&a=2", content=data, headers=[("X-Twice", "1"), ("X-Twice", "2")])

    assert (response.status_code, response.content) == (418, data)
    assert response.headers.get_list("set-cookie") == ["a=1", "b=2"]
    assert response.headers.get_list("server") == ["llama.cpp"]
    assert llama.requests[-1].target == "/echo?a=%20&a=2"
    assert [value for name, value in llama.requests[-1].headers if name == "x-twice"] == ["1", "2"]


@pytest.mark.parametrize("target", ["/a%2Fb/%C3%A9?q=%26", "/a/../b", "/a//b", "/memoryless"])
def test_the_target_is_not_normalised_and_no_header_is_added(proxy, llama, target):
    request = f"GET {target} HTTP/1.1\r\nHost: localhost\r\nConnection: X-Hop\r\nX-Hop: 1\r\n\r\n"
    with send_raw(proxy, request.encode()) as connection:
        assert connection.recv(99).startswith(b"HTTP/1.1 404")
    assert llama.requests[-1].target == target
    assert [name.lower() for name, _ in llama.requests[-1].headers] == ["host"]


def test_gzip_only_assets_etags_and_head(proxy, llama):
    packed = gzip.compress(b"page" * 1000)

    def asset(call):
        if "gzip" not in call.headers.get("accept-encoding", ""):
            call.send_bytes(b"", 415)
        else:
            status = 304 if call.headers.get("if-none-match") == '"v1"' else 200
            call.send_bytes(packed, status, [("Content-Encoding", "gzip"), ("ETag", '"v1"')])

    llama.routes["/app.js"] = asset
    with proxy.client.stream("GET", "/app.js") as response:
        assert b"".join(response.iter_raw()) == packed
    assert proxy.client.get("/app.js", headers={"If-None-Match": response.headers["etag"]}).status_code == 304
    assert proxy.client.get("/app.js", headers={"Accept-Encoding": "identity"}).status_code == 415
    head = proxy.client.head("/app.js")
    assert (head.content, head.headers["content-length"]) == (b"", str(len(packed)))
    assert "Traceback" not in proxy.log


def test_a_stream_is_relayed_as_it_arrives(proxy, llama):
    first_was_seen = threading.Event()

    def slowly():
        yield event({"content": "One"})
        if first_was_seen.wait(30):
            yield from events(" two")

    llama.routes[CHAT] = lambda call: call.stream(slowly())
    with proxy.client.stream("POST", CHAT, json=STREAM) as response:
        chunks = response.iter_raw()
        assert next(chunks) == event({"content": "One"})
        first_was_seen.set()
        assert b"".join(chunks) == b"".join(events(" two"))


def test_odd_streams_keep_every_byte(proxy, llama):
    split = event({"content": "é\u2028"})
    middle = split.index(b"\xa9")
    chunks = [b":\n\n", split[:middle], split[middle:], event({"content": "x" * 2**20}), *events("!")]
    llama.routes[CHAT] = lambda call: call.stream(chunks)
    assert proxy.client.post(CHAT, json=STREAM).content == b"".join(chunks)
    proxy.wait_for_log("reply (answered): é<U+2028>xxx")


def test_a_chunked_request_is_a_chat_like_any(proxy, llama):
    proxy.ask("remember: I like tea")
    body = json.dumps(STREAM).encode()
    proxy.client.post(CHAT, content=iter([body[:9], body[9:]])).raise_for_status()
    assert "I like tea" in llama.chats[-1]["messages"][0]["content"]


@pytest.mark.parametrize("path", [CHAT, "/completion"])
@pytest.mark.parametrize("said_so_far", [None, [], [event({"content": "Half"})]], ids=["nothing", "headers", "a word"])
def test_when_the_client_leaves_so_does_the_proxy(proxy, llama, path, said_so_far):
    def falls_silent(call):
        if said_so_far is not None:
            call.stream(said_so_far, end=False)
        call.hang()

    llama.routes[path] = falls_silent
    with send_raw(proxy, raw_post(path, STREAM)):
        assert llama.hanging.wait(30)
    assert llama.hung_up.wait(30)


def test_clients_that_leave_at_any_moment_leave_no_socket_open(start):
    proxy, llama = start("--refresh", 3600), start.llama
    proxy.settle()
    process = psutil.Process(proxy.process.pid)
    llama.routes[CHAT] = lambda call: call.hang()
    before = process.num_fds()
    for number in range(300):
        with send_raw(proxy, raw_post(CHAT, STREAM)):
            time.sleep(number % 40 / 10_000)
    wait_for(lambda: process.num_fds() <= before, 10)


def test_a_request_that_was_cut_short_is_not_forwarded(proxy, llama):
    send_raw(proxy, raw_post(CHAT, STREAM)[:-5]).close()
    proxy.client.get("/health")
    assert llama.chats == []


def test_silence_past_the_usual_timeouts_cuts_nothing_off(proxy, llama):
    def thinks_first(call):
        threading.Event().wait(5.5)  # httpx and uvicorn both default to 5 s
        call.reply("At last.")

    llama.routes[CHAT] = thinks_first
    assert proxy.ask("Hi").text == "At last."


@pytest.mark.parametrize(
    ("rest", "end"),
    [([], False), ([], True), ([b"data: %s\n\n" % json.dumps(error(500, "lost")).encode(), b"data: [DONE]\n\n"], True)],
    ids=["killed", "stopped", "error event"],
)
def test_half_a_reply_never_looks_whole(proxy, llama, rest, end):
    llama.routes[CHAT] = lambda call: call.stream([event({"content": "Half"}), *rest], end=end)
    with pytest.raises(httpx.RemoteProtocolError):
        proxy.client.post(CHAT, json=STREAM)
    assert "llama-server" in proxy.log
    assert "ASGI" not in proxy.log


def test_the_servers_errors_reach_the_client(proxy, llama):
    llama.routes[CHAT] = lambda call: call.send_json(error(400, "bad grammar"), 400)
    response = proxy.client.post(CHAT, json=STREAM)
    assert (response.status_code, response.json(), len(llama.chats)) == (400, error(400, "bad grammar"), 1)


def test_while_the_model_is_down_a_browser_waits_and_a_program_is_told_why(proxy, llama):
    llama.stop()
    try:
        page, api = proxy.client.get("/", headers={"Accept": "text/html"}), proxy.client.post(CHAT, json=STREAM)
        assert proxy.client.get("/memproxy/health").is_success
    finally:
        llama.start()
    assert page.status_code == api.status_code == api.json()["error"]["code"] == 503
    assert 'http-equiv="refresh"' in page.text
    assert f"127.0.0.1:{llama.port} is unreachable" in api.json()["error"]["message"]
    assert proxy.ask("Back?").text == "Hello."


def test_a_server_that_dies_as_it_accepts_gives_a_named_error():
    def reset_each(listener):
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reset_each, args=[listener], daemon=True).start()
        with running_proxy(listener.getsockname()[1]) as proxy:
            for _ in range(300):  # the reset lands at another step of connecting each time
                assert "llama-server at" in proxy.client.get("/props").json()["error"]["message"]
        listener.shutdown(socket.SHUT_RDWR)


def test_while_the_model_loads_a_browser_waits(proxy, llama):
    llama.routes["/"] = lambda call: call.send_json(error(503, "Loading model"), 503)
    assert "still loading" in proxy.client.get("/", headers={"Accept": "text/html"}).text
    assert proxy.client.get("/").json() == error(503, "Loading model")


def test_a_request_past_the_limit_is_refused_before_it_is_sent(proxy):
    request = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MAX_REQUEST_BYTES + 1}\r\n\r\n"
    with send_raw(proxy, request.encode()) as connection:
        assert connection.recv(99).startswith(b"HTTP/1.1 413")


def test_a_chunked_request_past_the_limit_is_refused(proxy, llama):
    response = proxy.client.post(CHAT, content=(bytes(2**20) for _ in range(65)))
    assert "limit of 64 MiB" in response.json()["error"]["message"]
    assert llama.chats == []


def test_the_openai_client_works(proxy):
    with openai.OpenAI(base_url=f"{proxy.url}/v1", api_key="none") as client:
        for question, answer in [("Hi", "Hello."), ("remember: I like tea", "`I like tea`")]:
            request = {"model": "any", "messages": [user(question)]}
            assert answer in client.chat.completions.create(**request).choices[0].message.content
            chunks = client.chat.completions.create(**request, stream=True)
            assert answer in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
