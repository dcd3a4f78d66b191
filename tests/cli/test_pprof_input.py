import gzip
import random
import re
import struct
import subprocess

import pytest

from support import PROGRAMS, SYSROOT, TRACESYM, fold, public_data, run, tool
from support.pprof import encode, go_top
from support.profiles import SERVER, json_lines, top_costs

TYPE = 'sample_type { type: "n" unit: "count" }'
APP = "/tmp/demo/app/app-lld"  # its file offsets differ from its addresses


@pytest.fixture(scope="module")
def go_profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    tool("go", "build", "-o", folder / "program", PROGRAMS / "pprof_profiled.go")
    tool(folder / "program", folder / "cpu", folder / "heap")
    return folder


@pytest.mark.parametrize("name, milliseconds", [("sample.cpu", 1760), ("simple.prof", 1500)])
def test_public_files_have_the_costs_that_pprof_shows(name, milliseconds):
    path = public_data("pprof") / name
    assert sum(fold(path).values()) == milliseconds * 10**6
    assert top_costs(path) == go_top(path)


def test_a_real_cpu_profile(go_profiles):
    costs = top_costs(go_profiles / "cpu")
    assert costs == go_top(go_profiles / "cpu")
    assert costs["main.spin"][1] > sum(own for own, _ in costs.values()) / 2


def test_a_real_heap_profile_has_four_events(go_profiles):
    tables = json_lines("top", "--json", "--event", "all", go_profiles / "heap")
    assert [table["event"] for table in tables] == [
        "inuse_space", "alloc_objects", "alloc_space", "inuse_objects"]
    assert 2**20 <= top_costs(go_profiles / "heap")["main.keep"][0] < 2**20 + 100


def test_the_default_type_is_the_one_named_else_the_last():
    types = 'sample_type { type: "a" } sample_type { type: "b" } sample { value: [1, 2] }'
    assert list(fold(stdin=encode(types)).values()) == [2]
    assert list(fold(stdin=encode(types + ' default_sample_type: "a"')).values()) == [1]


def test_counts_and_thread_labels_drive_the_choice_of_samples():
    data = encode(SERVER)
    assert fold("--weight", "samples", "--pid", 9, stdin=data) == {
        ("db", "main", "parse", "read"): 2}
    assert fold("--thread", 8, stdin=data) == {("app", "main", "read", "sys_read"): 3000000}


def test_mangled_names_follow_the_naming_options():
    data = encode(TYPE + """function { id: 1 name: "f" system_name: "_ZN2ns1fEi" }
        location { id: 1 line { function_id: 1 } } sample { location_id: 1 value: 1 }""")
    assert [list(fold(*option, stdin=data)) for option in ([], ["--full-names"])] == [
        [("ns::f",)], [("ns::f(int)",)]]


def test_numbers_need_not_be_packed():
    head = encode(TYPE + """function { id: 1 name: "leaf" } function { id: 2 name: "root" }
        location { id: 1 line { function_id: 1 } } location { id: 2 line { function_id: 2 } }""")
    assert fold(stdin=head + bytes([0x12, 6, 0x08, 1, 0x08, 2, 0x10, 9])) == {("root", "leaf"): 9}


def test_the_sample_types_may_follow_many_samples():
    """Protobuf's fields come in any order, and libdatadog writes the samples first."""
    tables = encode(TYPE + """function { id: 1 name: "f" }
        location { id: 1 line { function_id: 1 } }""")
    sample = bytes([0x12, 4, 0x08, 1, 0x10, 3])
    assert fold(stdin=sample * 50000 + tables) == {("f",): 150000}


def raw_profile(build_id=None, limit=0x20000):
    """main > fct_a as bare addresses, with the code segment mapped at 0x10000."""
    path = f"{SYSROOT}{APP}"
    symbols = {name: int(value, 16) for value, name in re.findall(r"(\w+) [Tt] (\w+)",
                                                                  tool("nm", path))}
    headers = tool("readelf", "-lnW", path)
    offset, address = (int(number, 16) for number in re.search(
        r"LOAD +(\w+) (\w+) .* R E", headers).groups())
    build_id = build_id or re.search(r"Build ID: (\w+)", headers)[1]
    return encode(f"""{TYPE} sample {{ location_id: [1, 2] value: 4 }}
        mapping {{ id: 1 memory_start: 0x10000 memory_limit: {limit} file_offset: {offset}
                   filename: "{APP}" build_id: "{build_id}" }}
        location {{ id: 1 mapping_id: 1 address: {0x10000 + symbols["fct_a"] - address} }}
        location {{ id: 2 mapping_id: 1 address: {0x10000 + symbols["main"] - address} }}""")


