"""The proposer as a real process: signals, kills, disks that are full or read-only, a memory cap and a terminal."""

import random
import resource
import signal
import subprocess
import zipfile

import pytest

from tests.support.fake_llama import CHAT, fake_llama
from tests.support.proposer import PROPOSE, chat, facts, kill_and_resume, suggest_statements, texts_in
from tests.support.terminal import terminal

FACTS = facts(40)


@pytest.fixture
def llama():
    with fake_llama() as llama:
        llama.routes[CHAT] = suggest_statements
        yield llama


@pytest.fixture
def command(llama, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chat.md").write_text(chat(*FACTS))
    return [PROPOSE, "chat.md", "--url", llama.url, "--chunk-chars", "50", "--out", "out/", "--state", "state/s.json"]


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def hang_at(llama, number):
    llama.routes[CHAT] = lambda call: call.hang() if len(llama.chats) == number else suggest_statements(call)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_writes_what_it_has_and_frees_the_model(llama, command, tmp_path, stop):
    hang_at(llama, 3)
    # A shell leaves SIGINT ignored in what it starts in the background, such as this test.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **restore) as process:
        assert llama.hanging.wait(30)
        process.send_signal(stop)
        assert "Stopped with 38 chunks not done" in process.stdout.read()
    assert (process.returncode, texts_in(tmp_path / "out")) == (130, FACTS[:2])
    assert llama.hung_up.wait(10)
    assert run(command).returncode == 0
    assert (texts_in(tmp_path / "out"), len(llama.chats)) == (FACTS, 41)


def test_kills_at_random_moments_lose_nothing(llama, tmp_path):
    dice = random.Random(4)
    assert any([kill_and_resume(llama, tmp_path / str(number), dice).in_time for number in range(6)])  # noqa: C419


@pytest.mark.parametrize("folder", ["out", "state"])
def test_a_full_or_read_only_disk_gives_a_clear_error_and_loses_nothing(llama, command, tmp_path, folder):
    def mount(options):
        return run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path / folder]).returncode == 0

    (tmp_path / folder).mkdir()
    if not mount("size=4k,ro"):
        pytest.skip("only root can mount a small disk")
    try:
        read_only = run(command)
        assert (read_only.returncode, llama.chats) == (1, [])
        assert "Read-only file system" in read_only.stderr

        assert mount("remount,rw")
        full = run(command)
        assert full.returncode == 1
        assert "No space left on device" in full.stderr
        assert "Traceback" not in full.stderr
        assert ("Wrote" in full.stdout) == bool(texts_in(tmp_path / "out"))

        assert mount("remount,size=1m")
        assert run(command).returncode == 0
        assert set(texts_in(tmp_path / "out")) == set(FACTS)
        assert len(llama.chats) <= len(FACTS) + 1
    finally:
        subprocess.run(["umount", tmp_path / folder], check=True)


def test_input_past_the_limits_is_refused_under_a_memory_cap(command, tmp_path):
    with (
        zipfile.ZipFile("long.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as member,
    ):
        member.writelines([b'[{"title": "', *[b"x" * 10**6] * 60])
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(10**10)
    (tmp_path / "deep.json").write_text("[" * 10**6)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2)

    result = run([*command, "long.zip", "huge.json", "deep.json"], preexec_fn=cap)
    errors = [line for line in result.stderr.splitlines() if line.startswith("Error")]
    assert (result.returncode, len(errors), texts_in(tmp_path / "out")) == (1, 3, FACTS)
    assert all("than the limit of" in error for error in errors)


def test_a_terminal_shows_a_bar_with_the_time_left(llama, command):
    hang_at(llama, 21)
    with terminal("qwen-propose", *command[1:]) as screen:
        screen.expect("chunk 20/40: 1 kept")
        screen.expect(r"━.* (49|50)%.* about 2 min left")
        screen.sendintr()
        screen.expect("Wrote 20 proposals")
