"""Makes the seeds of the fuzz targets that are not kept in fuzz/seeds.

    python3 -m support.fuzz_seeds TARGET FOLDER

Each function yields the inputs of one target. A seed whose tool is not installed is left out."""

import gzip
import json
import lzma
import os
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from support import RECORDED, ROOT, apple, perfdata, pprof, proctrace, tool, tracepoints
from support.jitdump import JitDump
from support.lttng import APP_PATH as APP
from support.perfdata import Event, PerfData
from support.recorder import names_section

SOURCES = ROOT / "fuzz" / "programs"
SEPARATOR = b"\n--next-file--\n"
LINK = ["-shared", "-nostdlib", "-Wl,-z,max-page-size=16,-z,noseparate-code,-z,norelro"]


def _has(*tools):
    return all(map(shutil.which, tools))


def _read(*paths):
    return SEPARATOR.join(Path(path).read_bytes() for path in paths)


def _lines(path, first, last):
    return b"".join((RECORDED / path).read_bytes().splitlines(keepends=True)[first:last])


def _tiny(*options, compiler="gcc", output="tiny"):
    tool(compiler, "-O2", "-fPIC", "-fno-exceptions", f"-fdebug-prefix-map={os.getcwd()}=.", *LINK,
         *options, SOURCES / "tiny.cpp", "-o", output)
    return _read(output)


def _recording(*events, **options):
    data = PerfData(*events, **options)
    data.kernel_mmap(0xffffffff81000000, 0x1000000)
    data.comm(10, "app", is_exec=True)
    data.mmap(10, 0x401000, 0x1000, APP, offset=0x1000)
    return data


def _busy_recording(**options):
    data = _recording(Event(), Event("cycles", 0), **options)
    data.build_id("/lib/other.so", "ab" * 20)
    data.mmap(10, 0x500000, 0x1000, "/lib/other.so", build_id="ab" * 20)
    data.mmap(10, 0x600000, 0x1000, "//anon")
    data.fork(11, 10)
    data.ksymbol(0xffffffffc0000000, 0x100, "bpf_prog")
    data.sample(11, user=[0x401200, 0x500010, 0x600010], kernel=[0xffffffffc0000010], event=1)
    data.finish_round()
    data.sample(10, kernel=[0xffffffff81000010], cookie=5)
    data.deferred_chain(10, 5, [0x401210])
    data.lost(3)
    data.lost_samples(2)
    data.throttle()
    data.auxtrace(bytes(8))
    data.exit(11)
    return data


def _recording_with_stack(arch, register_mask):
    fields = perfdata.USUAL_FIELDS | perfdata.REGS_USER | perfdata.STACK_USER
    data = _recording(Event(fields=fields, register_mask=register_mask), arch=arch)
    registers = [0x7000] * bin(register_mask).count("1")
    registers[8] = registers[-1] = 0x401200  # the instruction pointer, on each architecture
    data.sample(10, registers=registers, stack=data.words([0x7010, 0x401220] * 6), ip=0x401200)
    return data


def _simpleperf_recording():
    data = _recording()
    plain = APP.encode() + struct.pack("<xIQIQI2sQ", 2, 0x1000, 1, 0x1200, 16, b"f", 0x1000)
    protobuf = b"\x0a\x02/a\x10\x02\x18\x01\x22\x07\x08\x01\x10\x08\x1a\x01g\x32\x02\x08\x01"
    for feature, entry in (128, plain), (132, protobuf):
        data.features[feature] = data.pack("I", len(entry)) + entry
    data.features[134] = b"".join(data.records)
    data.sample(10, user=[0x401200])
    return data


