"""`tracesym addr`, in files, saved maps, live processes and the kernel."""

import gzip
import random
import re
import shutil
import subprocess

import pytest
from support import SYSROOT, TRACESYM, need_tools, run, tool, unavailable
from support.addresses import (APP, PIE_BASE, PIE_MAPS, SHOWN_NAMES, answers, build_inliner,
                               build_shower, every_byte, functions, maps_of, running, say,
                               shown_names, symbols_of, tracesym_conversation)

IN_PIE = ("--maps", PIE_MAPS, "--sysroot", SYSROOT)
MAIN = f"{PIE_BASE + 0x1516:x}"
FCT_A = f"{PIE_BASE + 0x1329:x}"


@pytest.fixture(scope="module")
def shower(tmp_path_factory):
    return build_shower(tmp_path_factory.mktemp("my app (v2)") / "show")


@pytest.fixture(scope="module")
def inliner(tmp_path_factory):
    return build_inliner(tmp_path_factory.mktemp("inliner") / "inliner")


def test_text_has_four_columns():
    assert run("addr", "-e", APP, "1516", "0x1", "4078").stdout == (
        f"0x1516\tmain+0x8\t/tmp/demo/app/app.c:40\t{APP}\n"
        f"0x1\t?? (no-symbol)\t??\t{APP}\n"
        f"0x4078\trounds+0x0\t??\t{APP}\n")


def test_json_has_frames_or_a_reason():
    start, size = re.search(r"(\w+) (\w+) T main\n", tool("nm", "-S", APP)).groups()
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", APP))[1]
    column = tool("llvm-symbolizer-19", "-e", APP, "0x1516").split()[1].rsplit(":", 1)[1]
    assert run("addr", "--json", *IN_PIE, MAIN, "1234").stdout == (
        '{"address":"0x55f24ac9c516","module":"/tmp/demo/app/app","frames":[{"function":"main",'
        f'"file":"/tmp/demo/app/app.c","line":40,"inlined":false,"column":{column},'
        f'"raw_function":"main","address":"0x1516","symbol_start":"{int(start, 16):#x}",'
        f'"symbol_size":{int(size, 16)},"build_id":"{build_id}"}}]}}\n'
        '{"address":"0x1234","module":null,"frames":[],"reason":"no-mapping"}\n')


def test_inlined_calls_come_innermost_first_on_one_line(inliner):
    addresses = every_byte(inliner, "_ZN6shapes5outerEm")
    deepest = max(answers("-e", inliner, *addresses), key=lambda answer: len(answer["frames"]))
    assert [(frame["function"], frame["line"], frame["inlined"]) for frame in deepest["frames"]] \
        == [("shapes::innermost", 12, True), ("shapes::middle", 17, True),
            ("shapes::outer", 23, False)]

    offset = addresses.index(deepest["address"])
    asked = ("-e", inliner, deepest["address"])
    assert functions(*asked) == [
        f"shapes::innermost <- shapes::middle <- shapes::outer+{offset:#x}"]
    assert functions(*asked, "--no-inline", "--full-names") == [
        f"shapes::outer(unsigned long)+{offset:#x}"]
    assert functions(*asked, "--no-inline", "--no-demangle") == [f"_ZN6shapes5outerEm+{offset:#x}"]


@pytest.mark.threads
@pytest.mark.parametrize("through", ["file", "pipe"])
def test_answers_keep_the_order_of_many_shuffled_questions(tmp_path, through):
    known = [(f"{base + address + i:x}", f"{name}+{i:#x}")
             for binary, base in [(APP, PIE_BASE), (APP.with_name("libwork.so"), 0x7FE51DA10000)]
             for name, (address, size) in symbols_of(binary).items() if name[0] != "_"
             for i in range(size)]
    questions, expected = zip(*random.Random(1).choices(known, k=70_000))
    listing = tmp_path / "addresses"
    listing.write_text("\n".join(questions))
    if through == "pipe":
        assert functions(*IN_PIE, stdin=listing.read_text()) == list(expected)
    else:
        with listing.open() as file:
            output = tool(TRACESYM, "addr", *IN_PIE, stdin=file)
        assert [line.split("\t")[1] for line in output.splitlines()] == list(expected)


def test_each_line_is_answered_before_the_next_is_sent():
    with tracesym_conversation("addr", "-e", APP) as addr:
        assert "\t?? (no-symbol)\t" in say(addr, "1\n")
        assert "\tmain+0x8\t" in say(addr, "1516\n13")
        assert "\tfct_a+0x0\t" in say(addr, "29\n\n")


