"""Functions that share their code. The program prints its own stacks, each with a title."""

import json
import re

import pytest

from support import PROGRAMS, fold, run, tool
from support.addresses import addresses_by_nm, answers
from support.debug_info import build_id_of, frames_in, libc_debug_file
from support.modules import PID, Binary
from support.perfdata import PerfData

SOURCES = PROGRAMS / "merged"
ICF = ["-ffunction-sections", "-Wl,--icf=all"]
LLD, GOLD, MOLD = ([f"-fuse-ld={linker}", *ICF] for linker in ("lld", "gold", "mold"))
FAR = "[merged] far_one | far_two"
CALLED = {
    "one": ["one"], "two": ["two"], "here": ["here"], "there": ["from_other", "there"],
    "namesake": ["namesake"], "other_namesake": ["from_other", "namesake"],
    "far_one": ["far_one"], "far_two": ["far_two"], "tail": ["two"], "far_tail": ["far_two"],
    "outer_one": ["outer_one", "one"], "outer_two": ["outer_two", "two"],
    "either": ["[merged] one | two"], "pointer": [FAR], "real": ["real"],
}
IN_C = {**CALLED, "alias": ["byname"], "real": ["byname"]}  # the longer name stands for both
IN_CPP = {**CALLED, "constructor": ["Shape::Shape"], "int": ["Box<int>::open"],
          "char": ["Box<char>::open"], "long": ["local<long>"],
          "unsigned": ["local<unsigned long>"]}


def build(folder, compiler, *flags, library=False):
    common = [compiler, "-O2", "-fno-exceptions", "-fno-omit-frame-pointer", "-Wl,--build-id",
              *flags]
    others = [SOURCES / "other.c", SOURCES / "report.c"]
    if library:
        tool(*common, "-shared", "-fPIC", "-fno-semantic-interposition", "-Wl,-Bsymbolic",
             *others, "-o", folder / "libother.so", cwd=folder)
        others = [folder / "libother.so"]
    tool(*common, SOURCES / "main.c", *others, "-o", folder / "app", cwd=folder)
    return folder / "app"


def record(app):
    """A recording with one sample of each stack, in a thread that has its title."""
    printed, data = tool(app), PerfData()
    for start, end, offset, path in re.findall(r"(?m)^(\w+)-(\w+) r-xp (\w+) .* (/.*)$", printed):
        data.mmap(PID, int(start, 16), int(end, 16) - int(start, 16), path, int(offset, 16),
                  build_id=build_id_of(path))
    for index, (title, frames) in enumerate(re.findall(r"(?m)^stack (\S+) (.*)", printed), 1):
        leaf, *callers = (int(frame, 16) for frame in frames.split())
        data.comm(PID, title, tid=PID + index)
        data.sample(PID, [leaf - 1, *callers], tid=PID + index)
    return data.write(app.with_suffix(".data"))


def calls_from_main(recording, *options):
    found = {}
    for title, *frames in fold(recording, *options):
        main = [frame.split(" ")[0] for frame in frames].index("main")
        found[title] = frames[main + 1:]
    return found


def assert_lines_are_the_functions_own(recording):
    with_lines = 0
    for title, frames in calls_from_main(recording, "--lines").items():
        if found := re.fullmatch(r"(?:\w+\S*::)?(\w+)(?:<.*>)? \((.*):(\d+)\)", frames[-1]):
            name = {"byname": "real"}.get(found[1], found[1])
            line = (SOURCES / found[2]).read_text().splitlines()[int(found[3]) - 1]
            assert f" {name}(const char" in line
            assert name != "namesake" or (found[2] == "main.c") == (title == "namesake")
            with_lines += 1
        else:
            assert "(" not in frames[-1]
    assert with_lines > 0


@pytest.mark.parametrize("compiler, flags", [
    ("clang", LLD), ("clang", [*LLD, "-gdwarf-4"]), ("clang", [*LLD, "-gsplit-dwarf"]),
    ("clang", GOLD), ("clang", MOLD), ("gcc", [*LLD, "-fno-ipa-icf", "-gdwarf-4"]),
    ("gcc", [*GOLD, "-fno-ipa-icf"]), ("gcc", [*MOLD, "-fno-ipa-icf", "-gsplit-dwarf"]),
    ("clang++", LLD), ("g++", [*MOLD, "-fno-ipa-icf"]), ("g++", [*GOLD, "-fno-ipa-icf"]),
], ids=str)
def test_the_call_site_tells_which_of_a_linkers_merged_functions_ran(tmp_path, compiler, flags):
    recording = record(build(tmp_path, compiler, "-g", *flags))
    expected = IN_CPP if "++" in compiler else IN_C
    if compiler == "g++" and "-fuse-ld=gold" in flags:  # only DWARF has the name
        expected = {**expected, "unsigned": ["local<long unsigned int>"]}
    assert calls_from_main(recording) == expected
    assert calls_from_main(recording, "--no-inline") == expected
    assert_lines_are_the_functions_own(recording)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-gdwarf-4"]), ("gcc", ["-gsplit-dwarf"]), ("gcc", ["-flto"]),
    ("g++", []),
], ids=str)
def test_the_call_site_tells_which_of_gccs_merged_functions_ran(tmp_path, compiler, flags):
    source = tmp_path / "main.c"
    source.write_text(f'#include "{SOURCES}/twin.h"\nvolatile int n;\n'
                      "KEEP static void one(const char *title) { report(title); n++; }\n"
                      "KEEP static void two(const char *title) { report(title); n++; }\n"
                      'int main(void) { one("one"); two("two"); return 0; }\n')
    app = tmp_path / "app"
    tool(compiler, "-O2", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags, source,
         SOURCES / "report.c", "-o", app, cwd=tmp_path)
    places = re.findall(r"(?m)^(\w+) t (?:one|two)\b", tool("nm", "-C", app))
    assert places == places[:1] * 2
    assert calls_from_main(record(app)) == {"one": ["one"], "two": ["two"]}
    assert answers("-e", app, places[0])[0]["frames"][0]["function"] == "[merged] one | two"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-ffunction-sections", "-fcf-protection"]), ("g++", []),
], ids=str)
def test_a_function_that_gcc_made_a_jump_is_merged_too(tmp_path, compiler, flags):
    body = "{ report(title); " + "if (n % 7) n *= 3; " * 40 + "}"
    head = f'#include "{SOURCES}/twin.h"\nvoid one(const char *), two(const char *);\n'
    (tmp_path / "main.c").write_text(f"""{head} volatile int n;
        void one(const char *title) {body}
        void two(const char *title) {body}
        KEEP void real(const char *title) {{ report(title); n++; }}
        KEEP void tail(const char *title) {{ real(title); }}
        int main(void) {{ two("near"); from_other("far"); real("real"); return 0; }}""")
    (tmp_path / "other.c").write_text(
        head + 'void from_other(const char *t) { one("one"); two("two"); NO_TAIL_CALL; }')
    tool(compiler, "-O2", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags, "main.c",
         "other.c", SOURCES / "report.c", "-o", "app", cwd=tmp_path)
    assert calls_from_main(record(tmp_path / "app")) == {
        "near": ["[merged] one | two"], "one": ["from_other", "one"],
        "two": ["from_other", "two"], "real": ["real"]}


