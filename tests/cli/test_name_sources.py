"""Names for code that has no symbols: PLT stubs, Go and the vDSO."""

import functools
import json
import os
import re

import pytest

from support import PROGRAMS, run, tool
from support.addresses import addresses_by_nm
from support.fuzz_seeds import write_seeds
from support.modules import BASE, PID, Named, build_work, by_build_id, with_samples
from support.perfdata import PerfData


def frames_at(binary, addresses, *args):
    output = run("addr", "--json", "-e", binary, *args,
                 stdin="".join(f"{address:x}\n" for address in addresses)).stdout
    return [[(frame["function"], frame.get("file"), frame.get("line"))
             for frame in json.loads(line)["frames"]] for line in output.splitlines()]


def functions_at(binary, addresses):
    return [frames[-1][0] if frames else None for frames in frames_at(binary, addresses)]


def calls_in(binary, function, objdump="objdump"):
    code = tool(objdump, f"--disassemble={function}", binary)
    return [int(target, 16) for target in re.findall(r"\t(?:call|bl)\s+(\w+) <", code)]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-no-pie", "-Wl,-z,now"]), ("gcc", ["-fcf-protection", "-Wl,-z,ibtplt"]),
    ("gcc", ["-fuse-ld=gold"]), ("gcc", ["-fuse-ld=lld"]), ("gcc", ["-fuse-ld=mold"]),
    ("gcc", ["-fuse-ld=lld", "-Wl,-z,force-ibt"]), ("aarch64-linux-gnu-gcc", []),
    ("aarch64-linux-gnu-gcc", ["-no-pie", "-mbranch-protection=standard",
                               "-Wl,-z,force-bti,-z,pac-plt"]),
    ("clang", ["--target=aarch64-linux-gnu", "-fuse-ld=lld"]),
    ("clang", ["--target=aarch64-linux-gnu", "-fuse-ld=mold"]),
], ids=str)
def test_plt_stubs_are_named_after_their_targets(tmp_path, compiler, flags):
    app = build_work(tmp_path / "app", *flags, compiler=compiler).path
    prefix = "aarch64-linux-gnu-" if "aarch64" in compiler + str(flags) else ""
    stubs = calls_in(app, "original_work", prefix + "objdump")
    stubs += calls_in(app, "main", prefix + "objdump")[:1]
    tool(prefix + "strip", app)
    for into in (0, 4):
        assert functions_at(app, [stub + into for stub in stubs]) == [
            "strlen@plt", "getenv@plt", "puts@plt"]


def test_lazy_stubs_are_named_and_the_plts_header_is_not(tmp_path):
    app = build_work(tmp_path / "app", "-fcf-protection", "-Wl,-z,ibtplt").path
    start = int(re.search(r" \.plt +PROGBITS +(\w+)", tool("readelf", "-SW", app))[1], 16)
    slots = re.findall(r"JUMP_SLOT +\w+ (\w+)", tool("readelf", "-rW", app))
    stubs = range(start + 8, start + 16 * (len(slots) + 1), 16)
    assert functions_at(app, stubs) == [None, *(f"{name}@plt" for name in slots)]


def test_a_stub_of_an_indirect_function_is_named_through_its_resolver(tmp_path):
    app = build_work(tmp_path / "app", "-static").path
    assert functions_at(app, calls_in(app, "original_work")) == ["strlen@plt", "getenv"]


def test_stripped_code_is_grouped_by_the_function_that_holds_it(tmp_path):
    app = build_work(tmp_path / "app")
    work, main = app.symbols["original_work"], app.symbols["main"]
    tool("strip", app.path)
    named = Named(app.record(tmp_path / "perf.data", [work, work + 9, main + 5]))
    assert named.functions == [f"app+{work:#x}", f"app+{work:#x}", f"app+{main:#x}"]
    assert app.build_id in named.diagnosis()["remedy"]


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")

    @functools.cache
    def build(name, *flags):
        tool("go", "build", *flags, "-o", folder / name, PROGRAMS / "inlining.go",
             env={"GOCACHE": str(folder / "cache"), **os.environ})
        return folder / name
    return build


def test_a_stripped_go_program_has_functions_lines_and_inlined_frames(go_program):
    whole, stripped = go_program("whole"), go_program("stripped", "-ldflags=-s -w")
    call = re.search(r"(\w+):.*call.*counter\).add", tool("objdump", "--disassemble=main.outer",
                                                          whole))[1]
    source = str(PROGRAMS / "inlining.go")
    expected = [("main.(*counter).inner", source, 9), ("main.middle", source, 11),
                ("main.outer", source, 14)]
    assert frames_at(stripped, [int(call, 16)]) == [expected]
    assert frames_at(stripped, [int(call, 16)], "--no-inline") == [expected[-1:]]


