"""The perf.data reader, on recorded, public and made-up files."""

import csv
import gzip
import os
import random
import re
import subprocess
from collections import Counter

import pytest

from support import (RECORDED, SANITIZED, SYSROOT, TRACESYM, fold, need_tools, perf, perfdata,
                     public_data, run)
from support.perf import event_totals
from support.perfdata import Event, PerfData

KERNEL = 0xffffffff81000000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


def program(*events, **options):
    """Process 1 runs /no/a at 0x1000. Since there is no such file, frames show their offsets."""
    data = PerfData(*events, **options)
    data.comm(1, "app", is_exec=True)
    data.mmap(1, 0x1000, 0x1000, "/no/a")
    return data


def folded(*args, **options):
    return {";".join(stack): value for stack, value in fold(*args, **options).items()}


def addresses(sample):
    return [int(frame["address"], 16) for frame in sample["frames"]]


def lost(path):
    return int(re.search(r'"lost":{"count":(\d+)', run("doctor", "--json", path).stdout)[1])


def test_public_files_give_their_counts(tmp_path):
    folder = public_data("perf-data")
    rows = list(csv.DictReader((folder / "counts.tsv").open(), delimiter="\t"))
    assert len(rows) > 40
    for row in rows:
        expected = int(row["sample_records"]) * (2 if "read" in row["contains"] else 1)
        done = run("fold", "--event", "all", "--weight", "samples", "--sysroot", tmp_path,
                   folder / row["file"], status=0 if expected else 2)
        counted = sum(int(line.rsplit(" ", 1)[1]) for line in done.stdout.splitlines())
        assert counted == expected, row["file"]
        has_appended_text = row["file"].endswith("sleep.compressed2.pipe.data")
        assert ("offset 0x" in done.stderr) == has_appended_text, done.stderr


def test_public_files_give_their_build_ids(tmp_path):
    lists = sorted(public_data("perf-data/quipper").glob("*.buildids"))
    checked = 0
    for listed in lists:
        expected = {path: build_id.ljust(40, "0") for build_id, path
                    in re.findall(r"^(\w+) (.+)", listed.read_text(), re.MULTILINE)}
        for mapping in perf.records("--sysroot", tmp_path, listed.with_suffix(""), type="map"):
            is_32_bit_vdso = mapping["path"] == "[vdso]" and int(mapping["start"], 16) < 2**32
            if mapping["path"] in expected and not is_32_bit_vdso:
                assert mapping["build_id"].ljust(40, "0") == expected[mapping["path"]]
                checked += 1
    assert checked >= len(lists) > 5


def test_public_hybrid_halves_are_one_event():
    stacks = fold("--event", "all", public_data("perf-data/quipper/perf.data.hybrid_topology"))
    assert {stack[0] for stack in stacks} == {"cycles:ppp"}


CALLERS = {"fct_a": {"main"}, "fct_b": {"fct_a"}, "fct_c": {"fct_b"}, "my_gettid": {"fct_c"},
           "work_outer": {"fct_b", "recurse"}, "work_inner": {"work_outer"},
           "recurse": {"worker", "recurse"}, "plugin_run": {"main"}, "plugin_leaf": {"plugin_run"}}


@pytest.mark.parametrize("name", ["pie", "nopie", "lld", "per-thread", "buildid-mmap", "sample-cpu",
                                  "data-mmaps", "space", "multi"])
