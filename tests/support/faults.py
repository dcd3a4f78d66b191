"""Small jobs that together use every reader, command and writer, and a way to disturb them."""

import gzip
import lzma
import os
import random
import shutil
import struct
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from support import PROGRAMS, RECORDED, ROOT, SANITIZED, SYSROOT, TRACESYM, apple, run, tool
from support.lttng import APP_PATH as APP, KALLSYMS, KERNEL, UST, symbols
from support.perfdata import (CALLCHAIN, EXCLUDE_KERNEL, IP, REGS_USER, SAMPLE_ID_ALL, STACK_USER,
                              TID, TIME, Event, PerfData)
from support.profiles import server

BASE = 0x550000000000
# Set TRACESYM_EVERY_FAULT=1 to try every step, which takes many minutes.
EVERY_STEP = bool(os.environ.get("TRACESYM_EVERY_FAULT"))

TEXTS = {
    "folded": "app;main;_ZN2ns4workEi 3\napp;main;_RNvCs1_5crate4leaf 2\nnot a stack\n",
    "perf-script": "app 7 1.000001: 5 cycles:\n\t1010 _ZN2ns4workEi+0x1 (/bin/app)\n"
                   "\t1020 main+0x2 (/bin/app)\n\n",
    "sample": "Analysis of sampling app (pid 42) every 1 millisecond\n\nCall graph:\n"
              "    3 Thread_1\n    + 3 main  (in app) + 41  [0x100001029]\n"
              "    +   2 work(int)  (in app) + 8  [0x100002008]\n\nTotal number in stack\n",
    "spindump": (ROOT / "fuzz/seeds/spindump/hang").read_text(),
    "dtrace": "\n              libc`write+0xa\n              app`main+0x1\n                7\n",
    "log": "    #0 0x1010 in _ZN2ns4workEi /a.c:3\n    #1 0x1020  (/no/app+0x1020)\n",
    "bpftrace": "@[\n    work+12\n    main+3\n, app]: 4\n",
    "bcc": "    work\n    main\n    -                app (7)\n        4\n\n",
}


@dataclass
class Job:
    args: list
    stdin: bytes = b""
    error_status: int = 2  # adapters keep their tools' own
    env: dict = field(default_factory=dict)

    @property
    def writes_file(self):
        return "-o" in self.args and "atos" not in self.args  # there, -o is the object file


@dataclass
class Outcome:
    status: int
    stdout: bytes
    files: dict  # all that is left in the working directory, which is also $TMPDIR
    stderr: str = field(compare=False)
    steps: int = field(compare=False)


def build_injector(folder):
    tool("gcc", "-shared", "-fPIC", "-O1", "-o", folder / "inject.so", PROGRAMS / "inject_fault.c",
         "-ldl")
    return folder / "inject.so"


def _use_one_cpu():
    os.sched_setaffinity(0, [random.choice(list(os.sched_getaffinity(0)))])


