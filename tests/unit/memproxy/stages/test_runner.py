import asyncio
import logging
import sys
import threading

import psutil
import pytest
import uvloop

from memcommon import VERSION
from memproxy.stages import runner as runner_module
from memproxy.stages.options import StageSettings
from memproxy.stages.runner import Outcome, StageRunner
from tests.support.proxy import wait_for

MESSAGES = [{"role": "user", "content": "Which GPU?"}]


def ask(runner, query="Which GPU?"):
    return uvloop.run(runner.before_model(query, MESSAGES, "- I use Debian"))


def reply_to(runner, replies, results=None):
    reports = []

    async def queue_and_stop():
        for reply in replies:
            runner.after_reply("Which GPU?", MESSAGES, "- I use Debian", reply, results or {}, reports.append)
        assert not reports
        await runner.drain()
        await asyncio.sleep(0)

    uvloop.run(queue_and_stop())
    return reports


@pytest.fixture
def started(write_stage, tmp_path):
    """With a stage that hangs on the question "slow". Awaiting this gives that stage's process id."""
    pid_file = tmp_path / "pid"
    write_stage("hang.sh", f'if grep -q \'"query": "slow\'; then echo $$ > {pid_file}; exec sleep 600; fi')
    return lambda: asyncio.to_thread(wait_for, lambda: pid_file.exists() and int(pid_file.read_text() or 0))


def test_the_work_order_has_every_field(runner, write_stage, tmp_path):
    write_stage("before.py", "say(order=order)")
    write_stage("after.py", "say(order=order)", hook="after-reply")
    expected = {
        "version": 1,
        "hook": "before-model",
        "proxy": VERSION,
        "home": str(tmp_path),
        "sql_python": sys.executable,
        "profile": "05b",
        "query": "Which GPU?",
        "messages": MESSAGES,
        "memory": "- I use Debian",
        "results": {},
    }
    results = ask(runner).results
    assert results == {"before.py": {"order": expected}}
    [[run]] = reply_to(runner, ["None."], results)
    assert run.output["order"] == expected | {"hook": "after-reply", "reply": "None.", "results": results}
    assert [*results] == ["before.py"]


def test_later_stages_see_what_earlier_ones_returned(runner, write_stage):
    write_stage("a.py", "say(context='one\\n', memory='- other', score=1)")
    write_stage("b.sh", """echo '{"context": "lost", "memory": "lost"}'; exit 1""")
    write_stage("c.py", "say(context='two', memory=None, saw=[order['memory'], order['results']])")
    outcome = ask(runner)
    assert (outcome.context, outcome.memory) == ("one\ntwo", "- other")
    assert outcome.results == {"a.py": {"score": 1}, "c.py": {"saw": ["- other", {"a.py": {"score": 1}}]}}


@pytest.mark.parametrize(("output", "memory"), [("{}", None), ('{"memory": ""}', "")])
def test_emptied_memory_differs_from_untouched_memory(runner, write_stage, output, memory):
    write_stage("a.sh", f"echo '{output}'")
    assert ask(runner).memory == memory


def test_after_reply_stages_cannot_replace_memory(runner, write_stage):
    write_stage("a.py", "say(memory='other', n=1)", hook="after-reply")
    write_stage("b.py", "say(saw=[order['memory'], order['results']])", hook="after-reply")
    assert reply_to(runner, ["Hi"])[0][1].output == {"saw": ["- I use Debian", {"a.py": {"n": 1}}]}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("1 / 0", "exit code 1: ZeroDivisionError: division by zero"),
        ("print('hi')", "its output is not a JSON object: 'hi'"),
    ],
)
def test_a_skip_is_logged_with_its_reason(runner, write_stage, caplog, body, reason):
    write_stage("a.py", body)
    assert ask(runner).runs[0].skipped == reason
    assert "a.py: SKIPPED" in caplog.messages[-1]
    cause, _, printed = reason.partition(": ")
    assert cause in caplog.messages[-1]
    assert printed not in caplog.messages[-1].partition("SKIPPED")[2]


def test_the_control_file_sets_the_timeout_and_switches_off(runner, folder, write_stage):
    write_stage("a.sh", "exec sleep 600")
    write_stage("b.sh")
    (folder / "stages.control").write_text("a.sh timeout=0.1\nb.sh enabled=no")
    assert [run.skipped for run in ask(runner).runs] == ["timed out after 0.1 s"]


def test_python_stages_use_the_chosen_python(folder, write_stage):
    write_stage("a.py")
    assert (
        str(folder / "a.py")[:60] in ask(StageRunner(StageSettings(folder, stage_python="echo"), "4b")).runs[0].skipped
    )


