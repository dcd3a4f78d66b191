"""The Spark job: its parts alone, and with --spark the whole against one machine's merge."""

import collections
import gzip
import json
import runpy
import shlex
import types

import pytest

from support import RECORDED, ROOT, SYSROOT, TRACESYM, run
from support.spark import submit

JOB = ROOT / "spark" / "fleet.py"
fleet = types.SimpleNamespace(**runpy.run_path(str(JOB)))
PERF = RECORDED / "perf"
ODD_LABEL = "../../a;b c"


def read(path, snapshot=None, options=(), program=TRACESYM, timeout=60):
    trace = fleet.Trace(str(path), snapshot and str(snapshot), ())
    return fleet.read_trace(trace, str(program), list(options), timeout)


def write(folder, *outcomes):
    """Does Spark's part by hand, and returns the text of each file."""
    sums = collections.Counter()
    for outcome in outcomes:
        assert not outcome.failed, outcome.messages
        sums.update(outcome.weights)
    with fleet.new_folder(folder / "out") as out:
        fleet.write_results(out, sorted(sums.items()), [])
    return {path.name: path.read_text() for path in (folder / "out").rglob("*.folded")}


def save_snapshot(trace, path):
    run("snapshot", trace, "--sysroot", SYSROOT, "-o", path)
    return path


