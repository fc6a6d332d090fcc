"""A command on a real pseudo-terminal, typed at as a person would."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pexpect


@contextmanager
def terminal(command, *arguments):
    program = Path(sys.executable).with_name(command)
    variables = os.environ | {"TERM": "xterm", "INPUTRC": os.devnull}
    with pexpect.spawn(str(program), list(map(str, arguments)), env=variables, encoding="utf-8", timeout=30) as screen:
        yield screen
