"""One program, built and packaged in every way, gives the frames that its source says."""

import functools
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import PROGRAMS, ROOT, SANITIZED, TRACESYM, need_tools, run, tool, unavailable
from support.addresses import answers, functions, symbols_of
from support.debug_info import (
    KNOWN_FRAMES, LINES, MEASURING, assert_known_frames, build, compile_units, detach, frame,
    frames_at, frames_in, libc_debug_file, link, probes, share_with_dwz, spread_addresses)
from support.modules import inode_in_maps

COMPILERS = ["gcc", "clang"]
MACHINES = ["powerpc-linux-gnu", "powerpc64-linux-musl", "i386-linux-gnu", "armv7-linux-gnueabi",
            "aarch64-linux-gnu"]


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    @functools.lru_cache(maxsize=None)
    def compiled(*command):
        return compile_units(tmp_path_factory.mktemp("objects"), *command)
    return compiled


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_build_gives_the_known_frames(objects, tmp_path, compiler, version, linker):
    need_tools(f"ld.{linker}")
    split = link(tmp_path / "split", objects(compiler, "-g", version, "-gsplit-dwarf"),
                 f"-fuse-ld={linker}")
    assert_known_frames(split)

    plain = link(tmp_path / "plain", objects(compiler, "-g", version), f"-fuse-ld={linker}")
    assert_known_frames(plain)

    for method in "zlib", "zstd":
        tool("objcopy", f"--compress-debug-sections={method}", plain, tmp_path / method)
        assert_known_frames(tmp_path / method)

    detached = Path(shutil.copy(plain, tmp_path / "detached"))
    assert_known_frames(detached, labels_from=detach(detached))

    if (compiler, version) != ("clang", "-gdwarf-5"):  # dwz cannot read clang's indexed strings
        share_with_dwz(plain)
        assert_known_frames(plain)


@pytest.mark.parametrize("command", [
    "gcc -gdwarf-2 -gstrict-dwarf", "gcc -gdwarf-3", "clang -gdwarf-2", "gcc -g -gdwarf64",
    "clang -gdwarf-4 -gdwarf64", "clang -g -gdwarf64 -gsplit-dwarf", "gcc -g -gz=zlib-gnu",
    "gcc -g -gsplit-dwarf -fdebug-types-section", "gcc -g -gsplit-dwarf -gz", "gcc -g1",
    "clang -g -gsplit-dwarf=single", "clang -g -fdebug-types-section", "gcc -g -no-pie",
    "gcc -gdwarf-4 -fuse-ld=gold",
])
def test_rarer_builds_give_the_known_frames(tmp_path, command):
    compiler, *flags = command.split()
    binary = build(tmp_path, *flags, compiler=compiler)
    if "-gstrict-dwarf" in flags:  # which cannot describe a call that is in pieces
        assert frames_at(binary, "plain") == KNOWN_FRAMES["plain"]
    else:
        assert_known_frames(binary)


@pytest.mark.parametrize("flags", [[], ["-gsplit-dwarf"], ["-fuse-ld=lld"]], ids=str)
def test_addresses_may_be_offsets_from_an_indexed_one(tmp_path, flags):
    objects = compile_units(tmp_path, "clang", "-gdwarf-5", "-mllvm", "-minimize-addr-in-v5=Form",
                            *flags)
    described = objects[0].with_suffix(".dwo") if "-gsplit-dwarf" in flags else objects[0]
    assert "DW_FORM_LLVM_addrx_offset" in tool("llvm-dwarfdump-19", "--debug-abbrev", described)
    assert_known_frames(link(tmp_path / "app", objects, *flags))


