"""tracesym against itself, on an input that is ten times as large along one axis."""

from pathlib import Path
from typing import Iterator, NamedTuple

from harness import TRACESYM, Comparison, Cost, measure, workload
from workloads import growth

LEAST_SPEEDUP = 0.05  # tenfold, and as much again for tables that outgrow the CPU's caches


class Case(NamedTuple):
    command: str
    axis: growth.Axis
    size: int
    unit: str
    most_memory: float = 10


CASES = [
    Case("fold", growth.mappings, 20_000, "mappings"),
    Case("fold", growth.unmappings, 10_000, "unmappings"),
    Case("fold", growth.forks, 2_000, "forks"),
    Case("fold", growth.threads, 10_000, "threads"),
    Case("fold", growth.modules, 2_000, "modules"),
    Case("fold --event all", growth.events, 800, "events"),
    Case("fold", growth.stacks, 20_000, "stacks"),
    Case("fold", growth.samples, 50_000, "samples", most_memory=1.25),
    Case("top", growth.depth, 120, "frames a stack"),
    Case("flame --to svg -o -", growth.depth, 120, "frames a stack", most_memory=5),
    Case("flame --to html -o -", growth.stacks, 20_000, "stacks"),
    Case("flame --chart --to html -o -", growth.samples, 50_000, "samples"),
    Case("export --to trace-event", growth.samples, 50_000, "samples", most_memory=8),
    Case("export --to trace-event", growth.threads, 10_000, "threads"),
    Case("export --to speedscope", growth.samples, 50_000, "samples", most_memory=8),
    Case("export --to pprof", growth.stacks, 20_000, "stacks"),
    Case("export --to ndjson", growth.stacks, 20_000, "stacks"),
]


def _cost(case: Case, size: int) -> Cost:
    def write(path: Path) -> None:
        with path.open("wb") as out:
            case.axis(growth.Recording(out), size)

    recording = workload(f"growth-{case.axis.__name__}-{size}.data", write)
    return measure([TRACESYM, *case.command.split(), recording])


def _cost_of_lttng_files(count: int) -> Cost:
    """Each file has one process, and all of them take turns."""
    def write(pid: int) -> Path:
        def write_events(path: Path) -> None:
            path.write_text("".join(
                f"[1.{turn * 10_000 + pid:09}] (+0.000000001) host app:probe: {{ cpu_id = 0 }}, "
                f"{{ ip = 0x1234, vpid = {pid}, vtid = {pid} }}, {{ }}\n" for turn in range(100)))

        return workload(f"growth-lttng-{pid}.txt", write_events)

    return measure([TRACESYM, "fold", *map(write, range(1, count + 1))])


def comparisons() -> Iterator[Comparison]:
    for case in CASES:
        work = f"{case.command.removesuffix(' -o -')}, {10 * case.size:,} {case.unit}"
        yield Comparison(work, "tracesym, a tenth as many", _cost(case, 10 * case.size),
                         _cost(case, case.size), "cpu", LEAST_SPEEDUP, case.most_memory)
    yield Comparison("fold, 2,000 Babeltrace files", "tracesym, a tenth as many",
                     _cost_of_lttng_files(2_000), _cost_of_lttng_files(200), "cpu", LEAST_SPEEDUP,
                     10)
