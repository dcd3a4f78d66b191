"""What perf maps and jitdump files say, in recordings that are written by hand."""

import json
import struct

import pytest

from support import fold, run
from support.jitdump import V8_PADDING, JitDump
from support.modules import BASE, PID, Named, with_samples
from support.perf import samples
from support.perfdata import REGS_USER, STACK_USER, USUAL_FIELDS, Event, PerfData

MS = 1_000_000
START = 100_000 * MS


def jit_trace(folder, offsets, dump=None):
    data = PerfData()
    if dump:
        data.mmap(PID, BASE - 0x1000, 0x1000, dump)
    data.mmap(PID, BASE, 0x10000, "//anon", offset=BASE)
    return with_samples(data, folder / "perf.data", [BASE + offset for offset in offsets])


def write_map(root, text, pid=PID):
    (root / "tmp").mkdir(exist_ok=True)
    (root / f"tmp/perf-{pid}.map").write_text(text)


def started(dump=None, ahead=0, data=None):
    """A process that maps its jitdump at START. The recording's clock is `ahead` of the dump's."""
    data = data or PerfData()
    data.comm(PID, "vm", is_exec=True, time=START + ahead - MS)
    if dump:
        data.mmap(PID, BASE - 0x1000, 0x1000, "/" + dump.name, time=START + ahead)
    data.mmap(PID, BASE, 0x100000, "//anon", offset=BASE, time=START + ahead + 1)
    return data


def leaves(folder, data, *args):
    """The sum of the periods for each leaf, which must be the same from a snapshot."""
    trace = data.write(folder / "perf.data")
    stacks = fold(trace, "--sysroot", folder, *args)
    run("snapshot", trace, "--sysroot", folder, "-o", folder / "saved")
    assert fold(trace, "--snapshot", folder / "saved", *args) == stacks
    return {stack[-1]: weight for stack, weight in stacks.items()}


def test_a_jit_map_names_anonymous_code(tmp_path):
    write_map(tmp_path, f"{BASE + 0x100:x} 20 JS:*spin /my app/a.js:1:14\r\nnonsense\n"
                        f"{BASE:#x} 0x10 int java.lang.String.hashCode()")
    named = Named(jit_trace(tmp_path, [0x11F, 0, 0x120]), "--sysroot", tmp_path)
    assert named.functions[:2] == ["JS:spin /my app/a.js:1:14", "int java.lang.String.hashCode()"]
    assert named.diagnosis()["reason"] == "no-symbol" and "line 2" in named.warnings


def test_only_the_reused_part_of_a_jit_range_is_ambiguous(tmp_path):
    rows = [(0, 0x100, "wide"), (0x10, 0x10, "wide"), (0x40, 0x10, "narrow"), (0xF0, 0x20, "late")]
    write_map(tmp_path, "".join(f"{BASE + at:x} {size:x} {name}\n" for at, size, name in rows))
    named = Named(jit_trace(tmp_path, [0x18, 0x50, 0x100, 0x40, 0xFF]), "--sysroot", tmp_path)
    assert named.functions[:3] == ["wide", "wide", "late"]
    assert not {"wide", "narrow", "late"} & set(named.functions[3:])
    assert named.diagnosis()["reason"] == "ambiguous"


def test_a_missing_jit_map_comes_with_the_options_that_write_one(tmp_path):
    diagnosis = Named(jit_trace(tmp_path, [0]), "--sysroot", tmp_path).diagnosis()
    assert f"perf-{PID}.map" in diagnosis["cause"] and "--perf-basic-prof" in diagnosis["remedy"]


@pytest.mark.parametrize("order", "<>")
def test_a_jitdump_is_read_up_to_a_cut(tmp_path, order):
    dump = JitDump(PID, order)
    dump.move(dump.load(BASE, 4, "compiled"), BASE, BASE + 0x80, 4)
    dump.load(BASE + 8, 4, "cut")
    dump.data = dump.data[:-6]
    dump.write(tmp_path / "jit-1.dump")
    named = Named(jit_trace(tmp_path, [3, 0x83, 8], "/jit-1.dump"), "--sysroot", tmp_path)
    assert named.functions[:2] == ["compiled", "compiled"] and named.functions[2] != "cut"
    assert "incomplete" in named.warnings


