"""Kernel addresses: kallsyms, relocation, modules, BPF and vmlinux."""

import os
import re
import struct
from pathlib import Path

import pytest

from support import PROGRAMS, run, tool
from support.library import build_library_user
from support.modules import Named, build_work, by_build_id, put, with_samples
from support.perfdata import PerfData

TEXT = 0xFFFFFFFF81000000
MODULE = 0xFFFFFFFFC0100000
SLIDE = 0x1E00000
KERNEL_ID = "12" * 20
KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _text
ffffffff81000100 T __ia32_sys_getpid
ffffffff81000100 T __x64_sys_getpid
ffffffff81000200 t schedule
ffffffff81000300 t __stop_cpus
ffffffff81000400 T _etext
ffffffff81800000 D jiffies
ffffffff81800008 D _edata
ffffffffc0100080 t snd_write\t[snd_hda]
ffffffffc0300000 t bpf_prog_6deef_filter\t[bpf]
ffffffffc0100000 t snd_read\t[snd_hda]
ffffffffc0200000 T ext4_sync\t[ext4]
"""


@pytest.fixture
def kallsyms(tmp_path):
    (tmp_path / "kallsyms").write_text(KALLSYMS)
    return tmp_path / "kallsyms"


@pytest.fixture
def record(tmp_path):
    def record(addresses, text=TEXT, build_id=None, release="0.0-test", modules=(), hidden=False):
        data = PerfData(release=release)
        data.kernel_mmap(text, 2**64 - 1 - text, offset=0 if hidden else text)
        if build_id:
            data.build_id("[kernel.kallsyms]", build_id, kernel=True)
        for start, path, module_id in modules:
            data.kernel_mmap(start, 0x4000, path, offset=0)
            if module_id:
                data.build_id(path, module_id, kernel=True)
        return with_samples(data, tmp_path / "perf.data", addresses, "kernel")
    return record


def is_unnamed(name):
    return "0x" in name or name.startswith("[")


def test_rows_out_of_order_are_each_named(record, kallsyms):
    expected = {TEXT + 0x1FF: "__x64_sys_getpid", TEXT + 0x200: "schedule", MODULE + 4: "snd_read",
                MODULE + 0x84: "snd_write", MODULE + 0x100004: "ext4_sync",
                MODULE + 0x200004: "bpf_prog_6deef_filter", TEXT + 0x300: "__stop_cpus"}
    assert Named(record(expected), "--kallsyms", kallsyms).functions == list(expected.values())


def test_gaps_and_what_follows_the_last_symbol_have_no_name(record, kallsyms):
    gaps = [TEXT + 0x400, TEXT + 0x800000, MODULE + 0x8000, MODULE + 0x208000]
    named = Named(record(gaps), "--kallsyms", kallsyms)
    assert len(named.functions) == len(gaps) and all(map(is_unnamed, named.functions))


def test_variables_are_named_on_request(kallsyms):
    assert "jiffies" in run("addr", "--kernel", "--kallsyms", kallsyms, "ffffffff81800004").stdout


@pytest.mark.parametrize("respell", [
    lambda text: text.replace("\n", "\r\n").encode(), lambda text: text.encode("utf-16"),
    lambda text: text.encode("utf-8-sig"), lambda text: ("\n" + text.rstrip()).encode(),
    lambda text: text.replace("ffffffffc", "FFFFFFFFC").encode(),
    lambda text: text.replace("\n", "\r").encode(),
], ids=["crlf", "utf-16", "bom", "blank lines", "upper case", "cr"])
def test_the_spelling_of_the_list_changes_nothing(record, kallsyms, respell):
    kallsyms.write_bytes(respell(KALLSYMS))
    named = Named(record([TEXT + 0x200, MODULE + 0x100000]), "--kallsyms", kallsyms)
    assert (named.functions, named.warnings) == (["schedule", "ext4_sync"], "")


def test_a_bad_line_is_reported_with_its_number(record, kallsyms):
    kallsyms.write_text(KALLSYMS + "ffffffffc04 oops\nffffffff8100020g t typo\n")
    named = Named(record([TEXT + 0x200]), "--kallsyms", kallsyms)
    assert named.functions == ["schedule"]
    assert "line 14: not a symbol; lines left out: 2" in named.warnings


def test_zero_addresses_name_nothing_and_blame_kptr_restrict(record, kallsyms):
    kallsyms.write_text(re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS))
    named = Named(record([TEXT + 0x200]), "--kallsyms", kallsyms)
    assert is_unnamed(named.functions[0]) and "kptr_restrict" in named.warnings


def test_another_boot_moves_the_kernel_but_not_its_modules(record, kallsyms):
    trace = record([TEXT + SLIDE + 0x200, MODULE + SLIDE, MODULE], text=TEXT + SLIDE)
    first, *others = Named(trace, "--kallsyms", kallsyms).functions
    assert first == "schedule" and all(map(is_unnamed, others))


def test_a_list_that_no_relocation_explains_is_refused(record, kallsyms):
    named = Named(record([TEXT + 0x210], text=TEXT + 0x10), "--kallsyms", kallsyms)
    assert is_unnamed(named.functions[0]) and f"{TEXT + 0x10:#x}" in named.warnings


def test_a_module_is_named_only_where_it_was_loaded(record, kallsyms):
    path = "/lib/modules/0.0-test/snd-hda.ko.xz"
    trace = record([MODULE + 0x84], modules=[(MODULE, path, None)])
    assert Named(trace, "--kallsyms", kallsyms).functions == ["snd_write"]
    trace = record([MODULE + 0x100004], modules=[(MODULE + 0x100000, path, None)])
    assert is_unnamed(Named(trace, "--kallsyms", kallsyms).functions[0])


def test_a_modules_file_stands_in_for_kallsyms(record, tmp_path):
    tool("gcc", "-c", "-O1", PROGRAMS / "named_work.c", "-o", tmp_path / "work.o")
    tool("ld", "-r", "--build-id=0x" + "34" * 20, tmp_path / "work.o", "-o", tmp_path / "work.ko")
    main = int(re.search(r"(\w+) T main", tool("nm", tmp_path / "work.ko"))[1], 16)
    trace = record([MODULE, MODULE + main], modules=[(MODULE, f"{tmp_path}/work.ko", "34" * 20)])
    assert Named(trace).functions == ["original_work", "main"]


def test_a_bpf_program_has_the_name_that_was_recorded(tmp_path):
    data = PerfData()
    data.ksymbol(MODULE, 0x100, "bpf_prog_1234_count")
    trace = with_samples(data, tmp_path / "perf.data", [MODULE + 8], "kernel")
    assert Named(trace).functions == ["bpf_prog_1234_count"]


def test_perfs_cached_list_names_the_kernel_but_not_that_boots_modules(record, kallsyms, tmp_path):
    put(kallsyms, by_build_id(tmp_path, KERNEL_ID, "/kallsyms"))
    trace = record([TEXT + 0x200, MODULE], build_id=KERNEL_ID)
    named = Named(trace, env={"PERF_BUILDID_DIR": tmp_path})
    assert named.functions[0] == "schedule" and is_unnamed(named.functions[1])

    run("snapshot", trace, "-o", tmp_path / "saved", env={"PERF_BUILDID_DIR": tmp_path})
    assert Named(trace, "--snapshot", tmp_path / "saved").functions == named.functions


@pytest.fixture(scope="module")
def running():
    """The running kernel's _text, its schedule() and its build ID."""
    listed = dict(re.findall(r"(?m)^(\w+) T (_text|schedule)$", Path("/proc/kallsyms").read_text()))
    addresses = {name: int(address, 16) for address, name in listed.items()}
    notes = Path("/sys/kernel/notes")
    found = notes.exists() and re.search(re.escape(struct.pack("III", 4, 20, 3)) + b"GNU\0(.{20})",
                                         notes.read_bytes(), re.DOTALL)
    if not found or not addresses.get("_text"):
        pytest.skip("this user may not see the kernel's addresses")
    return addresses["_text"], addresses["schedule"], found[1].hex()


