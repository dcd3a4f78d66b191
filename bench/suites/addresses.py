"""Naming addresses in one binary, with inlined frames and lines, against LLVM and gimli."""

import subprocess
import sys
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

from harness import TRACESYM, WORK, Comparison, Cost, Unavailable, measure, need_tools, workload
from workloads import addresses, gimli, macho

COUNT = 200_000
LLVM = "llvm-addr2line-19"
SYMBOLIZER = "llvm-symbolizer-19"
GSYM = "llvm-gsymutil-19"
CACHE = {"TRACESYM_CACHE_DIR": str(WORK / "symbol-cache")}


class Targets(NamedTuple):
    """The least speed-ups: over LLVM in wall time, in CPU time and from the cache; over gimli."""
    wall: int
    cpu: Optional[int]
    cached: int
    gimli: Optional[int] = None


BINARIES = [
    ("python3.11d", addresses.python, Targets(22, 4, 40, 10)),
    ("libc", addresses.libc, Targets(10, 4, 30)),
    ("vmlinux", addresses.vmlinux, Targets(10, None, 30)),
    ("librados2", addresses.librados, Targets(14, 4, 70, 6)),
]


def ours(binary: Path, questions: Path, cached: bool) -> Cost:
    return measure([TRACESYM, "compat", "addr2line", "-afi", "-e", binary], questions,
                   CACHE if cached else None)


def llvm(binary: Path, questions: Path) -> Cost:
    return measure([LLVM, "-afi", "-e", binary], questions)


def gsym(binary: Path, questions: Path) -> Cost:
    """Only the lookups: converting the binary is left out, as building our cache is."""
    name = addresses.build_id(binary)
    converted = workload(f"{name}.gsym", lambda path: subprocess.run(
        [GSYM, "--quiet", "--convert", binary, "-o", path], check=True, capture_output=True))
    lines = workload(f"{name}.gsym.txt", lambda path: path.write_text(
        "".join(f"{address} {converted}\n" for address in questions.read_text().split())))
    return measure([GSYM, "--addresses-from-stdin"], lines)


def compare(title: str, binary: Path, targets: Targets) -> Iterator[Comparison]:
    questions = addresses.address_file(binary, COUNT)
    work = f"{COUNT:,} addresses in {title}"
    cold, peer = ours(binary, questions, cached=False), llvm(binary, questions)
    yield Comparison(work, LLVM, cold, peer, "wall", targets.wall, 0.5)
    yield Comparison(work, LLVM, cold, peer, "cpu", targets.cpu)

    subprocess.run([TRACESYM, "cache", "build", binary], env=CACHE, check=True)
    warm = ours(binary, questions, cached=True)
    yield Comparison(f"{work}, cached", LLVM, warm, peer, "wall", targets.cached, 0.5)
    yield Comparison(f"{work}, cached", GSYM, warm, gsym(binary, questions), "wall", 5)

    if title == "librados2":
        one = addresses.address_file(binary, 1)
        yield Comparison(f"One address in {title}, cached", LLVM, ours(binary, one, cached=True),
                         llvm(binary, one), "wall", 100, 0.5)

    yield Comparison(work, "gimli", cold,
                     measure([gimli.addr2line(), "-afi", "-e", binary], questions), "wall",
                     targets.gimli)


def compare_dsym() -> Iterator[Comparison]:
    dsym = macho.dsym()
    questions = workload(f"addresses-dsym-{COUNT}.txt", lambda path: path.write_text(
        "".join(f"{address:#x}\n" for address in macho.code_addresses(dsym, COUNT))))
    yield Comparison(f"{COUNT:,} addresses in a dSYM", SYMBOLIZER,
                     measure([TRACESYM, "compat", "atos", "-i", "-fullPath", "-o", dsym],
                             questions),
                     measure([SYMBOLIZER, "--obj", dsym], questions), "wall", 10)


def comparisons() -> Iterator[Comparison]:
    need_tools(LLVM, GSYM, SYMBOLIZER)
    yield from compare_dsym()
    for title, find, targets in BINARIES:
        try:
            yield from compare(title, find(), targets)
        except Unavailable as reason:
            print(f"addresses in {title}: skipped: {reason}", file=sys.stderr)