def test_recordings_give_the_known_call_tree(name):
    stacks = fold("--weight", "samples", "--sysroot", SYSROOT, RECORDED / f"perf/{name}.perf.data")
    by_perf = (RECORDED / f"perf/{name}.perf-script.txt").read_text()
    assert sum(stacks.values()) == by_perf.count("\n\n")

    in_tree = Counter()
    for stack, count in stacks.items():
        for caller, callee in zip(stack, stack[1:]):
            if callee in ("work_inner", "plugin_leaf"):
                in_tree[callee] += count
            if callee in CALLERS and stack[-1] in ("work_inner", "plugin_leaf"):
                assert caller in CALLERS[callee], stack
    assert in_tree["work_inner"] == by_perf.count(" work_inner") > 0
    assert in_tree["plugin_leaf"] == by_perf.count(" plugin_leaf")


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("form", ["file", "pipe", "zstd", "zstd2", "stdin", "piped stdin", "gzip"])
def test_every_form_gives_the_same(path, form, big_endian):
    data = program(Event(), Event("page-faults", config=2), big_endian=big_endian)
    data.build_id("/no/a", "0123456789abcdef")
    for number in range(300):
        data.sample(1, user=[0x1010, 0x1021], period=number, event=number % 2)
    if form.startswith("zstd"):
        data.compress(97, perfdata.COMPRESSED if form == "zstd" else perfdata.COMPRESSED2)
    contents = data.as_pipe() if "pipe" in form else data.as_file()
    path.write_bytes(gzip.compress(contents) if form == "gzip" else contents)
    source = {"stdin": contents} if "stdin" in form else {}
    name = "-" if source else path

    assert folded("--strict", "--event", "all", name, **source) == {
        "cpu-clock;app;a+0x20;a+0x10": sum(range(0, 300, 2)),
        "page-faults;app;a+0x20;a+0x10": sum(range(1, 300, 2))}
    assert perf.records(name, type="map", **source)[0]["build_id"] == "0123456789abcdef"


def test_a_sample_may_precede_its_mapping_by_a_round(path):
    data = PerfData()
    data.comm(1, "app", time=1)
    data.sample(1, user=[0x1010], time=30)
    data.finish_round()
    data.mmap(1, 0x1000, 0x1000, "/no/a", time=20)
    data.sample(1, user=[0x1010], time=50)
    data.finish_round()
    data.mmap(1, 0x1000, 0x1000, "/no/b", time=40)
    assert folded(data.write(path)) == {"app;a+0x10": 1, "app;b+0x10": 1}


@pytest.mark.parametrize("compressed", [False, True])
def test_records_come_in_time_order_and_ties_in_file_order(path, compressed):
    times = random.Random(1).choices(range(1, 200), k=2000)
    data = PerfData()
    for number, moment in enumerate(times):
        data.sample(1, user=[1], time=moment, period=number)
    if compressed:
        data.compress()
    seen = [(sample["time"], sample["weight"]) for sample in perf.samples(data.write(path))]
    assert seen == sorted((moment, number) for number, moment in enumerate(times))


@pytest.mark.threads
def test_many_samples_are_counted_alike_on_any_number_of_threads(path):
    data, expected = program(), Counter()
    for number, offset in enumerate(random.Random(2).choices(range(1, 3000), k=20000)):
        data.sample(1, user=[0x1000 + offset, 0x1011], period=number)
        expected[f"app;a+0x10;a+{offset:#x}"] += number
    data.write(path)
    assert folded("--jobs", 1, path) == folded("--jobs", 4, path) == expected


def test_a_straggler_is_counted_and_kept(path):
    data = PerfData()
    for moment in (20, 30, 10):
        data.sample(1, user=[1], time=moment)
        data.finish_round()
    data.write(path)
    assert sum(fold(path).values()) == 3
    assert "too late" in run("fold", path).stderr


def test_file_order_holds_when_mappings_have_no_time(path):
    data = program(Event(flags=0))
    data.sample(1, user=[0x1010])
    data.mmap(1, 0x1000, 0x1000, "/no/b")
    data.sample(1, user=[0x1010])
    assert folded(data.write(path)) == {"app;a+0x10": 1, "app;b+0x10": 1}


@pytest.mark.parametrize("compressed", [False, True])
def test_the_files_of_a_directory_are_merged_by_time(tmp_path, compressed):
    program().write(tmp_path / "data")
    for number, name in enumerate("bc"):
        part = PerfData()
        part.mmap(1, 0x1000, 0x1000, f"/no/{name}", time=2 * 10**9 + 10 * number)
        part.sample(1, user=[0x1010], time=2 * 10**9 + 15 - 10 * number, period=1 + number)
        part.finish_round()
        part.finish_round()
        if compressed:
            part.compress(20)
        (tmp_path / f"data.{number}").write_bytes(b"".join(part.records))
    assert folded("--strict", tmp_path) == {"app;c+0x10": 1, "app;b+0x10": 2}


