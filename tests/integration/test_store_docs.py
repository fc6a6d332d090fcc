"""Runs the examples in the manual as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from memstore.store import Filter, Store
from tests.support.cache import REPO


def examples(page):
    return re.findall(r"```sh\n(.*?)```", (REPO / "docs" / page).read_text(), re.DOTALL)


def test_the_everyday_commands(memdir):
    _alias, commands = examples("memory.md")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", commands], env=os.environ | {"PATH": path}, check=True)
    assert [entry.text for entry in Store(memdir / "memstore.db").find(Filter("approved"))] == [
        "I am allergic to peanuts",
        "I use Debian 13, not Windows",
        "I live in Leeds",
    ]


def test_backup_and_restore_in_compose(new_stack):
    stack = new_stack()
    back_up, restore, delete_damaged = examples("backup.md")

    def run(script):
        script = script.replace("docker compose", shlex.join(stack.compose_command_property))
        shell = ["sh", "-ec", script]
        return subprocess.run(shell, cwd=stack.folder, env=stack.environment, input="", capture_output=True, text=True)

    def in_container(script):
        return stack.compose("run", "--rm", "--entrypoint", "sh", "memstore", "-c", script).stdout.decode()

    stack.run("memstore", "import", "-", input="I live in York\nMy name is Zoë".encode())
    entries = stack.entries()
    assert "Backed up 2 entries" in run(back_up).stderr
    (backup,) = (stack.folder / "backups").glob("memstore-*.db")
    restore = re.sub(r"memstore-\S+\.db", backup.name, restore)

    stack.compose("down", "--volumes")
    assert "holds no memory yet" in run(back_up).stderr
    assert list((stack.folder / "backups").glob("memstore-*.db")) == [backup]
    assert run(restore).stdout == "Restored 2 entries.\n"

    in_container("echo noise > /data/memstore.db")
    assert "/data/memstore.db.damaged-" in run(restore.replace("restore", "restore --force")).stdout
    assert run(delete_damaged).returncode == 0
    assert "damaged" not in in_container("ls /data")
    assert stack.entries() == entries
