"""simpleperf's recordings, which carry the symbols that their samples hit."""

import struct

import pytest

from support import PROGRAMS, fold, perfdata, public_data, run, tool
from support.perfdata import PerfData

KERNEL, MODULE, ELF, DEX, SYMBOL_MAP = range(5)
KERNEL_START = 0xffffffff81000000
BOTH_SECTIONS = pytest.mark.parametrize("feature", [128, 132])


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def add_file(data, feature, path, kind, symbols, address=0, offset=0):
    """Symbols are (start, size, name). The code begins at `address`, which is at `offset`."""
    path = str(path).encode()
    if feature == 132:
        entry = message((1, path), (2, kind), (3, address), *(
            (4, message((1, start), (2, size), (3, name.encode())))
            for start, size, name in symbols), (7 if kind == MODULE else 6, message((1, offset))))
    else:
        entry = path + struct.pack("<xIQI", kind, address, len(symbols)) + b"".join(
            struct.pack("<QI", start, size) + name.encode() + b"\0"
            for start, size, name in symbols)
        if kind in (MODULE, ELF) and offset is not None:
            entry += struct.pack("<Q", offset)
        entry += struct.pack("<IQ", 1, 64) if kind == DEX else b""
    data.features[feature] = data.features.get(feature, b"") + struct.pack("<I", len(entry)) + entry


def app():
    data = PerfData(release="android")
    data.comm(1, "app", is_exec=True)
    return data


def frames(data, tmp_path, *options):
    (stack, _), = fold("--strict", *options, data.write(tmp_path / "perf.data")).items()
    return stack[1:]


@BOTH_SECTIONS
def test_symbols_name_their_own_bytes_and_no_others(tmp_path, feature):
    data = app()
    data.mmap(1, 0x70000, 0x2000, "/system/libx.so", offset=0x3000)
    add_file(data, feature, "/system/libx.so", ELF, address=0x6000, offset=0x2000,
             symbols=[(0x7100, 0x20, "__dl__Z4openv"), (0x7000, 0x10, "_ZN1a1bEv")])
    data.sample(1, user=[0x70000, 0x70120, 0x70011])
    assert frames(data, tmp_path) == ("libx.so+0x3010", "open", "a::b")


def test_old_tables_take_a_mapping_to_begin_with_the_code(tmp_path):
    data = app()
    data.mmap(1, 0x70000, 0x2000, "/system/libx.so", offset=0x3000)
    add_file(data, 128, "/system/libx.so", ELF, [(0x6010, 4, "f")], address=0x6000, offset=None)
    data.sample(1, user=[0x70010])
    assert frames(data, tmp_path) == ("f",)


@BOTH_SECTIONS
def test_the_kernel_and_its_modules(tmp_path, feature):
    wlan, snd = KERNEL_START + 0x10000, KERNEL_START + 0x20000
    data = app()
    data.kernel_mmap(KERNEL_START, 0x1000)
    data.kernel_mmap(wlan, 0x1000, "/vendor/wlan.ko")
    data.kernel_mmap(snd, 0x1000, "/vendor/snd.ko")
    add_file(data, feature, "[kernel.kallsyms]", KERNEL,
             [(KERNEL_START, 0x10, "schedule"), (wlan, 0x10, "xmit [wlan]")])
    add_file(data, feature, "/vendor/snd.ko", MODULE, [(0x40, 8, "play")], 0x40, offset=0x240)
    data.sample(1, kernel=[KERNEL_START, wlan + 4, snd + 0x244])
    assert frames(data, tmp_path) == ("play", "xmit", "schedule")