def test_a_directory_brings_its_own_kallsyms(tmp_path):
    data = program()
    data.kernel_mmap(KERNEL, 0x1000)
    data.sample(1, kernel=[KERNEL + 0x110])
    data.write(tmp_path / "data")
    (tmp_path / "kcore_dir").mkdir()
    (tmp_path / "kcore_dir/kallsyms").write_text(
        f"{KERNEL:x} T _text\n{KERNEL + 0x100:x} T saved\n{KERNEL + 0x200:x} T _etext\n")
    assert folded(tmp_path) == {"app;saved": 1}


def test_fork_copies_exec_clears_and_a_reused_pid_starts_afresh(path):
    data = program()
    data.fork(2, 1)
    data.fork(1, 1, tid=3)
    data.mmap(1, 0x1400, 0x400, "/no/b")
    data.sample(1, tid=3, user=[0x1410, 0x1811, 0x1011], period=1)
    data.sample(2, user=[0x1410], period=2)
    data.comm(2, "other", is_exec=True)
    data.sample(2, user=[0x1410], period=3)
    data.exit(2)
    data.fork(2, 1)
    data.sample(2, user=[0x1420], period=4)
    assert folded(data.write(path)) == {
        "app;a+0x10;a+0x810;b+0x10": 1, "app;a+0x410": 2, "other;[unknown]": 3, "app;b+0x20": 4}


@pytest.mark.parametrize("flagged", [False, True])
def test_made_up_forks_keep_the_mappings_of_running_processes(path, flagged):
    data = PerfData()
    data.comm(2, "child", time=0)
    data.mmap(2, 0x1000, 0x1000, "/no/child", time=0)
    data.mmap(1, 0x1000, 0x1000, "/no/parent", time=0)
    data.fork(2, 1, made_up=flagged, time=0)
    data.sample(2, user=[0x1010])
    assert folded(data.write(path)) == {"child;child+0x10": 1}


def test_the_idle_task_is_the_swapper_and_bpf_code_has_its_name_while_it_lives(path):
    data = PerfData()
    data.ksymbol(0xffffffffc0000000, 0x100, "bpf_prog_1_filter")
    data.sample(0, kernel=[0xffffffffc0000010])
    data.ksymbol(0xffffffffc0000000, 0x100, "bpf_prog_1_filter", unregister=True)
    data.ksymbol(0xffffffffc0000000, 0x100, "bpf_prog_2_other")
    data.sample(0, kernel=[0xffffffffc0000010], period=2)
    assert folded(data.write(path)) == {"swapper;bpf_prog_1_filter": 1,
                                        "swapper;bpf_prog_2_other": 2}


def test_two_build_ids_for_one_path_are_given_to_neither(path):
    data = program()
    data.build_id("/no/a", "11" * 20)
    data.build_id("/no/a", "22" * 20)
    assert "build_id" not in perf.records(data.write(path), type="map")[0]


def test_only_the_halves_of_a_hybrid_event_are_added(path):
    data = program(Event("cpu_core/cycles/P", 0, 4 << 32), Event("cpu_atom/cycles/P", 0, 8 << 32),
                   Event("branches", 0, 4), Event("branches", 0, 4))
    for event in range(4):
        data.sample(1, user=[0x1010], event=event, period=10**event)
    assert event_totals(data.write(path)) == {"cycles:P": 11, "branches": 100, "branches#2": 1000}
    assert event_totals(data.write(path, killed=True))["cycles"] == 11


def test_a_group_read_weighs_each_counter_by_its_growth(path):
    group = {"fields": perfdata.USUAL_FIELDS | perfdata.READ_VALUES,
             "read_format": perfdata.READ_GROUP | perfdata.READ_ID}
    data = program(Event("leader", **group), Event("member", config=2, **group))
    for address, leader, member in [(0x1010, 100, 7), (0x1020, 250, 7), (0x1030, 300, 10)]:
        data.sample(1, user=[address], counters=[(0, leader), (1, member)])
    assert folded("--event", "all", data.write(path)) == {
        "leader;app;a+0x10": 100, "leader;app;a+0x20": 150, "leader;app;a+0x30": 50,
        "member;app;a+0x10": 7, "member;app;a+0x30": 3}