def test_the_running_kernel_is_used_only_if_it_was_recorded(record, running):
    text, schedule, build_id = running
    release = os.uname().release

    def name(slide=0, **options):
        return Named(record([schedule + slide], text=text + slide, **options)).functions[0]

    assert name(build_id=build_id) == name(SLIDE, build_id=build_id) == "schedule"
    assert name(release=release) == "schedule"
    assert is_unnamed(name())
    assert is_unnamed(name(SLIDE, release=release))
    assert is_unnamed(name(build_id=KERNEL_ID, release=release))


def test_a_hidden_reference_address_is_explained(record):
    named = Named(record([TEXT + 0x200], release=os.uname().release, hidden=True))
    assert is_unnamed(named.functions[0]) and "kptr_restrict" in named.diagnosis()["remedy"]


@pytest.fixture(scope="module")
def vmlinux(tmp_path_factory):
    """A program stands in for it. `call` is in inlined code."""
    path = tmp_path_factory.mktemp("vmlinux") / "vmlinux"
    binary = build_work(path, "-Wl,--defsym=_text=_init")
    binary.text = int(re.search(r"(\w+) T _text", tool("nm", path))[1], 16)
    binary.call = int(re.search(r"(\w+):.*call.*<strlen@plt>", tool("objdump", "-d", path))[1], 16)
    return binary