@pytest.mark.parametrize("ahead", [0, 7 * MS, -40_000 * MS, 3_600_000 * MS])
def test_an_address_has_the_function_of_its_time_whatever_the_clocks_difference(tmp_path, ahead):
    dump = JitDump(PID)
    dump.load(BASE, 0x40, "first", START + MS)
    second = dump.load(BASE + 0x10, 0x40, "second", START + 100 * MS)
    dump.move(second, BASE + 0x10, BASE + 0x200, 0x40, START + 200 * MS)
    dump.load(BASE, 0x40, "third", START + 300 * MS)
    data = started(dump.write(tmp_path / "jit-1.dump"), ahead)
    for period, (time, offset) in zip((1, 2, 4, 8, 16, 32, 64, 128), [
            (2, 0x20), (90, 0x20), (110, 0x20), (150, 0x210), (210, 0x210), (250, 0x20),
            (310, 0x20), (5000, 0x20)]):
        data.sample(PID, user=[BASE + offset], period=period, time=START + ahead + time * MS)
    assert leaves(tmp_path, data) == {"first": 3, "second": 4 + 16, "third": 64 + 128,
                                      "[anon]": 8 + 32}
    shown = samples(tmp_path / "perf.data", "--sysroot", tmp_path)
    assert [name in json.dumps(shown[i]) for i, name in
            [(1, "first"), (2, "second"), (6, "third")]] == [True] * 3


def test_a_sample_is_not_named_if_the_clocks_leave_doubt(tmp_path):
    dump = JitDump(PID)
    dump.load(BASE, 0x40, "first", START + MS)
    dump.load(BASE, 0x40, "second", START + 100 * MS)
    data = started(dump.write(tmp_path / "jit-1.dump"))
    # The first sample shows only that the recording's clock is at most 50 ms ahead.
    for period, time in (1, 51), (2, 120), (4, 160):
        data.sample(PID, user=[BASE], period=period, time=START + time * MS)
    assert leaves(tmp_path, data) == {"first": 1, "[anon]": 2, "second": 4}
    assert "-k mono" in Named(tmp_path / "perf.data", "--sysroot", tmp_path).diagnosis()["remedy"]


def test_the_times_of_a_cycle_counter_are_not_used(tmp_path):
    dump = JitDump(PID, flags=1)
    dump.load(BASE, 0x40, "first", START + MS)
    dump.load(BASE, 0x80, "second", START + 100 * MS)
    data = started(dump.write(tmp_path / "jit-1.dump"))
    data.sample(PID, user=[BASE], period=1, time=START + 2 * MS)
    data.sample(PID, user=[BASE + 0x40], period=2, time=START + 3 * MS)
    assert leaves(tmp_path, data) == {"[anon]": 1, "second": 2}


@pytest.mark.parametrize("padding, bias", [(0, 0), (V8_PADDING, 0x40)])
def test_lines_follow_their_function(tmp_path, padding, bias):
    dump = JitDump(PID, padding=padding)
    dump.lines(BASE, [(bias, 5, b"a.js"), (bias + 0x10, 6, b"\xff"), (bias + 0x50, 9, b"b.js")])
    dump.move(dump.load(BASE, 0x80, "JS:*f"), BASE, BASE + 0x100, 0x80)
    dump.load(BASE + 0x200, 0x80, "bare")
    data = started(dump.write(tmp_path / "jit-1.dump"))
    for period, offset in (1, 0xF), (2, 0x10), (4, 0x150), (8, 0x200):
        data.sample(PID, user=[BASE + offset], period=period, time=START + MS)
    found = {weight: name for name, weight in leaves(tmp_path, data, "--lines").items()}
    assert "a.js:5" in found[1] and "a.js:6" in found[2] and "b.js:9" in found[4]
    assert found[8] == "bare"


