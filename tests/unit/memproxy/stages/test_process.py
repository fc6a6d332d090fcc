import os
from threading import Event

import psutil
import pytest

from memproxy.stages import process
from memproxy.stages.process import MAX_OUTPUT_BYTES, Finished, run_program
from tests.support.proxy import wait_for


def run(script, stdin=b"", timeout=60):
    return run_program(["sh", "-c", script], stdin, environment=os.environ, timeout=timeout, cancelled=Event())


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_input_and_output_flow_at_once():
    data = os.urandom(MAX_OUTPUT_BYTES)
    assert run("cat", data) == Finished(data, b"", "")


def test_the_standard_streams_can_be_opened_by_name():
    assert run("cat /dev/stdin > /dev/stderr", b"hello") == Finished(b"", b"hello", "")


@pytest.mark.parametrize("script", ["echo done", "exec <&-; sleep 0.1; echo done"])
def test_a_program_need_not_read_its_input(script):
    assert run(script, b"x" * 5_000_000) == Finished(b"done\n", b"", "")


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        ("exit 3", "exit code 3"),
        ("kill -9 $$", "ended by signal 9 (Killed)"),
        ("yes", "printed more than 1 MiB"),
        ("yes >&2", "printed more than 1 MiB"),
    ],
)
def test_failures_are_named(script, failure):
    finished = run(script)
    assert finished.failure == failure
    assert len(finished.stdout + finished.stderr) < 2 * MAX_OUTPUT_BYTES


@pytest.mark.parametrize("script", ["sleep 600", "exec sleep 600 <&- >&- 2>&-", "while sleep 0.01; do echo .; done"])
def test_time_runs_out_whatever_the_pipes_do(script):
    assert run(script, b"x" * 1_000_000, timeout=0.2).failure == "timed out after 0.2 s"


def test_a_late_program_is_asked_first_and_may_tidy_up(tmp_path):
    run(f"trap 'sleep 0.1; touch {tmp_path}/tidied; exit' TERM; sleep 600 & wait", timeout=0.5)
    assert (tmp_path / "tidied").exists()


def test_one_that_ignores_the_request_is_forced_with_its_children(monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.1)
    parent, child = run("trap '' TERM; sleep 600 & echo $$ $!; wait", timeout=0.5).stdout.split()
    assert not psutil.pid_exists(int(parent))
    wait_for(lambda: has_ended(child))


def test_a_child_left_holding_the_pipes_is_ended_and_the_result_stands():
    finished = run("sleep 600 & echo $!")
    assert not finished.failure
    wait_for(lambda: has_ended(finished.stdout))


def test_a_missing_interpreter_is_a_failure(tmp_path):
    finished = run_program([f"{tmp_path}/python"], b"", environment={}, timeout=1, cancelled=Event())
    assert finished.failure == f"cannot start {tmp_path}/python: No such file or directory"
