"""A large log with few frames, against the time that wc -w needs to look at the same bytes."""

import random
import subprocess
from pathlib import Path
from typing import Iterator

from harness import ROOT, TRACESYM, Comparison, count_words, measure, need_tools, workload

SIZE = 100_000_000
LINES_BETWEEN_CRASHES = 10_000
WORDS = ["request", "served", "cache", "miss", "user", "timeout", "retry", "GET", "/api/items"]


def write_log(path: Path, program: Path) -> None:
    """One line in a hundred has a pointer in it, which looks like a frame at first sight."""
    chance = random.Random(1)
    crash = subprocess.run([program, "fd"], capture_output=True, text=True, check=True).stdout
    with path.open("w") as out:
        size = count = 0
        while size < SIZE:
            count += 1
            tail = f" at {chance.getrandbits(47):#x}" if count % 100 == 0 else ""
            size += out.write(f"2024-05-01T10:00:{count % 60:02}.{count % 1000:03}Z INFO "
                              f"{' '.join(chance.choices(WORDS, k=8))} in {count % 97} ms{tail}\n")
            if count % LINES_BETWEEN_CRASHES == 0:
                size += out.write(crash)


def comparisons() -> Iterator[Comparison]:
    need_tools("wc", "gcc")
    program = workload("faults", lambda path: subprocess.run(
        ["gcc", "-g", "-O1", ROOT / "tests/programs/logs/faults.c", "-o", path], check=True))
    log = workload("service.log", lambda path: write_log(path, program))
    yield Comparison("symbolize a log of 100 MB", "wc -w", measure([TRACESYM, "symbolize", log]),
                     count_words(log), "wall", 0.33)
