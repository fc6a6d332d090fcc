import os
import shutil

import pytest

from memproxy.stages import catalog
from memproxy.stages.options import BUNDLED, StageSettings
from memproxy.stages.runner import StageRunner


def names(runner):
    return [stage.name for stage in runner.scan().at("before-model")]


@pytest.fixture
def news(runner, caplog):
    def scan_twice():
        caplog.clear()
        runner.scan()
        runner.scan()
        return caplog.messages

    return scan_twice


@pytest.fixture
def settled(monkeypatch):
    """Lets the scanner trust the times of files that were written a moment ago."""
    monkeypatch.setattr(catalog, "SETTLE_SECONDS", -1)


def test_stages_go_by_order_then_name(runner, write_stage):
    write_stage("b.py")
    write_stage("a.sh")
    write_stage("y.py", header="# @order 100")
    write_stage("z.py", header="# @order 9")
    assert names(runner) == ["z.py", "a.sh", "b.py", "y.py"]


def test_other_files_are_ignored_in_silence(folder, write_stage, news):
    for name in (".a.py", "_a.py", "a.txt", "a.py~", "a.py.bak"):
        write_stage(name)
    (folder / "package.py").mkdir()
    os.mkfifo(folder / "pipe.py")
    assert news() == []


def test_links_are_followed_and_broken_ones_reported(runner, folder, write_stage):
    write_stage("_real.py")
    (folder / "good.py").symlink_to("_real.py")
    (folder / "broken.py").symlink_to("nowhere")
    assert names(runner) == ["good.py"]
    assert runner.scan().problems == ("stage broken.py: not hooked in: it cannot be read (No such file or directory)",)


@pytest.mark.usefixtures("settled")
def test_each_change_is_logged_once(folder, write_stage, news):
    write_stage("a.py", header="# @version 1.0")
    assert news() == ["stage a.py 1.0: hooked in at before-model, order 50, timeout 120 s"]
    write_stage("b.py", hook="each-word")
    assert news() == ["stage b.py: not hooked in: @hook each-word is not runnable yet"]
    (folder / "stages.control").write_text("a.py enabled=no\nc.py order=1")
    assert news() == [
        "stage a.py 1.0: switched off by the control file",
        "stages.control line 2: c.py is not in the stages folder",
    ]
    (folder / "stages.control").write_text("a.py order=3 timeout=9")
    assert news() == ["stage a.py 1.0: hooked in at before-model, order 3, timeout 9 s"]
    (folder / "stages.control").unlink()
    (folder / "a.py").unlink()
    assert news() == ["stage a.py: hooked out"]


@pytest.mark.usefixtures("settled")
def test_unchanged_files_are_not_read_again(runner, write_stage):
    write_stage("a.py")
    assert runner.scan() is runner.scan()


def test_an_edit_within_one_clock_tick_is_seen(runner, write_stage):
    for order in range(10, 60):
        write_stage("a.py", header=f"# @order {order}")
        assert runner.scan().stages[0].order == order


@pytest.mark.usefixtures("settled")
def test_a_missing_need_is_a_warning_until_the_file_arrives(runner, tmp_path, write_stage, news):
    write_stage("a.py", header="# @needs helper.py")
    assert news()[1:] == [f"WARNING: a.py needs helper.py, not found in {tmp_path}"]
    assert names(runner) == ["a.py"]
    (tmp_path / "helper.py").touch()
    assert runner.scan().stages[0].warnings == ()


def test_a_shell_stage_saved_on_windows_gets_a_warning(runner, folder):
    (folder / "a.sh").write_bytes(b"# @hook before-model\r\necho {}\r\n")
    assert "Windows line ends" in runner.scan().stages[0].warnings[0]


def test_a_folder_may_go_and_come_back(runner, folder, write_stage, news):
    shutil.rmtree(folder)
    assert news() == [f"cannot read the stages folder {folder}: No such file or directory"]
    folder.mkdir()
    write_stage("a.py")
    assert names(runner) == ["a.py"]


def test_a_named_control_file_replaces_the_usual_one_and_must_exist(folder, tmp_path, write_stage):
    write_stage("a.py")
    (folder / "stages.control").write_text("a.py enabled=no")
    runner = StageRunner(StageSettings(folder, control=tmp_path / "trial"), "4b")
    assert runner.scan().problems == (f"cannot read {tmp_path / 'trial'}: No such file or directory",)
    (tmp_path / "trial").write_text("a.py order=2")
    assert [stage.order for stage in runner.scan().at("before-model")] == [2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("comment", ["", "# réglages", "#=-=-=-=-=-=-=-=-=-=-=-=-=-=-=-=-=-=-=-=-= «§» =-=-=-=#"])
def test_the_control_file_may_be_saved_by_any_editor(runner, folder, write_stage, encoding, comment):
    write_stage("a.py")
    (folder / "stages.control").write_bytes(f"{comment}\r\na.py enabled=no\r\n".encode(encoding))
    assert (names(runner), runner.scan().problems) == ([], ())


def test_a_huge_control_file_is_refused(runner, folder):
    (folder / "stages.control").write_bytes(b"#" * (catalog.MAX_CONTROL_BYTES + 1))
    assert "over 1 MiB" in runner.scan().problems[0]


def test_the_bundled_stages_hook_in_where_documented(tmp_path):
    (tmp_path / "control").touch()
    found = StageRunner(StageSettings(BUNDLED, control=tmp_path / "control"), "4b").scan()
    assert [(stage.name, stage.hook, stage.order) for stage in found.stages if stage.name.endswith("_stage.py")] == [
        ("contextdef_stage.py", "before-model", 10),
        ("hotwords_rag_stage.py", "before-model", 20),
        ("hotwords_store_stage.py", "after-reply", 50),
    ]
