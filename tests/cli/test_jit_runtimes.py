"""Recordings of node, Java and Python."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS, ROOT, fold, need_perf, run, tool, unavailable


def record(folder, *options):
    """Returns the words that the command printed."""
    need_perf()
    return tool("perf", "record", "-qN", "--no-bpf-event", "-e", "cpu-clock:u", "-c", 500_000,
                "-o", "perf.data", *options, cwd=folder).split()


@pytest.fixture
def remove_later():
    paths = []
    yield lambda path: paths.append(Path(path))
    for path in paths:
        path.unlink()


def test_the_map_of_node_names_its_compiled_code(tmp_path, remove_later):
    script = """
        function spinForTest() { let x = 0; for (let i = 0; i < 1e6; i++) x ^= i * 3; return x }
        while (process.cpuUsage().user < 3e5) globalThis.x = spinForTest()
        console.log(process.pid)"""
    pid, = record(tmp_path, "node", "--perf-basic-prof", "--no-turbo-inlining", "-e", script)
    remove_later(f"/tmp/perf-{pid}.map")
    listed = tool("perf", "script", "-F", "ip,sym", cwd=tmp_path).count("spinForTest")
    stacks = fold("--weight", "samples", tmp_path / "perf.data")
    assert 0 < listed == sum(count for stack, count in stacks.items() if "spinForTest" in stack[-1])


def spins(stacks):
    counts = Counter()
    for stack, count in stacks.items():
        if found := re.search(r"spin(\d+)x", stack[-1]):
            counts[int(found[1])] += count
    return counts


def record_churn(folder, *options):
    return record(folder, *options, "node", "--expose-gc", "--perf-prof", "--no-turbo-inlining",
                  PROGRAMS / "jit/churn.js")


def test_nodes_jitdump_gives_what_perf_inject_does(tmp_path):
    record_churn(tmp_path, "-k", "mono")
    ours = fold("--weight", "samples", tmp_path / "perf.data")
    tool("perf", "--buildid-dir", tmp_path / "cache", "inject", "--jit", "-i", "perf.data", "-o",
         "injected", cwd=tmp_path)
    listed = tool("perf", "script", "-i", "injected", "-F", "ip,sym", cwd=tmp_path)
    assert spins(ours) == Counter(map(int, re.findall(r"spin(\d+)x", listed)))
    assert len(spins(ours)) > 20

    by_line = fold("--weight", "samples", "--lines", tmp_path / "perf.data")
    assert spins(by_line) == spins(ours)


def test_nodes_jitdump_needs_no_common_clock(tmp_path):
    record_churn(tmp_path)
    shown = run("dump", "--json", tmp_path / "perf.data").stdout
    order = [int(number) for number in re.findall(r"spin(\d+)x", shown)]
    assert order == sorted(order) and len(set(order)) > 20
    stacks = fold("--weight", "samples", tmp_path / "perf.data")
    unnamed = sum(count for stack, count in stacks.items() if stack[-1] == "[anon]")
    assert unnamed < sum(spins(stacks).values()) / 5


def test_nodes_lines_are_those_of_the_source(tmp_path):
    (tmp_path / "loop.js").write_text("""function spin() {
        let sum = 0;
        for (let i = 0; i < 1e6; i++) sum += Math.sqrt(i);
        return sum;
    }
    for (let i = 0; i < 60; i++) globalThis.sum = spin();""")
    record(tmp_path, "node", "--perf-prof", "--no-turbo-inlining", "loop.js")
    lines = Counter()
    for stack, count in fold("--weight", "samples", "--lines", tmp_path / "perf.data").items():
        if "JS:spin" in stack[-1]:
            lines[re.findall(r"loop\.js:(\d+)", stack[-1])[-1]] += count
    assert lines["3"] > 0.9 * lines.total() > 0


def test_javas_map_does_not_name_early_code_after_a_later_class(tmp_path, remove_later):
    tool("javac", "-d", tmp_path, PROGRAMS / "jit/Churn.java")
    pid = record(tmp_path, "java", "-XX:ReservedCodeCacheSize=3m",
                 "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Churn")[-1]
    remove_later(f"/tmp/perf-{pid}.map")
    total, named_late = Counter(), Counter()
    for stack, count in fold("--weight", "samples", tmp_path / "perf.data").items():
        total[stack[0]] += count
        named_late[stack[0]] += count * ("$Late" in stack[-1])
    assert named_late["Early"] < 0.02 * total["Early"] and named_late["Late"] > 0.2 * total["Late"]
    assert json.loads(run("doctor", "--json", tmp_path / "perf.data").stdout)["unverified"]


def python_with_jitdump():
    python = ROOT / "build/python/bin/python"
    if not python.exists():
        unavailable("Python 3.13 is not installed (scripts/install-python)")
    return python


def test_pythons_stacks_are_unwound_through_its_trampolines(tmp_path, remove_later):
    (tmp_path / "work.py").write_text(
        "import os\n"
        "def inner(): return sum(i for i in range(2000000))\n"
        "def outer(): return sorted([0], key=lambda _: inner())\n"
        "outer()\n"
        "print(os.getpid())\n")
    pid, = record(tmp_path, "--call-graph", "dwarf,16384", python_with_jitdump(), "-X", "perf_jit",
                  "work.py")
    remove_later(f"/tmp/jit-{pid}.dump")
    stacks = {stack: count for stack, count in
              fold("--weight", "samples", tmp_path / "perf.data").items()
              if any(frame.startswith("py::inner:") for frame in stack)}
    calls = ["py::<module>", "py::outer", "py::outer.<locals>.<lambda>", "py::inner"]
    whole = sum(count for stack, count in stacks.items() if stack[1] == "_start" and calls == [
        frame.rsplit(":", 1)[0] for frame in stack if frame.startswith("py::")][:4])
    assert whole > 0.97 * sum(stacks.values()) > 10