@BOTH_SECTIONS
def test_bytecode_and_compiled_code(tmp_path, feature):
    unpacked, jit = "[anon:dalvik-classes.dex extracted in memory]", "/data/jit_app_cache:0-512"
    data = app()
    data.mmap(1, 0x10000, 0x1000, unpacked, executable=False)
    data.mmap(1, 0x20000, 0x100, jit, offset=0x80)
    data.records[-1] = data.records[-1].replace(data.pack("II", 5, 2), data.pack("II", 0x4000, 2))
    data.mmap(1, 0x30000, 0x1000, "//anon")
    add_file(data, feature, unpacked, DEX, [(0x100, 8, "Cart.init")])
    add_file(data, feature, jit, ELF, [(0x20000, 0x100, "Cart.total")])
    add_file(data, feature, "perf-1.map", SYMBOL_MAP, [(0x30000, 8, "script")])
    data.sample(1, user=[0x30004, 0x20010, 0x10100])
    assert frames(data, tmp_path) == ("Cart.init", "Cart.total", "script")


def test_the_mappings_from_before_a_recording_are_in_a_section(tmp_path):
    data = app()
    data.mmap(1, 0x1000, 0x1000, "/system/a")
    data.features[134], data.records = b"".join(data.records), []
    add_file(data, 132, "/system/a", ELF, [(0, 8, "f")])
    data.sample(1, user=[0x1004])
    assert fold("--strict", data.write(tmp_path / "perf.data")) == {("app", "f"): 1}


def test_a_table_does_not_name_an_earlier_file_of_its_path(tmp_path):
    data = app()
    for inode in (7, 8):
        data.mmap(1, 0x1000, 0x1000, "/system/a", inode=inode)
        data.sample(1, user=[0x1004], period=inode)
    add_file(data, 132, "/system/a", ELF, [(0, 8, "f")])
    assert fold(data.write(tmp_path / "perf.data")) == {("app", "a+0x4"): 7, ("app", "f"): 8}


def test_each_recording_keeps_its_own_table(tmp_path):
    for index, name in enumerate("fg"):
        data = app()
        data.mmap(1, 0x1000, 0x1000, "/system/a", build_id="ab" * 20)
        add_file(data, 132, "/system/a", ELF, [(8 * index, 8, name)])
        data.sample(1, user=[0x1000 + 8 * index])
        data.write(tmp_path / name)
    assert fold(tmp_path / "f", tmp_path / "g") == {("app", "f"): 1, ("app", "g"): 1}


def test_debug_information_improves_on_the_table(tmp_path):
    program, build_id = tmp_path / "spin", "cd" * 20
    tool("gcc", "-O1", "-g", f"-Wl,--build-id=0x{build_id}", "-o", program,
         PROGRAMS / "text_spin.c")
    start, size = next((int(words[0], 16), int(words[1], 16)) for words in map(
        str.split, tool("nm", "-S", program).splitlines()) if words[-1] == "outer")
    data = app()
    data.mmap(1, 0x10000, 0x10000, program, build_id=build_id)
    add_file(data, 132, program, ELF, [(start, size, "outer")])
    for offset in range(size):
        data.sample(1, user=[0x10000 + start + offset])
    path = data.write(tmp_path / "perf.data")
    assert ("app", "outer", "middle", "inner") in fold(path)
    program.unlink()
    assert fold(path) == {("app", "outer"): size}


@BOTH_SECTIONS
def test_a_damaged_table_is_reported_and_gives_no_names(tmp_path, feature):
    data = app()
    data.mmap(1, 0x1000, 0x1000, "/system/a")
    add_file(data, feature, "/system/a", ELF, [(0, 8, "f"), (8, 8, "longer")])
    entry = data.features[feature][4:-10]
    data.features[feature] = struct.pack("<I", len(entry)) + entry
    data.sample(1, user=[0x1004], mode=perfdata.IN_USER)
    done = run("fold", data.write(tmp_path / "perf.data"))
    assert (done.stdout, "damaged" in done.stderr) == ("app;a+0x4 1\n", True)


@pytest.mark.parametrize("name, function", [
    ("perf_with_callchain_record.data", "do_mem_abort"),
    ("perf_with_add_counter.data", "__libc_start_main"),
])
def test_real_recordings(name, function):
    found = fold("--event", "all", public_data(f"perf-data/simpleperf/{name}"))
    assert any(function in stack for stack in found)