def test_stages_get_the_servers_key_but_not_the_proxys(runner, write_stage, monkeypatch):
    monkeypatch.setenv("MEMPROXY_KEY", "proxy")
    monkeypatch.setenv("LLAMA_API_KEY", "server")
    write_stage("a.sh", 'echo "{\\"context\\": \\"$MEMPROXY_KEY/$LLAMA_API_KEY\\"}"')
    assert ask(runner).context == "/server"


def test_output_and_remarks_are_logged_only_when_verbose(runner, write_stage, caplog):
    write_stage("a.py", "print('a remark', file=sys.stderr); say(context=order['query'], echo=order['query'])")
    assert ask(runner, "half \ud83d").context == "half \ufffd"
    assert "half" not in caplog.text
    caplog.set_level(logging.DEBUG, "memproxy.stages")
    ask(runner, "half \ud83d")
    assert caplog.messages[-2] == "stage a.py says: a remark"
    assert caplog.messages[-1].endswith('{"context": "half \ufffd", "echo": "half \\ud83d"}')


def test_without_stages_nothing_happens(runner):
    for each in (runner, StageRunner(StageSettings(None), "4b")):
        assert (ask(each), reply_to(each, ["Hi"])) == (Outcome(), [])


def test_cancelling_ends_the_stage_and_runs_no_more(runner, write_stage, started, tmp_path):
    write_stage("later.sh", f"touch {tmp_path}/ran")

    async def leave():
        question = asyncio.create_task(runner.before_model("slow", [], ""))
        pid = await started()
        question.cancel()
        await runner.drain()
        assert question.cancelled()
        return pid

    assert not psutil.pid_exists(uvloop.run(leave()))
    assert not (tmp_path / "ran").exists()


def test_a_chat_passes_slow_stages_until_all_places_are_taken_and_then_waits(runner, started):
    def ask(query):
        return asyncio.create_task(runner.before_model(query, [], ""))

    async def crowd():
        slow = [ask("slow") for _ in range(runner_module.MAX_QUESTIONS_AT_ONCE - 1)]
        await started()
        overtaking = await ask("quick")
        slow.append(ask("slow"))
        waiting = ask("quick")
        done, _ = await asyncio.wait([waiting], timeout=1)
        assert not done
        assert all(question.cancel() for question in slow)
        outcome = await waiting
        await runner.drain()
        return overtaking, outcome

    assert [outcome.runs[0].skipped for outcome in uvloop.run(crowd())] == ["", ""]


def test_an_ordered_stop_finishes_every_reply_in_turn(runner, write_stage):
    write_stage("a.py", "import time; time.sleep(float(order['reply'])); say(r=order['reply'])", hook="after-reply")
    assert [run.output["r"] for [run] in reply_to(runner, ["0.3", "0", "0.1"])] == ["0.3", "0", "0.1"]


def test_a_stop_that_is_cut_short_abandons_the_queue(runner, write_stage):
    write_stage("a.sh", "exec sleep 600", hook="after-reply")
    reports, children = [], psutil.Process().children()

    async def stop_in_a_hurry():
        for _ in range(3):
            runner.after_reply("", [], "", "Hi", {}, reports.append)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(runner.drain(), 0.2)
        await runner.drain()

    uvloop.run(stop_in_a_hurry())
    assert (reports, psutil.Process().children()) == ([], children)


def test_a_full_queue_skips_new_work_until_it_empties(runner, write_stage, monkeypatch):
    monkeypatch.setattr(runner_module, "MAX_QUEUED_REPLIES", 2)
    write_stage("a.sh", hook="after-reply")
    skipped = [run.skipped for [run] in reply_to(runner, ["x" * 1000] * 3)]
    assert "queue is full" in skipped[0]
    assert skipped[1:] == ["", ""]
    assert not reply_to(runner, ["x"])[0][0].skipped


def test_no_descriptor_thread_or_child_is_left(runner, folder, write_stage):
    for name, body in {"good": "cat", "bad": "exit 1", "flood": "exec yes", "late": "exec sleep 600"}.items():
        write_stage(f"{name}.sh", body)
    (folder / "stages.control").write_text("late.sh timeout=0.01")
    me = psutil.Process()

    async def ask_often():
        descriptors, threads, children = me.num_fds(), threading.active_count(), me.children()
        await asyncio.gather(*(runner.before_model("", [], "") for _ in range(25)))
        assert (me.num_fds(), me.children()) == (descriptors, children)
        wait_for(lambda: threading.active_count() <= threads)

    uvloop.run(ask_often())
