"""Times tracesym and a peer in the same run, and compares the ratio with a target."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Literal, Mapping, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
TRACESYM = Path(os.environ.get("TRACESYM", ROOT / "build" / "tracesym"))
WORK = Path(os.environ.get("TRACESYM_BENCH_DIR", ROOT / "bench" / "work"))

MOST_RUNS = 5
ENOUGH_SECONDS = 3.0

Command = Sequence[Union[str, Path]]
Clock = Literal["cpu", "wall"]


class Unavailable(Exception):
    """This machine lacks something that a benchmark needs."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_bytes: int


def best_of(runs: Sequence[Cost]) -> Cost:
    """The least times, but the most memory."""
    return Cost(min(run.wall for run in runs), min(run.cpu for run in runs),
                max(run.peak_bytes for run in runs))


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    ours: Cost
    theirs: Cost
    clock: Clock
    least_speedup: Optional[float] = None
    most_memory: Optional[float] = None  # as a share of the peer's
    most_bytes: Optional[float] = None
    cores: int = 1  # more than 1 if the peer is the same command on one core
    most_serial: Optional[float] = None

    def seconds(self, cost: Cost) -> float:
        return cost.cpu if self.clock == "cpu" else cost.wall

    @property
    def speedup(self) -> float:
        return self.seconds(self.theirs) / max(self.seconds(self.ours), 1e-4)

    @property
    def memory(self) -> float:
        return self.ours.peak_bytes / max(self.theirs.peak_bytes, 1)

    @property
    def serial(self) -> float:
        """The share of the work that would give this speed-up by Amdahl's law."""
        return max((self.cores / self.speedup - 1) / (self.cores - 1), 0)

    @property
    def met(self) -> bool:
        return ((self.least_speedup is None or self.speedup >= self.least_speedup)
                and (self.most_memory is None or self.memory <= self.most_memory)
                and (self.most_bytes is None or self.ours.peak_bytes <= self.most_bytes)
                and (self.most_serial is None or self.serial <= self.most_serial))


def need_tools(*names: str) -> None:
    for name in names:
        if not shutil.which(name):
            raise Unavailable(f"{name} is not installed")


def workload(name: str, make: Callable[[Path], object]) -> Path:
    """The file or folder `name`, which `make` writes unless an earlier run has finished it."""
    path = WORK / name
    finished = WORK / f"{name}.done"
    if not finished.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.rmtree(path)
        make(path)
        finished.touch()
    return path


def _run_once(command: Command, stdin: Optional[Path], env: Mapping[str, str]) -> Cost:
    # GNU time reports the peak: a child of Python would start with Python's own.
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile() as errors, \
            open(stdin or os.devnull, "rb") as source:
        start = time.perf_counter()
        child = subprocess.Popen(["time", "-f", "%M", "-o", peak.name, *map(str, command)],
                                 stdin=source, stdout=subprocess.DEVNULL, stderr=errors, env=env)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode(errors='replace')}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024)


def count_words(path: Path) -> Cost:
    """`wc -w`, in the locale in which it is fastest."""
    return measure(["wc", "-w", path], env={"LC_ALL": "C"})


def measure(command: Command, stdin: Optional[Path] = None,
            env: Optional[Mapping[str, str]] = None) -> Cost:
    """The best times of up to five runs, with output discarded and the symbol cache off."""
    need_tools("time")
    environment = {**os.environ, "TRACESYM_CACHE_DIR": "", "DEBUGINFOD_URLS": "", **(env or {})}
    runs: list[Cost] = []
    while len(runs) < MOST_RUNS and sum(run.wall for run in runs) < ENOUGH_SECONDS:
        runs.append(_run_once(command, stdin, environment))
    return best_of(runs)
