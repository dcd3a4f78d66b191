"""Recorded LTTng traces, whose call tree is known, and one that is recorded here."""

import json
import os
import re
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS, SYSROOT, fold, public_data, run, tool
from support.lttng import (APP_PATH, KALLSYMS, KERNEL, UST, private_tracer, state_dump, symbols,
                           write_kernel_trace)

ROOTED = ("--sysroot", SYSROOT)
UTC = {"env": {**os.environ, "TZ": "UTC", "TRACESYM_CACHE_DIR": ""}}
CHAINS = [("main", "fct_a", "fct_b", "fct_c", "my_gettid"),
          ("main", "fct_a", "fct_b", "work_outer", "work_inner"),
          ("main", "plugin_run", "plugin_leaf"),
          ("main", "save_maps"),
          ("worker", *["recurse"] * 5, "work_outer", "work_inner")]
CALL_TREE = {chain[:depth] for chain in CHAINS for depth in range(1, len(chain) + 1)}
SYSCALL = ("entry_SYSCALL_64_after_hwframe", "do_syscall_64")


def nanoseconds(line):
    hours, minutes, seconds, fraction = map(int, re.split("[:.]", line[1:19]))
    return ((hours * 60 + minutes) * 60 + seconds) * 10**9 + fraction


@pytest.mark.parametrize("trace", ["ust-pie", "ust-nopie-fast"])
def test_function_entries_give_the_known_call_tree_and_its_time(trace):
    stacks = fold(*ROOTED, UST / trace)
    assert {stack[1:] for stack in stacks} == CALL_TREE

    times = {}
    for line in (UST / f"{trace}.bt2.txt").read_text().splitlines():
        if ":func_" in line:
            times.setdefault(re.search(r"vtid = (\d+)", line)[1], []).append(nanoseconds(line))
    for root, thread in zip(["main", "worker"], times.values()):
        assert sum(v for s, v in stacks.items() if s[1] == root) == thread[-1] - thread[0]


@pytest.mark.parametrize("form", ["bt1", "bt2", "bt2-debug-info"])
@pytest.mark.parametrize("trace", ["ust-pie", "ust-nopie-fast"])
def test_text_gives_what_the_trace_gives(trace, form):
    assert fold(*ROOTED, UST / f"{trace}.{form}.txt") == fold(*ROOTED, UST / trace)


@pytest.mark.parametrize("option", ["--clock-seconds", "--clock-date", "--clock-cycles",
                                    "--no-delta", "--fields=all", "--names=all"])
def test_babeltrace_options_change_nothing(option):
    text = tool("babeltrace2", option, UST / "ust-nopie-fast")
    assert fold(*ROOTED, "-", stdin=text) == fold(*ROOTED, UST / "ust-nopie-fast")


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: ("My trace\n\n" + text.replace("\n", "\n\n").rstrip()).encode(),
])
def test_text_as_people_save_it_changes_nothing(save):
    text = (UST / "ust-pie.bt2.txt").read_text()
    assert fold("--strict", *ROOTED, "-", stdin=save(text)) == fold(*ROOTED, UST / "ust-pie")


def test_dump_shows_each_event_once_with_its_frames():
    lines = (UST / "ust-pie.bt2.txt").read_text().splitlines()
    dump = run("dump", *ROOTED, UST / "ust-pie").stdout
    events = [line for line in dump.splitlines() if line and not line.startswith("\t")]
    assert len(events) == len(lines)
    for shown, line in zip(events, lines):
        assert line.split()[3] in shown
        assert shown.endswith(line.rsplit("{", 1)[1][:-1].strip())
    assert re.search(r"func_entry.*\n.* plugin_leaf .*\n.* plugin_run .*\n.* main ", dump)

    text = tool("babeltrace2", "--clock-seconds", UST / "ust-pie")
    assert run("dump", *ROOTED, "-", stdin=text).stdout == dump


def test_timeline_has_one_slice_for_each_call(tmp_path):
    run("export", "--to", "trace-event", *ROOTED, UST / "ust-pie", "-o", tmp_path / "calls.json")
    events = json.loads((tmp_path / "calls.json").read_text())["traceEvents"]
    calls = Counter(event["name"] for event in events if event["ph"] in "BX")
    assert sum(calls.values()) == (UST / "ust-pie.bt2.txt").read_text().count("func_entry")
    assert (calls["main"], calls["worker"], calls["plugin_leaf"]) == (1, 1, 1)


