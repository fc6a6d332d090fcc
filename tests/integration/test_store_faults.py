"""The store under real processes: kills, crowds, and disks that are full or read-only."""

import random
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memstore.entries import Draft
from memstore.store import Store
from tests.support.fake_llama import fake_llama
from tests.support.kills import kill_during
from tests.support.proxy import running_proxy

MEMSTORE = Path(sys.executable).with_name("memstore")
MANY_FACTS = "".join(f"fact number {number}\n" for number in range(5_000))


def memstore(*arguments, limits=(), **options):
    def set_limits():
        for limit, value in limits:
            resource.setrlimit(limit, (value, value))

    options = {"stdout": subprocess.PIPE, "preexec_fn": set_limits if limits else None} | options
    return subprocess.run([MEMSTORE, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


def assert_refused(result, cause):
    assert (result.returncode, result.stdout or "") == (1, "")
    assert result.stderr.startswith("Error: ")
    assert cause in result.stderr


@pytest.fixture
def store(memdir):
    store = Store(memdir / "memstore.db")
    store.add(Draft("I live in York"))
    return store


@pytest.fixture
def small_disk(memdir):
    memdir.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", memdir], capture_output=True).returncode:
        pytest.skip("only root can mount a small disk")
    yield memdir
    subprocess.run(["umount", memdir], check=True)


def fill(disk, spare=0):
    filler = disk / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(2**20))
    with filler.open("r+b") as file:
        file.truncate(filler.stat().st_size - spare)
    return filler


@pytest.mark.parametrize(("work", "kills"), [("add", 6), ("approve", 6), ("import", 6), ("remember", 2)])
def test_a_kill_loses_nothing_acknowledged_and_leaves_nothing_half_done(work, kills, store):
    dice = random.Random(work)
    acknowledged = 0
    # On a busy machine many kills come before the first write, and prove nothing.
    for number in range(10 * kills):
        acknowledged += kill_during(work, store.database.path, f"round{number}", dice).acknowledged
        if acknowledged and number + 1 >= kills:
            break
    assert acknowledged


def test_commands_that_all_create_the_store_at_once_all_succeed(memdir):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda number: memstore("add", f"fact {number % 4}"), range(8)))
    assert [result.stderr for result in results] == [""] * 8
    assert sum(result.stdout.startswith("Added") for result in results) == 4
    assert [entry.id for entry in Store(memdir / "memstore.db").find()] == [1, 2, 3, 4]


def test_two_proxies_and_the_command_write_at_once_with_no_lock_error(store, memdir):
    def through(proxy):
        for number in range(25):
            answer = proxy.ask(f"remember: port {proxy.port} fact {number}").text
            assert answer.startswith("**Saved**"), answer
            if number % 5 == 0:
                assert proxy.ask(f"forget: #{answer.split()[3].rstrip(':')}").text.startswith("**Forgotten**")
                assert proxy.ask("Where do I live?").text == "Hello."

    def by_command():
        for arguments in (["import", "-"], ["forget", "--source", "standard input"], ["add", "by command"]):
            result = memstore(*arguments, input=MANY_FACTS)
            assert result.returncode == 0, result.stderr

    with (
        fake_llama() as llama,
        running_proxy(llama.port, memdir=memdir) as one,
        running_proxy(llama.port, memdir=memdir) as other,
        ThreadPoolExecutor() as pool,
    ):
        for job in [pool.submit(through, one), pool.submit(through, other), pool.submit(by_command)]:
            job.result()
    assert store.count() == 1 + 2 * 20 + 1


@pytest.mark.parametrize("damaged", [False, True])
def test_a_running_proxy_uses_a_restored_store_at_once(store, memdir, tmp_path, damaged):
    memstore("backup", tmp_path / "backup.db", check=True)
    with fake_llama() as llama, running_proxy(llama.port, memdir=memdir) as proxy:
        proxy.ask("remember: I use Vim")
        proxy.ask("Hello")
        assert "Vim" in str(llama.chats[-1])
        if damaged:
            store.database.path.write_bytes(b"noise" * 1_000)
        with (tmp_path / "backup.db").open("rb") as backup:
            memstore("restore", "-", "--force", stdin=backup, check=True)
        proxy.ask("Hello")
        assert "York" in str(llama.chats[-1])
        assert "Vim" not in str(llama.chats[-1])


def test_a_write_that_is_cut_short_is_not_called_saved(store, tmp_path):
    cap = [(resource.RLIMIT_FSIZE, store.database.path.stat().st_size)]
    assert_refused(memstore("import", "-", input=MANY_FACTS, limits=cap), "disk")
    assert [entry.text for entry in store.find()] == ["I live in York"]
    for command in ("backup", "export"):
        assert_refused(memstore(command, tmp_path / "out", limits=[(resource.RLIMIT_FSIZE, 100)]), "cannot write")
        assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["backup", "export"])
def test_output_to_a_full_disk_is_an_error(store, command):
    with Path("/dev/full").open("wb") as full:
        result = memstore(command, stdout=full)
    assert result.returncode != 0
    assert "cannot write standard output: No space left" in result.stderr


def test_a_full_disk_refuses_writes_and_loses_nothing(small_disk, store):
    filler = fill(small_disk)
    for command in (["add", "I use Vim"], ["forget", 1], ["edit", 1, "I live in Leeds"]):
        assert_refused(memstore(*command), "disk is full")
    assert memstore("list").stdout.startswith("   1  I live in York")
    filler.unlink()
    assert memstore("add", "I use Vim").stdout == "Added 2  I use Vim\n"


def test_a_forget_that_has_no_room_to_scrub_says_so(small_disk, store):
    store.load([Draft(f"{number} " * 200) for number in range(80)])
    filler = fill(small_disk, spare=64 * 1024)
    assert_refused(memstore("forget", 1), "not yet out of every file")
    assert store.count() == 80
    filler.unlink()
    memstore("list", check=True)
    assert not store.has_unfinished_forget()
    assert b"York" not in store.database.path.read_bytes()


def test_a_read_only_disk_can_be_read_and_backed_up_but_not_written(small_disk, store, tmp_path):
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert_refused(memstore("add", "I use Vim"), "read-only")
    assert_refused(memstore("add", "I use Vim", "--db", small_disk / "new.db"), "Read-only")
    assert memstore("list").stdout.startswith("   1  I live in York")
    assert memstore("backup", tmp_path / "backup.db").returncode == 0


def test_a_small_backup_needs_little_memory(store, tmp_path):
    memstore("backup", tmp_path / "backup.db", check=True)
    assert memstore("restore", tmp_path / "backup.db", limits=[(resource.RLIMIT_AS, 400 * 2**20)]).stderr == ""


@pytest.mark.parametrize("command", ["import", "propose"])
def test_endless_input_is_refused_under_a_memory_cap(command):
    with Path("/dev/zero").open("rb") as endless:
        result = memstore(command, "-", stdin=endless, limits=[(resource.RLIMIT_AS, 400 * 2**20)])
    assert_refused(result, "larger than the limit of 100 MB")
