"""Follows docs/stages.md as a reader would: saves each file that it shows, and types each command."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

from memproxy.stages import runner
from memproxy.stages.process import GRACE_SECONDS, MAX_OUTPUT_BYTES
from memproxy.stages.protocol import MAX_NESTING

PAGE = (Path(__file__).parents[2] / "docs/stages.md").read_text()
BLOCK = re.compile(r"(?:`(?P<file>[\w.]+)`:\n\n)?```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)


def test_the_examples_do_what_the_page_shows(memdir):
    (memdir / "stages").mkdir(parents=True)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    typed = 0
    for block in BLOCK.finditer(PAGE):
        if block["kind"] != "console":
            (memdir / "stages" / block["file"]).write_text(block["text"])
            continue
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block["text"]):
            output = subprocess.check_output(command, shell=True, text=True, env=environment, cwd=memdir)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, output, flags), f"$ {command}\n{output}"
            typed += 1
    assert typed == PAGE.count("\n$ ") > 0


def test_the_page_states_the_real_limits():
    for limit in (
        f"{MAX_OUTPUT_BYTES >> 20} MiB on each",
        f"nested {MAX_NESTING} levels",
        f"at once | {runner.MAX_QUESTIONS_AT_ONCE}.",
        f"after-reply stages | {runner.MAX_QUEUED_REPLIES}.",
        f"`SIGKILL` {GRACE_SECONDS:g} s later",
    ):
        assert limit in PAGE