def test_a_go_table_names_nothing_if_the_linker_has_spread_the_code(go_program, tmp_path):
    whole = go_program("whole")
    symbols = addresses_by_nm(whole)
    tool("objcopy", "--strip-all", whole, tmp_path / "stripped")
    image = bytearray((tmp_path / "stripped").read_bytes())
    # runtime.moduledata has maxpc just before the text's bounds.
    bounds = b"".join(symbols[f"runtime.{name}"].to_bytes(8, "little")
                      for name in ("text", "etext"))
    image[image.rindex(bounds) - 8] ^= 0x40
    (tmp_path / "spread").write_bytes(image)
    assert frames_at(tmp_path / "stripped", [symbols["main.outer"]])[0][0][0] == "main.outer"
    assert frames_at(tmp_path / "spread", [symbols["main.outer"]]) == [[]]


def test_the_fuzzers_go_seeds_are_sound_tables(tmp_path):
    """A seed that is refused would leave the rest of the parser unfuzzed."""
    write_seeds("go", tmp_path)
    for seed in tmp_path / "seed-0", tmp_path / "seed-1":
        text = int(re.search(r"\.text +\w+ +(\w+)", tool("readelf", "-SW", seed))[1], 16)
        [frames] = frames_at(seed, [text + 20])
        assert [frame[0] for frame in frames] == ["main.inner", "main.outer"]


def test_gos_table_agrees_with_its_dwarf_as_llvm_reads_it(go_program, tmp_path):
    whole = go_program("whole")
    tool("objcopy", "--strip-all", whole, tmp_path / "stripped")
    rows = re.findall(r"(?m)^(\w+) (\w{8,}) T runtime\.", tool("nm", "-S", whole))
    addresses = [int(start, 16) + int(size, 16) // 2 for start, size in rows]
    output = tool("llvm-addr2line-19", "-fi", "--output-style=JSON", "-e", whole,
                  input="".join(f"{address:#x}\n" for address in addresses))
    expected = [[(frame["FileName"], frame["Line"]) for frame in json.loads(line)["Symbol"]]
                for line in output.splitlines()]
    found = [[frame[1:] for frame in frames]
             for frames in frames_at(tmp_path / "stripped", addresses)]
    assert sum(len(frames) > 1 for frames in expected) > 100
    # Go's DWARF leaves out what is inlined into the wrappers that the compiler generates.
    pairs = [(a, b) for a, b in zip(found, expected) if not a or a[-1][0] != "<autogenerated>"]
    assert sum(a == b for a, b in pairs) >= 0.99 * len(pairs) > 0.9 * len(expected)


@pytest.fixture
def vdso(tmp_path):
    with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", buffering=0) as memory:
        start, end = (int(n, 16) for n in re.search(r"(\w+)-(\w+).*\[vdso]", maps.read()).groups())
        memory.seek(start)
        (tmp_path / "vdso").write_bytes(memory.read(end - start))
    return tmp_path / "vdso"


def test_this_machines_vdso_is_used_only_for_its_own_kernel(vdso, tmp_path):
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", vdso))[1]
    offset = int(re.search(r"(\w+) T __\w+_clock_getres", tool("nm", "-D", vdso))[1], 16)

    def name(release="0.0-test", build_id=None, start=BASE, **options):
        data = PerfData(release=release)
        data.mmap(PID, start, vdso.stat().st_size, "[vdso]", build_id=build_id)
        trace = with_samples(data, tmp_path / "perf.data", [start + offset])
        return Named(trace, **options).functions[0]

    release, other_id = os.uname().release, "56" * 20
    assert "clock_getres" in name(build_id=build_id) and "clock_getres" in name(release)
    for unnamed in (name(), name(release, other_id), name(release, start=0xF7F00000)):
        assert "+0x" in unnamed

    cached = by_build_id(tmp_path, other_id, "/vdso")
    cached.parent.mkdir(parents=True)
    cached.write_bytes(vdso.read_bytes().replace(bytes.fromhex(build_id), bytes.fromhex(other_id)))
    assert "clock_getres" in name(build_id=other_id, env={"PERF_BUILDID_DIR": tmp_path})
