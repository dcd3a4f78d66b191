"""Unwinding of stack copies. Known call trees and perf's own unwinder give the right answers."""

import json
import os
import re
import struct

import pytest

from support import fold, need_tools, perf, run, tool
from support.addresses import addresses_by_nm
from support.debug_info import build_id_of
from support.unwind import (FP, LR, PC, REGISTER_MASKS, SOURCES, SP, VG, Capture, on_x86_64,
                            recording_for)

DWARF = ["--call-graph", "dwarf"]

CALLERS = {"variable": {"main"}, "aligned": {"variable"}, "leaf": {"aligned", "handler"},
           "interrupted": {"aligned"}, "handler": {"interrupted"}}
OWN = {"main", *CALLERS}


def assert_true_to_the_call_tree(stacks):
    for stack in stacks:
        assert stack[1] == "_start", stack
        own = [frame for frame in stack if frame in OWN]
        assert own[0] == "main", stack
        for caller, callee in zip(own, own[1:]):
            assert caller in CALLERS[callee], stack
        if stack[-1] == "rand_r@plt":
            assert stack[-2] == "aligned"
    assert any(stack[-2:] == ("handler", "leaf") for stack in stacks)


@on_x86_64
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""),
    ("gcc", "-no-pie -fno-pie"),
    ("gcc", "-fuse-ld=mold"),
    ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
    ("gcc", "-Wl,--no-eh-frame-hdr"),
    ("gcc", "-g -gz -fno-asynchronous-unwind-tables"),
    ("clang", "-fno-omit-frame-pointer -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables"),
    ("clang", "-fuse-ld=lld"),
    ("clang", "-fuse-ld=lld -g -gdwarf64 -fno-asynchronous-unwind-tables -fno-unwind-tables"),
])
def test_every_instruction_unwinds_on_x86_64(tmp_path, compiler, flags):
    need_tools(*(f"ld.{name}" for name in re.findall(r"use-ld=(\w+)", flags)))
    capture = Capture(tmp_path, "x86_64", compiler, *flags.split())
    stacks = fold("--no-inline", capture.write())
    assert sum(stacks.values()) == len(capture.samples) > 500
    assert_true_to_the_call_tree(stacks)
    assert any(stack[-1] == "rand_r@plt" for stack in stacks)


@on_x86_64
def test_the_frames_offset_outlasts_an_expression(tmp_path):
    (tmp_path / "a.s").write_text("""
        .globl _start
        .type _start, @function
        .type inner, @function
        _start: .cfi_startproc
            .cfi_undefined rip
            call inner
            hlt
            .cfi_endproc
        .size _start, . - _start
        inner: .cfi_startproc
            .cfi_escape 0x0f, 2, 0x77, 8  # the CFA is the expression rsp + 8
            nop
            .cfi_def_cfa_register rsp
            ret
            .cfi_endproc
        .size inner, . - inner
    """)
    tool("gcc", "-nostdlib", "-static", "-o", tmp_path / "a", tmp_path / "a.s")
    symbols = addresses_by_nm(tmp_path / "a")
    data = recording_for("x86_64")
    data.comm(1, "a")
    data.mmap(1, 0x401000, 0x1000, tmp_path / "a", 0x1000)
    for step in (0, 1):
        data.sample(1, registers=[0] * 7 + [0x7000, symbols["inner"] + step] + [0] * 11,
                    stack=data.words([symbols["_start"] + 5, 0]))
    assert fold(data.write(tmp_path / "perf.data")) == {("a", "_start", "inner"): 2}


@pytest.fixture(scope="module")
def x86_64(tmp_path_factory):
    return Capture(tmp_path_factory.mktemp("x86_64"), "x86_64", "gcc")


@on_x86_64
def test_stacks_go_on_from_the_vdso(x86_64):
    inside = [[frame.get("function") for frame in sample["frames"]]
              for sample in perf.samples("--no-inline", x86_64.write())
              if sample["frames"][0]["module"] == "[vdso]"]
    assert inside
    assert all(names[-1] == "_start" and "aligned" in names for names in inside)


@on_x86_64
def test_a_killed_recorder_is_unwound_though_it_names_no_architecture(x86_64):
    stacks = fold("--no-inline", x86_64.write(killed=True))
    assert ("frames", "_start") in {stack[:2] for stack in stacks if stack[-1] == "leaf"}


