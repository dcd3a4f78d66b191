"""A dSYM of optimised C++, built by LLVM with this machine's headers."""

import random
import re
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, need_tools, workload

CLANG, LINKER, DSYMUTIL = "clang++-19", "ld64.lld-14", "dsymutil-19"
SEED = 1


def _include_options() -> list[str]:
    said = subprocess.run([CLANG, "-xc++", "-E", "-v", "-"], input="", text=True,
                          capture_output=True).stderr
    return [f"-isystem{folder}" for folder in re.findall(r"(?m)^ (/\S+)$", said)]


def _build(path: Path) -> None:
    machine = subprocess.run(["uname", "-m"], capture_output=True, text=True).stdout.strip()
    arch = "arm64" if machine == "aarch64" else machine
    with tempfile.TemporaryDirectory() as folder:
        for command in (
                [CLANG, f"--target={arch}-apple-macos12", "-U__nonnull", "-nostdinc", "-w",
                 *_include_options(), "-g", "-O2", "-DWITH_REGEX", "-c",
                 str(ROOT / "tests/programs/containers.cpp"), "-o", "app.o"],
                [LINKER, "-arch", arch, "-platform_version", "macos", "12.0", "12.0",
                 "-undefined", "dynamic_lookup", "app.o", "-o", "app"],
                [DSYMUTIL, "--flat", "app", "-o", str(path)]):
            subprocess.run(command, cwd=folder, check=True)


def dsym() -> Path:
    need_tools(CLANG, LINKER, DSYMUTIL, "llvm-objdump-19")
    return workload("containers.dwarf", _build)


def is_macho(binary: Path) -> bool:
    with binary.open("rb") as file:
        return file.read(4) == b"\xcf\xfa\xed\xfe"


def code_addresses(binary: Path, count: int) -> list[int]:
    """Spread evenly over __text, in random order. The same on every call."""
    sections = subprocess.run(["llvm-objdump-19", "-h", binary], capture_output=True, text=True,
                              check=True).stdout
    size, start = (int(number, 16) for number in re.findall(r"__text +(\w+) (\w+)", sections)[0])
    numbers = random.Random(SEED)
    return [start + numbers.randrange(size) for _ in range(count)]
