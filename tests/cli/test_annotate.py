"""annotate, and which source files are shown."""

import os
import shutil
import stat
import time

import pytest

from support import ROOT, run, tool
from support.profiles import json_lines, server, top_costs
from support.source import (CALL_OF_MIX, CALL_OF_WORK, LAST_STORE, MIX, SOURCE, STORE, build, edit,
                            record)

KEY = "-----BEGIN PRIVATE KEY-----\n" + "hunter2\n" * 80
COSTS = {"mix": {MIX: (50, 50)},
         "work": {STORE: (30, 30), CALL_OF_MIX: (0, 50), LAST_STORE: (20, 20)}}


def project(tmp_path, *how, **options):
    source, program = build(tmp_path / "project", *how, **options)
    return source, program, record(program, tmp_path / "perf.data")


def annotate(*args, **options):
    return {item["function"]: item for item in json_lines("annotate", "--json", *args, **options)}


def costs(function):
    return {line["line"]: (line["self"], line["total"]) for line in function["lines"]
            if line["total"]}


def refusal(*args, **options):
    """Why there is no source, or None if every line has its own text. Costs are always there."""
    functions = annotate(*args, **options)
    assert {name: costs(function) for name, function in functions.items()} == COSTS
    problem = functions["work"]["source_problem"]
    for line in functions["work"]["lines"]:
        assert line["text"] == (None if problem else SOURCE.split("\n")[line["line"] - 1])
    return problem


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_have_their_text_and_inlined_cost_shows_at_the_call(tmp_path, compiler):
    source, _, trace = project(tmp_path, compiler)
    assert refusal(trace) is None
    work = annotate(trace)["work"]
    assert os.path.samefile(work["file"], source) and (work["self"], work["total"]) == (50, 100)
    assert [line["line"] for line in work["lines"]] == list(range(STORE - 4, LAST_STORE + 5))
    assert [line["calls"] for line in work["lines"] if line["calls"]] == [
        [{"function": "mix", "inlined": True, "total": 50}]]

    [main] = annotate(trace, "--function", "mai", "-C0").values()
    assert main["lines"] == [{"line": CALL_OF_WORK, "text": "\twork();", "self": 0, "total": 100,
                              "calls": [{"function": "work", "inlined": False, "total": 100}]}]
    assert list(annotate(trace, "--sort", "total", "-n2")) == ["work", "main"]

    rows = [line.split() for line in run("annotate", trace, "--function=work").stdout.splitlines()]
    at = rows.index(["50", "ns", "50.0%", str(CALL_OF_MIX), "mix();"])
    assert rows[at + 1] == "↳ 50 ns in inlined mix".split()


def test_a_recording_agrees_with_top():
    demo = ROOT / "examples" / "demo"
    inputs = [demo / "perf.data", "--snapshot", demo / "snapshot"]
    functions = annotate(*inputs, "--sort", "total", "--source-dir", demo)
    assert {name: (item["self"], item["total"]) for name, item in functions.items()} == top_costs(
        *inputs)
    text = (demo / "raytrace.c").read_text().split("\n")
    own = [item for item in functions.values() if item["file"]]
    for item in own:
        assert sum(line["self"] for line in item["lines"]) == item["self"]
        assert all(line["text"] == text[line["line"] - 1] for line in item["lines"] if line["line"])
    assert len(own) > 5


def test_an_input_with_names_lists_its_lines(tmp_path):
    functions = annotate(server(tmp_path), "--event", "cpu", "--sort", "total")
    assert costs(functions["main"]) == {10: (0, 3_000_000), 20: (0, 7_000_000)}
    assert (functions["read"]["file"], functions["read"]["lines"]) == (None, [])
    assert "no frame has a line" in run("annotate", stdin="a;b 1\n").stderr
    assert "no sampled function" in run("annotate", "--function=z", stdin="a 1\n", status=2).stderr


def test_the_checksum_decides_where_there_is_one(tmp_path):
    source, program, trace = project(tmp_path, "clang")
    os.utime(source, (time.time() + 5,) * 2)
    assert refusal(trace) is None
    edit(source)
    os.utime(source, (1, 1))
    assert "checksum differs" in refusal(trace, "--source-unchanged")