@on_x86_64
def test_a_short_copy_gives_the_inner_frames_and_no_false_root(x86_64):
    whole = fold("--no-inline", x86_64.write())
    path = x86_64.write(stack_size=64)
    short = fold("--no-inline", path)
    assert sum(short.values()) == sum(whole.values())
    for _, root, *frames in short:
        assert root == "[truncated]"
        assert any(list(stack[-len(frames):]) == frames for stack in whole)
    assert "dwarf," in run("doctor", path).stdout


@on_x86_64
def test_junk_on_the_stack_is_not_shown_as_a_caller(x86_64, tmp_path):
    data = x86_64.mapped(recording_for("x86_64"))
    for registers, _ in x86_64.samples:
        data.sample(1, registers=registers, stack=b"junk" * 64)
    stacks = fold("--no-inline", data.write(tmp_path / "perf.data"))
    assert {(stack[1], len(stack)) for stack in stacks} == {("[truncated]", 3)}


@pytest.mark.parametrize("flags", ["", "-mbranch-protection=standard",
                                   "-g -fno-asynchronous-unwind-tables -fno-unwind-tables"])
def test_arm64_unwinds_from_real_registers(tmp_path, flags):
    capture = Capture(tmp_path, "aarch64", "aarch64-linux-gnu-gcc", "-Wl,-z,now", *flags.split())
    stacks = fold("--no-inline", capture.write())
    assert sum(stacks.values()) == len(capture.samples)
    assert_true_to_the_call_tree(stacks)


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    return Capture(tmp_path_factory.mktemp("arm64"), "aarch64", "aarch64-linux-gnu-gcc",
                   "-fno-omit-frame-pointer")


def test_arm64_lazy_binding_is_crossed(tmp_path):
    """With LD_BIND_NOT, every call into libc goes through the dynamic linker."""
    capture = Capture(tmp_path, "aarch64", "aarch64-linux-gnu-gcc", env={"LD_BIND_NOT": "1"})
    binding = [stack for stack in fold("--no-inline", capture.write())
               if stack[-1].startswith("ld-linux")]
    assert len(binding) > 3
    assert sum(stack[1] == "_start" for stack in binding) >= len(binding) - 3  # glibc's table errs


def leaf_samples(capture):
    """Those in the loop of leaf(), which has no frame, when aligned() has called it."""
    stacks = perf.samples("--no-inline", capture.write())
    return [sample for sample, stack in zip(capture.samples, stacks)
            if [frame.get("function") for frame in stack["frames"][:2]] == ["leaf", "aligned"]]


def test_the_link_register_restores_the_caller_of_a_frameless_leaf(arm64, tmp_path):
    def innermost(with_link_register):
        data = arm64.mapped(recording_for("aarch64", register_mask=1 << LR, fields=0))
        for registers, stack in leaf_samples(arm64):
            data.sample(1, user=arm64.chain(registers, stack),
                        registers=[registers[LR]] if with_link_register else None)
        return {stack[-3:] for stack in fold(data.write(tmp_path / "perf.data"))}

    assert innermost(with_link_register=True) == {("variable", "aligned", "leaf")}
    assert innermost(with_link_register=False) == {("variable", "aligned", "leaf")}


@pytest.mark.parametrize("has_frame", [False, True])
def test_arm64_code_without_a_file_is_crossed(arm64, tmp_path, has_frame):
    """The vDSO stands where leaf() was: with no frame, or with one of 48 bytes."""
    data = arm64.mapped(recording_for("aarch64"))
    data.mmap(1, 0x1000, 0x1000, "[vdso]", build_id="ab" * 20)
    registers, stack = leaf_samples(arm64)[0]
    registers = [*registers[:PC], 0x1100]
    if has_frame:
        stack = struct.pack("<QQ32x", registers[FP], registers[LR]) + stack
        registers[SP] = registers[FP] = registers[SP] - 48
    data.sample(1, registers=registers, stack=stack)
    (stack,) = fold(data.write(tmp_path / "perf.data"))
    assert (stack[1], *stack[-4:-1]) == ("_start", "main", "variable", "aligned")


def build_shapes(folder, *flags):
    need_tools(*(f"ld.{flag[9:]}" for flag in flags if flag.startswith("-fuse-ld=")))
    tool("gcc", "-O1", "-pthread", *flags, "-o", folder / "shapes", SOURCES / "shapes.c")
    return folder / "shapes"


