"""A program that goes wrong on request, for the tests of logs and of their symbolizers."""

import os
import subprocess

from support import PROGRAMS, tool

SOURCE = PROGRAMS / "logs" / "faults.c"


def line_of(word, source=SOURCE):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// at-{word}"))


def build(path, *options, compiler="gcc"):
    tool(compiler, "-g", "-O1", "-pthread", *options, SOURCE, "-o", path)
    return path


def log_of(program, how, symbolizer=None):
    """With no symbolizer, the sanitizers print raw frames."""
    options = f"external_symbolizer_path={symbolizer}" if symbolizer else "symbolize=0"
    env = {"PATH": os.environ["PATH"], "TRACESYM_CACHE_DIR": "",
           **{f"{name}SAN_OPTIONS": f"{options}:print_stacktrace=1" for name in ("A", "T", "UB")}}
    return subprocess.run([program, how], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, env=env, timeout=60).stdout
