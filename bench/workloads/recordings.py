"""perf recordings, made on first use. Each runs its program for a set CPU time, so it has about
the same number of samples on any machine."""

import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from harness import Command, Unavailable, need_tools, workload

SERVICE_SOURCE = Path(__file__).with_name("service.cpp")
FRAME_POINTER_PERIOD = 40_000  # nanoseconds
DWARF_PERIOD = 200_000
DWARF_OPTIONS = ["--call-graph", "dwarf"]
SAMPLE, FINISHED_ROUND, COMPRESSED = 9, 68, 81
LARGEST_PIECE = 65520

PYTHON_PROGRAM = """
import ast, json, re, sys, time
source = open(ast.__file__).read()[:12000].rsplit("\\ndef ", 1)[0]
while time.process_time() < float(sys.argv[1]):
    words = re.findall(r"\\w+", ast.dump(ast.parse(source)))
    json.loads(json.dumps({word: len(word) for word in sorted(words)}))
"""

# Two workers run compilers, interpreters and filters until they have used their share of time.
MIXED_PROGRAM = """
import os, resource, subprocess, sys
seconds, service, source, python_program = sys.argv[1:]
jobs = [["g++", "-O1", "-c", "-o", os.devnull, source], [service, "2", "0.5"],
        ["python3.11d", "-c", python_program, "0.5"],
        ["sh", "-c", "find /usr/include -name '*.h' | sort | head -500 | xargs cat | gzip"]]
child = os.fork()
while sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) < float(seconds) / 2:
    jobs.append(jobs.pop(0))
    subprocess.run(jobs[0], stdout=subprocess.DEVNULL)
if child:
    os.wait()
"""


def _record(path: Path, period: int, options: Command, command: Command) -> None:
    need_tools("perf")
    done = subprocess.run(["perf", "record", "--no-buildid-cache", "-e", "cpu-clock",
                           "-c", str(period), "-o", path, *options, "--", *command],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise Unavailable(f"perf record failed: {done.stderr.strip()}")


def _seconds(samples: int, period: int) -> str:
    return str(samples * period / 1e9)


def _service(name: str, *flags: str) -> Path:
    need_tools("g++")
    return workload(name, lambda path: subprocess.run(
        ["g++", "-O2", "-g", "-pthread", *flags, "-o", path, SERVICE_SOURCE], check=True))


def service() -> Path:
    return _service("service")


def _service_with_frame_pointers() -> Path:
    return _service("service-fp", "-fno-omit-frame-pointer")


def many_processes() -> Path:
    """At least 500,000 samples with frame-pointer stacks, from many short processes."""
    need_tools("python3.11d")
    command: Command = ["/usr/bin/python3", "-c", MIXED_PROGRAM,
                        _seconds(500_000, FRAME_POINTER_PERIOD), _service_with_frame_pointers(),
                        SERVICE_SOURCE, PYTHON_PROGRAM]
    return workload("many-processes.data",
                    lambda path: _record(path, FRAME_POINTER_PERIOD, ["-g"], command))


def deep_cpp() -> Path:
    """About 100,000 samples with deep frame-pointer stacks, from threaded C++."""
    command: Command = [_service_with_frame_pointers(), "4",
                        _seconds(100_000, FRAME_POINTER_PERIOD)]
    return workload("deep-cpp.data",
                    lambda path: _record(path, FRAME_POINTER_PERIOD, ["-g"], command))


def dwarf_python() -> Path:
    """About 20,000 samples with stack copies, from python3.11d."""
    need_tools("python3.11d")
    command = ["python3.11d", "-c", PYTHON_PROGRAM, _seconds(20_000, DWARF_PERIOD)]
    return workload("dwarf-python.data",
                    lambda path: _record(path, DWARF_PERIOD, DWARF_OPTIONS, command))


def dwarf_cpp() -> Path:
    """About 20,000 samples with stack copies, from threaded C++ without frame pointers."""
    command: Command = [service(), "4", _seconds(20_000, DWARF_PERIOD)]
    return workload("dwarf-cpp.data",
                    lambda path: _record(path, DWARF_PERIOD, DWARF_OPTIONS, command))


def _records(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The type, start and end of each record."""
    start = 0
    while start < len(data):
        kind, _, size = struct.unpack_from("=IHH", data, start)
        yield kind, start, start + size
        start += size


def _repetitions(data: bytes, times: int) -> Iterator[bytes]:
    """The records of a one-event recording, then its samples again, each time an hour later."""
    yield data
    again = bytearray().join(data[start:end] for kind, start, end in _records(data)
                             if kind in (SAMPLE, FINISHED_ROUND))
    time_words = [start // 8 + 3 for kind, start, _ in _records(bytes(again)) if kind == SAMPLE]
    words = memoryview(again).cast("Q")
    for _ in range(times - 1):
        for index in time_words:
            words[index] += 3600 * 10**9
        yield bytes(again)


def _packed(parts: Iterator[bytes]) -> Iterator[bytes]:
    """Pieces of one zstd frame, at perf's usual level, each in a record."""
    need_tools("zstd")
    with tempfile.TemporaryFile() as frame:
        with subprocess.Popen(["zstd", "-1", "--no-check"], stdin=subprocess.PIPE,
                              stdout=frame) as zstd:
            assert zstd.stdin
            zstd.stdin.writelines(parts)
        frame.seek(0)
        while piece := frame.read(LARGEST_PIECE):
            yield struct.pack("=IHH", COMPRESSED, 0, 8 + len(piece)) + piece


def _repeat(source: Path, times: int, path: Path, packed: bool = False) -> None:
    contents = source.read_bytes()
    data_start, data_size = struct.unpack_from("=QQ", contents, 40)
    data_end = data_start + data_size
    parts = _repetitions(contents[data_start:data_end], times)
    head, tail = bytearray(contents[:data_start]), bytearray(contents[data_end:])
    with open(path, "wb") as output:
        output.seek(data_start)
        output.writelines(_packed(parts) if packed else parts)
        growth = output.tell() - data_end
        _add_to_word(head, 48, growth)
        for feature in range(bin(int.from_bytes(head[72:104], "little")).count("1")):
            _add_to_word(tail, 16 * feature, growth)
        output.write(tail)
        output.seek(0)
        output.write(head)


def _add_to_word(data: bytearray, offset: int, amount: int) -> None:
    struct.pack_into("=Q", data, offset, struct.unpack_from("=Q", data, offset)[0] + amount)


def deep_cpp_ten_times() -> Path:
    """The same distinct stacks as deep_cpp(), in a recording ten times as long."""
    return workload("deep-cpp-ten-times.data", lambda path: _repeat(deep_cpp(), 10, path))


def deep_cpp_repeated(size: int, packed: bool) -> Path:
    """The same stacks in about `size` bytes of records."""
    times = max(round(size / deep_cpp().stat().st_size), 1)
    return workload(f"deep-cpp-{times}-times{'-z' if packed else ''}.data",
                    lambda path: _repeat(deep_cpp(), times, path, packed))