def test_a_sample_without_a_period_or_a_chain_has_the_fixed_period_and_its_address(path):
    data = program(Event(period=4000, fields=perfdata.IP | perfdata.TID | perfdata.TIME))
    data.sample(1, ip=0x1010)
    assert folded(data.write(path)) == {"app;a+0x10": 4000}


def test_markers_choose_the_address_space_and_junk_ends_a_chain(path):
    data = program()
    data.sample(1, chain=[perfdata.KERNEL_MARK, 0x1050, perfdata.USER_MARK, 0x1010, 0x1021, 0])
    data.sample(1, user=[0x1010, 2**64 - 1, 0x1021])
    data.sample(1, user=[0x1010, perfdata.KERNEL_MARK, 0x1021])
    data.sample(1, ip=0x1010, mode=perfdata.IN_GUEST_KERNEL)
    modules = [[frame["module"] for frame in sample["frames"]]
               for sample in perf.samples(data.write(path))]
    assert modules == [["[kernel.kallsyms]", "/no/a", "/no/a"], ["/no/a"], ["/no/a"], ["[guest]"]]


@pytest.mark.parametrize("max_stack, depths, truncated", [
    (0, [126, 127], [False, True]), (8, [7, 8], [False, True]), (0, [200, 127], [False, False]),
    (0, [300, 1024, 512], [False, True, False])])
def test_a_chain_at_the_depth_limit_is_truncated(path, max_stack, depths, truncated):
    data = program(Event(max_stack=max_stack))
    for depth in depths:
        data.sample(1, kernel=[KERNEL], user=[0x1010] * (depth - 1))
    assert [sample["truncated"] for sample in perf.samples(data.write(path))] == truncated


@pytest.mark.parametrize("base, signature", [(0xffff80000000, 42 << 48), (0x7f80000000, 5 << 40)])
def test_arm64_signatures_are_removed(path, base, signature):
    data = program(arch="aarch64")
    data.mmap(1, base, 0x1000, "/no/lib")
    data.sample(1, user=[0x1010, base + 0x21 | signature])
    assert folded(data.write(path)) == {"app;lib+0x20;a+0x10": 1}


def test_an_lbr_call_stack_replaces_the_user_callers(path):
    data = program(Event(fields=perfdata.USUAL_FIELDS | perfdata.BRANCH_STACK,
                         branch_type=perfdata.BRANCH_CALL_STACK))
    data.features[28] = data.pack("I", 1) + data.string("branches") + data.string("3")
    calls = [(0x1120, 0x1000), (0x1230, 0x1100), (0x1340, 0x1200)]
    data.sample(1, user=[0x1010, 0x1999], branches=calls[:2])
    data.sample(1, user=[0x1010], branches=calls, period=2)
    assert folded(data.write(path)) == {"app;a+0x230;a+0x120;a+0x10": 1,
                                        "app;[truncated];a+0x340;a+0x230;a+0x120;a+0x10": 2}


def test_deferred_user_chains_join_by_thread_and_cookie(path):
    data = program()
    data.sample(1, kernel=[KERNEL + 1], cookie=7, period=1)
    data.sample(1, kernel=[KERNEL + 2, KERNEL + 3], cookie=7, period=2)
    data.sample(1, tid=2, kernel=[KERNEL + 4], cookie=7, period=3)
    data.deferred_chain(1, 7, [0x1010, 0x1021])
    data.sample(1, kernel=[KERNEL + 5], cookie=8, period=4)
    data.sample(1, cookie=9, period=5)
    data.deferred_chain(1, 9, [0x1030])
    seen = {sample["weight"]: (addresses(sample), sample["truncated"])
            for sample in perf.samples(data.write(path))}
    assert seen == {1: ([KERNEL + 1, 0x1010, 0x1021], False),
                    2: ([KERNEL + 2, KERNEL + 3, 0x1010, 0x1021], False),
                    3: ([KERNEL + 4], True), 4: ([KERNEL + 5], True), 5: ([0x1030], False)}


