"""The names that a recording carries are a stored format: docs/reference/recordings.md."""

import struct

import pytest

from support import ROOT, fold, run
from support.perfdata import Event, PerfData
from support.recorder import amount, names_section

FIXTURE = ROOT / "tests/data/recording-v1/perf.data"
APP, BUILD_ID = "/nowhere/app", "ab" * 20


def test_a_recording_of_format_1_opens_whole():
    """Of `tracesym record --wall work waits=100`, by an ordinary user. See the README there."""
    assert run("fold", "--strict", "--event", "cpu-clock", FIXTURE).stderr == ""
    assert sum(fold("--event", "cpu-clock", "--weight", "samples", FIXTURE).values()) == 99
    assert amount(fold(FIXTURE), ";waiter;long_wait;") == pytest.approx(103.969e6, rel=0.01)
    assert amount(fold(FIXTURE), ";waiter;hot;inlined_loop;") == pytest.approx(100e6, rel=0.1)
    assert amount(fold("--lines", FIXTURE), "work.c:36") > 80e6


def recording(section):
    data = PerfData(Event())
    data.comm(10, "app")
    data.mmap(10, 0x1000, 0x1000, APP, build_id=BUILD_ID)
    data.mmap(10, 0x8000, 0x1000, "//anon", build_id=None)
    for time, address in enumerate([0x1010, 0x1020, 0x8000, 0x8000], 2_000_000_000):
        data.sample(10, user=[address], time=time)
    data.features[200] = section
    return data


TABLES = {
    f"id:{BUILD_ID}:{APP}": [
        (0x10, 0x400000, 4, 0, 0, "", [("_Z5inneri", "a.cc", 3), ("outer", "a.cc", 9)]),
        (0x20, 0x400000, 8, 0, 0, "stripped", [])],
    "jit:10": [(0x8000, 0, 0, 2_000_000_002, 2_000_000_002, "", [("early", "", 0)]),
               (0x8000, 0, 0, 2_000_000_003, 2_000_000_003, "", [("late", "", 0)])],
}


def test_a_section_written_from_the_manual_is_read(tmp_path):
    recording(names_section(TABLES)).write(tmp_path / "perf.data")
    assert fold(tmp_path / "perf.data") == {("app", "outer", "inner"): 1, ("app", "early"): 1,
                                            ("app", "app+0x400018"): 1, ("app", "late"): 1}


@pytest.mark.parametrize("damage, cause", [
    (lambda section: section[:-5], "cut off or damaged"),
    (lambda section: section[:8] + struct.pack("<Q", 2) + section[16:], "needs a later tracesym"),
])
def test_a_section_that_cannot_be_read_is_reported(tmp_path, damage, cause):
    recording(damage(names_section(TABLES))).write(tmp_path / "perf.data")
    done = run("fold", tmp_path / "perf.data")
    assert cause in done.stderr and "outer" not in done.stdout
    run("fold", "--strict", tmp_path / "perf.data", status=2)
