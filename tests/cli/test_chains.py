"""Chains of frame pointers: hidden callers, and chains that break off. Known call trees give the
right answers."""

import json
import re

import pytest

from support import fold, need_tools, perf, run, tool
from support.unwind import SOURCES, Capture, on_x86_64

FRAME_POINTERS = ["-fno-omit-frame-pointer", "-momit-leaf-frame-pointer"]
UNKNOWN, TRUNCATED = "[unknown]", "[truncated]"

# Of leaves.c. A function that has jumped away is on no stack.
CALLEES = {
    "main": {"all", "leaf", "sampler_start", "sampler_stop", "sampler_wants_more"},
    "all": {"direct", "jumps_to_direct", "calls_a_jumper", "calls_a_pointer", "called_by_pointer",
            "calls_a_library", "sorts"},
    "direct": {"leaf"}, "calls_a_jumper": {"jumps_to_leaf", "leaf"}, "calls_a_pointer": {"leaf"},
    "called_by_pointer": {"leaf"}, "compare": {"leaf"},
    "calls_a_library": set(), "sorts": set(), "leaf": set(),
}
OWN = set(CALLEES).union(*CALLEES.values())


def from_main(stacks):
    return {stack[stack.index("main"):] for stack in stacks if "main" in stack}


def assert_only_real_calls(stacks):
    for stack in stacks:
        assert "main" in stack or stack[1] == TRUNCATED, stack
        for caller, callee in zip(stack, stack[1:]):
            if caller in CALLEES and callee != UNKNOWN:
                calls_libc = caller in ("calls_a_library", "sorts") and callee not in OWN
                assert callee in CALLEES[caller] or calls_libc, stack


@on_x86_64
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""),
    ("gcc", "-no-pie -fno-pie"),
    ("gcc", "-fno-plt"),
    ("gcc", "-static"),
    ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
    ("gcc", "-g -fno-asynchronous-unwind-tables"),
    ("clang", "-fuse-ld=lld"),
])
def test_no_instruction_gives_a_call_that_never_happened(tmp_path, compiler, flags):
    need_tools(*(f"ld.{name}" for name in re.findall(r"use-ld=(\w+)", flags)))
    capture = Capture(tmp_path, "x86_64", compiler, *FRAME_POINTERS, *flags.split(),
                      source="leaves.c")
    stacks = fold("--no-inline", capture.write_chains())
    assert sum(stacks.values()) == len(capture.samples)
    assert_only_real_calls(stacks)
    assert from_main(stacks) >= {
        ("main", "leaf"),
        ("main", "all", "direct", "leaf"),
        ("main", "all", "calls_a_jumper", "leaf"),
        ("main", "all", "calls_a_pointer", "leaf"),
        ("main", "all", UNKNOWN, "leaf"),  # called_by_pointer
        ("main", "all", "calls_a_library", "rand_r"),
    }
    assert any(stack[-2] == "calls_a_library" and "strlen" in stack[-1] and "@" not in stack[-1]
               for stack in stacks) or flags == "-static"
    assert not any(TRUNCATED in stack for stack in stacks if "main" in stack)


@pytest.mark.parametrize("flags", ["", "-mbranch-protection=standard"])
def test_arm64_chains_are_mended_without_the_link_register(tmp_path, flags):
    capture = Capture(tmp_path, "aarch64", "aarch64-linux-gnu-gcc", *FRAME_POINTERS, *flags.split(),
                      source="leaves.c")
    stacks = fold("--no-inline", capture.write_chains())
    assert_only_real_calls(stacks)
    assert ("main", "all", "direct", "leaf") in from_main(stacks)
    assert {stack[1] for stack in stacks} == {"_start"}


def test_a_c_library_with_frame_pointers_does_not_make_a_chain_whole(tmp_path):
    """glibc keeps them on arm64, so the chains of a program without any still reach _start."""
    capture = Capture(tmp_path, "aarch64", "aarch64-linux-gnu-gcc", source="leaves.c")
    stacks = [stack for stack in fold("--no-inline", capture.write_chains())
              if stack[-1] in ("direct", "calls_a_jumper", "calls_a_library")]
    assert stacks and {stack[1:-1] for stack in stacks} == {(TRUNCATED,)}


@on_x86_64
def test_a_chain_goes_on_through_a_signal(tmp_path):
    capture = Capture(tmp_path, "x86_64", "gcc", *FRAME_POINTERS)
    handling = [stack for stack in from_main(fold("--no-inline", capture.write_chains()))
                if "handler" in stack[:-1]]
    assert handling
    assert {stack[:4] for stack in handling} == {("main", "variable", "aligned", "interrupted")}


@on_x86_64
def test_code_without_frame_pointers_shows_no_false_caller(tmp_path):
    capture = Capture(tmp_path, "x86_64", "gcc", source="leaves.c")
    stacks = fold("--no-inline", capture.write_chains())
    assert_only_real_calls(stacks)
    assert ("frames", TRUNCATED, "leaf") in stacks
    assert ("frames", "main") in stacks


@pytest.fixture(scope="module")
def leaves(tmp_path_factory):
    return Capture(tmp_path_factory.mktemp("leaves"), "x86_64", "gcc", "-g", *FRAME_POINTERS,
                   source="leaves.c")