def attempt(job, injector=None, fault="", step=0, **options):
    """Runs the job in an empty directory, with a fault that inject_fault.c describes."""
    with tempfile.TemporaryDirectory() as parent:
        folder, count = Path(parent, "work"), Path(parent, "count")
        folder.mkdir()
        env = {**os.environ, "TMPDIR": ".", **job.env}
        if injector:
            env.update(LD_PRELOAD=str(injector), FAULT=fault, FAULT_STEP=str(step),
                       FAULT_COUNT=str(count),
                       ASAN_OPTIONS=env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
        if SANITIZED:  # with one CPU no thread starts
            prepare = options.get("preexec_fn", lambda: None)
            options["preexec_fn"] = lambda: (prepare(), _use_one_cpu())
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run([TRACESYM, *map(str, job.args)], input=job.stdin, cwd=folder, env=env,
                              stderr=subprocess.PIPE, timeout=120, **options)
        files = {str(path.relative_to(folder)): path.is_file() and path.read_bytes()
                 for path in folder.rglob("*")}
        return Outcome(done.returncode, done.stdout, files, done.stderr.decode(errors="replace"),
                       int(count.read_text()) if count.exists() else 0)


def steps_to_try(count, most):
    """Steps spread over the whole run."""
    stride = 1 if EVERY_STEP else max(1, -(-count // most))
    return range(count, 0, -stride)


def small_recording():
    """Samples in the recorded demo program and in the kernel."""
    at, data = symbols(APP), PerfData()
    data.comm(7, "app", is_exec=True)
    data.mmap(7, BASE, 0x5000, APP)
    for name in sorted(at)[::4]:
        data.sample(7, user=[BASE + at[name] + 4, BASE + at["main"] + 9])
    data.sample(7, kernel=[int(KALLSYMS.read_text().split()[3], 16)], user=[BASE + at["main"]])
    return data


def _stack_copies():
    """Samples at the first instruction of a function, where the stack begins with its caller."""
    at = symbols(APP)
    data = PerfData(Event(fields=IP | TID | TIME | CALLCHAIN | REGS_USER | STACK_USER,
                          flags=SAMPLE_ID_ALL | EXCLUDE_KERNEL, register_mask=0b111 << 6))
    data.mmap(7, BASE, 0x5000, APP)
    stack = struct.pack("<8Q", BASE + at["_start"] + 0x21, *[0] * 7)
    data.sample(7, registers=[0, 0x7ffc0000, BASE + at["main"]], stack=stack)
    return data


def _name_sources(folder):
    """Jobs for `addr` in binaries that hold their names in different ways."""
    program = folder / "inlined"
    tool("g++", "-O2", "-g", "-o", program, PROGRAMS / "inlined_calls.cpp")
    tool("g++", "-O2", "-g", "-gsplit-dwarf", "-o", "split", PROGRAMS / "inlined_calls.cpp",
         cwd=folder)
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, folder / "debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={folder}/debug", program,
         folder / "linked")
    tool("objcopy", "--strip-debug", program, folder / "symbols")
    (folder / "symbols.xz").write_bytes(lzma.compress((folder / "symbols").read_bytes(), preset=0))
    tool("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={folder}/symbols.xz", program,
         folder / "mini")
    rows = [line.split() for line in tool("nm", "--defined-only", program).splitlines()]
    addresses = ["1030", *(f"{int(row[0], 16) + 4:x}" for row in rows)]

    cache = {"TRACESYM_CACHE_DIR": str(folder / "cache")}
    run("cache", "build", program, env={**os.environ, **cache})
    return {
        **{f"addr-{name}": Job(["addr", "--json", "-e", folder / name, *addresses])
           for name in ("inlined", "split", "linked", "mini")},
        "addr-cached": Job(["addr", "-e", program, *addresses], env=cache),
        "cache-build": Job(["cache", "build", program], env={"TRACESYM_CACHE_DIR": "."}),
        "cache-list": Job(["cache", "list", "--json"], env=cache),
        "addr2line": Job(["compat", "addr2line", "-afiCe", program], "\n".join(addresses).encode(),
                         error_status=1),
    }


def _readers(folder, finding):
    packed = small_recording()
    packed.compress()
    folded = TEXTS["folded"].encode()
    inputs = {
        **{name: text.encode() for name, text in TEXTS.items()},
        "gzip": gzip.compress(folded),
        "xz": lzma.compress(folded, preset=0),
        "zstd": subprocess.run(["zstd"], input=folded, capture_output=True, check=True).stdout,
        "utf-16": TEXTS["folded"].encode("utf-16"),
        "pasted": b"".join(b"> [10:00:00] \x1b[1m" + line for line in folded.splitlines(True))
        + b"\nexited with code 1\n",
        "perf-pipe": small_recording().as_pipe(),
        "perf-spooled": packed.as_file(),
        "perf-unwound": _stack_copies().as_file(),
        "pprof": server(folder).read_bytes(),
        "cpuprofile": (ROOT / "fuzz/seeds/cpuprofile/node.cpuprofile").read_bytes(),
        "speedscope": (ROOT / "fuzz/seeds/speedscope/both.json").read_bytes(),
        "babeltrace": (UST / "ust-pie.bt2.txt").read_bytes(),
        "proctrace": (RECORDED / "uproctrace" / "edge.upt").read_bytes(),
    }
    return {f"read-{name}": Job(["fold", "-o", "out", *finding], data)
            for name, data in inputs.items()}


def _apple(folder):
    app = apple.App(folder / "apple")
    reports = (ROOT / "fuzz/seeds/log/apple").read_text().replace(
        "1746737b-b232-3669-b691-67604e4c8338", app.uuid).replace(
        '"imageOffset":8', f'"imageOffset":{app.after_call("hidden")}')
    return {"symbolize-apple": Job(["symbolize", "--jobs", 1, "--debug-dir", app.dsym.parent,
                                    "-o", "out"], reports.encode()),
            "atos": Job(["compat", "atos", "-i", "-o", app.path, "-offset",
                         hex(app.after_call("hidden"))], error_status=1)}


def make_jobs(folder):
    """{name: job}, with the inputs written to `folder`."""
    finding = ["--jobs", 1, "--sysroot", SYSROOT, "--kallsyms", KALLSYMS]
    recording, profile = small_recording().write(folder / "perf.data"), server(folder)
    trace = [*finding, recording]
    maps, processes = RECORDED / "perf" / "pie.maps", RECORDED / "uproctrace" / "edge.upt"
    old = RECORDED / "chromium-pre"
    addresses = (old / "addresses.txt").read_bytes()
    (folder / "old.folded").write_text(TEXTS["folded"])
    (folder / "new.folded").write_text("app;main;other 4\napp;main;_ZN2ns4workEi 1\n")
    pair = [folder / "old.folded", folder / "new.folded"]
    run("snapshot", *trace, "-o", folder / "snapshot")
    run("snapshot", *trace, "-o", folder / "packed.tar.zst")
    shutil.copy(ROOT / "tests" / "data" / "snapshot-v1" / "maps", folder / "few.maps")

    commands = {
        "fold": ["fold", "--lines", "--modules", "--annotate", *trace],
        "fold-threads": ["fold", *trace, recording, "--jobs", 4],
        "fold-filters": ["fold", "--focus", "ma.n", "--hide", "^read", "--thread", "a*", profile],
        "fold-no-files": ["fold", "--sysroot", folder, recording],
        "fold-snapshot": ["fold", "--jobs", 1, "--snapshot", folder / "snapshot", recording],
        "read-ctf": ["fold", *finding, "--maps", KERNEL / "pie.maps", KERNEL / "pie"],
        "flame-svg": ["flame", profile], "flame-html": ["flame", profile],
        "flame-chart": ["flame", "--chart", *trace],
        "top": ["top", profile], "top-callers": ["top", "--json", "--callers", "read", profile],
        "flame-source": ["flame", "--source", *trace], "annotate": ["annotate", *trace],
        "diff-runs": ["diff", "--lines", "--markdown", "--fail-over", 5, profile, profile, "--vs",
                      profile],
        "top-tags": ["top", "--by", "tag:pid", "--tag", "thread=a*", "--only-file", ".", profile],
        "fold-packed": ["fold", "--jobs", 1, folder / "packed.tar.zst"],
        "diff": ["diff", *pair], "diff-svg": ["diff", *pair],
        **{f"export-{to}": ["export", "--to", to, *trace]
           for to in ("pprof", "speedscope", "trace-event", "ndjson")},
        "dump": ["dump", *trace], "dump-json": ["dump", "--json", processes],
        "ps": ["ps", processes], "ps-json": ["ps", "--json", recording],
        "doctor": ["doctor", "--sysroot", folder, recording],
        "doctor-json": ["doctor", "--json", *trace],
        "image": ["image", recording],
        "addr-kernel": ["addr", "--kernel", *finding, KALLSYMS.read_text().split()[3]],
        "snapshot": ["snapshot", *trace],
        "snapshot-maps": ["snapshot", *finding, folder / "few.maps"],
        "snapshot-pre": ["snapshot", "--pre", *finding, folder / "few.maps"],
    }
    endings = {"flame-svg": ".svg", "flame-html": ".html", "flame-chart": ".svg",
               "diff-svg": ".svg"}
    if SANITIZED:
        # It aborts if an allocation fails while a thread starts, and takes GLib's crashes for ours.
        del commands["fold-threads"], commands["read-ctf"]
    return {
        **{name: Job([*args, "-o", "out" + endings.get(name, "")])
           for name, args in commands.items()},
        **_readers(folder, finding),
        **_name_sources(folder),
        **_apple(folder),
        "help": Job(["fold", "--help"]),
        "check": Job(["check", *trace, "main"]),
        "addr-maps": Job(["addr", "--maps", maps, *finding], addresses),
        "addr-pre": Job(["addr", "--snapshot", old / "pie-filesjson.pre"], addresses),
        "find_runtime_symbols": Job(["compat", "find_runtime_symbols", old / "pie.pre"], addresses,
                                    error_status=1),
        "lwproctrace-dump": Job(["compat", "lwproctrace-dump", processes], error_status=1),
        "perf-read-image": Job(["compat", "perf-read-image", recording], error_status=1),
        "stackcollapse-sample": Job(["compat", "stackcollapse-sample", "/dev/stdin"],
                                    TEXTS["sample"].encode(), error_status=1),
    }
