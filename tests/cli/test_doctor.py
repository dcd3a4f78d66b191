"""doctor and dump, on a recording whose faults are known."""

import json
import re

import pytest

from support import RECORDED, SYSROOT, run, tool
from support.perfdata import Event, PerfData

APP = SYSROOT / "tmp/demo/app/app"
BASE, GONE_BASE = 0x5000_0000, 0x7000_0000
GONE_ID = "ab" * 20
PAST_PROLOGUE, PAST_FIRST_CALL = 4, 0x26  # in fct_b() and main(), as objdump shows


@pytest.fixture(scope="module")
def functions():
    return {fields[2]: BASE + int(fields[0], 16)
            for fields in map(str.split, tool("nm", "--defined-only", APP).splitlines())}


@pytest.fixture(scope="module")
def recording(tmp_path_factory, functions):
    """Of 100 samples 7 end in a missing library, 3 have a stray caller and 10 hit the depth limit.
    25 more were lost."""
    leaf, caller = functions["fct_b"] + PAST_PROLOGUE, functions["main"] + PAST_FIRST_CALL
    data = PerfData(Event(max_stack=4))
    data.comm(10, "app\x1b[2J", is_exec=True)
    data.mmap(10, BASE, 0x2000, APP)
    data.mmap(10, GONE_BASE, 0x1000, "/gone/lib\x1bgone.so", offset=0x3000, build_id=GONE_ID)
    for count, stack in [(80, [leaf, caller]), (7, [GONE_BASE + 0x10, caller]),
                         (3, [leaf, 0x1234, caller]), (10, [leaf] + [caller] * 3)]:
        for _ in range(count):
            data.sample(10, stack)
    data.lost(25)
    return data.write(tmp_path_factory.mktemp("doctor") / "perf.data")


def test_json_has_the_known_shares(recording):
    report = json.loads(run("doctor", "--json", recording).stdout)
    assert (report["verdict"], report["samples"], report["frames"]) == ("fair", 100, 223)
    assert report["named_leaves"] == {"count": 93, "percent": 93}
    assert report["named_frames"]["count"] == 213
    assert report["truncated"] == {"count": 10, "percent": 10}
    assert report["lost"] == {"count": 25, "percent": 20}
    assert {item["reason"]: item["count"] for item in report["findings"]} == {
        "depth-limit": 10, "stray-chain": 3, "lost": 25}
    assert report["unverified"] == []

    gone, stray = report["unnamed"]
    assert (gone["reason"], gone["samples"], gone["build_id"]) == ("file-not-found", 7, GONE_ID)
    assert any(place.startswith("/gone/") for place in gone["tried"])
    assert (stray["reason"], stray["samples"], stray["leaves"]) == ("no-mapping", 3, 0)


def test_text_gives_causes_and_remedies(recording):
    text = run("doctor", recording).stdout
    assert re.search(r"Leaves named +93\.0% +\(93 of 100\)", text)
    for part in [GONE_ID, "lib\\x1bgone.so", "perf_event_max_stack", "-fno-omit-frame-pointer",
                 "perf record -m"]:
        assert part in text


def test_maps_that_fit_no_address_are_not_taken_for_a_broken_chain(tmp_path):
    folder = RECORDED / "lttng-kernel-synthetic"
    (tmp_path / "maps").write_text(
        re.sub(r" 00001000 (.*/app/app)", r" 00900000 \1", (folder / "pie.maps").read_text()))
    report = run("doctor", "--json", folder / "pie.bt2.txt", "--sysroot", SYSROOT,
                 "--maps", tmp_path / "maps").stdout
    [loss] = [loss for loss in json.loads(report)["unnamed"] if loss["reason"] == "outside-file"]
    assert "--maps of that run" in loss["remedy"]


@pytest.mark.parametrize("option, share", [
    ("--max-unnamed", 7), ("--max-truncated", 10), ("--max-lost", 20)])
def test_a_limit_fails_only_above_it(recording, option, share):
    assert run("doctor", option, f"{share}%", recording).stderr == ""
    assert option in run("doctor", option, share - 0.01, recording, status=1).stderr


def test_other_commands_end_with_one_line_that_points_to_doctor(recording):
    line, = run("fold", recording).stderr.splitlines()
    for part in ["4.5% of frames unnamed", "10.0% of stacks cut short", "25 samples lost",
                 "tracesym doctor"]:
        assert part in line
    assert run("fold", "--quiet", recording).stderr == ""


def test_a_sound_profile_is_good_and_gets_no_warning():
    assert run("doctor", stdin="main;a 1\n").stdout.startswith("Verdict: good\n")
    assert run("fold", stdin="main;a 1\n").stderr == ""


def test_dump_prints_every_record_with_names(recording, functions):
    text = run("dump", "--lines", recording).stdout
    assert len([line for line in text.splitlines() if not line.startswith("\t")]) == 104
    assert re.search(rf"\t{functions['fct_b'] + PAST_PROLOGUE:#x} fct_b \(app\) \S*app\.c:22\n",
                     text)
    assert text.count("\t[truncated]\n") == 10


def test_dump_json_gives_the_reason_for_a_missing_name(recording):
    records = [json.loads(line) for line in run("dump", "--json", recording).stdout.splitlines()]
    assert [record["type"] for record in records] == (
        ["name", "map", "map"] + ["sample"] * 100 + ["loss"])
    unnamed, named = records[83]["frames"]
    assert (unnamed["address"], unnamed["reason"]) == (hex(GONE_BASE + 0x10), "file-not-found")
    assert named["function"] == "main"


@pytest.mark.parametrize("command", ["fold", "top", "dump", "doctor", "ps", "image"])
def test_names_send_no_control_codes(recording, command):
    done = run(command, recording)
    assert "\x1b" not in done.stdout + done.stderr