def put(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize("options", [
    [], ["--lines"], ["--merge-threads", "--weight", "samples"], ["--hide", "."],
    ["--event", "cpu-clock", "--jobs", "2"]])
def test_a_trace_gives_the_bytes_of_fold(tmp_path, options):
    trace = PERF / "pie.perf.data"
    snapshot = save_snapshot(trace, tmp_path / "snapshot")
    [text] = write(tmp_path, read(trace, snapshot, options)).values()
    assert text == run("fold", trace, "--snapshot", snapshot, *options).stdout


def test_a_packed_trace_needs_no_snapshot(tmp_path):
    packed = save_snapshot(PERF / "pie.perf.data", tmp_path / "run.tar.zst")
    [text] = write(tmp_path, read(packed)).values()
    assert text == run("fold", PERF / "pie.perf.data", "--sysroot", SYSROOT).stdout


def test_sums_are_exact(tmp_path):
    a = put(tmp_path / "a", "m;small 0.1\nm;tiny 0.000001\nm;ten 9.5\n")
    b = put(tmp_path / "b", "m;big 9007199254740992\n")
    c = put(tmp_path / "c", "m;small 0.2\nm;ten 0.5\n")
    d = put(tmp_path / "d", "m;big 1\n")
    [text] = write(tmp_path, *map(read, (a, b, c, d))).values()
    assert text == "m;big 9007199254740993\nm;small 0.3\nm;ten 10\nm;tiny 0.000001\n"


def test_unlike_events_and_units_stay_apart(tmp_path):
    sample = "app 7 1.000000: {} {}:\n\t10 main+0x1 (/app)\n\n"
    trace = put(tmp_path / "a", sample.format(5, "cycles") + sample.format(7, "cpu-clock"))
    assert write(tmp_path, read(trace), read(trace, options=["--weight", "samples"])) == {
        "cpu-clock@nanoseconds.folded": "app;main 7\n",
        "cpu-clock@samples.folded": "app;main 1\n",
        "cycles@events.folded": "app;main 5\n",
        "cycles@samples.folded": "app;main 1\n",
    }


def test_a_name_adds_no_frame_or_line():
    row = {"thread": "a;b", "truncated": True, "frames": [{"function": "f\n\u2028\x1b;g"}]}
    assert fleet.folded_stack(row) == r"a:b;[truncated];f\x0a\xe2\x80\xa8\x1b:g"


def test_without_a_snapshot_the_executors_files_name_nothing():
    outcome = read(PERF / "pie.perf.data", options=["--sysroot", str(SYSROOT)])
    assert outcome.weights and outcome.messages
    assert not any("fct_a" in stack for _, stack in outcome.weights)


def test_labels_stay_inside_the_output_and_apart(tmp_path):
    values = ["..", ".", "/", "../../x", "%2F", "a\nb", "", "é" * 300, "é" * 301, "a@b", "a=b"]
    weights = {((((value, value),), value, value), "main"): fleet.ONE for value in values}
    write(tmp_path, fleet.Outcome("", False, [], weights))
    files = [path for path in tmp_path.rglob("*") if path.suffix == ".folded"]
    assert len(files) == len(values)
    assert {path.parent.parent for path in files} == {tmp_path / "out"}
    assert {path.read_text() for path in files} == {"main 1\n"}


@pytest.mark.parametrize("script, message", [
    ("echo '{'; kill -ABRT $$", "tracesym was ended by signal 6"),
    ("echo '{'; exec sleep 60", "not done after 2 seconds"),
])
def test_a_crash_or_a_hang_leaves_the_trace_out(tmp_path, script, message):
    program = put(tmp_path / "program", f"#!/bin/sh\nulimit -c 0\n{script}\n")
    program.chmod(0o755)
    assert read("x", program=program, timeout=2) == ("x", True, [message], {})


def test_the_list_takes_quotes_comments_and_windows_text(tmp_path):
    listed = put(tmp_path / "list", "\ufeff# all\r\n\r\n'a b' /s  v=1#2 h=x\r\nc\t- v='2 3'")
    assert fleet.keep_labels(fleet.read_list(listed), None) == [
        (f"{tmp_path}/a b", "/s", (("h", "x"), ("v", "1#2"))),
        (f"{tmp_path}/c", None, (("h", ""), ("v", "2 3"))),
    ]
    assert fleet.keep_labels(fleet.read_list(listed), [])[0].labels == ()


@pytest.mark.parametrize("text, options, message", [
    ("a\n", [], "list:1: expected TRACE SNAPSHOT"),
    ("a v=1\n", [], "list:1: expected TRACE SNAPSHOT"),
    ("\na - v\n", [], "list:2: a label is KEY=VALUE"),
    ("a - v=1 v=2\n", [], "given twice"),
    ("a -\n./a -\n", [], "listed twice"),
    ("'a -\n", [], "list:1: No closing quotation"),
    ("# a -\n", [], "lists no traces"),
    ("a - v=1\n", ["--by", "w"], "no trace has the label 'w'"),
    ("a -\n", ["-o", "."], "is not empty"),
])
def test_mistakes_are_refused_before_spark_starts(tmp_path, text, options, message):
    put(tmp_path / "list", text)
    done = run(JOB, "list", "-o", "out", *options, program="python3", cwd=tmp_path, status=2)
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["list"]


@pytest.fixture(scope="module")
def cluster_run(request, tmp_path_factory):
    if not request.config.getoption("--spark"):
        pytest.skip("give --spark to run the job on Apache Spark")
    folder = tmp_path_factory.mktemp("fleet")
    pie = (PERF / "pie.perf.data").read_bytes()
    (folder / "pie.gz").write_bytes(gzip.compress(pie))
    (folder / "cut.data").write_bytes(pie[:len(pie) // 2])
    (folder / "junk.data").write_bytes(bytes(range(256)))
    (folder / "lacks-snapshot.data").write_bytes(pie)
    versions = {
        "1": [PERF / "pie.perf.data", PERF / "nopie.perf.data", folder / "pie.gz"],
        "2": [PERF / "lld.perf.data", PERF / "multi.perf.data", folder / "cut.data"],
    }
    lines = [[trace, save_snapshot(trace, folder / f"{version}-{host}.snapshot"),
              f"version={version}", f"host={host}"]
             for version, traces in versions.items() for host, trace in enumerate(traces)]
    lines += [[put(folder / name, f"main;f {value}\n").name, "-", f"version={ODD_LABEL}"]
              for name, value in (("a.folded", "0.1"), ("b.folded", "0.2"))]
    lines += [["junk.data", "-", "version=1"], ["absent.data", "-", "version=2"],
              ["lacks-snapshot.data", "absent", "version=1"]]
    put(folder / "list", "".join(shlex.join(map(str, line)) + "\n" for line in lines))
    status, printed = submit(folder, JOB, "list", "-o", "out", "--by", "version",
                             "--tracesym", TRACESYM)
    assert status == 0, printed
    index = json.loads((folder / "out" / "index.json").read_text())
    files = {entry["labels"]["version"]: folder / "out" / entry["file"]
             for entry in index["profiles"]}
    assert len(files) == len(index["profiles"]) == 3
    return types.SimpleNamespace(versions=versions, files=files, index=index, printed=printed)


@pytest.mark.parametrize("version", ["1", "2"])
def test_spark_agrees_with_one_machine(cluster_run, version):
    traces = cluster_run.versions[version]
    merged = run("fold", *traces, "--sysroot", SYSROOT).stdout
    assert "main;fct_a;fct_b" in merged
    assert cluster_run.files[version].read_text() == merged


def test_spark_sums_exactly_under_any_label(cluster_run):
    assert cluster_run.files[ODD_LABEL].read_text() == "main;f 0.3\n"
    assert cluster_run.files[ODD_LABEL].parent.name == "version=%2E.%2F..%2Fa%3Bb%20c"


def test_spark_reports_bad_files_and_goes_on(cluster_run):
    reports = {entry["trace"].rpartition("/")[2]: entry for entry in cluster_run.index["traces"]}
    failed = {name for name, report in reports.items() if report["failed"]}
    assert failed == {"junk.data", "absent.data", "lacks-snapshot.data"}
    for name in failed:
        assert f"left out {reports[name]['trace']}: " in cluster_run.printed
    assert "cut off" in " ".join(reports["cut.data"]["messages"])
    assert "read 8 of 11 traces" in cluster_run.printed


def test_flame_and_diff_read_what_spark_wrote(cluster_run, tmp_path):
    before, after = cluster_run.files["1"], cluster_run.files["2"]
    run("flame", before, "-o", tmp_path / "flame.svg")
    assert "fct_a" in (tmp_path / "flame.svg").read_text()
    assert "work_inner" in run("diff", before, after).stdout