def spinning(path):
    stacks = [stack for stack in fold(path) if stack[-1] == "spin"]
    assert stacks
    return stacks


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
@pytest.mark.parametrize("link", ["-fuse-ld=lld", "-fuse-ld=mold", "-no-pie"])
def test_every_linker_gives_the_same_stacks(tmp_path, link, call_graph):
    program = build_shapes(tmp_path, link, *["-fno-omit-frame-pointer"] * (call_graph == "fp"))
    path = perf.record(tmp_path / "perf.data", "--call-graph", call_graph,
                       command=[program, "threads"])
    stacks = spinning(path)
    assert {stack[-3:] for stack in stacks} == {("main", "middle", "spin"),
                                                ("worker", "middle", "spin")}
    assert not any("[truncated]" in stack for stack in stacks)


def test_a_large_frame_is_truncated_until_the_copy_is_larger(tmp_path):
    command = [build_shapes(tmp_path), "large"]
    path = perf.record(tmp_path / "perf.data", *DWARF, command=command)
    assert spinning(path) == [("shapes", "[truncated]", "large_frame", "middle", "spin")]
    assert "--call-graph dwarf," in run("doctor", path).stdout

    path = perf.record(tmp_path / "perf.data", "--call-graph", "dwarf,32768", command=command)
    (stack,) = spinning(path)
    assert (stack[1], *stack[-4:]) == ("_start", "main", "large_frame", "middle", "spin")


def test_recursion_past_the_depth_limit_is_truncated(tmp_path):
    program = build_shapes(tmp_path, "-fno-omit-frame-pointer")
    path = perf.record(tmp_path / "perf.data", "-g", command=[program, "deep"])
    assert spinning(path) == [("shapes", "[truncated]", *["recurse"] * 126, "spin")]
    assert "perf_event_max_stack" in run("doctor", path).stdout


def test_a_signal_handler_leads_on_to_main(tmp_path):
    path = perf.record(tmp_path / "perf.data", "--call-graph", "dwarf,16384",
                       command=[build_shapes(tmp_path), "signal"])
    for stack in spinning(path):
        own = [frame for frame in stack if frame in ("_start", "main", "interrupted", "handler")]
        assert own == ["_start", "main", "interrupted", "handler"]


def command_for(language, folder, *go_flags):
    program = folder / "program"
    if language == "python":
        need_tools("python3.11d")
        return ["python3.11d", "-c", "import argparse, json; json.dumps(list(range(99999)))"]
    tool(*{"c++": ["g++", "-O2", "-pthread", "-o", program, SOURCES / "threads.cpp"],
           "rust": ["rustc", "-O", "-o", program, SOURCES / "threads.rs"],
           "go": ["go", "build", *go_flags, "-o", program, SOURCES / "threads.go"]}[language],
         env={**os.environ, "GOCACHE": str(folder.parent / "go-cache")})
    return [program]


def stacks_by_perf(path):
    """Each sample's frames as (place in the page, function): perf prints file offsets."""
    text = tool("perf", "script", "-i", path, "--no-inline", "--max-stack", 1000,
                "-F", "tid,ip,sym")
    return [[(int(address, 16) % 4096, name)
             for address, name in re.findall(r"^\t *([0-9a-f]+) (.*)", block, re.MULTILINE)]
            for block in re.split(r"^ *\d+ *$", text, flags=re.MULTILINE)[1:]]


@pytest.mark.parametrize("language", ["python", "c++", "rust", "go"])
def test_stacks_agree_with_perf(tmp_path, language):
    path = perf.record(tmp_path / "perf.data", "--call-graph", "dwarf,16384",
                       command=command_for(language, tmp_path))
    ours, theirs = perf.samples("--no-inline", path), stacks_by_perf(path)
    assert len(ours) == len(theirs) > 20

    root = re.compile(r"_start|_dl_start_user|.*clone3?|thread_start|runtime\.goexit.*")
    whole = [(sample, frames) for sample, frames in zip(ours, theirs)
             if frames and root.fullmatch(frames[-1][1])]
    same = [sample for sample, frames in whole
            if len(frames) == len(sample["frames"]) and not sample["truncated"]
            and all((int(frame["address"], 16) - place) % 4096 <= 1  # perf steps callers back
                    for frame, (place, _) in zip(sample["frames"], frames))]
    assert len(same) >= 0.99 * len(whole)
    assert sum(not sample["truncated"] for sample in ours) >= max(len(whole), 0.8 * len(ours))
    assert len(whole) > len(ours) / 2 or language == "go"  # where perf finds only leaves


