"""The events off-cpu and wall, against the times that the program itself has measured."""

import json
import struct
import time

import pytest

from support import fold, need_perf, run, tool
from support.perfdata import RAW, SAMPLE_ID_ALL, USUAL_FIELDS, Event, PerfData
from support.recorder import amount


def check_waiter(path, printed, has_all_stacks):
    long_wait, life = (int(word) * 1000 for word in printed.split())
    stacks = fold("--thread", "other", path)
    assert amount(stacks, ";waiter;long_wait;") == pytest.approx(long_wait, rel=0.1)
    waits = fold("--event", "off-cpu", "--thread", "other", path)
    assert all(stack[-1] in ("[blocked]", "[preempted]") for stack in waits)
    assert amount(waits, ";short_waits;") + amount(waits, ";[unknown stack];") >= 150e6
    if has_all_stacks:
        assert amount(waits, ";short_waits;") >= 150e6
    return life


def life_of_last_thread(path):
    """From the kernel's own records of its fork and its exit."""
    records = list(map(json.loads, run("dump", "--json", path).stdout.splitlines()))
    fork = [record for record in records if record["type"] == "fork"][-1]
    end, = (r["time"] for r in records if r["type"] == "exit" and r["tid"] == fork["tid"])
    return fork["tid"], end - fork["time"]


@pytest.mark.parametrize("flags", ["-O2", "-O0"])
def test_a_threads_frames_add_up_to_its_life(user, flags):
    done = user.record("--wall", user.build(flags), "waits=150")
    measured = check_waiter(user.data, done.stdout, user.is_root)
    tid, life = life_of_last_thread(user.data)
    stacks = fold("--thread", tid, user.data)
    assert sum(stacks.values()) == pytest.approx(life, rel=0.001) and life >= measured
    running = sum(value for stack, value in stacks.items() if stack[-1] == "inlined_loop")
    assert running == pytest.approx(150e6, rel=0.25)
    assert "long_wait [blocked]" in done.stderr


def test_preempted_is_told_from_blocked(user):
    cpu = tool("sh", "-c", "taskset -cp $$").split()[-1].replace("-", ",").split(",")[0]
    user.record("--wall", "taskset", "-c", cpu, user.build(), "threads=150")
    waits = fold("--event", "off-cpu", "--thread", "other", user.data)
    assert amount(waits, ";[preempted];") > 200e6 > 10 * amount(waits, ";[blocked];")


def test_a_wait_that_outlasts_the_recording_counts(user):
    process = user.start(user.build(), "sleeper", "ready", "input")
    time.sleep(0.2)
    user.record("--wall", "--pid", process.pid, "--duration", 0.3)
    stacks = fold(user.data)
    whole = sum(stacks.values())
    assert amount(stacks, ";sleeper;long_wait;") == pytest.approx(whole / 2, rel=0.02)
    assert amount(stacks, ";main;") == pytest.approx(whole / 2, rel=0.02) and whole >= 600e6


def test_untouched_pages_do_not_cut_a_wait_short(user):
    user.record("--wall", user.build(), "buffer=200")
    assert amount(fold(user.data), ";main;behind_buffer;") >= 200e6


def test_after_sigkill_a_wait_under_way_counts(me):
    recorder = me.start(me.program, "record", "--wall", me.build(), "ready", "input")
    time.sleep(1.2)
    recorder.kill()
    recorder.stdin.close()
    assert amount(fold(me.data), ";main;") > 500e6