def test_a_restored_caller_tells_if_it_calls_only_one_of_them(tmp_path):
    """The leaves have no frame, so a chain of frame pointers lacks their caller."""
    (tmp_path / "app.c").write_text(f"""
        #include "{SOURCES}/twin.h"
        volatile int n;
        KEEP static void one(void) {{ n++; }}
        KEEP static void two(void) {{ n++; }}
        KEEP void twice(void) {{ two(); two(); n--; }}
        KEEP void both(void) {{ one(); two(); NO_TAIL_CALL; }}
        int main(void) {{ twice(); both(); return 0; }}""")
    tool("gcc", "-O2", "-g", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer",
         "-Wl,--build-id", tmp_path / "app.c", "-o", tmp_path / "app")
    app, data = Binary(tmp_path / "app"), PerfData()
    app.add_mapping(data)
    code = tool("objdump", "--disassemble=main", app.path)
    for after_call in re.findall(r"call .*\n +(\w+):", code):
        data.sample(PID, [app.runtime_address("one"), app.runtime_address(int(after_call, 16))])
    assert {stack[-3:] for stack in fold(data.write(tmp_path / "perf.data"))} == {
        ("main", "twice", "two"), ("main", "both", "[merged] one | two")}


def test_a_call_into_a_library_tells_too(tmp_path):
    found = calls_from_main(record(build(tmp_path, "clang", "-g", *LLD, library=True)))
    assert found == IN_C


@pytest.mark.parametrize("compiler", ["clang", "clang++"])
def test_without_debug_information_merged_functions_are_ambiguous(tmp_path, compiler):
    found = calls_from_main(record(build(tmp_path, compiler, *LLD)))
    assert found["one"] == found["two"] == ["[merged] one | two"]
    assert found["far_one"] == [FAR]
    assert found["namesake"] == ["namesake"]
    if compiler == "clang++":
        assert found["constructor"] == ["Shape::Shape"]


def test_aliases_keep_one_name_without_debug_information(tmp_path):
    assert calls_from_main(record(build(tmp_path, "clang")))["real"] == ["byname"]


def test_the_aliases_of_the_c_library_keep_one_name():
    debug = libc_debug_file()
    places = addresses_by_nm(debug)
    for name in ["malloc", "free", "puts", "read", "longjmp", "__old_realpath",
                 "__default_sigpause", "__memmove_avx_unaligned_erms"]:
        frames = answers("-e", debug, hex(places[name]))[0]["frames"]
        assert "merged" not in frames[-1]["function"]
        assert frames[-1]["line"]


def test_an_address_alone_is_ambiguous_except_to_addr2line(tmp_path):
    app = build(tmp_path, "clang++", "-g", *LLD)
    address = hex(addresses_by_nm(app)["_Z7far_onePKc"])
    assert frames_in(answers("-e", app, address)[0]) == [(FAR, None, None)]
    assert run("compat", "addr2line", "-f", "-e", app, address).stdout.split()[0] in (
        "_Z7far_onePKc", "_Z7far_twoPKc")


def test_dump_names_the_function_that_was_called(tmp_path):
    recording = record(build(tmp_path, "clang", "-g", *LLD))
    records = map(json.loads, run("dump", "--json", recording).stdout.splitlines())
    leaves = {found["thread"]: found["frames"][0]["function"]
              for found in records if "frames" in found}
    assert leaves == {title: calls[-1] for title, calls in IN_C.items()}


@pytest.mark.parametrize("flags", [LLD, GOLD], ids=str)
def test_the_cache_and_a_snapshot_give_the_same_names(tmp_path, monkeypatch, flags):
    monkeypatch.setenv("TRACESYM_CACHE_DIR", str(tmp_path / "cache"))
    app = build(tmp_path, "clang", "-g", *flags)
    recording = record(app)
    run("cache", "build", app)
    assert calls_from_main(recording) == IN_C
    run("snapshot", recording, "-o", tmp_path / "snapshot")
    app.unlink()
    assert calls_from_main(recording, "--snapshot", tmp_path / "snapshot") == IN_C