def test_a_bad_line_is_reported_and_keeps_its_place():
    done = run("addr", "-e", APP, stdin="1516\n\nmain()\n11112222333344445\n1329\n")
    assert [line.split("\t")[1] for line in done.stdout.splitlines()] == [
        "main+0x8", "?? (bad-input)", "?? (bad-input)", "fct_a+0x0"]
    assert "line 3: not a hex address" in done.stderr and "line 4" in done.stderr
    assert answers("-e", APP, "x") == [
        {"address": None, "module": None, "frames": [], "reason": "bad-input"}]
    run("addr", "-e", APP, "--strict", "x", status=2)


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_that_text_was_saved_changes_nothing(tmp_path, way):
    maps = tmp_path / "maps"
    maps.write_bytes(SAVED_AS[way]("Maps of the app\n" + PIE_MAPS.read_text()))
    assert functions("--maps", maps, "--sysroot", SYSROOT, "--strict",
                     stdin=SAVED_AS[way](f"0X{MAIN.upper()}\n{FCT_A}\n")) == [
        "main+0x8", "fct_a+0x0"]


def test_a_bad_line_of_the_maps_is_reported_and_costs_only_itself(tmp_path):
    maps = tmp_path / "maps"
    maps.write_text(PIE_MAPS.read_text().replace("7fe51da11000-7fe51da12000 r-xp", "7fe5 r-xp"))
    done = run("addr", "--maps", maps, "--sysroot", SYSROOT, MAIN, "7fe51da11121")
    assert "main+0x8" in done.stdout and "no-mapping" in done.stdout
    assert "line 22: not a mapping" in done.stderr


@pytest.mark.parametrize("args, cause", [
    ((), "say where the addresses are"),
    (("-e", "/nonexistent"), "No such file"),
    (("-e", __file__), "ELF"),
    (("-e", APP, "--pid", 1), "cannot go with"),
    (("--pid", 2**31 - 1), "no process has the ID"),
    (("--pid", "me"), "takes a process ID"),
    (("--maps", __file__), "no line has the form"),
    (("--maps", PIE_MAPS, "--maps", PIE_MAPS), "PID=FILE"),
])
def test_an_unusable_request_gives_its_cause(args, cause):
    assert cause in run("addr", *args, "1", status=2).stderr


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fuse-ld=lld", "-fuse-ld=lld -no-pie",
                                   "-fuse-ld=mold", "-fuse-ld=mold -no-pie",
                                   "-Wl,-z,noseparate-code,-z,max-page-size=0x200000"])
def test_code_and_data_are_named_however_the_program_was_linked(tmp_path, flags):
    need_tools("ld.lld", "mold")
    with running(build_shower(tmp_path / "show", *flags.split())) as process:
        assert shown_names(process, "--pid", process.pid) == SHOWN_NAMES
        maps = maps_of(process, tmp_path / "maps")
    assert shown_names(process, "--maps", maps) == SHOWN_NAMES


def test_a_second_mapping_of_a_page_of_code_is_not_code(tmp_path):
    need_tools("ld.lld")
    program = build_shower(tmp_path / "show", "-fuse-ld=lld")
    with running(program) as process:
        page_below = int(process.shown["function"], 16) - 0x1000
        assert functions("--pid", process.pid, f"{page_below:x}") == ["?? (outside-file)"]


def test_libraries_are_named_and_the_stack_is_not(shower):
    with running(shower) as process:
        libc, stack = answers("--pid", process.pid, process.shown["libc"], process.shown["stack"])
        assert libc["frames"][-1]["function"].endswith("getppid")
        assert (stack["module"], stack["frames"]) == ("[anonymous]", [])
        assert shown_names(process, "--maps", f"/proc/{process.pid}/smaps") == SHOWN_NAMES


def test_a_library_loaded_between_two_questions_is_named(shower):
    with running(shower) as process, tracesym_conversation("addr", "-p", process.pid) as addr:
        assert "marker+0x1" in say(addr, process.shown["function"] + "\n")
        address = say(process, f"{APP.with_name('libwork.so')}\n{APP.with_name('plugin.so')}\n", 2)
        assert "\tplugin_run+0x0\t" in say(addr, address.split()[-1] + "\n")


