"""Repeated samples of a perf recording are summed before they are resolved. The result must be
that of the ordered stream, which a choice by time asks for."""

import json
import random
from collections import Counter

import pytest

from support import RECORDED, SYSROOT, fold, perfdata, run
from support.jitdump import JitDump
from support.perfdata import Event, PerfData

pytestmark = pytest.mark.threads

KERNEL = 0xffffffff81000000
ALL_TIME = ["--time", "0,"]


def results(path, *options):
    """All that is said of the stacks, their order of first sight, their times and their health."""
    commands = [["fold", "--event", "all"], ["doctor", "--json"], ["export", "--to", "pprof"],
                ["export", "--to", "speedscope"]]
    done = [run(*command, *options, path, text=False) for command in commands]
    assert done[0].returncode == 0, done[0].stderr
    return [(each.returncode, each.stdout, each.stderr) for each in done]


def assert_as_ordered(path, *options):
    ordered = results(path, *ALL_TIME, "--jobs", 1, *options)
    assert json.loads(ordered[1][1]) and ordered[2][1]
    for jobs in 1, 3:
        assert results(path, "--jobs", jobs, *options) == ordered


def change_something(data, dice, pid):
    other = dice.randrange(1, 6)
    dice.choice([
        lambda: data.mmap(pid, 0x1000, 0x1000, f"/no/{dice.randrange(3)}"),
        lambda: data.comm(pid, f"name{dice.randrange(3)}", is_exec=dice.random() < 0.5),
        lambda: data.fork(pid, other),
        lambda: data.exit(pid),
        lambda: data.ksymbol(KERNEL, 0x100, f"bpf_prog_{other}", unregister=other == 1),
        lambda: data.sample(other, [0x1010, 0x1020], tid=pid),  # the fork was lost
        lambda: data.sample(pid, [0x1010, 0x1020], time=data.now - 10**7),  # too late
        lambda: data.sample(pid, kernel=[KERNEL + 8], cookie=7),
        lambda: data.deferred_chain(pid, 7, [0x1030, 0x1040]),
        lambda: data.auxtrace(data.records[-1] * 3),  # only looks like records
        lambda: data.lost(3),
        data.finish_round,
    ])()


def busy_machine(seed, count, **options):
    """Few chains, whose meaning changes all the time."""
    dice = random.Random(seed)
    data = PerfData(Event(), Event("faults", config=2), **options)
    for pid in range(1, 6):
        data.comm(pid, "app")
        data.mmap(pid, 0x1000, 0x1000, "/no/a")
    for _ in range(count):
        pid = dice.randrange(1, 6)
        if dice.random() < 0.01:
            change_something(data, dice, pid)
        data.sample(pid, [0x1010 + dice.randrange(2)] + [0x1020] * dice.choice([1, 30]),
                    [KERNEL + 8] * dice.randrange(2), period=dice.randrange(1, 100),
                    event=dice.randrange(2), time=data.now - dice.randrange(3000))
        data.now += 1000
    return data


@pytest.mark.parametrize("form", ["file", "pipe", "packed", "big-endian", "cut"])
def test_a_busy_machine_gives_what_the_stream_gives(form, tmp_path):
    data = busy_machine(form, 40_000 if form in ("file", "packed") else 8000,
                        big_endian=form == "big-endian")
    if form == "packed":
        plain = fold("--event", "all", data.write(tmp_path / "plain.data"))
        data.compress(30_000)
        data.records.insert(len(data.records) // 2, data.pack("IHH", 82, 0, 8))  # FINISHED_INIT
        assert fold("--event", "all", "--jobs", 3, data.write(tmp_path / "packed.data")) == plain
    path = data.write(tmp_path / "perf.data", pipe=form == "pipe", killed=form == "cut")
    if form == "cut":
        path.write_bytes(path.read_bytes()[:-20])
    assert_as_ordered(path)


@pytest.mark.parametrize("path", [RECORDED / f"perf/{name}.perf.data" for name in
                                  ("multi", "pie", "data-mmaps")], ids=lambda path: path.name)
def test_real_recordings_give_what_the_stream_gives(path):
    assert results(path, "--sysroot", SYSROOT) == results(path, "--sysroot", SYSROOT, *ALL_TIME)


def test_one_chain_follows_its_mapping_and_its_thread_s_name(tmp_path):
    data = PerfData()
    expected = Counter()
    for step, (name, file) in enumerate([("a", "x"), ("a", "y"), ("b", "y"), ("a", "x")], 1):
        data.comm(1, name)
        data.mmap(1, 0x1000, 0x1000, f"/no/{file}")
        for period in range(1, 50):
            data.sample(1, [0x1010], period=period * step)
            expected[name, f"{file}+0x10"] += period * step
    assert fold(data.write(tmp_path / "perf.data")) == expected


def test_a_depth_is_no_limit_once_a_chain_has_passed_it(tmp_path):
    data = PerfData()
    data.mmap(1, 0x1000, 0x1000, "/no/a")
    for depth in [127] * 5 + [130] + [127] * 7:
        data.sample(1, [0x1010] * depth)
    counts = {(len(stack), "[truncated]" in stack): count
              for stack, count in fold(data.write(tmp_path / "perf.data")).items()}
    assert counts == {(129, True): 5, (131, False): 1, (128, False): 7}


def test_jit_code_is_named_by_the_time_of_each_sample(tmp_path):
    second = 10**9
    dump = JitDump(1)
    dump.load(0x5000, 0x100, "early", time=1 * second)
    dump.load(0x5000, 0x100, "late", time=20 * second)
    path = dump.write(tmp_path / "jit-1.dump")
    data = PerfData(Event(flags=perfdata.SAMPLE_ID_ALL | 1 << 25))
    data.comm(1, "vm", is_exec=True)
    data.mmap(1, 0x9000, 0x1000, path, inode=path.stat().st_ino, device=path.stat().st_dev)
    data.mmap(1, 0x5000, 0x1000, "//anon")
    for time in [*range(5, 10), *range(30, 37)]:
        data.sample(1, [0x5010], time=time * second)
    recording = data.write(tmp_path / "perf.data")
    assert fold(recording) == {("vm", "early"): 5, ("vm", "late"): 7}
    assert_as_ordered(recording)


def test_more_chains_than_the_table_holds(tmp_path):
    count = 110_000
    data = PerfData(Event(fields=perfdata.IP | perfdata.TID | perfdata.TIME))
    data.mmap(1, 0, 1 << 20, "/no/a")
    head = data.pack("IHH", perfdata.SAMPLE, perfdata.IN_USER, 32)
    data.records += [head + data.pack("QiiQ", index // 4 % count + 1, 1, 1, data.now + index)
                     for index in range(5 * count)]
    stacks = fold(data.write(tmp_path / "perf.data"))
    assert stacks == {(":1", f"a+{index + 1:#x}"): 8 if index < count // 4 else 4
                      for index in range(count)}


def test_more_repeats_than_wait_for_a_timeline(tmp_path):
    data = PerfData(Event(fields=perfdata.IP | perfdata.TID | perfdata.TIME))
    data.mmap(1, 0, 1 << 20, "/no/a")
    head = data.pack("IHH", perfdata.SAMPLE, perfdata.IN_USER, 32)
    data.records += [head + data.pack("QiiQ", index // 50_000 % 7 + 1, 1, 1, data.now + index // 3)
                     for index in range(600_000)]
    command = ["export", "--to", "speedscope", data.write(tmp_path / "perf.data")]
    assert run(*command).stdout == run(*command, *ALL_TIME).stdout
