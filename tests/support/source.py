"""A program whose samples lie on known lines, in a project folder of its own."""

import os
import re
import time

from support import tool
from support.perfdata import PerfData

SOURCE = """\
volatile int sink;

static inline __attribute__((always_inline)) void mix(void)
{
\tsink = 0x1111; /* <b>&</script> */
}

__attribute__((noinline)) void work(void)
{
\tsink = 0x2222;
\tmix();
\tsink = 0x3333;
}
""" + "\n" * 20 + """\
const char *secret = "far from any sample";
""" + "\n" * 20 + """\
int main(void)
{
\twork();
\treturn 0;
}
"""
MIX, STORE, CALL_OF_MIX, LAST_STORE, CALL_OF_WORK = 5, 10, 11, 12, 57
WEIGHTS = {"0x1111": 50, "0x2222": 30, "0x3333": 20}  # by the constant that an instruction stores
BASE = 0x400000


def build(folder, compiler="gcc", *flags, text=SOURCE):
    """Builds FOLDER/src/app.c as FOLDER/build/app, and gives both."""
    source, program = folder / "src" / "app.c", folder / "build" / "app"
    for path in source, program:
        path.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    tool(compiler, "-O1", "-g", "-gdwarf-5", "-no-pie", "-fno-pie", "-Wl,--build-id", *flags,
         "../src/app.c", "-o", "app", cwd=program.parent)
    return source, program


def record(program, path):
    """One sample on each store, a millisecond apart, at the addresses that objdump gives."""
    code = tool("objdump", "-d", "--no-show-raw-insn", program)
    after_call = int(re.search(r"(?:call|bl)\s.*<work>\n\s*(\w+):", code)[1], 16)
    data = PerfData()
    data.comm(10, "app", is_exec=True)
    data.mmap(10, BASE, 0x10000, program)
    for index, (constant, weight) in enumerate(WEIGHTS.items()):
        address = int(re.search(rf"(\w+):\s+mov.*[$#]{constant}", code)[1], 16)
        data.sample(10, user=[address, after_call], period=weight, time=10**9 + (index + 1) * 10**6)
    data.write(path)
    return path


def edit(source):
    source.write_text("/* moves every line */\n" + source.read_text())
    os.utime(source, (time.time() + 5,) * 2)
