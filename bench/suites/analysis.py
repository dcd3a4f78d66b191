"""Tables from a large profile, against `go tool pprof`."""

import random
import subprocess
from pathlib import Path
from typing import Iterator

from harness import TRACESYM, Comparison, measure, need_tools, workload

STACKS = 50_000
FUNCTIONS = 20_000


def write_profile(path: Path, seed: int) -> None:
    """A call tree that is the same for each seed, with weights that are not."""
    shape, weights = random.Random(0), random.Random(seed)
    names = [f"project::part{n % 97}::function{n}" for n in range(FUNCTIONS)]
    stacks = [["main"]]
    while len(stacks) < STACKS:
        stacks.append(shape.choice(stacks)[:40] + shape.choices(names, k=shape.randint(1, 4)))
    text = "".join(f"{';'.join(stack)} {weights.randint(1, 99)}\n" for stack in stacks)
    subprocess.run([TRACESYM, "export", "--to", "pprof", "-o", path], input=text.encode(),
                   check=True)


def comparisons() -> Iterator[Comparison]:
    need_tools("go")
    before = workload("analysis-before.pb.gz", lambda path: write_profile(path, 1))
    after = workload("analysis-after.pb.gz", lambda path: write_profile(path, 2))
    pprof_top = ["go", "tool", "pprof", "-top", "-symbolize=none"]
    yield Comparison(f"top, pprof file of {STACKS:,} stacks", "go tool pprof -top",
                     measure([TRACESYM, "top", after]), measure([*pprof_top, after]), "cpu")
    yield Comparison("diff of two such files", "go tool pprof -diff_base",
                     measure([TRACESYM, "diff", before, after]),
                     measure([*pprof_top, "-diff_base", before, after]), "cpu")
    yield Comparison("diff of three such files a side", "go tool pprof -diff_base",
                     measure([TRACESYM, "diff", *[before] * 3, "--vs", *[after] * 3]),
                     measure([*pprof_top, *["-diff_base", str(before)] * 3, *[after] * 3]), "cpu")