@pytest.mark.parametrize("trace", ["pie", "pie.bt2.txt", "nopie", "nopie.bt2.txt"])
def test_callstack_contexts_are_named_and_kept_apart(trace):
    maps = KERNEL / (trace.split(".")[0] + ".maps")
    stacks = fold(*ROOTED, "--maps", maps, "--kallsyms", KALLSYMS, "--event", "all", KERNEL / trace)
    assert sum(stacks.values()) == 14
    assert sum(v for s, v in stacks.items() if "syscall_exit_gettid" in s[0]) == 7
    assert any(stack[-7:] == CHAINS[0] + SYSCALL for stack in stacks)
    assert sum(v for s, v in stacks.items() if SYSCALL[0] not in s) == 4
    assert sum(v for s, v in stacks.items() if s[2:] == SYSCALL) == 1
    [truncated] = [stack for stack in stacks if "[truncated]" in stack]
    assert truncated[3:] == ("recurse",) * 126 + ("work_outer", "work_inner") + SYSCALL


def test_without_load_addresses_or_kallsyms_nothing_is_named():
    done = run("fold", *ROOTED, KERNEL / "pie")
    assert "100.0% of frames unnamed" in done.stderr
    assert "syscall_exit_gettid (7 samples)" in done.stderr


def test_a_trace_of_this_boot_is_named_from_the_running_kernel(tmp_path):
    rows = (line.split() for line in Path("/proc/kallsyms").read_text().splitlines())
    address = next((int(row[0], 16) for row in rows if row[2] == "vfs_read"), 0)
    if not address:
        pytest.skip("this user may not see the kernel's addresses")
    packets = [(0, [(1, [address + 8], [])])]
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert fold(write_kernel_trace(tmp_path / "now", packets, boot)) == {("app", "vfs_read"): 1}
    earlier = write_kernel_trace(tmp_path / "then", packets, "0" * 8 + boot[8:])
    assert "vfs_read" not in run("fold", earlier).stdout


@pytest.mark.parametrize("kernel", ["pie", "pie.bt2.txt"])
def test_a_kernel_trace_takes_load_addresses_from_a_ust_trace(kernel, tmp_path):
    base = int((KERNEL / "pie.maps").read_text().split("-")[0], 16)
    ust = tmp_path / "ust.txt"
    dump = state_dump("22:13:20.000000000", {"vpid": 15999}, (base, APP_PATH))
    ust.write_text(dump)  # of another host
    assert "main" not in run("fold", *ROOTED, KERNEL / kernel, ust, **UTC).stdout

    dump = dump.replace(" host ", " synthetic ")
    ust.write_text(dump)
    stacks = fold(*ROOTED, "--kallsyms", KALLSYMS, KERNEL / kernel, ust, **UTC)
    assert any(stack[-7:] == CHAINS[0] + SYSCALL for stack in stacks)

    ust.write_text(dump.replace("22:13:20", "22:13:22"))
    assert "main" not in run("fold", *ROOTED, KERNEL / kernel, ust, **UTC).stdout


def test_a_directory_is_searched_for_traces_and_a_bad_one_is_reported(tmp_path, monkeypatch):
    shutil.copytree(UST / "ust-pie", tmp_path / "one")
    shutil.copytree(UST / "ust-nopie-fast", tmp_path / "deep" / "two")
    both = {**fold(*ROOTED, UST / "ust-pie"), **fold(*ROOTED, UST / "ust-nopie-fast")}
    assert fold("--strict", *ROOTED, tmp_path) == both

    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # the library's parser leaks on errors
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "metadata").write_text("/* CTF 1.8 */ trace {")
    assert fold(*ROOTED, tmp_path) == both
    assert f"{tmp_path}/bad: libbabeltrace2 cannot" in run("fold", "--strict", tmp_path,
                                                           status=2).stderr
    assert "cannot read it" in run("fold", tmp_path / "bad", status=2).stderr