def test_the_junk_that_v8_writes_for_a_scripts_name_is_stepped_over(tmp_path):
    dump = JitDump(PID, padding=V8_PADDING)
    junk = b"W\xd7\xdb\x1b\0\0\0\0\x80\xa4\xff"
    dump.lines(BASE, [(0x40, 5, junk), (0x50, 6, b"inlined.js"), (0x60, 7, junk), (0x70, 8, junk)])
    dump.load(BASE, 0x80, "JS:*f /my/loop.js:1:14")
    data = started(dump.write(tmp_path / "jit-1.dump"))
    for offset in 0, 0x10, 0x20, 0x30:
        data.sample(PID, user=[BASE + offset], time=START + MS)
    assert {name.split()[-1] for name in leaves(tmp_path, data, "--lines")} == \
        {"(loop.js:5)", "(inlined.js:6)", "(loop.js:7)", "(loop.js:8)"}


def test_v8s_offsets_into_bytecode_give_no_lines(tmp_path):
    dump = JitDump(PID, padding=V8_PADDING)
    dump.lines(BASE, [(0x40, 5, b"a.js")])
    dump.load(BASE, 0x80, "JS:^f")
    data = started(dump.write(tmp_path / "jit-1.dump"))
    data.sample(PID, user=[BASE], time=START + MS)
    assert leaves(tmp_path, data, "--lines") == {"JS:f": 1}


def test_a_child_has_its_own_code_first_and_then_what_it_inherited(tmp_path):
    write_map(tmp_path, f"{BASE:x} 10 old\n{BASE + 0x10:x} 10 shared\n{BASE * 2:x} 10 later\n")
    write_map(tmp_path, f"{BASE:x} 10 new\n", PID + 1)
    data = started()
    data.fork(PID + 1, PID, time=START + MS)
    data.fork(PID + 2, PID + 1, time=START + 2 * MS)
    data.mmap(PID + 2, BASE * 2, 0x1000, "//anon", time=START + 3 * MS)
    for period, pid, address in [(1, PID, BASE), (2, PID + 1, BASE), (4, PID + 1, BASE + 0x10),
                                 (8, PID + 2, BASE), (16, PID + 2, BASE + 0x10),
                                 (32, PID + 2, BASE * 2)]:
        data.sample(pid, user=[address], period=period, time=START + 4 * MS)
    assert leaves(tmp_path, data) == {"old": 1, "new": 10, "shared": 20, "[anon]": 32}


def test_a_child_keeps_what_its_parent_had_at_the_fork(tmp_path):
    dump = JitDump(PID)
    dump.load(BASE, 0x40, "before", START + MS)
    dump.load(BASE, 0x40, "after", START + 100 * MS)
    data = started(dump.write(tmp_path / "jit-1.dump"))
    data.sample(PID, user=[BASE], period=1, time=START + 2 * MS)
    data.fork(PID + 1, PID, time=START + 50 * MS)
    data.sample(PID + 1, user=[BASE], period=2, time=START + 200 * MS)
    data.sample(PID, user=[BASE], period=4, time=START + 201 * MS)
    assert leaves(tmp_path, data) == {"before": 3, "after": 4}


@pytest.mark.parametrize("name", ["App.dll", "code.bin"])
def test_the_map_names_a_mapped_file_that_is_not_elf(tmp_path, name):
    (tmp_path / name).write_bytes(b"MZ" + bytes(0x3000))
    data = PerfData()
    for pid, start in (PID, BASE), (PID + 1, BASE * 2):
        write_map(tmp_path, f"{start + 0x10:x} 10 void Main{pid}()[PreJIT]\n", pid)
        data.mmap(pid, start, 0x1000, "/" + name, offset=0x2000)
        data.sample(pid, user=[start + 0x18])
    data.sample(PID, user=[BASE + 0x20])
    assert set(leaves(tmp_path, data, "--full-names")) == {
        f"void Main{PID}()[PreJIT]", f"void Main{PID + 1}()[PreJIT]", f"{name}+0x2020"}


@pytest.mark.parametrize("maps_data", [False, True])
def test_a_childs_map_names_a_file_that_its_parent_ran_without_one(tmp_path, maps_data):
    (tmp_path / "App.dll").write_bytes(b"MZ" + bytes(0x3000))
    write_map(tmp_path, f"{BASE + 0x10:x} 10 Child\n", PID + 1)
    data = PerfData()
    data.mmap(PID, BASE, 0x1000, "/App.dll", offset=0x2000)
    data.mmap(PID, BASE * 4, 0x1000, "//anon", executable=False)
    for offset in 0x18, *range(0x100, 0x120):  # until the first location is cached
        data.sample(PID, user=[BASE + offset])
    data.fork(PID + 1, PID)
    if maps_data:
        data.mmap(PID + 1, BASE * 2, 0x1000, "//anon", executable=False)
    data.sample(PID + 1, user=[BASE + 0x18], period=7)
    found = leaves(tmp_path, data)
    assert (found["App.dll+0x2018"], found["Child"]) == (1, 7)


