"""`fold` of perf recordings, against `perf script` alone, samply, and the floor that `cat` sets."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Iterator, Optional

from harness import TRACESYM, Comparison, Cost, measure
from workloads import recordings


def _fold(recording: Path) -> Cost:
    return measure([TRACESYM, "fold", recording])


def _perf_script(recording: Path) -> Cost:
    return measure(["perf", "script", "-i", recording])


def _floor(work: str, recording: Path, ours: Cost) -> Comparison:
    return Comparison(work, "cat", ours, measure(["cat", recording]), "wall")


def against_one_job(work: str, recording: Path, ours: Cost, least_speedup: Optional[float] = None,
                    most_serial: Optional[float] = None) -> Iterator[Comparison]:
    cores = len(os.sched_getaffinity(0))
    if cores > 1:
        alone = measure([TRACESYM, "fold", "--jobs", "1", recording])
        yield Comparison(work, "--jobs 1", ours, alone, "wall", least_speedup, cores=cores,
                         most_serial=most_serial)
        yield Comparison(work, "--jobs 1", ours, alone, "cpu", least_speedup and 0.87)


def _frame_pointers(work: str, recording: Path, target: int) -> Iterator[Comparison]:
    ours, theirs = _fold(recording), _perf_script(recording)
    yield Comparison(work, "perf script", ours, theirs, "cpu", least_speedup=4, most_memory=1)
    yield Comparison(work, "perf script", ours, theirs, "wall", target, most_memory=0.5)
    yield from against_one_job(work, recording, ours, least_speedup=1.6)
    yield _floor(work, recording, ours)


def _cached_against_samply(work: str, recording: Path) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(TRACESYM), "fold", str(recording)]
        measure(command, env={"TRACESYM_CACHE_DIR": folder})  # fills the cache
        ours = measure(command, env={"TRACESYM_CACHE_DIR": folder})
        theirs = measure(["samply", "import", "--save-only", "-o",
                          os.path.join(folder, "profile.json"), recording])
    return Comparison(f"{work}, cached", "samply import", ours, theirs, "wall", least_speedup=4)


def _stack_copies(work: str, recording: Path) -> Iterator[Comparison]:
    ours = _fold(recording)
    yield Comparison(work, "perf script", ours, _perf_script(recording), "wall", least_speedup=25,
                     most_memory=0.5)
    yield from against_one_job(work, recording, ours)
    yield _floor(work, recording, ours)
    if shutil.which("samply"):
        yield _cached_against_samply(work, recording)


def _ten_times_as_long() -> Iterator[Comparison]:
    work, recording = "fold, deep C++ stacks, ten times as long", recordings.deep_cpp_ten_times()
    ours = _fold(recording)
    yield Comparison(work, "tracesym, once as long", ours, _fold(recordings.deep_cpp()), "wall",
                     least_speedup=0.1, most_memory=1.25)
    yield from against_one_job(work, recording, ours, most_serial=0.1)


def comparisons() -> Iterator[Comparison]:
    yield from _frame_pointers("fold, many processes", recordings.many_processes(), 10)
    yield from _frame_pointers("fold, deep C++ stacks", recordings.deep_cpp(), 20)
    yield from _ten_times_as_long()
    yield from _stack_copies("fold, DWARF, python3.11d", recordings.dwarf_python())
    yield from _stack_copies("fold, DWARF, threaded C++", recordings.dwarf_cpp())