def test_raw_addresses_are_named_from_the_binary():
    assert fold("--sysroot", SYSROOT, stdin=raw_profile()) == {("main", "fct_a"): 4}


def test_raw_addresses_get_no_name_from_another_build():
    [stack] = fold("--sysroot", SYSROOT, stdin=raw_profile(build_id="12" * 20))
    assert [frame.split("+")[0] for frame in stack] == ["app-lld", "app-lld"]


def test_an_address_outside_its_mapping_gets_no_name():
    assert fold("--sysroot", SYSROOT, stdin=raw_profile(limit=0x10001)) == {
        ("[unknown]", "[unknown]"): 4}


def test_negative_values_are_reported():
    data = encode(TYPE + "sample { value: 3 } sample { value: -2 }")
    done = run("fold", stdin=data)
    assert done.stdout == "[no stack] 3\n" and "1 negative value" in done.stderr
    run("fold", "--strict", stdin=data, status=2)


@pytest.mark.parametrize("text, cause", [
    ("sample { location_id: 5 value: 1 }", "location 5 is not in the file"),
    ("sample { value: [1, 2] }", "2 values for 1 sample type"),
    ("sample { value: 1 label { key: 99 } }", "string 99 is not in the file"),
    ("location { id: 1 } location { id: 1 }", "ID 1 is used twice"),
    ("location { id: 1 line { function_id: 3 } } sample { location_id: 1 value: 1 }",
     "function 3 is not in the file"),
])
def test_a_broken_reference_is_an_error_with_its_place(text, cause):
    message = run("fold", stdin=encode(TYPE + text), status=2).stderr
    assert re.search(f"standard input: offset 0x[0-9a-f]+: .*{cause}", message)


def test_a_cut_off_file_is_an_error():
    assert "cut off" in run("fold", stdin=gzip.compress(encode(SERVER)[:-3]), status=2).stderr


def test_damage_gives_a_result_or_an_error():
    whole, rng = encode(SERVER), random.Random(1)
    statuses = set()
    for _ in range(60):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7f, 0x80, 0xff, rng.randrange(256)])
        statuses.add(subprocess.run([TRACESYM, "export", "--from", "pprof", "--to", "pprof"],
                                    input=data, capture_output=True).returncode)
    assert statuses == {0, 2}


MAPS = b"00400000-00401000 r-xp 00000000 08:01 12 /no/app\n"
CPU_WORDS = [0, 3, 0, 10000, 0, 5, 2, 0x400010, 0x400020, 0, 1, 0]


@pytest.mark.parametrize("data", [
    *(struct.pack(layout, *CPU_WORDS) + MAPS for layout in ("<12Q", ">12Q", "<12I")),
    b"heap profile: 1: 64 [1: 64] @ heapprofile\n1: 64 [1: 64] @ 0x400010\n\nMAPPED_LIBRARIES:\n"
    + MAPS,
    b"goroutine profile: total 4\n4 @ 0x400010 0x400020\n",
    b"--- contention:\ncycles/second=1000\n10 2 @ 0x400010\n",
], ids=["cpu", "big-endian", "32 bits", "heap", "goroutines", "contention"])
def test_older_formats_are_refused_with_a_remedy_that_works(tmp_path, data):
    old, new = tmp_path / "old", tmp_path / "new.pb.gz"
    old.write_bytes(data)
    assert "go tool pprof -proto" in run("fold", old, status=2).stderr
    tool("go", "tool", "pprof", "-proto", "-symbolize=none", f"-output={new}", old)
    assert fold(new)


@pytest.mark.parametrize("report", ["-raw", "-top", "-traces"])
def test_reports_of_pprof_are_no_folded_stacks(go_profiles, report):
    text = tool("go", "tool", "pprof", report, go_profiles / "cpu")
    assert "go tool pprof -proto" in run("fold", "-", stdin=text, status=2).stderr
