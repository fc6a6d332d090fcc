from pathlib import Path

import click
import pytest

from memproxy.stages.options import BUNDLED, StageSettings, stage_options


@click.command()
@stage_options
@click.option("--other", default="kept")
def command(stages, other):
    assert other == "kept"
    return stages


def settings(*arguments):
    return command.main(arguments, standalone_mode=False)


def test_the_operators_folder_wins_over_the_bundled_one(memdir):
    assert settings() == StageSettings(BUNDLED, control=None, timeout=120, home=memdir)
    (memdir / "stages").mkdir(parents=True)
    assert settings().folder == memdir / "stages"


def test_none_switches_stages_off():
    assert settings("--stages", "none").folder is None


def test_flags_and_variables_agree(monkeypatch):
    given = {"stages": "s", "control": "c", "stage-timeout": "2.5", "stage-python": "p", "python": "q", "home": "~/h"}
    expected = StageSettings(Path.cwd() / "s", Path.cwd() / "c", 2.5, "p", "q", Path.home() / "h")
    assert settings(*(f"--{flag}={value}" for flag, value in given.items())) == expected
    for flag, value in given.items():
        monkeypatch.setenv("MEMPROXY_" + flag.upper().replace("-", "_"), value)
    assert settings() == expected


def test_a_timeout_must_be_positive():
    with pytest.raises(click.BadParameter):
        settings("--stage-timeout", "0")
