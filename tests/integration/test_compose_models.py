"""How a model gets into its container: downloaded once, or from the operator's own file."""

import re

import pytest

from tests.support.images import IMAGES
from tests.support.tiny_model import tiny_model

FILE = "qwen2.5-0.5b-instruct-q4_k_m.gguf"


def hub(*faults):
    return {
        "hub": {
            "image": IMAGES["proposer"],
            "init": True,
            "entrypoint": ["python", "/hub.py", *faults],
            "volumes": ["./tests/support/hub.py:/hub.py:ro", f"{tiny_model()}:/model.gguf:ro"],
            "healthcheck": {"test": ["CMD", "bash", "-c", "</dev/tcp/127.0.0.1/8000"], "interval": "1s"},
        }
    }


def test_the_first_start_downloads_with_progress_and_later_ones_need_no_hub(new_stack, page):
    stack = new_stack("05b", services=hub("stall"), LLAMA_05B_MODEL=None)
    stack.compose("up", "--wait", "hub")
    stack.compose("up", "--detach")
    stack.wait_for_log("llama-05b", f"downloading {FILE}: 50% (72 of 144 MB)")
    assert f"GET /Qwen/Qwen2.5-0.5B-Instruct-GGUF/resolve/main/{FILE} " in stack.log("hub")

    stack.wait_for_health("proxy-05b")
    assert page.goto(stack.url("05b")).status == 503

    stack.compose("stop", "llama-05b")
    assert stack.inspect("llama-05b")["State"]["ExitCode"] == 0
    stack.compose("start", "llama-05b")
    page.get_by_placeholder("Type a message...").wait_for(timeout=60_000)  # the waiting page reloads itself
    assert re.findall(r"sending from byte (\d\d?)", stack.log("hub")) == ["0", "72"]

    stack.compose("down")
    stack.compose("up", "--wait", "proxy-05b", "llama-05b")
    assert "download" not in stack.log("llama-05b")
    assert stack.http.get(f"{stack.url('05b')}/v1/models").json()["data"][0]["id"] == FILE.removesuffix(".gguf")


def test_a_setting_chooses_the_image_to_build_on(new_stack):
    services = new_stack("4b", "05b", LLAMA_IMAGE="my-llama:2").configuration()["services"]
    for name in ("llama-4b", "llama-05b"):
        assert services[name]["build"]["args"] == {"LLAMA_IMAGE": "my-llama:2"}


def test_a_bad_download_is_never_kept_and_is_tried_again(new_stack):
    stack = new_stack("05b", services=hub("portal", "damage", "cut"), LLAMA_05B_MODEL=None)
    stack.compose("up", "--wait", "hub")
    stack.compose("up", "--detach", "llama-05b")
    log = stack.wait_for_log("llama-05b", "server is listening")
    assert log.count(f"ERROR: what arrived is not {FILE}") == 2
    assert log.count(f"ERROR: could not download {FILE}") == 1
    assert stack.exec_in_container(["ls", "/models"], "llama-05b")[0].split() == [FILE]

    stack.compose("exec", "llama-05b", "mv", f"/models/{FILE}", f"/models/{FILE}.part")  # as if stopped while checking
    stack.compose("restart", "llama-05b")
    assert stack.wait_for_log("llama-05b", "server is listening", times=2).count("ERROR") == 3


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("no such file.gguf", "no such file.gguf"),
        ("./docs", "./docs is not a file"),
        ("README.md", "README.md is not a GGUF model"),
    ],
)
def test_a_wrong_model_file_is_named(new_stack, name, complaint):
    stack = new_stack("05b", LLAMA_05B_MODEL=name)
    done = stack.compose("run", "--rm", "llama-05b", check=False)
    assert done.returncode != 0
    assert complaint in done.stderr.decode()
    assert not (stack.folder / "no such file.gguf").exists()