def test_a_name_that_no_demangler_reads_gives_way_to_dwarfs(tmp_path):
    """The labels are spelled as Swift's are."""
    outer, inner = "$s3App6ParserV4scanyyF", "$s3App4stepyyF"
    (tmp_path / "app.cpp").write_text(f"""
        volatile int n;
        namespace App {{
        __attribute__((always_inline)) inline void step() asm("{inner}");
        inline void step() {{ n++; }}
        struct Parser {{ static void scan() asm("{outer}"); }};
        void Parser::scan() {{ step(); }}
        extern "C" void plain() {{ n--; }}
        }}
        int main() {{}}""")
    app = tmp_path / "app"
    tool("clang++", "-O1", "-g", tmp_path / "app.cpp", "-o", app)
    symbols = symbols_of(app)

    def names(symbol, *options):
        [answer] = answers("-e", app, *options, hex(symbols[symbol][0]))
        return [function for function, _, _ in frames_in(answer)]
    assert names(outer) == ["App::step", "App::Parser::scan"]
    assert names(outer, "--no-demangle") == [inner, outer]
    assert names("plain") == ["plain"]


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("clang", ["-fuse-ld=lld"])])
def test_link_time_optimisation_finds_names_in_other_units(tmp_path, compiler, flags):
    binary = build(tmp_path, "-g", "-flto", *flags, compiler=compiler)
    inlined = [[frame("elsewhere", "elsewhere"), frame("main", "main")]]
    assert_known_frames(binary, known={**KNOWN_FRAMES, "elsewhere": inlined})


def test_units_with_and_without_aranges_mix(objects, tmp_path):
    assert_known_frames(
        link(tmp_path / "app", [objects("gcc", "-g")[0], objects("clang", "-g")[1]]))


@pytest.mark.parametrize("packer, compiler, version", [
    ("dwp", "gcc", "-gdwarf-4"), ("llvm-dwp-19", "clang", "-gdwarf-4"),
    ("llvm-dwp-19", "clang", "-gdwarf-5")])
def test_a_package_stands_in_for_the_dwo_files(tmp_path, packer, compiler, version):
    binary = build(tmp_path, "-g", version, "-gsplit-dwarf", compiler=compiler)
    pieces = sorted(tmp_path.glob("*.dwo"))
    tool(packer, *pieces, "-o", tmp_path / "app.dwp")
    for piece in pieces:
        piece.unlink()
    assert_known_frames(binary)


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]], ids=["altlink", "debug_sup"])
def test_dwz_holds_the_names_of_inlined_calls(objects, tmp_path, options):
    binary = link(tmp_path / "app", objects("gcc", "-g"))
    common = share_with_dwz(binary, *options)
    assert b"_ZNK6shapes3Box4areaEv" in common.read_bytes()
    assert b"_ZNK6shapes3Box4areaEv" not in binary.read_bytes()
    assert_known_frames(binary)


def test_dwz_agrees_with_elfutils_at_every_byte(objects, tmp_path):
    binary = link(tmp_path / "app", objects("gcc", "-g"))
    share_with_dwz(binary)
    start, size = symbols_of(binary)["_Z5firstRKN6shapes3BoxE"]
    addresses = [hex(start + i) for i in range(size)]
    lines = tool("eu-addr2line", "-fi", "-e", binary, *addresses).splitlines()
    theirs = [(name.split()[0], place.split(":")[0], int(place.split(":")[1]))
              for name, place in zip(lines[::2], lines[1::2])]
    ours = answers("-e", binary, "--no-demangle", *addresses)
    assert [found for answer in ours for found in frames_in(answer)] == theirs


@pytest.mark.parametrize("target", MACHINES)
def test_other_machines(objects, tmp_path, target):
    units = objects("clang", "-g", f"--target={target}")
    tool("ld.lld", "-e", "main", "--gc-sections", "--unresolved-symbols=ignore-all", *units,
         "-o", tmp_path / "app")
    assert_known_frames(tmp_path / "app")


@pytest.mark.parametrize("target", [*MACHINES, "s390x-linux-gnu", "riscv64-linux-gnu",
                                    "x86_64-linux-gnu"])
def test_an_object_file_is_relocated(objects, target):
    units = objects("clang", "-g", f"--target={target}")
    offset, = probes(units[0], "area")
    lines = run("compat", "addr2line", "-Cfi", "-e", units[0], "-j",
                ".text._Z5firstRKN6shapes3BoxE", offset).stdout.splitlines()
    assert [(name.split("(")[0], place) for name, place in zip(lines[::2], lines[1::2])] == [
        (name, f"{file}:{line}") for name, file, line in KNOWN_FRAMES["area"][0]]


