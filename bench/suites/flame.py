"""Drawing a flame graph of 100,000 distinct stacks, and using it in a browser."""

import json
import random
import shutil
import subprocess
from pathlib import Path
from typing import Any, Iterator

from harness import (ROOT, TRACESYM, WORK, Comparison, Cost, Unavailable, measure, need_tools,
                     workload)

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
STACKS = 100_000
FUNCTIONS = 20_000
CALLEES = 6


def write_stacks(path: Path) -> None:
    """Walks a random call graph in which each function favours its first callees."""
    chance = random.Random(1)
    names = [f"app::module{number % 97}::Class{number % 1009}::method{number}"
             for number in range(FUNCTIONS)]
    callees = [chance.sample(range(FUNCTIONS), CALLEES) for _ in names]
    stacks: dict[str, int] = {}
    while len(stacks) < STACKS:
        function, frames = 0, ["app", "main"]
        for _ in range(chance.randint(8, 36)):
            function = callees[function][min(int(chance.expovariate(1.7)), CALLEES - 1)]
            frames.append(names[function])
        stack = ";".join(frames)
        stacks[stack] = stacks.get(stack, 0) + 1
    path.write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items()))


def in_chromium(job: str, *files: Path) -> list[dict[str, Any]]:
    """For each file, the cost of each action."""
    need_tools("node", "npm", "chromium")
    if not (ROOT / "node_modules").is_dir():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--silent"], cwd=ROOT, check=True)
    command = ["node", Path(__file__).with_name("flame-browser.js"),
               str(shutil.which("chromium")), job, *files]
    return list(json.loads(subprocess.check_output(list(map(str, command)))))


def in_browser(viewer: Path, export: Path) -> Iterator[Comparison]:
    ours, theirs = in_chromium("flame", viewer, export)
    for action in ours:
        yield Comparison(f"Viewer, {STACKS:,} stacks: {action}", "speedscope",
                         Cost(**ours[action]), Cost(**theirs[action]), "wall")


def comparisons() -> Iterator[Comparison]:
    if not FLAMEGRAPH.exists():
        raise Unavailable("flamegraph.pl is not installed (libdevel-nytprof-perl)")
    folded = workload("flame.folded", write_stacks)
    yield Comparison(f"Folded to SVG, {STACKS:,} stacks", "flamegraph.pl",
                     measure([TRACESYM, "flame", "--to", "svg", "-o", "-", folded]),
                     measure(["perl", FLAMEGRAPH, folded]), "cpu", least_speedup=20)

    viewer, export = WORK / "flame.html", WORK / "flame.speedscope.json"
    subprocess.run([TRACESYM, "flame", folded, "-o", viewer], check=True)
    subprocess.run([TRACESYM, "export", folded, "-o", export], check=True)
    yield from in_browser(viewer, export)
