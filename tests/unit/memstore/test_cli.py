import subprocess
import sys

import pytest

from memstore.entries import Draft
from memstore.store import Store


def test_help_lists_every_command(memstore):
    listed = {line.split()[0] for line in memstore("--help").stdout.partition("Commands:\n")[2].splitlines()}
    assert listed >= {"add", "propose", "list", "show", "approve", "review", "forget", "backup", "restore", "recall"}


def test_the_variable_beats_memdir_and_the_flag_beats_both(memstore, memdir, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSTORE_DB", str(tmp_path / "variable.db"))
    memstore("add", "variable")
    memstore("--db", tmp_path / "before.db", "add", "before")
    memstore("add", "after", "--db", tmp_path / "after.db")
    assert {path.stem: Store(path).get(1).text for path in tmp_path.glob("*.db")} == {
        name: name for name in ("variable", "before", "after")
    }
    assert not memdir.exists()


@pytest.mark.parametrize(
    "command", ["list --all", "list --all --json", "show 1", "show 1 --json", "sources", "export", "review", "forget 1"]
)
def test_stored_text_cannot_drive_the_terminal(memstore, store, command):
    trick = "x\x1b]0;title\x07\x9b2J\u202e"
    store.propose([Draft(trick, quote=trick, sentence=f"\r{trick}", source_id=trick, warnings=(trick,))])
    output = memstore(*command.split()).output
    assert "title" in output
    assert output.replace("\n", "").isprintable()


def test_everyday_commands_load_no_heavy_library():
    script = (
        "import sys; from memstore.cli import main\n"
        "for command in ['add', 'x'], ['list']: main(command, standalone_mode=False)\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "sqlite3" in loaded
    assert not {"numpy", "onnxruntime", "httpx", "rich", "chardet"} & set(loaded)


def test_a_tilde_that_no_shell_has_read_means_home(memstore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"HOME": tmp_path, "MEMSTORE_DB": "~/mine.db", "MEMSTORE_PROPOSALS": "~"}.items():
        monkeypatch.setenv(name, str(value))
    (tmp_path / "proposals.json").write_text('[{"text": "I use Vim"}]')
    assert "1 entry added" in memstore("propose").stdout
    assert (tmp_path / "mine.db").exists()
