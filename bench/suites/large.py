"""`fold` of a recording of some gigabytes, plain and as `perf record -z` packs it."""

import os
from typing import Iterator

from harness import TRACESYM, Comparison, measure
from suites.fold import against_one_job
from workloads import recordings

SIZE = int(float(os.environ.get("TRACESYM_BENCH_GB", 5)) * 1e9)


def comparisons() -> Iterator[Comparison]:
    for packed in False, True:
        work = f"fold {SIZE / 1e9:g} GB of deep C++ stacks" + (", with -z" if packed else "")
        whole, tenth = (recordings.deep_cpp_repeated(size, packed) for size in (SIZE, SIZE // 10))
        ours = measure([TRACESYM, "fold", whole])
        yield Comparison(work, "tracesym, a tenth as long", ours,
                         measure([TRACESYM, "fold", tenth]), "wall", 0.09, most_bytes=300e6)
        yield from against_one_job(work, whole, ours, most_serial=0.1)
        if not packed:
            yield Comparison(work, "cat", ours, measure(["cat", whole]), "wall")