def _own_recording():
    data = PerfData(Event(flags=perfdata.SAMPLE_ID_ALL | 1 << 26), Event("waits-seen", config=3))
    data.mmap(10, 0x1000, 0x1000, "/a", build_id="ab" * 20)
    data.mmap(10, 0x8000, 0x1000, "//anon", build_id=None)
    data.with_trailer(14, b"", 1 << 13, 10)
    data.sample(10, user=[0x1010, 0x8001], event=1)
    data.with_trailer(14, b"", 0, 10)
    data.sample(10, user=[0x1010])
    entry = (0, 4, 0, 2**40, "", [("f", "a.c", 3)])
    data.features[200] = names_section({f"id:{'ab' * 20}:/a": [(0x10, *entry)],
                                        "jit:10": [(0x8000, *entry)]})
    return data


def perf():
    yield _own_recording().as_file()
    yield _simpleperf_recording().as_file()
    for pipe in False, True:
        seed = tracepoints.recording(pipe)
        yield seed + bytes((2 - len(seed)) % 7)  # that size chooses `dump`, which reads the fields
    yield _busy_recording().as_file()
    yield _busy_recording().as_pipe()
    yield _busy_recording(big_endian=True).as_file(killed=True)
    yield _recording_with_stack("x86_64", 0xff0fff).as_pipe()
    yield _recording_with_stack("aarch64", 2**33 - 1).as_file()

    group = Event(fields=perfdata.USUAL_FIELDS | perfdata.READ_VALUES | perfdata.BRANCH_STACK,
                  read_format=perfdata.READ_GROUP | perfdata.READ_ID,
                  branch_type=perfdata.BRANCH_CALL_STACK)
    data = _recording(group, group)
    data.sample(10, user=[0x401200], counters=[(0, 5), (1, 7)], branches=[(0x401220, 0x4011f0)])
    yield data.as_file()
    if _has("zstd"):
        data.compress(100)
        yield data.as_pipe()


def proctraces():
    yield proctrace.begin(1, 2, 1, "make all") + proctrace.end(9, 2, 1, 5)
    for name in "edge.upt", "edge.lwpt", "nonutf8.upt":
        yield _read(RECORDED / "uproctrace" / name)


def pprofs():
    if not _has("protoc"):
        return
    yield pprof.encode(f"""
        sample_type {{ type: "samples" unit: "count" }}
        sample_type {{ type: "cpu" unit: "nanoseconds" }}
        sample {{ location_id: [1, 2] value: [1, 20] label {{ key: "thread" str: "main" }}
                  label {{ key: "pid" num: 7 }} }}
        sample {{ location_id: [2] value: [3, 40] }}
        mapping {{ id: 1 memory_start: 4096 memory_limit: 8192 file_offset: 4096
                   filename: "{APP}" build_id: "abcd" }}
        location {{ id: 1 mapping_id: 1 address: 4608 }}
        location {{ id: 2 line {{ function_id: 1 line: 3 }} line {{ function_id: 1 }} }}
        function {{ id: 1 name: "work" system_name: "_Z4workv" filename: "a.c" }}
        default_sample_type: "cpu" period: 5""")


def perf_script():
    yield _lines("perf/space.perf-script.txt", 0, 20)
    yield _lines("perf/pie.mmap-lines.txt", 0, 4)


def babeltrace():
    yield _lines("lttng-kernel-synthetic/pie.bt2.txt", 0, 4)
    for name in "ust-pie.bt1", "ust-pie.bt2-debug-info", "ust-nopie-fast.bt2":
        lines = _lines(f"lttng-ust/{name}.txt", 0, None).splitlines(keepends=True)
        last_of_each_event = {line.split(b": {")[0].split()[-1]: line for line in lines}
        yield b"".join(last_of_each_event.values())


def ctf():
    packet = struct.pack("<I20xII5x", 0x75d11d57, 8 * 40, 8 * 48).ljust(48)
    index = struct.pack(">4I4Q", 0xc1f1dcc1, 1, 0, 16, 0, 8 * 16, 16, 8 * 16)
    yield SEPARATOR.join([packet * 2, index, bytes(24)])


def maps():
    yield _lines("perf/pie.maps", 0, 7) + _lines("perf/pie.maps", -4, None)


