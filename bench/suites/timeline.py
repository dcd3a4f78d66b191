"""A page with a million samples: what their times add to it, and drawing a new range."""

import itertools
import random
import subprocess
from pathlib import Path
from typing import Iterator

from harness import TRACESYM, WORK, Comparison, Cost, need_tools, workload
from suites.flame import in_chromium, write_stacks

SAMPLES = 1_000_000
STACKS = 20_000
THREADS = 8
MOST_BYTES = 5_000_000
MOST_SECONDS = 0.2


def write_samples(path: Path) -> None:
    """perf script's text. As with `perf record -F`, each sample has a period of its own."""
    chance = random.Random(1)
    lines = workload("flame.folded", write_stacks).read_text().splitlines()[:STACKS]
    stacks = ["".join(f"\t1000 {name} (/bin/app)\n" for name in line.split()[0].split(";")[::-1])
              for line in lines]
    shares = list(itertools.accumulate(1 / rank for rank in range(1, STACKS + 1)))
    with subprocess.Popen(["zstd", "-qf", "-1", "-o", path], stdin=subprocess.PIPE,
                          text=True) as packer:
        assert packer.stdin
        for index, stack in enumerate(chance.choices(stacks, cum_weights=shares, k=SAMPLES)):
            packer.stdin.write(f"app 1/{1 + index % THREADS} {1 + index / THREADS / 1000:.6f}: "
                               f"{chance.randint(2_900_000, 3_100_000)} cycles:\n{stack}\n")


def comparisons() -> Iterator[Comparison]:
    need_tools("zstd")
    trace = workload("timeline.txt.zst", write_samples)
    page, plain = WORK / "timeline.html", WORK / "no-timeline.html"
    subprocess.run([TRACESYM, "flame", trace, "-o", page], check=True)
    subprocess.run([TRACESYM, "flame", trace, "-o", plain, "--no-timeline"], check=True)
    added = page.stat().st_size - plain.stat().st_size
    [costs] = in_chromium("timeline", page)
    limits = Cost(MOST_SECONDS, MOST_SECONDS, MOST_BYTES)
    yield Comparison(f"Timeline, {SAMPLES:,} samples: a new range (MB: added to the page)",
                     "the target", Cost(costs["range"]["wall"], costs["range"]["cpu"], added),
                     limits, "wall", least_speedup=1, most_memory=1)
