"""Made-up recordings of real binaries, for the tests of where names come from."""

import json
import os
import re
import shutil
from pathlib import Path

from support import PROGRAMS, parse_folded, run, tool
from support.perfdata import PerfData

PID = 4_000_123  # nobody's: near the top of what Linux allows
BASE = 0x7F0000000000
PAGE = 0x1000


class Binary:
    """What readelf and nm say of a file, kept for after it is stripped or deleted."""

    def __init__(self, path):
        self.path = Path(path)
        headers = tool("readelf", "-lnW", path)
        found = re.search(r"Build ID: (\w+)", headers)
        self.build_id = found and found[1]
        code = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers)
        self.code_offset, self.code_address, self.code_size = (int(n, 16) for n in code.groups())
        rows = re.findall(r"(?m)^(\w+) (\w{8,}) [tTW] (.+)$", tool("nm", "-S", path))
        self.symbols = {name: int(address, 16) for address, _, name in rows}

    def add_mapping(self, data, path=None, **options):
        first = self.code_offset // PAGE * PAGE
        size = -(-(self.code_offset + self.code_size - first) // PAGE) * PAGE
        options.setdefault("build_id", self.build_id)
        data.mmap(PID, BASE + first, size, path or self.path, first, **options)

    def runtime_address(self, place):
        """`place` is a symbol or an ELF address."""
        return BASE + self.symbols.get(place, place) - self.code_address + self.code_offset

    def record(self, output, places=("original_work",), **options):
        """A recording with one sample at each place."""
        data = PerfData()
        self.add_mapping(data, **options)
        return with_samples(data, output, map(self.runtime_address, places))


def build_work(path, *flags, compiler="gcc"):
    path.parent.mkdir(parents=True, exist_ok=True)
    tool(compiler, "-g", "-O1", "-Wl,--build-id", *flags, PROGRAMS / "named_work.c", "-o", path)
    return Binary(path)


def put(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)
    return destination


def inode_in_maps(path):
    status = os.stat(path)
    return f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x} {status.st_ino}"


def detach(binary, debug_file, link=False):
    """Moves the symbols and debug information of `binary` to `debug_file`."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", binary, debug_file)
    tool("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug_file}"] * link, binary)
    return debug_file


def by_build_id(folder, build_id, suffix=""):
    return Path(f"{folder}/.build-id/{build_id[:2]}/{build_id[2:]}{suffix}")


def with_samples(data, output, addresses, kind="user"):
    """Gives each sample a thread of its own, so that `Named` can tell them apart."""
    for index, address in enumerate(addresses):
        data.comm(PID, f"{index:06}", tid=PID + 1 + index)
        data.sample(PID, tid=PID + 1 + index, **{kind: [address]})
    return data.write(output)


class Named:
    """The result of folding such a recording, with `env` added to the environment."""

    def __init__(self, recording, *args, env=None):
        self.command = (recording, *args)
        self.env = {**os.environ, **(env or {})}
        done = run("fold", *self.command, env=self.env)
        self.warnings = done.stderr
        self.stacks = [list(stack[1:]) for stack in parse_folded(done.stdout)]
        self.functions = [stack[0] for stack in self.stacks]

    def diagnosis(self):
        """What `doctor` says of the module that lacks the most names."""
        report = run("doctor", "--json", *self.command, env=self.env).stdout
        return json.loads(report)["unnamed"][0]
