import fcntl
import os
import pty
import random
import struct
import subprocess
import termios
import unicodedata
from collections import defaultdict

import pytest

from support import TRACESYM, run
from support.pprof import encode
from support.profiles import (DEMO, SERVER, folded_text, json_lines, random_stacks, server,
                              top_costs)

RECURSIVE = "main;walk;walk;walk 10\nmain;walk;walk;hash 20\nmain;hash 5\nmain 1\n"
MS = 1_000_000


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return server(tmp_path_factory.mktemp("top"))


def on_terminal(*args, columns, stdin, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    with subprocess.Popen([TRACESYM, *args], stdin=subprocess.PIPE, stdout=theirs,
                          env={**os.environ, "TERM": "xterm", **environment}) as child:
        os.close(theirs)
        child.stdin.write(stdin.encode())
        child.stdin.close()
        output = b""
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
            while True:  # the end of a terminal is an error
                output += screen.read(4096)
    assert child.returncode == 0
    return output.decode().splitlines()


def test_the_table_has_units_shares_and_modules(profile):
    assert run("top", profile).stdout == """\
cpu: 10.0 ms in 10 samples

   Self      %    Total       %  Function  Module
5.00 ms  50.0%  7.00 ms   70.0%  parse     app
3.00 ms  30.0%  3.00 ms   30.0%  sys_read  [kernel]
2.00 ms  20.0%  5.00 ms   50.0%  read      libc.so.6
      0   0.0%  10.0 ms  100.0%  main      app
"""


def test_recursion_counts_once():
    assert top_costs(stdin=RECURSIVE) == {"hash": (25, 25), "walk": (10, 30), "main": (1, 36)}


@pytest.mark.parametrize("seed", range(3))
def test_costs_equal_a_plain_sum(seed):
    stacks = random_stacks(random.Random(seed), 500, [f"f{n}" for n in range(40)])
    expected = defaultdict(lambda: [0, 0])
    for frames, value in stacks:
        expected[frames[-1]][0] += value
        for name in set(frames):
            expected[name][1] += value
    assert top_costs(stdin=folded_text(stacks)) == {k: tuple(v) for k, v in expected.items()}


def test_sort_and_limit():
    assert list(top_costs("--sort", "total", "-n", 2, stdin=RECURSIVE)) == ["main", "walk"]
    assert run("top", "-n", 1, stdin=RECURSIVE).stdout.endswith(
        "hash\n… and 2 more (--limit 0 shows all)\n")


def test_by_module(profile):
    assert top_costs("--by", "module", profile, key="module") == {
        "app": (5 * MS, 10 * MS), "[kernel]": (3 * MS, 3 * MS), "libc.so.6": (2 * MS, 5 * MS)}


def test_by_thread_keeps_threads_of_one_name_apart(profile):
    [table] = json_lines("top", "--json", "--by", "thread", profile)
    assert [(row["thread"], row["pid"], row["tid"], row["total_samples"])
            for row in table["rows"]] == [("app", 7, 7, 5), ("app", 7, 8, 3), ("db", 9, 9, 2)]
    assert "3.00 ms  30.0%    7    8  app\n" in run("top", "--by", "thread", profile).stdout


def test_by_line(profile):
    [table] = json_lines("top", "--json", "--by", "line", profile)
    assert {(row["function"], row["file"], row["line"]): row["total"] for row in table["rows"]} == {
        ("parse", "/src/parse.h", 7): 7 * MS, ("main", "/src/app.c", 20): 7 * MS,
        ("main", "/src/app.c", 10): 3 * MS, ("read", None, None): 5 * MS,
        ("sys_read", None, None): 3 * MS}


def test_the_hottest_line_of_a_recording_is_in_its_loop():
    [table] = json_lines("top", "--json", "--by", "line", *DEMO)
    row = next(row for row in table["rows"] if row["function"] == "work_inner")
    assert row["file"].endswith("work.c") and row["line"] in (4, 5)


def test_callers_and_callees():
    callers, callees = json_lines("top", "--json", "--callers", "walk", "--callees", "walk",
                                  stdin=RECURSIVE)
    assert callers["callers_of"].items() >= {"function": "walk", "self": 10, "total": 30}.items()
    assert [(row["function"], row["self"], row["total"]) for row in callers["rows"]] == [
        ("walk", 10, 30), ("main", 0, 30)]
    assert [(row["function"], row["self"], row["total"]) for row in callees["rows"]] == [
        ("walk", 10, 30), ("hash", 20, 20)]


def test_callers_by_line_are_call_sites(profile):
    text = run("top", "--callers", "read", "--by", "line", profile).stdout
    assert "Callers of read: self 2.00 ms (20.0%), total 5.00 ms (50.0%)\n" in text
    assert "3.00 ms  30.0%  main (app.c:10)" in text
    assert "2.00 ms  20.0%  parse (parse.h:7)" in text


def test_a_function_may_be_given_by_a_part_that_only_it_has():
    stacks = "main;ns::parse_line 1\nmain;ns::parse_word 2\n"
    assert top_costs("--callers", "word", stdin=stacks) == {"main": (2, 2)}
    assert "ns::parse_line, ns::parse_word" in run(
        "top", "--callers", "parse", stdin=stacks, status=2).stderr
    assert "no sampled function" in run("top", "--callees", "x", stdin=stacks, status=2).stderr


def test_unlike_events_get_a_table_each(profile):
    tables = json_lines("top", "--json", "--event", "all", profile)
    assert [(table["event"], table["unit"], table["total"]) for table in tables] == [
        ("cpu", "nanoseconds", 10 * MS), ("samples", "samples", 10)]


@pytest.mark.parametrize("unit, value, shown", [
    ("nanoseconds", 999, "999 ns"), ("nanoseconds", 999_600, "1.00 ms"),
    ("milliseconds", 7_200_000, "7200 s"), ("bytes", 1536, "1.50 KiB"),
    ("count", 99_999, "99999 events"), ("count", 12_345_678, "12.3M events"),
])
def test_units_are_readable(unit, value, shown):
    text = f'sample_type {{ type: "x" unit: "{unit}" }} sample {{ value: {value} }}'
    assert run("top", stdin=encode(text)).stdout.startswith(f"x: {shown} in 1 sample\n")


@pytest.mark.parametrize("letter", ["x", "字"])
def test_the_table_fits_the_terminal(letter):
    stacks = "".join(f"begin{letter * 100}end{n} {n}\n" for n in range(1, 50))
    lines = on_terminal("top", columns=60, stdin=stacks, NO_COLOR="1")
    widths = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in lines]
    assert max(widths) in (59, 60)
    assert "begin" in lines[3] and "…" in lines[3] and lines[3].endswith("end49")
    assert lines[-1].startswith("… and 19 more")


