"""Keeping the memory: the backup command, and a checkout whose folder is renamed."""

import os
import stat

import pytest

from tests.support.images import run


@pytest.mark.parametrize("owner", [0, 1000, 1001] if os.geteuid() == 0 else [os.geteuid()])
def test_each_backup_is_a_new_private_file_of_the_checkouts_owner(new_stack, owner):
    stack = new_stack()
    run("chown", "-R", owner, stack.folder)
    stack.run("memstore", "add", "I keep bees")
    said = stack.compose("run", "--rm", "backup").stderr.decode()

    (backup,) = (stack.folder / "backups").iterdir()
    assert f"Backed up 1 entry to backups/{backup.name}" in said
    assert (backup.stat().st_uid, stat.S_IMODE(backup.stat().st_mode)) == (owner, 0o600)
    assert backup.parent.stat().st_uid == owner
    assert (
        stack.compose("run", "--rm", "--entrypoint=find", "memstore", "/data", "-type", "f", "-uid", "0").stdout == b""
    )


def test_a_backup_outlives_the_volumes_and_an_empty_memory_replaces_none(new_stack):
    stack = new_stack("05b")
    stack.run("memstore", "add", "I keep bees")
    stack.run("backup")
    (backup,) = (stack.folder / "backups").iterdir()
    content = backup.read_bytes()

    stack.compose("down", "--volumes")
    stack.start()  # a running proxy makes an empty store
    for command in (["backup"], ["memstore", "backup"]):
        refused = stack.compose("run", "--rm", *command, check=False)
        assert refused.returncode == 1
        assert b"COMPOSE_PROJECT_NAME" in refused.stderr
    assert [path.read_bytes() for path in backup.parent.iterdir()] == [content]

    stack.run("memstore", "restore", "-", input=content)
    assert "I keep bees" in stack.chat("05b", "What do you know about me?")


@pytest.mark.parametrize("has_settings", [True, False])
def test_a_renamed_checkout_keeps_its_memory(new_stack, has_settings):
    stack = new_stack("05b")
    stack.move_to(f"{stack.name.upper()} (é)")  # Compose makes the stack's name of this
    stack.names_itself = True
    settings = stack.folder / ".env"
    if has_settings:
        settings.write_text(settings.read_text().rstrip())
        stack.start()
    else:
        settings.unlink()
        stack.run("keep-name")
    stack.run("keep-name")
    stack.run("memstore", "add", "I keep bees")

    stack.move_to(f"{stack.name}-renamed")
    assert (stack.folder / ".env").read_text().count("COMPOSE_PROJECT_NAME") == 1
    assert [entry["text"] for entry in stack.entries()] == ["I keep bees"]
    if has_settings:
        stack.start()
        assert "I keep bees" in stack.chat("05b", "What do you know about me?")


def test_a_name_given_for_one_run_is_not_kept(new_stack):
    stack = new_stack("05b")
    before = (stack.folder / ".env").read_text()
    stack.run("keep-name")
    assert (stack.folder / ".env").read_text() == before
