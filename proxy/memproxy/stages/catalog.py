"""Works out what is hooked in now, from the stages folder and the control file."""

import logging
import os
import time
from dataclasses import dataclass, replace
from pathlib import Path

from memcommon.decoding import decode
from memproxy.stages.control import Overrides, parse_control
from memproxy.stages.header import NotAStage, parse_header
from memproxy.stages.options import StageSettings

log = logging.getLogger("memproxy.stages")

CONTROL_NAME = "stages.control"
MAX_CONTROL_BYTES = 1 << 20
MAX_HEADER_BYTES = 1 << 16
# File times are coarse, so a second edit this soon after the first may leave them as they were.
SETTLE_SECONDS = 2


@dataclass(frozen=True)
class Stage:
    path: Path
    hook: str
    order: int
    version: str
    timeout: float
    needs: tuple[str, ...] = ()
    enabled: bool = True
    warnings: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path.name

    def __str__(self) -> str:
        program = f"{self.name} {self.version}".rstrip()
        if not self.enabled:
            return f"{program}: switched off by the control file"
        return f"{program}: hooked in at {self.hook}, order {self.order}, timeout {self.timeout:g} s"


@dataclass(frozen=True)
class Catalog:
    stages: tuple[Stage, ...] = ()  # in running order
    problems: tuple[str, ...] = ()

    def at(self, hook: str) -> list[Stage]:
        return [stage for stage in self.stages if stage.enabled and stage.hook == hook]

    def lines(self) -> list[str]:
        warnings = [f"WARNING: {warning}" for stage in self.stages for warning in stage.warnings]
        return [*(f"stage {stage}" for stage in self.stages), *warnings, *self.problems]


def read_stage(path: Path, settings: StageSettings) -> Stage:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_HEADER_BYTES).decode(errors="replace")
    except OSError as error:
        raise NotAStage(f"it cannot be read ({error.strerror})") from error
    header = parse_header(source)
    warnings = [*header.warnings]
    if path.suffix == ".sh" and "\r\n" in source:
        warnings.append("has Windows line ends, which sh misreads: save it with LF")
    home = settings.home
    warnings += [f"needs {file}, not found in {home}" for file in header.needs if not _exists(home / file)]
    named = tuple(f"{path.name} {warning}" for warning in warnings)
    return Stage(path, header.hook, header.order, header.version, settings.timeout, header.needs, warnings=named)


class Scanner:
    """Opens files only when one of them has changed, and logs each change once."""

    def __init__(self, settings: StageSettings, folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._control = settings.control or folder / CONTROL_NAME
        self._catalog = Catalog()
        self._needed: list[Path] = []
        self._seen: object = None

    def scan(self) -> Catalog:
        try:
            programs = self._programs()
        except OSError as error:
            self._seen = None
            return self._adopt(Catalog(problems=(f"cannot read the stages folder {self._folder}: {error.strerror}",)))
        seen = (programs, _stamp(self._control), [_exists(path) for path in self._needed])
        if seen != self._seen:
            self._adopt(self._read(sorted(programs)))
            self._seen = seen
        return self._catalog

    def _programs(self) -> dict[str, object]:
        with os.scandir(self._folder) as entries:
            return {
                entry.name: _stamp(entry)
                for entry in entries
                if entry.name.endswith((".py", ".sh")) and not entry.name.startswith((".", "_")) and _is_program(entry)
            }

    def _read(self, programs: list[str]) -> Catalog:
        overrides, problems = self._read_control(programs)
        stages = []
        for name in programs:
            try:
                stages.append(replace(read_stage(self._folder / name, self._settings), **overrides.get(name, {})))
            except NotAStage as reason:
                problems.append(f"stage {name}: not hooked in: {reason}")
        stages.sort(key=lambda stage: stage.order)
        return Catalog(tuple(stages), tuple(problems))

    def _read_control(self, programs: list[str]) -> tuple[dict[str, Overrides], list[str]]:
        try:
            with self._control.open("rb") as file:
                data = file.read(MAX_CONTROL_BYTES + 1)
        except OSError as error:
            optional = isinstance(error, FileNotFoundError) and not self._settings.control
            return {}, [] if optional else [f"cannot read {self._control}: {error.strerror}"]
        if len(data) > MAX_CONTROL_BYTES:
            return {}, [f"cannot read {self._control}: it is over {MAX_CONTROL_BYTES >> 20} MiB"]
        if (text := decode(data)) is None:
            return {}, [f"cannot read {self._control}: it is not text; save it as UTF-8"]
        overrides, problems = parse_control(text, programs)
        return overrides, [f"{self._control.name} {problem}" for problem in problems]

    def _adopt(self, catalog: Catalog) -> Catalog:
        remaining = {stage.name for stage in catalog.stages}
        for stage in self._catalog.stages:
            if stage.name not in remaining:
                log.info("stage %s: hooked out", stage.name)
        logged = set(self._catalog.lines())
        for line in catalog.lines():
            if line not in logged:
                log.info("%s", line)
        self._catalog = catalog
        self._needed = [self._settings.home / file for file in {f for stage in catalog.stages for f in stage.needs}]
        return catalog


def _is_program(entry: os.DirEntry[str]) -> bool:
    """A broken link counts, so that it is reported."""
    return not _exists(Path(entry)) or Path(entry).is_file() if entry.is_symlink() else entry.is_file()


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a name that is too long or out of reach)


def _stamp(file: Path | os.DirEntry[str]) -> object:
    """Equal to an earlier stamp only if the file has not changed since."""
    try:
        status = file.stat()
    except OSError as error:
        return error.errno
    if time.time() - status.st_ctime < SETTLE_SECONDS:
        return object()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