@pytest.mark.parametrize("depth, truncated", [(0, True), (127, False), (509, False), (510, True)])
def test_deferred_chains_have_a_depth_limit_of_their_own(path, depth, truncated):
    data = program(Event(max_stack=127))
    data.sample(1, kernel=[KERNEL + 1], cookie=7)
    data.deferred_chain(1, 7, [0x1010] * depth)
    [sample] = perf.samples(data.write(path))
    assert (len(sample["frames"]), sample["truncated"]) == (depth + 1, truncated)


@pytest.mark.parametrize("in_raw_data", [False, True])
def test_off_cpu_samples_are_those_of_the_waiting_thread(path, in_raw_data):
    fields = perfdata.USUAL_FIELDS ^ (perfdata.RAW | perfdata.CALLCHAIN) * in_raw_data
    data = program(Event("offcpu-time", config=10, fields=fields))
    data.comm(2, "other")
    last = 2**64 - 2**32
    for wait, user, when in [(500, [0x1010], None), (70, [], last), (9, [0x1010] * 32, last + 1)]:
        chain = [perfdata.USER_MARK, *user]
        if in_raw_data:
            raw = data.pack("ii", 1, 1) + data.words([wait, len(chain), *chain, 0])
            data.sample(2, kernel=[KERNEL], raw=raw, time=when)
        else:
            data.sample(1, chain=chain, period=wait, time=when)
    assert {stack[:2]: value for stack, value in fold("--strict", data.write(path)).items()} == {
        ("app", "a+0x10"): 500, ("app", "[no stack]"): 70, ("app", "[truncated]"): 9}
    assert sum(fold("--time", "0,", path).values()) == 500


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("big_endian", [False, True])
def test_off_cpu_ids_are_taken_in_the_order_of_a_known_thread(path, swapped, big_endian):
    fields = perfdata.USUAL_FIELDS ^ (perfdata.RAW | perfdata.CALLCHAIN)
    data = program(Event("offcpu-time", config=10, fields=fields), big_endian=big_endian)
    data.fork(1, 1, tid=5)
    for ids, wait, when in [((1, 5), 1, None), ((1, 6), 2, None), ((8, 9), 3, None),
                            ((1, 5), 4, 2**64 - 2**32), ((8, 9), 5, 2**64 - 2**32)]:
        ids = ids[::-1] if swapped and not when else ids  # the totals at the end never are
        data.sample(2, raw=data.pack("ii", *ids) + data.words([wait, 1, 0x1010]), time=when)
    assert {sample["weight"]: (sample["pid"], sample["tid"])
            for sample in perf.samples(data.write(path))} == {
        1: (1, 5), 2: (1, 6), 3: (8, 9), 4: (1, 5), 5: (8, 9)}


WITH_STACK = perfdata.USUAL_FIELDS | perfdata.REGS_USER | perfdata.STACK_USER


@pytest.mark.parametrize("pipe", [False, True])
def test_branch_counters_are_there_if_any_event_of_the_group_has_them(path, pipe):
    fields = WITH_STACK | perfdata.BRANCH_STACK
    data = program(Event(fields=fields), Event(fields=fields),
                   Event(fields=fields, branch_type=1 << 19))
    data.features[17] = data.pack("I", 1) + data.string("group") + data.pack("II", 1, 2)
    for event, counters in [(0, []), (1, [7]), (2, [7])]:
        data.sample(1, user=[0x1010], event=event, branches=[(1, 2)], stack=bytes(24),
                    after_branches=data.words(counters))
    assert run("dump", "--strict", data.write(path, pipe)).stdout.count("stack_bytes=24") == 3


def test_a_stack_after_registers_of_an_unknown_abi_is_not_unwound(path):
    data = program(Event(fields=WITH_STACK, register_mask=0xff0fff))
    data.sample(1, chain=[], ip=0x1010, registers=[0x1020] * 20, abi=2 | 4, stack=bytes(64),
                after_registers=data.words([8, 0, 8]))
    done = run("fold", data.write(path))
    assert done.stdout == "app;[truncated];a+0x10 1\n"
    assert "an ABI that this version does not know" in done.stderr


