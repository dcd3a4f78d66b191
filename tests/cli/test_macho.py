"""Naming addresses in Mach-O files and dSYMs, and the stand-in for atos."""

import base64
import json
import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from support import PROGRAMS, run, tool
from support.addresses import answers
from support.apple import LINES, LINKED, LOADED, SOURCE, App, join

ARCHES = ["arm64", "x86_64"]


def frames(file, *arguments):
    found = answers("-e", file, "--strict", *arguments)
    return [[(frame["function"], frame["line"]) for frame in answer["frames"]] for answer in found]


def linked(offset):
    return hex(LINKED + offset)


def atos(*arguments, **options):
    return run("compat", "atos", *arguments, **options).stdout


def in_call(app):
    return linked(app.after_call("hidden") - 1)


INLINED = [[("shapes::folded_in", LINES["folded_in"]), ("hidden", LINES["hidden"])]]


@pytest.mark.parametrize("arch", ARCHES)
def test_a_dsym_is_read_as_a_bundle_as_a_file_and_beside_its_program(mac_apps, arch):
    app = mac_apps[arch]
    for file in app.dsym, f"{app.dsym}/", app.dwarf, app.path:
        assert frames(file, in_call(app)) == INLINED


@pytest.mark.parametrize("arch, version", [("arm64", 4), ("x86_64", 5)])
def test_every_instruction_has_the_frames_of_llvm(tmp_path, arch, version):
    app = App(tmp_path, arch, flags=[f"-gdwarf-{version}"])
    addresses = [hex(address) for name, code in app.code.items() if "stub" not in name
                 for address, _, text in code if "nop" not in text]
    theirs = json.loads(tool("llvm-symbolizer-19", "--output-style=JSON", "--no-demangle",
                             "--obj", app.dwarf, *addresses))
    assert frames(app.dsym, "--no-demangle", *addresses) == [
        [(frame["FunctionName"], frame["Line"] or None) for frame in answer["Symbol"]]
        for answer in theirs]


@pytest.mark.parametrize("arch", ARCHES)
def test_a_stripped_function_does_not_take_the_name_before_it(mac_apps, arch):
    app = mac_apps[arch]
    exported, hidden = answers("-e", app.stripped, linked(app.start("exported") + 4), in_call(app))
    assert exported["frames"][0]["function"] == "exported"
    assert (hidden["frames"], hidden["reason"]) == ([], "stripped")
    offset = app.after_call("hidden") - 1 - app.start("hidden")
    assert atos("-o", app.stripped, in_call(app)).endswith(f" (in App) + {offset}\n")


def test_without_function_starts_a_stripped_file_names_no_more_than_is_sure(mac_apps, tmp_path):
    app = mac_apps["arm64"]
    command = struct.pack("<II", 0x26, 16)
    assert app.stripped.read_bytes().count(command) == 1
    (tmp_path / "App").write_bytes(
        app.stripped.read_bytes().replace(command, struct.pack("<II", 0x29, 16)))
    assert frames(tmp_path / "App", in_call(app)) == [[]]


@pytest.mark.parametrize("arch", ARCHES)
def test_stubs_and_variables(mac_apps, arch):
    app = mac_apps[arch]
    imports = tool("llvm-objdump-19", "-m", "--indirect-symbols", app.path)
    stub = re.search(r"(0x\w+) +\d+ _puts", imports)[1]
    assert frames(app.path, stub, linked(app.start("sink"))) == [
        [("DYLD-STUB$$puts", None)], [("sink", None)]]


def test_a_dsym_from_apples_early_tools(tmp_path):
    """Its sections have no sizes. Go's own tests hold one, of the hello.c beside it."""
    folder = Path(tool("go", "env", "GOROOT").strip()) / "src/debug/macho/testdata"
    packed = (folder / "gcc-amd64-darwin-exec-debug.base64").read_bytes()
    (tmp_path / "old").write_bytes(base64.b64decode(packed))
    assert frames(tmp_path / "old", "0x100000f6a") == [[("main", 3)]]


def test_objective_c(tmp_path):
    app = App(tmp_path, sources=[SOURCE, PROGRAMS / "apple/greeter.m"])
    address = linked(app.start("-[Greeter twice:]"))
    assert frames(app.dsym, address) == [[("-[Greeter twice:]", 8)]]


@pytest.mark.parametrize("flags", ["", "-s -w"])
def test_go(tmp_path, flags):
    """Its linker packs the DWARF, and leaves its own table in a stripped program."""
    (tmp_path / "main.go").write_text("package main\n\nfunc main() {\n\tprintln(1)\n}\n")
    for name, used in ("full", ""), ("app", flags):
        tool("go", "build", f"-ldflags={used}", "-o", name, "main.go", cwd=tmp_path,
             env={**os.environ, "GOOS": "darwin", "GOARCH": "arm64"})
    address = re.search(r"(\w+) \w _?main\.main\n", tool("llvm-nm-19", tmp_path / "full"))[1]
    assert frames(tmp_path / "app", address) == [[("main.main", 3)]]