def test_vmlinux_gives_lines_and_inlined_frames(record, vmlinux):
    trace = record([TEXT + vmlinux.call - vmlinux.text], build_id=vmlinux.build_id)
    assert Named(trace, "--vmlinux", vmlinux.path, "--lines").stacks == [
        ["original_work (named_work.c:17)", "measure (named_work.c:12)"]]


def test_the_library_takes_a_vmlinux(record, vmlinux, tmp_path):
    trace = record([TEXT + vmlinux.call - vmlinux.text], build_id=vmlinux.build_id)
    frames = tool(build_library_user(tmp_path), "vmlinux", vmlinux.path, trace).split()
    expected = tool("llvm-symbolizer-19", "--output-style=GNU", "-e", vmlinux.path,
                    hex(vmlinux.call)).splitlines()
    assert len(frames) > 1 and frames == [
        f"{name}:{place.split()[0].rsplit(':', 1)[1]}"
        for name, place in zip(expected[::2], expected[1::2])]


def test_vmlinux_is_found_by_build_id_when_there_is_no_kallsyms(record, vmlinux, tmp_path):
    put(vmlinux.path, by_build_id(tmp_path, vmlinux.build_id, ".debug"))
    trace = record([TEXT + vmlinux.call - vmlinux.text], build_id=vmlinux.build_id)
    assert Named(trace, "--debug-dir", tmp_path).functions == ["original_work"]


def test_a_snapshot_carries_vmlinux(record, vmlinux, tmp_path):
    trace = record([TEXT + vmlinux.call - vmlinux.text], build_id=vmlinux.build_id)
    copy = put(vmlinux.path, tmp_path / "vmlinux")
    run("snapshot", trace, "--vmlinux", copy, "-o", tmp_path / "saved")
    copy.unlink()
    assert Named(trace, "--snapshot", tmp_path / "saved", "--lines").stacks == [
        ["original_work (named_work.c:17)", "measure (named_work.c:12)"]]


def test_another_kernels_vmlinux_is_refused(record, vmlinux):
    trace = record([TEXT + vmlinux.call - vmlinux.text], build_id=KERNEL_ID)
    named = Named(trace, "--vmlinux", vmlinux.path)
    assert is_unnamed(named.functions[0])
    assert KERNEL_ID in named.warnings and vmlinux.build_id in named.warnings