def test_a_name_in_hotspots_map_is_dropped_where_freed_code_ran(tmp_path):
    rows = [(0, "Interpreter"), (0x400, "void Late.run()"), (0x8000, "void Far.run()")]
    write_map(tmp_path, "".join(f"{BASE + at:#018x} {0x100:#018x} {name}\n" for at, name in rows))
    data = started()
    for period, time, offset in [(1, 1, 0x10), (2, 2, 0x410), (4, 3, 0x8010), (8, 4, 0x3F0),
                                 (16, 500, 0x410)]:
        data.sample(PID, user=[BASE + offset], period=period, time=START + time * MS)
    assert leaves(tmp_path, data) == {"Interpreter": 1, "[anon]": 2 + 8, "void Far.run()": 4,
                                      "void Late.run()": 16}
    report = run("doctor", "--json", tmp_path / "perf.data", "--sysroot", tmp_path).stdout
    assert json.loads(report)["unverified"]


@pytest.mark.parametrize("pace", [1, 1000], ids=["running", "starved"])
def test_freed_code_disproves_its_neighbours_at_any_pace(tmp_path, pace):
    write_map(tmp_path, f"{BASE + 0x8000:#018x} {0x100:#018x} void Late.run()\n")
    data = started()
    for step, offset in enumerate([*range(20), *range(0x8000, 0x8005)], 1):
        data.sample(PID, user=[BASE + offset], period=1, time=START + step * pace * MS)
    assert leaves(tmp_path, data) == {"[anon]": 25}


def test_each_function_is_unwound_with_the_table_of_its_time(tmp_path):
    dump = JitDump(PID)
    for start, name, frame_size, time in [(0, "narrow", 8, 1), (0x100, "left", 0, 1),
                                          (0x200, "right", 0, 1), (0, "wide", 16, 100)]:
        dump.frame_size(0x1B, frame_size)
        dump.load(BASE + start, 0x1B, name, START + time * MS)
    event = Event(fields=USUAL_FIELDS | REGS_USER | STACK_USER, register_mask=1 << 7 | 1 << 8)
    data = started(dump.write(tmp_path / "jit-1.dump"), data=PerfData(event))
    for time in 2, 200:
        data.sample(PID, registers=[0x7000, BASE + 4], ip=BASE + 4, time=START + time * MS,
                    stack=struct.pack("<4Q", 0, BASE + 0x108, BASE + 0x208, 0))
    stacks = fold(data.write(tmp_path / "perf.data"), "--sysroot", tmp_path)
    assert {stack[-2:] for stack in stacks} == {("left", "narrow"), ("right", "wide")}


def test_a_fuller_map_stands_in_for_a_dump_that_breaks_off(tmp_path):
    dump = JitDump(PID)
    dump.load(BASE, 0x10, "f0")
    dump.load(BASE + 0x10, 0x10, "f1")
    dump.data = dump.data[:-8]
    write_map(tmp_path, "".join(f"{BASE + 0x10 * i:x} 10 f{i}\n" for i in range(5)))
    data = started(dump.write(tmp_path / "jit-1.dump"))
    data.sample(PID, user=[BASE + 0x40], time=START + MS)
    assert leaves(tmp_path, data) == {"f4": 1}


def test_addr_too_looks_up_a_file_that_is_not_elf_in_the_map(tmp_path):
    (tmp_path / "App.dll").write_bytes(b"MZ" + bytes(0x3000))
    write_map(tmp_path, "5010 10 Main\n")
    (tmp_path / "maps").write_text("5000-6000 r-xp 00002000 00:00 7 /App.dll\n"
                                   "9000-a000 rw-p 00000000 00:00 0 [stack]\n")
    assert "Main+0x8" in run("addr", "--maps", f"{PID}={tmp_path / 'maps'}", "--sysroot", tmp_path,
                             "0x5018").stdout
