"""pprof's labels and the fields of tracepoints: --tag, --by tag:KEY and --weight field:NAME."""

import os
import re
from collections import Counter

import pytest
from support import PROGRAMS, fold, need_perf, run, tool, unavailable
from support.lttng import event
from support.perf import samples
from support.pprof import decode, encode, go_pprof
from support.profiles import json_lines
from support.tracepoints import FORMAT, recording

LABELLED = """
sample_type { type: "cpu" unit: "nanoseconds" }
function { id: 1 name: "serve" } location { id: 1 line { function_id: 1 } }
sample { location_id: 1 value: 1 label { key: "route" str: "/a" } label { key: "user" str: "ann" } }
sample { location_id: 1 value: 2 label { key: "user" str: "ann" } label { key: "route" str: "/a" } }
sample { location_id: 1 value: 4 label { key: "route" str: "/b" } label { key: "thread" str: "t" }
         label { key: "wait" num: 16 num_unit: "milliseconds" } }
sample { location_id: 1 value: 8 }
"""


def total(*args, **options):
    return sum(fold(*args, **options).values())


def by(grouping, *args, key="value", **options):
    [table] = json_lines("top", "--json", "--by", grouping, *args, **options)
    return {row[key]: row["total"] for row in table["rows"]}


@pytest.mark.parametrize("tags, expected", [
    (["route=/a"], 3), (["route=/a", "route=/b"], 7), (["route=/*", "user=ann"], 3),
    (["wait=0x10"], 4), (["thread=t"], 4),
])
def test_labels_choose_samples(tags, expected):
    assert total(*(f"--tag={tag}" for tag in tags), stdin=encode(LABELLED)) == expected


def test_labels_group_and_weigh_samples():
    profile = encode(LABELLED)
    assert by("tag:route", stdin=profile) == {"/a": 3, "/b": 4, None: 8}
    assert "[none]" in run("top", "--by", "tag:route", stdin=profile).stdout
    assert "16.0 ms" in run("top", "--weight", "field:wait", stdin=profile).stdout
    assert "route=/a user=ann" in run("dump", stdin=profile).stdout


@pytest.mark.parametrize("options, cause", [
    (["--tag", "rout=/a"], "there are route, user, thread, wait"),
    (["--tag", "route"], "KEY=VALUE"),
    (["--tag", "route=/z"], "no samples match --tag"), (["--by", "tag:x"], "field 'x'"),
    (["--weight", "field:route"], "no number"), (["--by", "cpu"], "--sample-cpu"),
])
def test_a_choice_that_cannot_work_says_why(options, cause):
    assert cause in run("top", *options, stdin=encode(LABELLED), status=2).stderr


def test_an_export_keeps_labels(tmp_path):
    rows = json_lines("export", "--to", "ndjson", "--label", "user=bo", stdin=encode(LABELLED))
    assert sorted((row["value"], row["labels"]) for row in rows) == [
        (3, {"route": "/a", "user": "bo"}), (4, {"route": "/b", "user": "bo", "wait": "16"}),
        (8, {"user": "bo"})]
    (tmp_path / "in.pb").write_bytes(encode(LABELLED))
    run("export", tmp_path / "in.pb", "-o", tmp_path / "out.pb.gz")
    ours, theirs = (sorted(go_pprof("-tags", tmp_path / name).split())
                    for name in ("out.pb.gz", "in.pb"))
    assert ours == theirs and "16ms" in ours
    assert decode(tmp_path / "out.pb.gz").count("\nsample {") == 3


def test_a_heap_profile_from_go_keeps_its_sample_types(tmp_path):
    tool("go", "run", PROGRAMS / "pprof_profiled.go", tmp_path / "cpu", tmp_path / "heap")
    run("export", tmp_path / "heap", "-o", tmp_path / "out.pb.gz")

    def sums(path):
        text = go_pprof("-raw", path)
        rows = re.findall(r"^ *(\d+) +(\d+) +(\d+) +(\d+):", text, re.MULTILINE)
        types = text.split("Samples:\n")[1].splitlines()[0].replace("[dflt]", "")
        return types, [sum(map(int, column)) for column in zip(*rows)]
    assert sums(tmp_path / "out.pb.gz") == sums(tmp_path / "heap")
    assert by("tag:bytes", tmp_path / "out.pb.gz")[str(1 << 20)] >= 1 << 20


@pytest.mark.parametrize("form", [{}, {"pipe": True}, {"big_endian": True}, {"deferred": True}])
def test_the_fields_of_a_tracepoint(form):
    trace = {"stdin": recording(**form)}
    assert samples(**trace)[1]["tags"] == {"status": -2, "path": "/b c", "bytes_req": 20,
                                           "ptr": "0xabc", "comm": "app", "addr": "7f01"}
    assert by("tag:path", "--weight", "field:bytes_req", **trace) == {"/a": 100, "/b c": 23}
    assert total("--tag", "status=-2", **trace) == len(samples("--tag", "status=-2", **trace)) == 1


def test_fields_in_dump_and_as_weights():
    assert " status=-2 path=/b c bytes_req=20 ptr=0xabc" in run("dump", stdin=recording()).stdout
    assert "123 B" in run("top", "--weight", "field:bytes_req", stdin=recording()).stdout
    assert "left out 1 sample" in run("top", "--weight", "field:status", stdin=recording(),
                                      status=2).stderr
    assert by("cpu", key="cpu", stdin=recording()) == {0: 2, 1: 1}


@pytest.mark.parametrize("old, new, cause", [
    ("ID: 77", "ID: 78", "lacks its format"), ("comm[4]", "comm[4", "damaged"),
    ("offset:8;", "offset:-8;", "damaged")])
def test_a_bad_format_costs_only_the_fields(old, new, cause):
    done = run("dump", stdin=recording(text=FORMAT.replace(old, new)))
    assert done.stdout.count("web:request") == 3 and done.stderr.count(cause) == 1


def test_the_fields_of_lttng_events():
    task = {"vpid": 7, "vtid": 7, "ip": 0x1000}
    text = "".join(event(when, "app:alloc", task, size=size, list=[1, 2], kind=kind)
                   for when, (size, kind) in enumerate([(5, "a, b"), (7, r"q\"t"), (9, "a, b")], 1))
    assert by("tag:kind", "--weight", "field:size", stdin=text) == {"a, b": 14, 'q"t': 7}
    assert samples(stdin=text)[0]["tags"]["size"] == 5


def test_kmalloc_totals_equal_sums_over_perf_script(tmp_path):
    need_perf(kernel=True)
    if os.geteuid() != 0:
        unavailable("tracepoints need root")
    # perf mounts tracefs where it finds none, so it gets a namespace of its own.
    perf = ["unshare", "--mount", "perf"]
    path = tmp_path / "perf.data"
    tool(*perf, "record", "-NB", "--no-bpf-event", "-e", "kmem:kmalloc", "-o", path, "ls", "/usr")
    expected = Counter()
    for asked, given in re.findall(r"bytes_req=(\d+) bytes_alloc=(\d+)",
                                   tool(*perf, "script", "-i", path)):
        expected[given] += int(asked)
    assert by("tag:bytes_alloc", "--weight", "field:bytes_req", path) == expected != {}