def test_a_deleted_program_is_named_while_it_runs_and_its_successor_never(shower, tmp_path):
    program = shutil.copy(shower, tmp_path / "show")
    with running(program) as process:
        program.unlink()
        build_shower(program, "-DMARKER=successor")
        assert shown_names(process, "--pid", process.pid) == SHOWN_NAMES
        maps = maps_of(process, tmp_path / "maps")
    assert answers("--maps", maps, process.shown["function"])[0]["frames"] == []


def test_two_runs_of_one_program_are_named_at_once(shower, tmp_path):
    with running(shower) as first, running(shower) as second:
        maps = [f"--maps={run_.pid}={maps_of(run_, tmp_path / str(run_.pid))}"
                for run_ in (first, second)]
    done = run("addr", *maps, f"{second.pid}:{second.shown['function']}",
               f"{first.pid}:{first.shown['data']}", first.shown["data"], "0:1")
    assert [line.split("\t")[:2] for line in done.stdout.splitlines()] == [
        [f"{second.pid}:{second.shown['function']}", "marker+0x1"],
        [f"{first.pid}:{first.shown['data']}", "initialised+0x4"],
        ["??", "?? (bad-input)"], ["??", "?? (bad-input)"]]
    assert "write PID:ADDRESS" in done.stderr and "names this process" in done.stderr


@pytest.mark.parametrize("label", ["", "/anon_hugepage (deleted)"])
def test_code_moved_to_huge_pages_is_named_from_the_program(tmp_path, label):
    maps = tmp_path / "maps"
    maps.write_text("10001000-10001300 r-xp 00001000 fe:00 5 /tmp/demo/app/app\n"
                    f"10001300-10001600 r-xp 00000000 00:00 0 {label}\n"
                    "10001600-10002000 r-xp 00001600 fe:00 5 /tmp/demo/app/app\n")
    assert functions("--maps", maps, "--sysroot", SYSROOT, "10001516") == ["main+0x8"]


def test_memory_beside_a_stray_copy_of_code_is_not_the_programs_data(tmp_path):
    maps = tmp_path / "maps"
    maps.write_text("10001000-10002000 r-xp 00001000 fe:00 5 /tmp/demo/app/app\n"
                    "10002000-10009000 rw-p 00000000 00:00 0\n"
                    "20001000-20002000 r-xp 00001000 fe:00 5 /tmp/demo/app/app\n"
                    "20004000-20005000 r--p 00000000 fe:00 5 /tmp/demo/app/app\n")
    assert functions("--maps", maps, "--sysroot", SYSROOT, "10001516", "10004078", "20004078") == [
        "main+0x8", "?? (no-jit-map)", "?? (outside-file)"]


def test_two_programs_at_one_path_each_get_their_own_names(tmp_path):
    need_tools("unshare")
    if subprocess.run(["unshare", "-r", "true"], capture_output=True).returncode != 0:
        unavailable("this user may not create a user namespace")
    outside = build_shower(tmp_path / "show", "-DMARKER=outside")
    root = tmp_path / "root"
    inside = root / outside.relative_to("/")
    inside.parent.mkdir(parents=True)
    build_shower(inside, "-DMARKER=inside", "-DSTATIC", "-static")
    with running(outside) as first, running("unshare", "-r", "--root", root, outside) as second:
        assert functions("--pid", first.pid, "--pid", second.pid,
                         *(f"{each.pid}:{each.shown['function']}" for each in (first, second))) \
            == ["outside+0x1", "inside+0x1"]


def test_kernel_addresses_are_named_beside_those_of_a_process(tmp_path):
    kallsyms = tmp_path / "kallsyms"
    kallsyms.write_text("ffffffff81000000 T _text\nffffffff81000100 T schedule\n"
                        "ffffffff81000200 T _etext\nffffffffc0000000 t probe\t[driver]\n"
                        "ffffffffc0000080 t remove\t[driver]\n")
    found = functions(*IN_PIE, "--kernel", "--kallsyms", kallsyms, "ffffffff81000110",
                      "ffffffffc0000004", MAIN, "1234")
    assert found[:3] == ["schedule+0x10", "probe+0x4", "main+0x8"] and found[3].startswith("?? ")


def test_the_running_kernel_is_named_unless_it_is_hidden():
    with open("/proc/kallsyms") as kallsyms:
        address = next(line.split()[0] for line in kallsyms if line.endswith(" T vfs_read\n"))
    if int(address, 16):
        assert functions("--kernel", address) == ["vfs_read+0x0"]
    else:
        assert functions("--kernel", "ffffffff81000100") == ["?? (kernel-restricted)"]