@pytest.mark.parametrize("total, expected", [(10, 13), (14, 17)])
def test_losses_are_counted_once(path, total, expected):
    data = program(Event(read_format=perfdata.READ_ID | perfdata.READ_LOST))
    data.sample(1, user=[0x1010])
    data.lost(10)
    data.lost_samples(3)
    data.lost_samples(1000, misc=1 << 15, time=0)
    data.lost_samples(total, time=0)
    data.throttle()
    assert lost(data.write(path)) == expected
    assert "throttl" in run("fold", path).stderr


@pytest.mark.parametrize("from_stdin", [False, True])
def test_trace_payloads_and_unknown_records_are_stepped_over(path, from_stdin):
    decoy = PerfData()
    decoy.sample(1, user=[0x1050])
    data = program()
    data.auxtrace(decoy.records[0] * 30000)
    data.raw(0x4321, b"odd")
    data.sample(1, user=[0x1010])
    source = {"stdin": data.as_pipe()} if from_stdin else {}
    name = "-" if from_stdin else data.write(path)
    assert folded("--strict", name, **source) == {"app;a+0x10": 1}
    labels = Counter(record["label"] for record in perf.records(name, **source))
    assert [labels[label] for label in ("AUXTRACE", "UNKNOWN", "COMM", "SAMPLE")] == [1] * 4


@pytest.mark.parametrize("pipe", [False, True])
def test_a_file_cut_anywhere_gives_what_is_whole_or_the_cause(path, pipe):
    data = program()
    for _ in range(5):
        data.sample(1, user=[0x1010])
    contents = data.as_pipe() if pipe else data.as_file()
    size = len(data.records[-1])
    first = contents.index(data.records[-5])
    for cut in range(1, len(contents), 23):
        path.write_bytes(contents[:cut])
        whole = min(max(cut - first, 0) // size, 5)
        done = run("fold", path, status=0 if whole else 2)
        assert done.stdout == (f"app;a+0x10 {whole}\n" if whole else "")
        if whole and not (pipe and (cut - first) % size == 0):
            assert re.search(r"offset 0x[0-9a-f]+: .*cut off", done.stderr)
            run("fold", "--strict", path, status=2)


def test_bad_records_are_counted_and_cost_only_themselves(path):
    data = program(Event(), Event("page-faults", config=2))
    data.sample(1, user=[0x1010])
    good = data.records[-1]
    data.raw(perfdata.SAMPLE, good[8:-8])
    data.raw(perfdata.SAMPLE, good[8:-8])
    data.raw(perfdata.SAMPLE, data.words([999]) + good[16:])
    data.sample(1, user=[0x1010])
    done = run("fold", data.write(path))
    assert done.stdout == "app;a+0x10 2\n"
    offset = path.read_bytes().index(good) + len(good)
    assert f"offset {offset:#x}: left out a record that is too short" in done.stderr
    assert "(2 in all)" in done.stderr and "no known event (1 in all)" in done.stderr


def test_damaged_compressed_data_keeps_the_records_before_it(path):
    data = program()
    data.sample(1, user=[0x1010])
    data.compress()
    data.raw(perfdata.COMPRESSED, b"not zstd" * 4)
    done = run("fold", data.write(path))
    assert done.stdout == "app;a+0x10 1\n" and "compressed data is damaged" in done.stderr


@pytest.mark.parametrize("form", ["file", "stdin"])
def test_memory_does_not_follow_a_file_that_is_one_round(path, form):
    need_tools("time")
    data = program(Event(fields=perfdata.USUAL_FIELDS | perfdata.STACK_USER))
    data.sample(1, user=[0x1010], stack=bytes(60000))
    data.records += data.records[-1:] * 2499
    data.write(path, pipe=True)
    with open(path if form == "stdin" else os.devnull) as source:
        done = subprocess.run(["time", "-f", "%M", TRACESYM, "fold", "-q",
                               "-" if form == "stdin" else path],
                              stdin=source, capture_output=True, text=True, check=True)
    path.unlink()
    assert done.stdout == "app;a+0x10 2500\n"
    assert SANITIZED or int(done.stderr) < 60_000  # kilobytes, of a file of 150,000