def test_the_whole_packets_of_a_cut_off_trace_are_read(tmp_path):
    trace = write_kernel_trace(tmp_path / "trace", [(0, [(when, [], [1])]) for when in (1, 2, 3)])
    size = (trace / "channel0_0").stat().st_size // 3
    (trace / "index").mkdir()
    (trace / "index" / "channel0_0.idx").write_bytes(
        struct.pack(">4I", 0xC1F1DCC1, 1, 0, 56)
        + b"".join(struct.pack(">7Q", i * size, 8 * size, 8 * size, i + 1, i + 1, 0, 0)
                   for i in range(3)))
    os.truncate(trace / "channel0_0", 2 * size + 90)
    (tmp_path / "scratch").mkdir()
    done = run("fold", trace, env={**os.environ, "TMPDIR": str(tmp_path / "scratch")})
    assert done.stdout == "app;[unknown] 2\n"
    assert "cut off; 90 bytes" in done.stderr
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("name, damage, cause", [
    ("metadata", lambda data: data[:12016], "metadata: offset 0x2000"),
    ("index/ch_1.idx", lambda data: data[:16] + b"\1" + data[17:], "ch_1.idx is damaged"),
])
def test_damage_that_would_hang_or_abort_the_library_is_refused(tmp_path, name, damage, cause):
    trace = shutil.copytree(UST / "ust-pie" / "ust" / "uid" / "0" / "64-bit", tmp_path / "trace")
    (trace / name).write_bytes(damage((trace / name).read_bytes()))
    assert cause in run("fold", trace, status=2).stderr


def test_a_directory_without_a_trace_is_refused(tmp_path):
    assert "no CTF metadata" in run("fold", "--from", "ctf", tmp_path, status=2).stderr


def test_a_library_that_does_not_load_names_its_package(tmp_path):
    (tmp_path / "libbabeltrace2.so.0").write_text("not a library")
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    done = run("fold", KERNEL / "pie", status=2, env=environment)
    assert "libbabeltrace2-0" in done.stderr


def test_discarded_events_are_counted(tmp_path):
    stack = [symbols(APP_PATH + "-nopie")["main"]]
    packets = [(0, [(10, [], stack)]), (0, [(20, [], stack)]), (41, [(30, [], stack)])]
    trace = write_kernel_trace(tmp_path / "trace", packets)
    done = run("fold", *ROOTED, "--maps", KERNEL / "nopie.maps", trace)
    assert done.stdout == "app;main 3\n"
    assert "41 samples lost" in done.stderr


def test_ps_lists_the_traced_process():
    [process] = json.loads(run("ps", "--json", UST / "ust-pie").stdout)["processes"]
    assert (process["pid"], process["name"]) == (15345, "app")


@pytest.mark.parametrize("trace", ["cyg-profile/glxgears-cyg-profile", "debuginfo-test-app4",
                                   "cyg-profile/glxgears-cyg-profile-fast", "debuginfo-synth-exec",
                                   "debuginfo-synth-two-processes"])
def test_public_traces_dump_as_their_text_does(trace):
    path = public_data("lttng-ust") / trace
    text = tool("babeltrace2", "--clock-seconds", path)
    dump = run("dump", "--strict", "--json", path).stdout
    assert len(dump.splitlines()) == len(text.splitlines())
    assert dump == run("dump", "--strict", "--json", "-", stdin=text).stdout


def test_a_real_recording_follows_longjmp_and_exec():
    with private_tracer() as tracer:
        program, trace = tracer.home / "calls", tracer.home / "trace"
        tool("cc", "-g", "-finstrument-functions", "-o", program, PROGRAMS / "instrumented.c")
        program.chmod(0o755)
        tracer.lttng("create", "test", f"--output={trace}")
        tracer.lttng("enable-event", "--userspace", "lttng_ust_*")
        tracer.lttng("add-context", "--userspace", "-t", "vpid", "-t", "vtid", "-t", "procname")
        tracer.lttng("start")
        tracer.run(program, LD_PRELOAD="liblttng-ust-cyg-profile.so.1",
                   LTTNG_UST_REGISTER_TIMEOUT="30000")
        tracer.lttng("destroy")
        stacks = fold("--strict", trace)

    chains = [("main", "before_exec", "middle", "nap"), ("main", "before_exec", "middle", "jump"),
              ("main", "after_exec", "nap")]
    assert set(stacks) == {("calls", *chain[:depth]) for chain in chains
                           for depth in range(1, len(chain) + 1)}
    assert all(value >= 20_000_000 for stack, value in stacks.items() if stack[-1] == "nap")