def test_in_a_pipe_a_long_name_is_whole_and_widens_only_its_own_row():
    long = "x" * 900
    table = run("top", stdin=encode(SERVER.replace("sys_read", long))).stdout
    first, second = table.splitlines()[3:5]
    assert len(first) < 120 and second.endswith(f"{long}  [kernel]")


def test_only_our_own_control_codes_reach_the_terminal():
    lines = on_terminal("top", columns=80, stdin="a\033[2Jb 1\n", NO_COLOR="")
    assert "\033[1mSelf" in lines[2]
    assert lines[3].endswith(r"a\x1b[2Jb")


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "xx_XX.absent"])
@pytest.mark.parametrize("character, width", [("漢", 2), ("✅", 2), ("ก\u0e34", 1), ("é", 1)])
def test_names_are_cut_by_their_width_in_any_locale(character, width, locale):
    def shown(name):
        return on_terminal("top", columns=61, stdin=f"{name * 100} 1\n", LC_ALL=locale)[3]

    room = shown("x").count("x")
    assert room - 2 * (width - 1) <= shown(character).count(character) * width <= room


def test_callers_add_up_with_a_row_for_no_known_caller():
    text = "a;f 1\nf 2\nf;g 4\n[truncated];f 8\n"
    assert top_costs("--callers", "f", stdin=text) == {
        "a": (1, 1), "[no known caller]": (2, 6), "[truncated]": (8, 8)}
    assert "[no known caller]" in run("top", "--callers", "f", stdin=text).stdout