def detect():
    text = "main;work 3\r\nmain;é 1\r\n"
    yield from (gzip.compress(text.encode(), mtime=0), lzma.compress(text.encode(), preset=0),
                text.encode("utf-16"), text.encode("utf-8-sig"))
    yield b"```\n> Mar  1 10:00:00 h sh[1]: \x1b[1ma;b\xc2\xa01 500\n> exited with code 1\n"
    yield b"@[{ .a = (1, \n%s 0x10\n<unwind failure>\nLost 2 events\n) }]: 1\n\n" % (b"ab" * 20) * 2
    yield from (*maps(), *perf_script(), *pprofs(), next(proctraces()), next(babeltrace()))
    for path in sorted(ROOT.glob("fuzz/seeds/*/*")):
        yield path.read_bytes()


def macho():
    if _has("clang-19", "ld64.lld-14", "dsymutil-19"):
        apps = [apple.App(Path(arch).resolve(), arch) for arch in ("x86_64", "arm64")]
        yield from map(_read, [apps[0].path, apps[0].stripped, apps[1].dwarf])
        yield _read(apple.join(Path("both"), *(app.dwarf for app in apps)))


def elf():
    yield _tiny("-Wl,--build-id", "-fcf-protection", "-Wl,-z,ibtplt")
    tool("strip", "tiny", "-o", "stripped")
    Path("mini").write_bytes(lzma.compress(_read("tiny"), preset=0, check=lzma.CHECK_NONE))
    tool("objcopy", "--add-section=.gnu_debugdata=mini", "--add-gnu-debuglink=tiny", "stripped")
    yield _read("stripped")
    yield _tiny("-g1", "-c")
    yield _tiny("-g1", "-gz")
    yield _tiny("-g1", "-gz=zlib-gnu")
    if _has("clang", "ld.lld"):
        for target in "aarch64", "aarch64_be", "i386":
            yield _tiny("-g1", f"--target={target}-linux-gnu", "-fuse-ld=lld", compiler="clang")
        yield _tiny("-g1", "--target=i386-linux-gnu", "-c", compiler="clang")


def dwarf():
    for compiler in filter(_has, ["gcc", "clang"]):
        yield _tiny("-gdwarf-5", "-gdwarf64", compiler=compiler)
        for version in "-gdwarf-4", "-gdwarf-5":
            yield _tiny(version, "-ffunction-sections", compiler=compiler)
            _tiny(version, "-gsplit-dwarf", "-c", compiler=compiler, output="split.o")
            tool("gcc", *LINK, "split.o", "-o", "split")
            yield _read("split", "split.dwo")
            if compiler == "clang" and _has("llvm-dwp"):
                tool("llvm-dwp", "split.dwo", "-o", "split.dwp")
                yield _read("split", "split.dwp")
    yield _tiny("-gdwarf-2")
    if _has("dwz"):
        _tiny("-g")
        shutil.copy("tiny", "twin")
        tool("dwz", "-m", "shared", "tiny", "twin")
        yield _read("tiny", "shared")


def cfi():
    for options in [], ["-Wl,--no-eh-frame-hdr"]:
        tool("gcc", *LINK, "-s" if options else "-g0", *options, SOURCES / "frames.s", "-o", "cfi")
        yield _read("cfi")


def go():
    for is_new in 0, 1:
        tool("gcc", *LINK, "-s", f"-Wa,--defsym,NEW={is_new}", SOURCES / "go_table.s", "-o", "go")
        yield _read("go")


def cache():
    yield b""
    for place in range(0, 1024, 128):
        yield struct.pack("<HBI", place, 4, 2**32 - 1)


def _folder(**files):
    return SEPARATOR.join(name.replace("_", ".").encode() + b"\n" + contents
                          for name, contents in files.items())


