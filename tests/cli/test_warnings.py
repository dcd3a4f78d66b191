"""The closing warning comes only when it matters, and a remedy mends what it is given for."""

import json

import pytest

from support import SYSROOT, fold, run, tool
from support.perfdata import Event, PerfData

APP = SYSROOT / "tmp/demo/app/app"
BASE, OTHER_BASE = 0x5000_0000, 0x7000_0000
PAST_PROLOGUE, PAST_FIRST_CALL = 4, 0x26  # in fct_b() and main(), as objdump shows


def address_of(program, name):
    return next(BASE + int(line.split()[0], 16)
                for line in tool("nm", program).splitlines() if line.endswith(f" {name}"))


def recording(folder, strays, library="/gone/lib.so", lost=0, depth=1):
    """1,000 samples, of which `strays` end in a library that gives no names."""
    data = PerfData(Event())
    data.mmap(10, BASE, 0x2000, APP)
    data.mmap(10, OTHER_BASE, 0x2000, library, build_id="ab" * 20)
    callers = [address_of(APP, "main") + PAST_FIRST_CALL] * depth
    named = address_of(APP, "fct_b") + PAST_PROLOGUE
    for count, leaf in [(1000 - strays, named), (strays, OTHER_BASE + 0x1100)]:
        for _ in range(count):
            data.sample(10, [leaf, *callers])
    if lost:
        data.lost(lost)
    return data.write(folder / "perf.data")


def report(*args):
    return json.loads(run("doctor", "--json", *args).stdout)


@pytest.mark.parametrize("command", [["fold"], ["top"], ["export", "--to", "ndjson"],
                                     ["flame", "-o", "-"]], ids=str)
@pytest.mark.parametrize("faults, verdict", [
    ({"strays": 1}, "good"), ({"strays": 49, "lost": 10}, "good"), ({"strays": 50}, "fair"),
    ({"strays": 0, "lost": 100}, "fair")], ids=str)
def test_the_warning_follows_the_verdict(tmp_path, command, faults, verdict):
    path = recording(tmp_path, **faults)
    assert report(path)["verdict"] == verdict
    assert len(run(*command, path).stderr.splitlines()) == (verdict != "good")


def test_a_refused_file_is_warned_of_whatever_it_costs(tmp_path):
    path = recording(tmp_path, 1, library=SYSROOT / "tmp/demo/app/libwork.so")
    assert report(path)["verdict"] == "good"
    last = run("fold", path).stderr.splitlines()[-1]
    assert "libwork.so" in last and "tracesym doctor" in last


def test_the_warning_gives_the_share_that_spoils_the_verdict(tmp_path):
    assert "80.0% of leaves and 2.0% of frames unnamed" in run(
        "fold", recording(tmp_path, 800, depth=39)).stderr


def test_a_failed_check_mentions_any_gap(tmp_path):
    assert "unnamed" in run("check", recording(tmp_path, 1), "absent", status=1).stderr


def test_one_stray_caller_does_not_ask_for_maps(tmp_path):
    data = PerfData(Event())
    data.mmap(10, BASE, 0x2000, APP)
    data.sample(10, [address_of(APP, "fct_b") + PAST_PROLOGUE, 0x1234,
                     address_of(APP, "main") + PAST_FIRST_CALL])
    loss, = report(data.write(tmp_path / "perf.data"))["unnamed"]
    assert loss["reason"] == "no-mapping" and "--maps" not in loss["remedy"]


def test_code_without_a_symbol_is_mended_by_its_remedy(tmp_path):
    def record(body):
        source = tmp_path / "app.s"
        source.write_text(".text\n.globl start\n.type start, %function\nstart: .skip 16\n"
                          f".size start, 16\n{body}\n")
        app = tmp_path / "app"
        tool("gcc", "-g", "-nostdlib", "-shared", source, "-o", app)
        data = PerfData(Event())
        data.mmap(10, BASE, 0x2000, app, build_id=tool("readelf", "-n", app).split()[-1])
        data.sample(10, [address_of(app, "start") + 20])
        return data.write(tmp_path / "perf.data")

    loss, = report(record(".skip 16"))["unnamed"]
    assert ".type and .size" in loss["remedy"] and "debug" not in loss["remedy"]
    stack, = fold(record(".type loop, %function\nloop: .skip 16\n.size loop, 16"))
    assert stack[-1] == "loop"
