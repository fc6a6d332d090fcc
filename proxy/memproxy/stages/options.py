"""The options that say where the stages are and how they are run."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from memcommon.options import prefixed_option, with_options
from memcommon.paths import memdir

_IN_WHEEL = Path(__file__).with_name("bundled")
BUNDLED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "stages"
DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True)
class StageSettings:
    folder: Path | None  # None switches stages off
    control: Path | None = None  # None means stages.control in the folder, if there is one
    timeout: float = DEFAULT_TIMEOUT
    stage_python: str = sys.executable
    sql_python: str = sys.executable
    home: Path = field(default_factory=memdir)


def default_folder() -> Path:
    own = memdir() / "stages"
    return own if own.is_dir() else BUNDLED


_option = functools.partial(prefixed_option, "MEMPROXY")
_OPTIONS = (
    _option(
        "--stages",
        metavar="DIR|none",
        default=default_folder,
        show_default="$MEMDIR/stages if it exists, else the bundled stages",
        help="The folder of stage programs. `none` switches stages off.",
    ),
    _option(
        "--control",
        type=click.Path(dir_okay=False, path_type=Path),
        show_default="stages.control in the stages folder",
        help="The file that switches single stages off, reorders them or sets their timeouts.",
    ),
    _option(
        "--stage-timeout",
        metavar="SECONDS",
        type=click.FloatRange(min=0, min_open=True),
        default=DEFAULT_TIMEOUT,
        help="How long a stage may take before it is stopped.",
    ),
    _option(
        "--stage-python",
        metavar="PATH",
        default=sys.executable,
        show_default="this Python",
        help="The Python that runs .py stages.",
    ),
    _option(
        "--python",
        metavar="PATH",
        default=sys.executable,
        show_default="this Python",
        help="What stages get as `sql_python`.",
    ),
    _option(
        "--home",
        type=click.Path(file_okay=False, readable=False, path_type=Path),  # the scan warns of that, and chats go on
        default=memdir,
        show_default="$MEMDIR",
        help="What stages get as `home`, and where the files that they name with @needs are looked for.",
    ),
)


def stage_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options to a click command, which gets them as one keyword, `stages: StageSettings`."""

    @functools.wraps(command)
    def with_settings(
        *args: Any,
        stages: str,
        control: Path | None,
        stage_timeout: float,
        stage_python: str,
        python: str,
        home: Path,
        **others: Any,
    ) -> Any:
        folder = None if stages.lower() == "none" else _full(Path(stages))
        settings = StageSettings(folder, control and _full(control), stage_timeout, stage_python, python, _full(home))
        return command(*args, stages=settings, **others)

    return with_options(*_OPTIONS)(with_settings)


def _full(path: Path) -> Path:
    return path.expanduser().absolute()
