import logging
import textwrap

import pytest

from memproxy.stages.options import StageSettings
from memproxy.stages.runner import StageRunner


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "stages").mkdir()
    return tmp_path / "stages"


@pytest.fixture
def write_stage(folder):
    """A .py stage finds its work order in `order`, and answers with `say`."""

    def write(name, body="", hook="before-model", header=""):
        start = "import json, os, sys\norder = json.load(sys.stdin)\nsay = lambda **keys: print(json.dumps(keys))\n"
        source = f"# @hook {hook}\n{header}\n{start if name.endswith('.py') else ''}{textwrap.dedent(body)}\n"
        (folder / name).write_text(source)

    return write


@pytest.fixture
def runner(folder, caplog):
    caplog.set_level(logging.INFO, "memproxy.stages")
    return StageRunner(StageSettings(folder, home=folder.parent), "05b")
