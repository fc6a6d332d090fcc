"""The containers' confinement, a model that goes away, and the stop."""

import re
from contextlib import contextmanager

import httpx
import pytest

from tests.support.stack import wait_until

SERVERS = ("llama-4b", "llama-05b", "proxy-4b", "proxy-05b")
ENDLESS = {"messages": [{"role": "user", "content": "Count."}], "max_tokens": 4000, "ignore_eos": True, "stream": True}

SLOW_STAGE = """\
# @hook after-reply
sleep 5
echo '{"finished": true}'
"""


@contextmanager
def reply_that_breaks_off(stack):
    """Runs the block in mid-reply. The client must then see a failure."""
    with stack.http.stream("POST", f"{stack.url('4b')}/v1/chat/completions", json=ENDLESS) as response:
        lines = response.iter_lines()
        next(line for line in lines if '"content":"' in line)
        yield
        with pytest.raises(httpx.RemoteProtocolError):
            for line in lines:
                assert "[DONE]" not in line


@pytest.mark.parametrize("service", SERVERS)
def test_a_server_is_confined(stack, service):
    container = stack.inspect(service)
    host = container["HostConfig"]
    assert host["MemorySwap"] == host["Memory"] > 0
    assert host["RestartPolicy"]["Name"] == "unless-stopped"
    assert host["LogConfig"]["Config"]["max-size"]
    assert host["ReadonlyRootfs"]
    assert container["State"]["Health"]["Status"] == "healthy"
    addresses = [port["HostIp"] for ports in (host["PortBindings"] or {}).values() for port in ports]
    assert addresses == (["127.0.0.1"] * 2 if service.startswith("proxy") else [])

    status = stack.exec_in_container(["cat", "/proc/self/status"], service)[0]
    assert "Uid:\t1000\t1000" in status
    assert "CapBnd:\t0000000000000000" in status
    assert "NoNewPrivs:\t1" in status


@pytest.mark.parametrize(("threads", "given"), [(None, []), (-1, []), (1, ["1"])])
def test_the_server_counts_the_physical_cores_unless_told_a_number(new_stack, threads, given):
    stack = new_stack("05b", LLAMA_THREADS=threads)
    stack.compose("up", "--wait", "llama-05b")
    variables = stack.compose("exec", "llama-05b", "sh", "-c", "cat /proc/[0-9]*/environ; true")
    assert re.findall(r"LLAMA_ARG_THREADS=([^\0]*)", variables.stdout.decode()) == given


def test_the_proposer_cannot_see_the_database(stack):
    mounts = stack.configuration()["services"]["proposer"]["volumes"]
    assert {mount["source"] for mount in mounts if not mount.get("read_only")} == {"proposals", "proposer"}
    assert "memstore" not in {mount["source"] for mount in mounts}


# With a reply open, llama-server stops writing but does not exit, and Docker would wait ten seconds to kill it.
@pytest.mark.parametrize("fault", ["stop --timeout=2", "kill", "restart --timeout=2"])
def test_a_reply_that_the_model_never_finished_is_a_failure(stack, fault):
    proxy_start = stack.inspect("proxy-4b")["State"]["StartedAt"]
    with reply_that_breaks_off(stack):
        stack.compose(*fault.split(), "llama-4b")

    stack.compose("start", "llama-4b")
    stack.wait_for_model("4b")
    assert stack.chat("4b", "Say hello.")
    assert stack.inspect("proxy-4b")["State"]["StartedAt"] == proxy_start


def test_a_model_that_crashes_comes_back_by_itself(stack):
    restarts = stack.inspect("llama-4b")["RestartCount"]
    stack.compose("exec", "llama-4b", "bash", "-c", "kill -9 $(cat /proc/1/task/1/children)", check=False)
    wait_until(lambda: stack.inspect("llama-4b")["RestartCount"] > restarts, "a restart")
    stack.wait_for_model("4b")
    assert stack.chat("4b", "Say hello.")


def test_without_the_small_model_contextdef_is_skipped_and_the_chat_goes_on(stack):
    stack.compose("stop", "proxy-05b", "llama-05b")
    assert stack.chat("4b", "Say hello.")
    stack.wait_for_detail("4b", "contextdef_stage.py.*docker compose .*05b")
    stack.start()


def test_a_stop_in_mid_reply_is_clean_and_in_order_and_lets_a_stage_finish(stack):
    (stack.folder / "stages/slow.sh").write_text(SLOW_STAGE)
    stack.chat("05b", "Say hello.")
    with reply_that_breaks_off(stack):
        stack.compose("stop")

    states = {service: stack.inspect(service)["State"] for service in SERVERS}
    assert {service: state["ExitCode"] for service, state in states.items()} == dict.fromkeys(SERVERS, 0)
    for profile in ("4b", "05b"):
        assert states[f"proxy-{profile}"]["FinishedAt"] < states[f"llama-{profile}"]["FinishedAt"]
    assert "stage slow.sh: done" in stack.run("memstore", "log", "05b")
    (stack.folder / "stages/slow.sh").unlink()
    stack.start()
