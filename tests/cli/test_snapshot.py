"""Snapshots: the same answers after the files are gone, and a format that lasts."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess

import pytest
from support import RECORDED, ROOT, SYSROOT, TRACESYM, need_perf, run, tool
from support.addresses import (APP, PIE_MAPS, SHOWN_NAMES, answers, build_inliner, build_shower,
                               every_byte, functions, maps_of, running, shown_names,
                               without_system_files)
from support.modules import inode_in_maps
from support.perfdata import PerfData

VERSION_1 = ROOT / "tests/data/snapshot-v1"
WORK_INNER = "7fe51da11121"
COMMANDS = [("fold", "--lines", "--annotate"), ("dump",), ("top", "--json"),
            ("export", "--to", "pprof", "-o", "-"), ("image",)]


def outputs(trace, *args, commands=COMMANDS):
    return [run(*command, trace, *args, text=False).stdout for command in commands]


def manifest_of(snapshot):
    return json.loads((snapshot / "manifest.json").read_text())


def contents(folder):
    return {path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def demo_maps(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "demo.maps"
    path.write_text(without_system_files(PIE_MAPS))
    return path


@pytest.fixture
def edited(tmp_path):
    """Copies the version 1 snapshot, and changes its manifest."""
    def edit(change):
        copy = shutil.copytree(VERSION_1, tmp_path / "copy")
        manifest = manifest_of(copy)
        change(manifest)
        (copy / "manifest.json").write_text(json.dumps(manifest))
        return copy
    return edit


@pytest.mark.parametrize("trace, args", [
    ("perf/pie.perf.data", ()),
    ("perf/space.perf.data", ()),
    ("lttng-ust/ust-pie", ()),
    ("lttng-kernel-synthetic/pie.bt2.txt",
     ("--maps", RECORDED / "lttng-kernel-synthetic/pie.maps",
      "--kallsyms", RECORDED / "lttng-kernel-synthetic/kallsyms.excerpt")),
])
def test_a_snapshot_replaces_every_option_that_finds_names(tmp_path, trace, args):
    commands = COMMANDS[:-1] if "--maps" in args else COMMANDS  # no image without mappings
    args = ("--sysroot", SYSROOT, *args)
    run("snapshot", RECORDED / trace, *args, "-o", tmp_path / "made")
    moved = (tmp_path / "made").rename(tmp_path / "moved")
    before = outputs(RECORDED / trace, *args, commands=commands)
    assert b"fct_b (app.c:" in before[0]
    assert outputs(RECORDED / trace, "--snapshot", moved, commands=commands) == before


def detach(program):
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, f"{program}.dbg")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.dbg", program)


def share_with_dwz(program):
    twin = shutil.copy(program, f"{program}2")
    tool("dwz", "-m", program.with_name("common.dwz"), program, twin)


def package(program):
    tool("llvm-dwp", "-e", program, "-o", f"{program}.dwp", cwd=program.parent)
    for unit in program.parent.glob("*.dwo"):
        unit.unlink()


@pytest.mark.parametrize("flags, finish", [
    ((), detach), ((), share_with_dwz), (("-gsplit-dwarf",), None),
    (("-gsplit-dwarf", "-gdwarf-4"), package), (("-Wl,--build-id=none",), detach),
], ids=["detached", "dwz", "dwo", "dwp", "no build ID"])
def test_debug_files_of_every_kind_are_carried(tmp_path, flags, finish):
    (tmp_path / "build").mkdir()
    program = build_inliner(tmp_path / "build/inliner", "-no-pie", *flags)
    addresses = every_byte(program, "_ZN6shapes5outerEm")
    if finish:
        finish(program)
    maps = tmp_path / "maps"
    maps.write_text(f"401000-402000 r-xp 00001000 {inode_in_maps(program)} {program}\n")
    before = functions("--maps", maps, *addresses), answers("--maps", maps, *addresses)
    assert any(name.startswith("shapes::innermost <- shapes::middle") for name in before[0])

    run("snapshot", maps, "-o", tmp_path / "saved")
    shutil.rmtree(tmp_path / "build")
    saved = ("--snapshot", tmp_path / "saved")
    assert (functions(*saved, *addresses), answers(*saved, *addresses)) == before
    assert functions(*saved, "-e", program, *addresses) == before[0]


@pytest.mark.parametrize("event, graph", [("cpu-clock:u", "dwarf,4096"), ("cpu-clock", "fp")])
def test_a_fresh_recording_gives_the_same_bytes_without_its_files(tmp_path, event, graph):
    need_perf(kernel=event == "cpu-clock")
    program = build_inliner(tmp_path / "inliner")
    trace = tmp_path / "perf.data"
    tool("perf", "record", "-N", "-e", event, "-F", "2000", "--call-graph", graph, "-o", trace,
         program)
    before = outputs(trace)
    assert re.search(rb";main [^\n]*;shapes::innermost", before[0]) or graph == "fp"
    run("snapshot", trace, cwd=tmp_path)
    program.unlink()

    snapshot = tmp_path / "perf.data.snapshot"
    saved = {(entry["role"], entry["name"]) for entry in manifest_of(snapshot)["files"]}
    assert ("binary", "[vdso]") in saved
    assert (("kallsyms", "[kernel.kallsyms]") in saved) == (b"_[k]" in before[0])
    assert outputs(trace, "--snapshot", snapshot) == before
    assert outputs(trace, commands=COMMANDS[:1]) != before[:1]


def test_jit_maps_are_carried_for_each_process(tmp_path):
    (tmp_path / "root/tmp").mkdir(parents=True)
    data = PerfData()
    for pid in (10, 11):
        (tmp_path / f"root/tmp/perf-{pid}.map").write_text(f"5000 100 compiled_{pid}\n")
        data.comm(pid, "vm", is_exec=True)
        data.mmap(pid, 0x5000, 0x1000, "//anon")
        data.sample(pid, user=[0x5010])
    trace = data.write(tmp_path / "perf.data")
    run("snapshot", trace, "--sysroot", tmp_path / "root", "-o", tmp_path / "saved")
    assert run("fold", trace, "--snapshot", tmp_path / "saved").stdout == \
        "vm;compiled_10 1\nvm;compiled_11 1\n"


def test_a_live_process_is_saved_even_if_its_program_is_deleted(tmp_path):
    program = build_shower(tmp_path / os.fsdecode(b"100% \xff\nodd"))
    with running(program) as process:
        program.unlink()
        before = run("addr", "--pid", process.pid, *process.shown.values()).stdout
        run("snapshot", "--pid", process.pid, cwd=tmp_path)
        maps = maps_of(process, tmp_path / "maps")
    snapshot = tmp_path / f"{process.pid}.snapshot"
    assert shown_names(process, "--snapshot", snapshot) == SHOWN_NAMES
    assert run("addr", "--snapshot", snapshot, *process.shown.values()).stdout == before
    assert (snapshot / "maps").read_bytes() == maps.read_bytes()
    assert f"{tmp_path}/100%25 %FF\nodd" in [e["name"] for e in manifest_of(snapshot)["files"]]


def test_the_kernel_alone_can_be_saved(tmp_path):
    kallsyms = tmp_path / "symbols"
    kallsyms.write_text("ffffffff81000100 T schedule\nffffffff81000200 T _etext\n")
    run("snapshot", "--kernel", "--kallsyms", kallsyms, cwd=tmp_path)
    saved = ("--snapshot", tmp_path / "kernel.snapshot")
    assert functions(*saved, "--kernel", "ffffffff81000101") == ["schedule+0x1"]
    assert "holds no maps" in run("addr", *saved, "1", status=2).stderr


def test_gdb_finds_debug_files_in_a_snapshot(tmp_path):
    program = build_shower(tmp_path / "show", "-no-pie")
    detach(program)
    (tmp_path / "maps").write_text(f"401000-402000 r-xp 00001000 00:00 0 {program}\n")
    run("snapshot", "maps", "--sysroot", "/", cwd=tmp_path)
    (tmp_path / "show.dbg").unlink()
    assert "show_addresses.c" in tool(
        "gdb", "-nx", "-batch", "-iex", f"set debug-file-directory {tmp_path}/maps.snapshot",
        "-ex", "info line marker", program)


def test_version_1_is_still_read():
    assert run("addr", "--snapshot", VERSION_1, "--strict", WORK_INNER).stdout == \
        "0x7fe51da11121\twork_inner+0x8\t/tmp/demo/app/work.c:2\t/tmp/demo/app/libwork.so\n"


def test_another_trace_finds_files_by_build_id_and_nothing_outside():
    moved_library = run("fold", RECORDED / "perf/space.perf.data", "--snapshot", VERSION_1,
                        "--sysroot", SYSROOT).stdout
    assert "work_inner" in moved_library and "fct_a" not in moved_library


def test_another_build_at_a_saved_path_gives_no_names(tmp_path):
    data = PerfData()
    data.mmap(10, 0x1000, 0x1000, "/tmp/demo/app/libwork.so", offset=0x1000, build_id="ab" * 20)
    data.sample(10, user=[0x1121])
    done = run("fold", data.write(tmp_path / "perf.data"), "--snapshot", VERSION_1)
    assert "work_inner" not in done.stdout and "ab" * 20 in done.stderr


def test_later_additions_to_the_manifest_are_ignored(edited):
    def add(manifest):
        manifest["host"] = "x"
        manifest["files"][0]["digest"] = "y"
        manifest["files"].append({"role": "source", "name": "a.c", "file": "a.c"})
    assert functions("--snapshot", edited(add), "--strict", WORK_INNER) == ["work_inner+0x8"]


@pytest.mark.parametrize("change, cause", [
    (lambda manifest: manifest.update(version=2), "has version 2"),
    (lambda manifest: manifest.update(format="other"), "not the manifest"),
    (lambda manifest: manifest.update(files=3), '"files" is not a list'),
    (lambda manifest: manifest["files"][0].pop("name"), "files[0]"),
    (lambda manifest: manifest["files"][0].update(build_id="xyz"), "not a build ID"),
    (lambda manifest: manifest["maps"][0].update(pid=2**40), "not a process ID"),
    (lambda manifest: manifest["files"][0].update(file=str(APP)), "leads out"),
    (lambda manifest: manifest["maps"][0].update(file="a/../../maps"), "leads out"),
])
def test_a_bad_manifest_is_refused_with_the_cause(edited, change, cause):
    assert cause in run("addr", "--snapshot", edited(change), "1", status=2).stderr


def test_a_link_does_not_lead_out_of_a_snapshot(edited):
    snapshot = edited(lambda manifest: manifest["files"][0].update(file="link"))
    (snapshot / "link").symlink_to(APP)
    assert "leads out" in run("addr", "--snapshot", snapshot, "1", status=2).stderr


@pytest.mark.parametrize("change, report", [({"size": 1}, "was saved with 1"),
                                            ({"file": "gone"}, "gone is missing")])
def test_a_damaged_file_is_reported_and_not_used(edited, change, report):
    snapshot = edited(lambda manifest: manifest["files"][0].update(change))
    done = run("addr", "--snapshot", snapshot, WORK_INNER)
    assert "file-not-found" in done.stdout and report in done.stderr


def test_the_same_source_gives_the_same_snapshot_in_a_new_or_empty_directory(demo_maps, tmp_path):
    run("snapshot", demo_maps, "--sysroot", SYSROOT, cwd=tmp_path)
    (tmp_path / "empty").mkdir()
    run("snapshot", demo_maps, "--sysroot", SYSROOT, "-o", ".", cwd=tmp_path / "empty")
    assert contents(tmp_path / "empty") == contents(tmp_path / "demo.snapshot")
    assert sorted(os.listdir(tmp_path / "empty")) == sorted(os.listdir(tmp_path / "demo.snapshot"))
    assert APP.read_bytes() in contents(tmp_path / "empty").values()


@pytest.mark.parametrize("target", ["folder", "folder/mine", "dangling"])
def test_nothing_is_overwritten(demo_maps, tmp_path, target):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/mine").write_text("precious")
    (tmp_path / "dangling").symlink_to("nowhere")
    before = contents(tmp_path)
    done = run("snapshot", demo_maps, "--sysroot", SYSROOT, "-o", tmp_path / target, status=2)
    assert "not an empty directory" in done.stderr and contents(tmp_path) == before


def test_strict_saves_nothing_of_damaged_input(demo_maps, tmp_path):
    demo_maps.write_text(demo_maps.read_text() + "junk\n")
    run("snapshot", demo_maps, "--sysroot", SYSROOT, "--strict", cwd=tmp_path, status=2)
    assert os.listdir(tmp_path) == []


def test_a_failed_write_leaves_nothing(demo_maps, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
    done = run("snapshot", demo_maps, "--sysroot", SYSROOT, cwd=tmp_path, status=2,
               preexec_fn=limit_file_size, restore_signals=False)
    assert "cannot write demo.snapshot" in done.stderr and os.listdir(tmp_path) == []


def test_an_interrupted_run_leaves_nothing(demo_maps, tmp_path):
    tool("strace", "-V")
    done = subprocess.run(
        ["strace", "-e", "trace=mkdirat", "-e", "inject=mkdirat:signal=TERM:when=3", TRACESYM,
         "snapshot", demo_maps, "--sysroot", SYSROOT], cwd=tmp_path, capture_output=True, text=True)
    assert "killed by SIGTERM" in done.stderr and os.listdir(tmp_path) == []