def test_a_universal_file_needs_an_architecture(mac_apps, tmp_path):
    both = join(tmp_path / "App", *(mac_apps[arch].stripped for arch in ARCHES))
    join(tmp_path / "App.dSYM/Contents/Resources/DWARF/App",
         *(mac_apps[arch].dwarf for arch in ARCHES))
    for arch in ARCHES:
        assert frames(both, "--arch", arch, in_call(mac_apps[arch])) == INLINED
    assert "folded_in" in run("compat", "llvm-symbolizer", "--default-arch=arm64", "--obj", both,
                              in_call(mac_apps["arm64"])).stdout
    assert "x86_64, arm64; choose one with --arch" in run("addr", "-e", both, "1", status=2).stderr
    assert "no code for i386" in run("addr", "-e", both, "--arch=i386", "1", status=2).stderr
    thin = mac_apps["arm64"].path
    assert "only for arm64" in run("addr", "-e", thin, "--arch=x86_64", "1", status=2).stderr

    environment = {**os.environ, "TRACESYM_CACHE_DIR": str(tmp_path / "cache")}
    run("cache", "build", both, env=environment)
    entries = json.loads(run("cache", "list", "--json", env=environment).stdout)["entries"]
    assert {entry["build_id"] for entry in entries} == {
        mac_apps[arch].uuid.replace("-", "").lower() for arch in ARCHES}
    for arch in ARCHES:
        assert "shapes::folded_in <- hidden" in run(
            "addr", "-e", both, "--arch", arch, in_call(mac_apps[arch]), env=environment).stdout


def test_the_dsym_of_another_build_is_refused(mac_apps, tmp_path):
    app, old = mac_apps["arm64"], mac_apps["old"]
    program = tmp_path / "App.app/Contents/MacOS/App"
    program.parent.mkdir(parents=True)
    shutil.copy(app.stripped, program)
    shutil.copytree(old.dsym, tmp_path / "App.app.dSYM")
    done = run("addr", "-e", program, in_call(app))
    assert "?? (stripped)" in done.stdout
    assert f"UUID {app.uuid} is needed" in done.stderr and old.uuid in done.stderr
    assert frames(program, "--debug-dir", app.dsym, in_call(app)) == INLINED


@pytest.mark.parametrize("damage, message", [
    (lambda data: data[:20], "the Mach-O header is cut short"),
    (lambda data: data[:100], "offset 0x20: the load commands end past the file"),
    (lambda data: data[:36] + bytes(4) + data[40:], "offset 0x20: a load command has an imposs"),
    (lambda data: data[:96] + b"\xff" * 4 + data[100:], "offset 0x20: a load command is cut short"),
    (lambda data: data[:0x4000], "the file is cut short"),
    (lambda data: struct.pack(">7I", 0xcafebabe, 1, 0, 0, 28, 1 << 30, 0), "slice 1 ends past"),
    (lambda data: struct.pack(">2I", 0xcafebabe, 52), "nor a Mach-O file"),  # Java's
])
def test_damage_is_an_error_with_its_place(mac_apps, tmp_path, damage, message):
    (tmp_path / "App").write_bytes(damage(mac_apps["arm64"].path.read_bytes()))
    assert message in run("addr", "-e", tmp_path / "App", "1", status=2).stderr


def test_atos(mac_apps):
    app = mac_apps["arm64"]
    offset = app.after_call("hidden") - 1
    outer = f"hidden(int) (in App) (app.cpp:{LINES['hidden']})\n"
    inner = f"shapes::folded_in(int) (in App) (app.cpp:{LINES['folded_in']})\n"
    loaded = ["-o", app.dsym, "-arch", "arm64", "-l", hex(LOADED)]
    assert atos(*loaded, hex(LOADED + offset), "0x10", "word") == outer + "0x10\nword\n"
    assert atos(*loaded, hex(0x7f5d8 << 44 | LOADED + offset)) == outer
    assert atos(*loaded, "-i", stdin=f"{LOADED + offset:x} 0x10\n") == f"{inner}{outer}\n0x10\n\n"
    assert atos("-o", app.dwarf, "-s", "0x1000", linked(offset + 0x1000)) == outer
    assert atos("-o", app.path, "--offset", "-fullPath", hex(offset)) == outer.replace(
        "app.cpp", str(SOURCE))
    assert atos("-o", app.stripped, linked(app.start("exported") + 4)) == "exported (in App) + 4\n"
    assert "only for arm64" in run("compat", "atos", "-o", app.path, "-arch", "x86_64", "1",
                                   status=1).stderr
