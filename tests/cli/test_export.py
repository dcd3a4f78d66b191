import gzip
import json
import random
import re
from collections import Counter

import pytest

from support import RECORDED, SYSROOT, fold, run, tool
from support.browser import NODE_MODULES, Browser, need_node_modules
from support.perfdata import Event, PerfData
from support.pprof import decode, go_pprof, go_top
from support.profiles import (DEMO, folded_text, json_lines, merged, random_stacks, server,
                              top_costs)

SPEEDSCOPE = NODE_MODULES / "speedscope" / "dist" / "release"


def script_text(*samples):
    """`perf script` text of (thread ID, microseconds, "outer;inner"), sampled every 100 µs."""
    return "".join(
        f"app 7/{tid} 1.{time:06}: 100000 cpu-clock:\n"
        + "".join(f"\t1000 {name} (/bin/app)\n" for name in reversed(stack.split(";"))) + "\n"
        for tid, time, stack in samples)


TIMELINE = script_text((7, 0, "main;b"), (8, 50, "work"), (7, 100, "main;a"), (7, 210, "main;a"),
                       (7, 300, "main;b"), (7, 9000, "main;b"))


@pytest.fixture(scope="module")
def demo_pprof(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "demo.pb.gz"
    run("export", *DEMO, "-o", path, "--label", "commit=4f2a=91c")
    return path


def exported(to, *args, **options):
    return json.loads(run("export", "--to", to, *args, **options).stdout)


def slices(trace):
    return [event for event in trace["traceEvents"] if event["ph"] == "X"]


def assert_slices_nest(trace):
    open_ends = {}
    for event in slices(trace):
        start, end = round(event["ts"] * 1000), round(event["ts"] * 1000 + event["dur"] * 1000)
        ends = open_ends.setdefault((event["pid"], event["tid"]), [])
        while ends and ends[-1] <= start:
            ends.pop()
        assert not ends or end <= ends[-1], event
        ends.append(end)


def test_go_pprof_shows_our_costs_without_the_binaries(demo_pprof):
    theirs = go_top(demo_pprof)
    cut_short = sum(value for stack, value in fold(*DEMO).items() if "[truncated]" in stack)
    assert theirs.pop("[truncated]", (0, 0)) == (0, cut_short)  # pprof has no other way to say it
    assert theirs == top_costs(*DEMO)
    samples = (RECORDED / "perf/pie.perf-script.txt").read_text().count("\n\n")
    assert sum(own for own, _ in theirs.values()) == samples * (10**9 // 999)  # recorded at 999 Hz


def test_pprof_keeps_mappings_lines_units_and_labels(demo_pprof):
    raw = go_pprof("-raw", demo_pprof)
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", SYSROOT / "tmp/demo/app/app"))[1]
    assert re.search(rf"Mappings\n1: \S+ /tmp/demo/app/app {build_id} \[FN\]\[FL\]\[LN\]", raw)
    assert re.search(r"work_inner \S*work\.c:[45] ", raw)
    assert re.search(r"samples/count cpu-clock\S*/nanoseconds\[dflt\]", raw)
    assert re.search(r"PeriodType: cpu-clock\S* nanoseconds\nPeriod: [1-9]", raw)
    assert re.search(r"Duration: [1-9]", raw)
    assert "commit:[4f2a=91c] thread:[app]" in raw and re.search(r"pid:\[\d+\] tid:\[\d+\]", raw)


def test_pprof_addresses_lead_to_the_same_functions_in_the_binary(demo_pprof):
    raw = go_pprof("-raw", demo_pprof)
    start, offset = (int(n, 16) for n in re.search(r"Mappings\n1: (\w+)/\w+/(\w+)", raw).groups())
    places = re.findall(r"\d+: (0x\w+) M=1 (\w+) ", raw)
    assert len(places) > 3
    # In this PIE, file offsets equal addresses.
    names = tool("addr2line", "-f", "-e", SYSROOT / "tmp/demo/app/app",
                 *(hex(int(address, 16) - start + offset) for address, _ in places))
    assert names.splitlines()[::2] == [name for _, name in places]


def test_protoc_finds_no_unknown_field(demo_pprof):
    text = decode(demo_pprof)
    assert 'string_table: "work_inner"' in text
    assert not re.search(r"^ *\d+[: ]", text, re.MULTILINE)


def test_inlined_frames_share_their_callers_location(tmp_path):
    run("export", "-o", tmp_path / "p.pb.gz", stdin="main;helper_[i];leaf 3\n")
    assert "helper (inline)" in go_pprof("-top", tmp_path / "p.pb.gz")


@pytest.mark.parametrize("options", [[], ["--lines", "--modules", "--annotate"]])
def test_a_recording_reads_back_from_pprof(demo_pprof, options):
    assert fold(*options, demo_pprof) == fold(*options, *DEMO)


@pytest.mark.parametrize("seed", range(4))
def test_random_stacks_read_back_from_pprof(seed):
    rng = random.Random(seed)
    stacks = random_stacks(rng, 500, ["main", "a b", "x<y>", "é", "main.(*T).Run"])
    if seed % 2:
        stacks = [(frames, value % 10**6 / 8 + 1) for frames, value in stacks]
    data = run("export", "--to", "pprof", stdin=folded_text(stacks), text=False).stdout
    assert fold(stdin=data) == merged(stacks)


def test_events_counts_and_truncation_read_back_from_pprof(tmp_path):
    data = PerfData(Event("cpu-clock", max_stack=2), Event("page-faults", config=2))
    data.comm(10, "app")
    data.sample(10, user=[0x1000, 0x2000], period=5)
    data.sample(10, user=[0x1000, 0x2000], period=6)
    data.sample(10, user=[0x1000], period=7, event=1)
    data.write(tmp_path / "perf.data")
    path = tmp_path / "p.pprof"
    run("export", "--event", "all", tmp_path / "perf.data", "-o", path)

    cut = ("app", "[truncated]", "[unknown]", "[unknown]")
    assert fold(path) == {cut: 11}
    assert fold("--weight", "samples", path) == {cut: 2}
    assert fold("--event", "page-faults", path) == {("app", "[unknown]"): 7}


def test_speedscope_samples_are_in_time_order_for_each_thread():
    file = exported("speedscope", stdin=TIMELINE)
    names = [frame["name"] for frame in file["shared"]["frames"]]
    assert {profile["name"]: [(";".join(names[frame] for frame in stack), weight) for stack, weight
                              in zip(profile["samples"], profile["weights"])]
            for profile in file["profiles"]} == {
        "app (7)": [("main;b", 100000), ("main;a", 200000), ("main;b", 200000)],
        "app (8)": [("work", 100000)]}


def test_speedscope_files_fit_the_published_schema():
    import jsonschema
    need_node_modules()
    schema = json.loads((SPEEDSCOPE / "file-format-schema.json").read_text())
    jsonschema.validate(exported("speedscope", *DEMO), schema)
    jsonschema.validate(exported("speedscope", stdin="a;b 1.5\n"), schema)


def test_speedscope_shows_our_costs_from_both_of_its_formats(tmp_path):
    with Browser() as browser:
        for name in "p.speedscope.json", "p.trace.json":
            run("export", "--thread", 7, "-o", tmp_path / name, stdin=TIMELINE)
            with browser.open(SPEEDSCOPE / "index.html") as page:
                page.setInputFiles("#file", tmp_path / name)
                page.click("text=Sandwich")
                page.waitForSelector("tr:has-text('main')")
                rows = page.evaluate("[...document.querySelectorAll('tr')].map(r => r.innerText)")
            assert ["500.00µs", "(100%)", "0.00ns", "(<0.01%)", "main"] in [
                row.split() for row in rows], rows


def test_samples_join_into_slices_until_the_thread_pauses():
    trace = exported("trace-event", stdin=TIMELINE)
    assert [(e["pid"], e["tid"], e["name"], e["ts"], e["dur"]) for e in slices(trace)] == [
        (7, 7, "main", 0, 400), (7, 7, "b", 0, 100), (7, 7, "a", 100, 200), (7, 7, "b", 300, 100),
        (7, 7, "main", 9000, 100), (7, 7, "b", 9000, 100), (7, 8, "work", 50, 100)]
    assert trace["otherData"] == {"start_ns": "1000000000"}
    assert {(e["name"], e["tid"], e["args"]["name"]) for e in trace["traceEvents"]
            if e["ph"] == "M"} == {
        ("process_name", 7, "app"), ("thread_name", 7, "app (7)"), ("thread_name", 8, "app (8)")}


@pytest.mark.parametrize("options", [[], ["--weight", "samples"], ["--merge-threads"]])
def test_the_slices_of_a_recording_nest(options):
    trace = exported("trace-event", *options, *DEMO[:2], RECORDED / "perf/multi.perf.data")
    assert "work_inner" in {event["name"] for event in slices(trace)}
    assert_slices_nest(trace)


def test_a_process_trace_has_a_slice_for_each_command():
    path = RECORDED / "uproctrace" / "make.upt"
    dump = path.with_name("make.upt.dump.txt").read_text()
    begins = re.findall(r"sec: (\d+)\s+nsec: (\d+)\s+}\s+proc_begin {\s+pid: (\d+)", dump)
    trace = exported("trace-event", path)
    start = int(trace["otherData"]["start_ns"])
    assert sorted((start + round(e["ts"] * 1000), e["pid"]) for e in slices(trace)) == sorted(
        (int(seconds) * 10**9 + int(rest), int(pid)) for seconds, rest, pid in begins)
    [make] = [event for event in slices(trace) if event["name"] == "make -j2"]
    assert make["dur"] == pytest.approx(967947.483 - 803218.126, abs=1)  # as the original shows
    assert_slices_nest(trace)


def test_a_trace_of_calls_has_a_slice_for_each_call():
    folder = RECORDED / "lttng-ust"
    entries = re.findall(r"\[[\d:]*(\d\d)\.(\d{9})\].*:func_entry:",
                         (folder / "ust-pie.bt2.txt").read_text())
    times = [int(seconds + rest) for seconds, rest in entries]
    trace = exported("trace-event", *DEMO[:2], folder / "ust-pie")
    assert sorted(round(e["ts"] * 1000) for e in slices(trace)) == [t - times[0] for t in times]
    assert [event["name"] for event in slices(trace)[:5]] == [
        "main", "fct_a", "fct_b", "fct_c", "my_gettid"]
    assert_slices_nest(trace)


def test_stacks_without_times_are_laid_end_to_end():
    done = run("export", "--to", "trace-event", stdin="a;b 2\na;c 3\n")
    assert [(e["name"], e["ts"], e["dur"]) for e in slices(json.loads(done.stdout))] == [
        ("a", 0, 5), ("b", 0, 2), ("c", 2, 3)]
    assert "no times" in done.stderr


def test_ndjson_has_a_row_for_each_stack_of_each_thread(tmp_path):
    rows = json_lines("export", "--to", "ndjson", "--lines", "--label", "k=v", server(tmp_path))
    assert len(rows) == 3
    assert rows[0] == {
        "event": "cpu", "unit": "nanoseconds", "value": 5000000, "samples": 5, "thread": "app",
        "pid": 7, "tid": 7, "truncated": False, "labels": {"k": "v"}, "frames": [
            {"function": "parse", "file": "/src/parse.h", "line": 7, "module": "app",
             "kind": "inlined"},
            {"function": "main", "file": "/src/app.c", "line": 20, "module": "app",
             "kind": "user"}]}


def test_ndjson_merges_rows_that_differ_only_in_addresses():
    stacks, seen = Counter(), set()
    for row in json_lines("export", "--to", "ndjson", *DEMO):
        stack = (row["thread"], *["[truncated]"] * row["truncated"],
                 *(frame["function"] for frame in reversed(row["frames"])))
        assert (row["tid"], stack) not in seen
        seen.add((row["tid"], stack))
        stacks[stack] += row["value"]
    assert stacks == fold(*DEMO)


@pytest.mark.parametrize("to", ["pprof", "speedscope", "trace-event", "ndjson"])
def test_jobs_do_not_change_the_bytes(to):
    assert len({run("export", "--to", to, "--jobs", jobs, *DEMO, text=False).stdout
                for jobs in (1, 4)}) == 1


def test_to_overrides_the_name_of_the_file(tmp_path):
    run("export", "--to", "pprof", "-o", tmp_path / "x.ndjson", stdin="main 1\n")
    assert b"main" in gzip.decompress((tmp_path / "x.ndjson").read_bytes())


@pytest.mark.parametrize("options, cause", [
    (["-o", "x.json"], "choose a format"), (["--to", "csv"], 'unknown format "csv"'),
    (["--to", "pprof", "--label", "k"], "KEY=VALUE"),
    (["--to", "pprof", "--label", "k=1", "--label", "k=2"], "given twice"),
    (["--to", "speedscope", "--label", "k=v"], "no place for --label"),
])
def test_wrong_usage_is_explained(tmp_path, options, cause):
    assert cause in run("export", *options, stdin="a 1\n", status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