def snapshot():
    library = "/tmp/demo/app/libwork.so"
    pre = RECORDED / "chromium-pre" / "pie-filesjson.pre"
    own_maps = _read(ROOT / "tests/data/snapshot-v1/maps")
    symbols = _read(pre / "libwork.so.abc123.nm")
    yield _folder(manifest_json=_read(ROOT / "tests/data/snapshot-v1/manifest.json"), maps=own_maps)
    yield _folder(nm_json=json.dumps({library: {"file": "list"}}).encode(), maps=own_maps,
                  list=symbols)
    entry = {"nm": {"file": "list"}, "readelf-e": {"file": "headers"}}
    headers = _read(pre / "libwork.so.abc123.readelf-e")
    yield _folder(files_json=json.dumps({library: entry}).encode(), maps=own_maps, list=symbols,
                  headers=headers)


def pack():
    manifest = {"format": "tracesym-snapshot", "version": 1, "maps": [], "files": [],
                "traces": [{"file": "trace/t"}]}
    Path("trace").mkdir()
    Path("trace/t").write_text("f 1\n")
    Path("manifest.json").write_text(json.dumps(manifest))
    for style in "gnu", "pax":
        tool("tar", f"--format={style}", "-b1", "-cf", "pack", "trace/t", "manifest.json")
        yield _read("pack")


def names():
    dump = JitDump(1)
    dump.lines(0x1000, [(0, 5, b"a.js"), (0x10, 6, b"\xff")])
    dump.frame_size(0x40, 8)
    dump.move(dump.load(0x1000, 0x40, "work", 1), 0x1000, 0x2000, 0x40, 2)
    yield b"dump\n" + dump.data
    yield b"tables\n" + dump.data


def cores():
    """One thread in the demo's program, with a stack of return addresses into it."""
    def note(kind, contents):
        padding = bytes(-len(contents) % 4)
        return struct.pack("<3I8s", 5, len(contents), kind, b"CORE") + contents + padding

    code, stack = 0x400000, 0x7ff000
    for machine, count, sp, pc in (62, 27, 19, 16), (183, 34, 31, 32):
        registers = [stack if i == sp else code + 0x1150 * (i == pc) for i in range(count)]
        notes = (note(1, struct.pack(f"<12xH18xI76x{count}Q", 11, 7, *registers))
                 + note(0x53494749, struct.pack("<4IQ", 11, 0, 1, 0, 16))
                 + note(3, struct.pack("<24xI12x16s", 7, b"app"))
                 + note(6, struct.pack("<2Q", 33, code))
                 + note(0x46494c45, struct.pack("<5Q", 1, 4096, code, code + 0x2000, 0) + b"app\0"))
        parts = [(4, 0, notes), (1, code, _read(RECORDED / "root/tmp/demo/app/app")[:1024]),
                 (1, stack, struct.pack("<8Q", *[code + 0x1180] * 8))]
        data = struct.pack("<16s2HI3QI6H", b"\x7fELF\2\1\1", 4, machine, 1, 0, 64, 0, 0, 64, 56,
                           len(parts), 0, 0, 0)
        offset = 64 + 56 * len(parts)
        for kind, address, contents in parts:
            data += struct.pack("<2I6Q", kind, 5, offset, address, 0, len(contents), 0x2000, 1)
            offset += len(contents)
        yield data + b"".join(contents for _, _, contents in parts)


MAKERS = {
    "core": cores,
    "perf": perf, "elf": elf, "dwarf": dwarf, "cfi": cfi, "go": go, "cache": cache,
    "pprof": pprofs, "proctrace": proctraces, "snapshot": snapshot, "names": names,
    "perf-script": perf_script, "babeltrace": babeltrace, "ctf": ctf, "maps": maps,
    "macho": macho, "detect": detect, "pack": pack,
}


def write_seeds(target, folder):
    """Fills the absolute path `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        try:
            for index, seed in enumerate(MAKERS.get(target, list)()):
                (folder / f"seed-{index}").write_bytes(seed)
        finally:
            os.chdir(before)


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]).resolve())