@pytest.mark.parametrize("linker", ["ld.bfd", "ld.gold", "ld.lld"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_discarded_code_lends_nothing_to_real_code_at_address_0(tmp_path, compiler, linker):
    source, unit, app = tmp_path / "firmware.c", tmp_path / "firmware.o", tmp_path / "app"
    source.write_text("volatile int v;\n"
                      "static inline __attribute__((always_inline)) void helper(void) {"
                      + " v++;" * 30 + " }\n"
                      "void discarded(void) { helper(); }\n"
                      "void first(void) { v = 1; }\n"
                      "void second(void) { v = 2; first(); }\n")
    script = tmp_path / "layout.ld"
    script.write_text("SECTIONS { .text 0 : { *(.text.first) *(.text.*) }"
                      " /DISCARD/ : { *(.eh_frame) } }")
    tool(compiler, "-g", "-ffunction-sections", "-fno-pic", "-c", source, "-o", unit)
    tool(linker, "-e", "second", "--gc-sections", "-T", script, unit, "-o", app)
    starts = [symbols_of(app)[name][0] for name in ("first", "second")]
    assert starts[0] == 0
    first, second = map(frames_in, answers("-e", app, *(hex(start + 4) for start in starts)))
    assert [(name, line) for name, _, line in second] == [("second", 5)]
    assert [(name, bool(line)) for name, _, line in first] == [("first", False)]


def test_mini_debug_info_names_a_stripped_program(objects, tmp_path):
    whole = link(tmp_path / "whole", objects("gcc", "-g"))
    tool("objcopy", "--only-keep-debug", whole, tmp_path / "mini")
    tool("objcopy", "--strip-debug", tmp_path / "mini")
    tool("xz", tmp_path / "mini")
    stripped = tmp_path / "stripped"
    tool("objcopy", "--strip-all", whole, stripped)
    address, = probes(whole, "plain")
    assert answers("-e", stripped, address)[0]["reason"] == "stripped"

    tool("objcopy", "--add-section", f".gnu_debugdata={tmp_path}/mini.xz", stripped)
    assert frames_at(stripped, "plain", labels_from=whole) == [[("first", None, None)]]


def test_dwarf_names_functions_that_have_no_symbol(objects, tmp_path):
    whole = link(tmp_path / "whole", objects("gcc", "-g"))
    bare = tmp_path / "bare"
    tool("objcopy", "--strip-all", "--keep-section=.debug*", whole, bare)
    assert_known_frames(bare, labels_from=whole)


def test_a_local_function_is_qualified_by_its_scopes(objects, tmp_path):
    binary = link(tmp_path / "app", objects("gcc", "-g"))
    (innermost, middle, outer), = frames_at(binary, "lambda")
    assert innermost == frame("second::{lambda}::operator()", "lambda")
    assert middle[0].startswith("(anonymous namespace)::Hidden::apply<")
    assert (middle[1:], outer) == (LINES["apply"], frame("second", "local"))
    assert frames_at(binary, "lambda", "--no-demangle")[0][0][0] == "operator()"


def test_without_inlined_frames_the_line_is_the_outer_functions(objects, tmp_path):
    binary = link(tmp_path / "app", objects("gcc", "-g"))
    assert frames_at(binary, "area", "--no-inline") == [
        stack[len(MEASURING):] for stack in KNOWN_FRAMES["area"]]


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_discarded_code_does_not_cover_live_code(objects, tmp_path, version):
    binary = link(tmp_path / "app", objects("gcc", "-g", version))
    symbols = symbols_of(binary)
    assert not any("discarded" in name for name in symbols)
    assert symbols["_start"][0] < 0x8000
    start, header = answers("-e", binary, hex(symbols["_start"][0]), "0x10")
    assert frames_in(start) == [("_start", None, None)]
    assert header["frames"] == []


def test_symbols_follow_the_documented_rules(tmp_path):
    (tmp_path / "versions").write_text("OLD {}; NEW {};")
    library = tmp_path / "rules.so"
    tool("gcc", "-shared", "-nostdlib", f"-Wl,--version-script={tmp_path}/versions",
         PROGRAMS / "symbol_rules.s", "-o", library)
    start = symbols_of(library)["read"][0]

    def names_of_each_8_bytes():
        found = answers("-e", library, *(hex(start + 8 * i + 1) for i in range(21)))
        return " ".join(answer["frames"][0]["function"] if answer["frames"] else "-"
                        for answer in found)

    assert names_of_each_8_bytes() == (
        "read read short_one - outer outer nested nested outer outer unsized unsized "
        "table_in_code table_in_code sized_alias - free free last_unsized last_unsized -")
    tool("strip", library)
    assert names_of_each_8_bytes() == (
        "read read short_one - - - - - - - - - - - sized_alias - free free - - -")


def test_thumb_functions_begin_at_an_even_address(objects, tmp_path):
    binary = tmp_path / "app"
    tool("ld.lld", "-e", "main", "--strip-debug", "--unresolved-symbols=ignore-all",
         *objects("clang", "-g", "--target=armv7-linux-gnueabi", "-mthumb"), "-o", binary)
    value = int(re.search(r"(\w+) +\d+ FUNC .* main\n", tool("readelf", "-s", binary))[1], 16)
    assert value & 1
    assert functions("-e", binary, hex(value + 1))[0] == "main+0x2"


def build_with(compiler, *flags, source):
    def make(folder):
        tool(compiler, "-g", *flags, PROGRAMS / source, "-o", folder / "app")
        return folder / "app"
    return make


def go_program(folder):
    (folder / "main.go").write_text("package main\n\nfunc main() { println(1) }\n")
    tool("go", "build", "-o", "app", "main.go", cwd=folder)
    return folder / "app"


def debug_python(folder):
    return shutil.which("python3-dbg") or unavailable("python3-dbg is not installed")


@pytest.mark.parametrize("make", [
    pytest.param(lambda folder: libc_debug_file(), id="libc"),
    pytest.param(debug_python, id="python"),
    pytest.param(build_with("g++", "-O2", source="containers.cpp"), id="gcc"),
    pytest.param(build_with("clang++", "-O2", source="containers.cpp"), id="clang"),
    pytest.param(build_with("rustc", "-O", source="containers.rs"), id="rust"),
    pytest.param(go_program, id="go"),
])
def test_frames_agree_with_llvm(tmp_path, make):
    need_tools("llvm-addr2line-19")
    tool(sys.executable, ROOT / "bench/agreement", "--count", 2000, make(tmp_path))


@pytest.mark.threads
def test_any_number_of_threads_gives_the_same_bytes():
    binary = libc_debug_file()
    addresses = spread_addresses(binary, 3000)
    one, many = (run("addr", "-e", binary, "--json", "--jobs", jobs, stdin=addresses).stdout
                 for jobs in (1, 4))
    assert one == many and '"inlined":true' in one


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
def test_memory_follows_the_units_that_are_hit(tmp_path):
    """Fifty copies of libc's debug file would inflate to 400 MB."""
    libc = tool("gcc", "-print-file-name=libc.so.6").strip()
    libc_debug_file()
    offset = symbols_of(libc_debug_file())["getenv"][0]
    maps, addresses = "", []
    for i in range(50):
        start = (i + 1) << 32
        path = shutil.copy(libc, tmp_path / f"lib{i}.so")
        maps += f"{start:x}-{start + 0x200000:x} r-xp 00000000 {inode_in_maps(path)} {path}\n"
        addresses.append(hex(start + offset))
    (tmp_path / "maps").write_text(maps)

    need_tools("time")
    done = run("-f", "%M", TRACESYM, "addr", "--jobs", 2, "--maps", tmp_path / "maps", *addresses,
               program="time")
    assert done.stdout.count("getenv.c") == 50
    assert int(done.stderr.split()[-1]) < 150_000