@on_x86_64
def test_a_chain_ends_before_a_value_that_is_no_return_address(leaves, tmp_path):
    """Each sample in direct() gets junk where the return address into main() was."""
    chains = [leaves.chain(*sample) for sample, truth
              in zip(leaves.samples, perf.samples("--no-inline", leaves.write()))
              if truth["frames"][0].get("function") == "direct"]
    leaf, caller, main, *rest = max(chains, key=len)
    for junk in (main + 1, 0x1234):
        data = leaves.chain_recording()
        data.sample(1, [leaf, caller, junk, junk])
        assert list(fold(data.write(tmp_path / "perf.data"))) == [
            ("frames", TRUNCATED, "all", "direct")]

    data = leaves.chain_recording()
    data.sample(1, [leaf, caller, main, *rest, 0x1234])
    (stack,) = fold(data.write(tmp_path / "perf.data"))
    assert stack[-3:] == ("main", "all", "direct") and not {TRUNCATED, UNKNOWN} & set(stack)


@on_x86_64
def test_a_restored_caller_has_the_line_of_its_call_or_none(leaves):
    lines = (SOURCES / "leaves.c").read_text().splitlines()
    found = {(frames[1]["function"], frames[1].get("line"), "address" in frames[1])
             for frames in (sample["frames"]
                            for sample in perf.samples("--lines", leaves.write_chains()))
             if frames[0].get("function") == "leaf"
             and frames[1].get("function") in ("direct", "calls_a_pointer")}
    assert found == {("direct", lines.index("\treturn leaf() + 1;") + 1, False),
                     ("calls_a_pointer", None, False)}


@on_x86_64
def test_dump_and_a_snapshot_give_the_same_stacks(leaves, tmp_path):
    path = leaves.write_chains()
    stacks = fold("--no-inline", path)
    dumped = {tuple(frame.get("function", UNKNOWN) for frame in reversed(sample["frames"]))
              for sample in perf.samples("--no-inline", path) if not sample["truncated"]}
    assert {stack for stack in from_main(stacks) if set(stack) <= OWN | {UNKNOWN}} <= from_main(
        dumped)
    run("snapshot", path, "-o", tmp_path / "saved")
    assert fold("--no-inline", "--snapshot", tmp_path / "saved", path) == stacks


def build(folder, name, source, *flags, compiler="gcc"):
    (folder / f"{name}.c").write_text(source)
    tool(compiler, "-O2", "-o", folder / name, folder / f"{name}.c", *flags)
    return folder / name


HOT = "__attribute__((noinline)) void hot(void) { for (volatile int i = 0; i < 20000000; i++); }\n"
PARSE = 'void hot(void); __attribute__((noinline)) void parse(void) { hot(); asm(""); }\n'
MAIN = "void parse(void); int main(void) { parse(); return 0; }\n"


def hot_stacks(path):
    return {stack[1:] for stack in fold(path) if stack[-1] == "hot"}


@on_x86_64
@pytest.mark.parametrize("flags", [[], ["-fno-plt"]])
@pytest.mark.parametrize("leaf_is_apart", [False, True])
def test_a_caller_in_a_library_is_restored(tmp_path, flags, leaf_is_apart):
    shared = ["-shared", "-fPIC", *FRAME_POINTERS, *flags]
    below = [build(tmp_path, "libhot.so", HOT, *shared)] if leaf_is_apart else []
    library = build(tmp_path, "libparse.so", PARSE + HOT * (not below), *shared, *below)
    program = build(tmp_path, "app", MAIN, *FRAME_POINTERS, *flags, library)
    path = perf.record(tmp_path / "perf.data", "-g", "--buildid-mmap", command=[program])
    assert {stack[-3:] for stack in hot_stacks(path)} == {("main", "parse", "hot")}


@on_x86_64
def test_the_commonest_mistake_is_poor_and_its_remedies_work(tmp_path):
    program = build(tmp_path, "app", HOT + PARSE + MAIN)
    path = perf.record(tmp_path / "perf.data", "-g", command=[program])
    assert hot_stacks(path) == {(TRUNCATED, "hot")}
    report = json.loads(run("doctor", "--json", path).stdout)
    (finding,) = report["findings"]
    assert (report["verdict"], finding["reason"]) == ("poor", "broken-chain")

    option = re.search(r"--call-graph \w+", finding["remedy"])[0].split()
    flag = re.search(r" (-f[a-z-]+)", finding["remedy"])[1]
    for options, command in [(option, program),
                             (["-g"], build(tmp_path, "rebuilt", HOT + PARSE + MAIN, flag))]:
        perf.record(path, *options, command=[command])
        assert {stack[-3:] for stack in hot_stacks(path)} == {("main", "parse", "hot")}


@on_x86_64
def test_a_chain_that_reaches_the_start_of_a_cpp_thread_is_whole(tmp_path):
    source = f"#include <thread>\n{HOT}{PARSE}int main() {{ std::thread([] {{ parse(); " \
             'asm(""); }).join(); }'
    program = build(tmp_path, "app", source, "-pthread", *FRAME_POINTERS, compiler="g++")
    stacks = hot_stacks(perf.record(tmp_path / "perf.data", "-g", command=[program]))
    assert {(stack[0] == TRUNCATED, *stack[-2:]) for stack in stacks} == {(False, "parse", "hot")}
