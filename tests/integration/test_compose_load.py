"""Loads that are within the stated limits, against the containers' real memory limits."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import pytest

from tests.support.stack import Stack
from tests.support.tiny_model import counting_model

LARGE_BYTES = 57 << 20
PILE_UP_SECONDS = 10
REFUSALS = {413, 429, 503}
# The second file is that of cgroups v1.
COUNT_KILLS = "cat /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control 2>/dev/null; true"


@pytest.fixture(scope="module")
def stack(docker, tmp_path_factory):
    settings = {"LLAMA_4B_MODEL": counting_model(), "LLAMA_4B_MEMORY": "1000m"}  # the smaller profile's limit
    with Stack(tmp_path_factory.mktemp("checkout"), "4b", **settings) as stack:
        stack.run("memstore", "import", "-", input=b"".join(b"Drawer %d holds washers\n" % n for n in range(200)))
        stack.chat("4b", "Where are my washers?", max_tokens=1)  # recall's model then takes its share of the memory
        yield stack


def post_at_once(stack, bodies, port="MEMPROXY_4B_PORT"):
    url = f"http://127.0.0.1:{stack.settings[port]}/v1/chat/completions"

    def post(body):
        return stack.http.post(url, content=body, headers={"Content-Type": "application/json"}, timeout=240)

    with ThreadPoolExecutor(len(bodies)) as pool:
        return list(pool.map(post, bodies))


def chat_body(content):
    return json.dumps({"messages": [{"role": "user", "content": content}], "max_tokens": 1}).encode()


def assert_nothing_was_killed(stack):
    assert stack.inspect("proxy-4b")["HostConfig"]["Memory"] == 1 << 30
    for service in ("proxy-4b", "llama-4b"):
        assert (service, stack.inspect(service)["RestartCount"]) == (service, 0)
        counters = stack.compose("exec", service, "sh", "-c", COUNT_KILLS).stdout.decode()
        assert re.search(r"^oom_kill (\d+)", counters, re.MULTILINE)[1] == "0"
    assert stack.chat("4b", "Still there?", max_tokens=1) is not None


def test_64_chats_at_once_with_the_bundled_stages(stack):
    # While the small model is frozen, each contextdef process that is started stays, as on a slow machine.
    stack.compose("up", "--wait", "proxy-05b")
    stack.compose("pause", "llama-05b")
    release = Timer(PILE_UP_SECONDS, stack.compose, ["kill", "proxy-05b", "llama-05b"])
    release.start()
    responses = post_at_once(stack, [chat_body(f"How do I prune tree {number}?") for number in range(64)])
    release.join()
    assert_nothing_was_killed(stack)
    assert {response.status_code for response in responses} == {200}


@pytest.mark.parametrize("port", ["MEMPROXY_4B_PORT", "LLAMA_4B_PORT"])
def test_five_large_photos_at_once(stack, port):
    photo = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * LARGE_BYTES}}
    responses = post_at_once(stack, [chat_body([{"type": "text", "text": "What is this?"}, photo])] * 5, port)
    assert_nothing_was_killed(stack)
    admitted = [response for response in responses if response.status_code not in REFUSALS]
    assert admitted
    for response in admitted:
        assert "image input is not supported" in response.text  # so it reached the model, which has no eyes


@pytest.mark.parametrize("port", ["MEMPROXY_4B_PORT", "LLAMA_4B_PORT"])
def test_a_large_body_of_empty_lists(stack, port):
    body = chat_body("Hello").removesuffix(b"}") + b', "padding": [' + b"[]," * (LARGE_BYTES // 3) + b"[]]}"
    (response,) = post_at_once(stack, [body], port)
    assert_nothing_was_killed(stack)
    assert response.status_code == 413
    assert "too many parts" in response.json()["error"]["message"]