@pytest.mark.parametrize("link_flags", ["", "-s -w"])
def test_go_stacks_reach_their_root(tmp_path, link_flags):
    path = perf.record(tmp_path / "perf.data", *DWARF,
                       command=command_for("go", tmp_path, f"-ldflags={link_flags}"))
    sorting = [stack for stack in fold("--no-inline", path)
               if stack[-1].endswith(("IntSlice).Less", "IntSlice.Less"))]
    assert sorting
    for stack in sorting:
        assert stack[1].startswith("runtime.goexit") and "main.sortNumbers" in stack
        assert stack[-2] != "sort.Sort"  # as frame pointers would have it, for want of a frame


def test_go_under_a_stack_copy_is_told_to_use_frame_pointers(tmp_path):
    command = command_for("go", tmp_path)
    path = perf.record(tmp_path / "perf.data", "--call-graph", "dwarf,64", command=command)
    worst = max(json.loads(run("doctor", "--json", path).stdout)["findings"],
                key=lambda finding: finding["count"])
    assert worst["reason"] == "go-stack" and "perf record -g" in worst["remedy"]
    run("doctor", "--max-truncated", "10%", perf.record(path, "-g", command=command))


def arm64_program(folder, leaf):
    """_start calls middle, which has a frame record and calls `leaf`, which has none."""
    (folder / "a.s").write_text(f"""
        .arch armv8-a+sve
        .globl _start
        .macro function name
            .type \\name, %function
            .size \\name, \\name\\()_end - \\name
            \\name: .cfi_startproc
        .endm
        function _start
            .cfi_undefined x30
            bl middle
            .cfi_endproc
        _start_end:
        function middle
            stp x29, x30, [sp, #-16]!
            mov x29, sp
            .cfi_def_cfa x29, 16
            .cfi_offset x30, -8
            .cfi_offset x29, -16
            bl leaf
            .cfi_endproc
        middle_end:
        function leaf
            {leaf}
            nop
            .cfi_endproc
        leaf_end:
    """)
    tool("aarch64-linux-gnu-gcc", "-nostdlib", "-static", "-o", folder / "a", folder / "a.s")
    return addresses_by_nm(folder / "a")


def unwind_arm64_leaf(folder, leaf, frame_size, vg=None):
    symbols = arm64_program(folder, leaf)
    data = recording_for("aarch64", REGISTER_MASKS["aarch64"] | (1 << VG if vg else 0))
    data.comm(1, "a")
    data.mmap(1, 0x400000, 0x1000, folder / "a", build_id=build_id_of(folder / "a"))
    registers = [0] * FP + [0x7000 + frame_size, symbols["middle_end"], 0x7000,
                            symbols["leaf_end"] - 4]
    data.sample(1, registers=registers + ([vg] if vg else []),
                stack=data.words([symbols["middle_end"]] * (frame_size // 8)
                                 + [0, symbols["_start_end"]]))
    (stack,) = fold(data.write(folder / "perf.data"))
    return stack[1:]


@pytest.mark.parametrize("vg", [2, 8])
def test_an_sve_frame_is_as_large_as_the_recorded_vector(tmp_path, vg):
    leaf = """addvl sp, sp, #-1
              .cfi_escape 0x0f, 8, 0x8f, 0, 0x92, 46, 0, 0x38, 0x1e, 0x22  // sp + VG * 8"""
    assert unwind_arm64_leaf(tmp_path, leaf, 8 * vg, vg) == ("_start", "middle", "leaf")
    assert unwind_arm64_leaf(tmp_path, leaf, 8 * vg) == ("[truncated]", "leaf")


@pytest.mark.parametrize("operation, expected", [
    ("0x2b, 2, 0x7c", ("_start", "middle", "leaf")),  # DW_CFA_AARCH64_set_ra_state
    ("0x3e", ("[truncated]", "leaf")),  # unassigned
])
def test_no_operation_of_a_table_makes_a_caller_vanish(tmp_path, operation, expected):
    leaf = f".cfi_escape {operation}; sub sp, sp, #16; .cfi_def_cfa_offset 16"
    assert unwind_arm64_leaf(tmp_path, leaf, 16) == expected