def test_without_a_checksum_the_times_decide(tmp_path):
    source, program, trace = project(tmp_path)
    os.utime(source, (time.time() + 5,) * 2)
    assert "is newer than" in refusal(trace)
    assert "--source-unchanged" in run("annotate", trace).stderr
    assert refusal(trace, "--source-unchanged") is None

    while source.stat().st_ctime_ns <= program.stat().st_ctime_ns:
        os.utime(source, (1, 1))  # as `cp -p` of an older version leaves it
    assert "changed since the build" in refusal(trace)
    source.write_text("short\n")
    assert "has no line" in refusal(trace, "--source-unchanged")


def test_a_snapshot_does_not_date_the_build(tmp_path):
    source, program, trace = project(tmp_path)
    run("snapshot", trace, "-o", tmp_path / "snapshot")
    assert refusal(trace, "--snapshot", tmp_path / "snapshot") is None
    program.unlink()
    assert "nothing dates" in refusal(trace, "--snapshot", tmp_path / "snapshot", cwd=source.parent)


def test_sources_that_have_moved(tmp_path):
    source, program, trace = project(tmp_path)
    root = tmp_path / "root"
    shutil.copytree(tmp_path / "project", root / (tmp_path / "project").relative_to("/"))
    source.parent.rename(tmp_path / "moved")
    assert "was not found" in refusal(trace)
    assert refusal(trace, "--source-map", f"{source.parent}/={tmp_path}/moved") is None
    assert refusal(trace, "--source-map", f"{str(source.parent)[:-1]}={tmp_path}/moved")
    program.unlink()
    assert refusal(trace, "--sysroot", root) is None
    assert "OLD=NEW" in run("annotate", trace, "--source-map", "x", status=2).stderr


def test_relative_paths_start_near_the_binary(tmp_path):
    source, _, trace = project(tmp_path, "gcc", f"-ffile-prefix-map={tmp_path}/project/build=.")
    assert refusal(trace) is None

    source.unlink()
    namesake, _ = build(tmp_path / "other")
    assert "nothing else ties it" in refusal(trace, "--source-unchanged", cwd=namesake.parent)


@pytest.mark.parametrize("name, link", [
    ("project/build/id_rsa", None), ("project/.env", None), ("project/.ssh/key.h", None),
    ("project/settings.py", None), ("other/key.c", None), ("other/id_rsa", "project/src/link.c"),
    ("other/key.c", "project/src/link.c")])
def test_a_binary_cannot_pull_in_an_unrelated_file(tmp_path, name, link):
    key = tmp_path / name
    for folder in key.parent, tmp_path / "project" / "src":
        folder.mkdir(parents=True, exist_ok=True)
    key.write_text(KEY)
    if link:
        (tmp_path / link).symlink_to(key)
    _, _, trace = project(tmp_path, text=f'#line 1 "{tmp_path / (link or name)}"\n' + SOURCE)
    options = [trace, "--source-unchanged", "--sysroot", "/"]
    assert "there is no checksum" in refusal(*options, cwd="/")
    assert "hunter2" not in run("annotate", *options, "-C99", cwd="/").stdout


def test_sources_outside_the_project_need_the_users_word(tmp_path):
    source, program = build(tmp_path / "project")
    installed = tmp_path / "opt" / "bin" / "app"
    installed.parent.mkdir(parents=True)
    trace = record(program.rename(installed), tmp_path / "perf.data")
    assert "--source-dir" in run("annotate", trace).stderr
    assert refusal(trace, "--source-dir", source.parent) is None
    assert refusal(trace, cwd=source.parent) is None


def test_source_is_text_and_as_private_as_its_file(tmp_path):
    text = SOURCE.replace("0x2222;", "0x2222; /* \x1b[2J */").replace("\n", "\r\n")
    source, _, trace = project(tmp_path, "clang", text=text)
    source.chmod(0o600)
    run("annotate", trace, "-o", tmp_path / "out")
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o600
    assert "sink = 0x2222; /* \\x1b[2J */\n" in (tmp_path / "out").read_text()


def test_a_fifo_is_not_opened(tmp_path):
    source, _, trace = project(tmp_path)
    source.unlink()
    tool("mkfifo", source)
    assert refusal(trace)