def test_time_with_lost_switches_goes_to_no_stack(tmp_path):
    data = PerfData(Event("context-switches", config=3, flags=SAMPLE_ID_ALL | 1 << 26))
    data.comm(10, "app", is_exec=True, time=10**9)
    data.sample(10, user=[0x1000], time=10**9 + 9)
    data.with_trailer(14, b"", 1 << 13, 10, time=10**9 + 10)
    data.lost(2, time=10**9 + 500)
    data.with_trailer(14, b"", 0, 10, time=10**9 + 1000)
    data.write(tmp_path / "perf.data")
    assert fold("--event", "wall", tmp_path / "perf.data") == {
        ("app", "[unknown stack]", "[running]"): 10, ("app", "[unknown stack]", "[lost]"): 990}
    health = json.loads(run("doctor", "--json", "--event", "wall", tmp_path / "perf.data").stdout)
    assert health["time"]["no_stack_percent"] == 100 and health["verdict"] != "good"


def test_wall_time_is_not_compared_with_cpu_time(me):
    me.record("--wall", me.build(), "spin=20")
    me.record("./work", "spin=20")
    assert "unlike times" in run("diff", cwd=me.folder, status=2).stderr
    run("diff", "--event", "cpu-clock", cwd=me.folder)


def test_timelines_draw_a_wait_at_its_length(me):
    done = me.record("--wall", me.build(), "waits=100")
    events = json.loads(run("export", "--to", "trace-event", "--thread", "other", me.data).stdout)
    events = events["traceEvents"]
    drawn = sum(event["dur"] for event in events if event.get("name") == "long_wait")
    assert drawn == pytest.approx(int(done.stdout.split()[0]), rel=0.1)


def record_with_perf(me, *options):
    need_perf(kernel=True)
    return tool("perf", "record", "-qN", "--no-bpf-event", "-o", me.data,
                "--call-graph", "dwarf", "-m", "8M", *options, "--", me.build(), "waits=150")


def test_perfs_switches_give_time_and_keep_their_count(me):
    printed = record_with_perf(me, "-e", "context-switches", "-c", 1, "--switch-events")
    check_waiter(me.data, printed, has_all_stacks=True)
    counted = fold("--event", "context-switches", me.data)
    assert sum(counted.values()) == len(tool("perf", "script", "-i", me.data, "-G", "-F",
                                             "tid").splitlines())


def test_switches_that_do_not_pair_up_give_no_time(me):
    record_with_perf(me, "-e", "context-switches", "-c", 1, "--sample-cpu")
    done = run("fold", me.data)
    assert "give perf record --switch-events" in done.stderr and "[waiting]" not in done.stdout
    assert 150 <= amount(fold(me.data), ";short_waits;") < 1000


def machine_with_two_threads(event):
    """One CPU. In ms: a runs 0-10 and 40-50, b runs 10-15, and nothing runs between."""
    data = PerfData(event)
    for pid, name in (10, "a"), (20, "b"):
        data.comm(pid, name, time=0)
    for at, leaver, state, comer in (0, 0, 0, 10), (10, 10, 256, 20), (15, 20, 1, 0), \
            (40, 0, 0, 10), (50, 10, 1, 0):
        raw = struct.pack("<8x16xiiq16xii4x", leaver, 120, state, comer, 120)
        data.sample(leaver, user=[0x1000], time=(1000 + at) * 10**6, raw=raw)
    return data


def waits_by_cause(path):
    return {(stack[0], stack[-1]): value // 10**6 for stack, value in fold(path).items()}


def test_the_schedulers_tracepoint_pairs_up_by_its_fields(tmp_path):
    event = Event("sched:sched_switch", type=2, config=300, fields=USUAL_FIELDS | RAW)
    machine_with_two_threads(event).write(tmp_path / "perf.data")
    assert waits_by_cause(tmp_path / "perf.data") == {
        ("a", "[preempted]"): 30, ("b", "[waiting]"): 10, ("b", "[blocked]"): 35}


def test_a_whole_machines_switches_pair_up_by_cpu(tmp_path):
    machine_with_two_threads(Event("context-switches", config=3)).write(tmp_path / "perf.data")
    stacks = fold(tmp_path / "perf.data")
    assert (amount(stacks, ";a;"), amount(stacks, ";b;")) == (30e6, 45e6)
    assert amount(stacks, ";b;[unknown stack];") == 10e6
