"""Filters by module and source file, and the further groupings of top."""

import pytest
from support import fold
from support.profiles import DEMO, json_lines, server


@pytest.mark.parametrize("options, expected", [
    (["--focus-module", "libc"], {"main;read;sys_read": 3, "main;parse;read": 2}),
    (["--focus-module", r"^\[kernel\]$"], {"main;read;sys_read": 3}),
    (["--focus-module", "^/lib/", "--focus", "parse"], {"main;parse;read": 2}),
    (["--focus-file", "parse.h", "--ignore-module", "libc"], {"main;parse": 5}),
    (["--ignore-file", r"\.h$"], {"main;read;sys_read": 3}),
    (["--hide-module", "libc", "--hide-file", "parse"], {"main": 7, "main;sys_read": 3}),
    (["--only-module", "/srv/app"], {"main;parse": 7, "main": 3}),
    (["--only-file", "^/src/", "--hide", "main"], {"parse": 7, "[no stack]": 3}),
])
def test_filters_by_module_and_file(tmp_path, options, expected):
    stacks = fold("--merge-threads", "--weight", "samples", *options, server(tmp_path))
    assert {";".join(stack): count for stack, count in stacks.items()} == expected


def test_a_filter_by_file_looks_the_files_up():
    names = {name for stack in fold("--only-file", r"work\.c$", *DEMO) for name in stack}
    assert "work_inner" in names and "main" not in names


def test_ps_takes_a_list_and_the_same_filters(tmp_path):
    def pids(*options):
        [result] = json_lines("ps", "--json", *options, server(tmp_path))
        return {process["pid"] for process in result["processes"]}
    assert pids("--pid", "7,9") == pids("--pid", 7, "--pid", 9) == {7, 9}
    assert pids("--pid", 9) == {9} and pids("--focus-module", "kernel") == {7}


def test_top_by_file_and_by_process(tmp_path):
    def rows(grouping, *keys):
        [table] = json_lines("top", "--json", "--weight", "samples", "--by", grouping,
                             server(tmp_path))
        return {tuple(row[key] for key in keys): (row["self"], row["total"])
                for row in table["rows"]}
    assert rows("file", "file") == {("/src/parse.h",): (5, 7), ("/src/app.c",): (0, 10),
                                    (None,): (5, 5)}
    assert rows("process", "pid", "process") == {(7, "app"): (8, 8), (9, "db"): (2, 2)}
