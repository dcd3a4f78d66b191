"""The stacks of a core with many threads, against gdb; and a large core against a small one."""

import subprocess
from pathlib import Path
from typing import Iterator

from harness import ROOT, TRACESYM, Comparison, measure, need_tools, workload
from suites.addresses import CACHE

THREADS = 200


def write_core(path: Path, program: Path, megabytes: int) -> None:
    with subprocess.Popen([str(program), "wait", str(THREADS), str(megabytes)],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline()
        subprocess.run(["gcore", "-o", path, str(child.pid)], check=True, capture_output=True)
        child.kill()
    Path(f"{path}.{child.pid}").rename(path)


def libc() -> str:
    return subprocess.run(["gcc", "-print-file-name=libc.so.6"], capture_output=True, text=True,
                          check=True).stdout.strip()


def comparisons() -> Iterator[Comparison]:
    need_tools("gcc", "gdb", "gcore")
    program = workload("crash", lambda path: subprocess.run(
        ["gcc", "-g", "-O2", "-pthread", ROOT / "tests/programs/cores/crash.c", "-o", path],
        check=True))
    small = workload("small.core", lambda path: write_core(path, program, 1))
    large = workload("large.core", lambda path: write_core(path, program, 1000))
    ours = measure([TRACESYM, "stack", small])
    gdb = measure(["gdb", "-nx", "-batch", "-ex", "thread apply all bt", program, small])
    yield Comparison(f"stack of a core with {THREADS} threads", "gdb", ours, gdb, "wall", 10)
    subprocess.run([TRACESYM, "cache", "build", libc()], env=CACHE, check=True)
    yield Comparison("The same, with the C library cached", "gdb",
                     measure([TRACESYM, "stack", small], env=CACHE), gdb, "wall", 10)
    yield Comparison("The same with 1 GB of heap", "the small core",
                     measure([TRACESYM, "stack", large]), ours, "wall", most_memory=1.2)
