"""compat llvm-symbolizer, against LLVM's own and under its real clients."""

import json
import os
import re
import shutil
import struct

import pytest
from support import PROGRAMS, TRACESYM, run, tool
from support.logs import SOURCE, build, line_of, log_of

LLVM = "llvm-symbolizer-19"


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    path = tmp_path_factory.mktemp("tools") / "llvm-symbolizer"
    path.symlink_to(TRACESYM)
    return path


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(tmp_path_factory.mktemp("llvm") / "with blank", "-no-pie")


def calls_in(program, function=r"outer|main|report"):
    bodies = re.findall(rf"<(?:{function})>:\n((?:.+\n)+)", tool("objdump", "-d", program))
    return ["0x" + address for address in re.findall(r"(\w+):\t.*\tcall", "".join(bodies))]


def ours(*args, **options):
    return run("compat", "llvm-symbolizer", *args, **options).stdout


@pytest.mark.parametrize("options", [
    "", "--inlining -demangle=false", "--demangle --inlines --default-arch=x86_64", "-apsi",
    "--no-inlines", "--output-style=GNU -a", "--output-style=GNU --no-inlines -p", "-f=none",
    "--adjust-vma=1"])
def test_text_equals_llvms(app, options):
    requests = "".join(f'CODE "{app}" {address}\n' for address in calls_in(app))
    requests += f'"{app}" 1\nFRAME "{app}" 1\nDATA "{app}" 1\nmissing 0x10\njunk\n\n"{app}" main\n'
    assert ours(*options.split(), stdin=requests) == tool(LLVM, *options.split(), input=requests)


def without_declarations(text):
    return re.sub(r',"StartFileName":"[^"]*","StartLine":\d+', "", text)


def test_json_equals_llvms(app):
    shared = re.search(r"(\w+) B shared", tool("nm", app))[1]
    requests = [*calls_in(app, "outer"), f"DATA 0x{shared}", "FRAME 1", "1", "main"]
    options = ["--output-style=JSON", f"--obj={app}"]
    for args, stdin in (requests, None), ([], "\n".join(requests)):
        assert (without_declarations(ours(*options, *args, stdin=stdin))
                == without_declarations(tool(LLVM, *options, *args, input=stdin)))
    assert "Error" in json.loads(ours("--output-style=JSON", stdin="missing 1"))
    assert ours("-e", app, f"DATA 0x{shared}").startswith(f"shared\n{int(shared, 16)} 4\n")


def test_cpp_names_are_demangled_as_llvm_does(tmp_path):
    tool("clang++", "-g", "-O1", PROGRAMS / "containers.cpp", "-o", tmp_path / "app")
    requests = "\n".join(calls_in(tmp_path / "app", r"main|_Z\w+"))
    assert ours("-e", tmp_path / "app", stdin=requests) == tool(LLVM, "-e", tmp_path / "app",
                                                                input=requests)


def test_build_ids(app, tmp_path):
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", app))[1]
    (tmp_path / ".build-id" / build_id[:2]).mkdir(parents=True)
    shutil.copy(app, tmp_path / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug")
    address, folder = calls_in(app)[0], f"--debug-file-directory={tmp_path}"
    expected = tool(LLVM, "-e", app, address)
    assert ours(folder, f"BUILDID:{build_id} {address}") == expected
    assert ours(folder, "--build-id", build_id, address) == expected
    assert ours(folder, f"BUILDID:abcd {address}") == "??\n??:0:0\n\n"


def test_bad_usage():
    for args in ["--dwp=x"], ["-az"], ["-e"], ["--output-style=XML"], ["-e", "missing", "1"]:
        assert run("compat", "llvm-symbolizer", *args, status=1).stderr


@pytest.mark.parametrize("sanitizer, how, expected", [
    ("address", "freed", f"in load {SOURCE}:{line_of('load')}:9"),
    ("thread", "race", "Location is global 'shared' of size 4"),
    ("undefined", "overflow", f"in inner {SOURCE}:{line_of('overflow')}:8"),
])
def test_the_sanitizers(link, tmp_path, sanitizer, how, expected):
    program = build(tmp_path / "app", f"-fsanitize={sanitizer}", compiler="clang")
    log = log_of(program, how, link)
    assert expected in log and f"outer {SOURCE}:{line_of('outer')}:2" in log
    assert "WARNING: Can't" not in log and "Failed to use" not in log


def test_pprof(link, tmp_path):
    """The profile is in gperftools' format, which has only addresses."""
    program = build(tmp_path / "app", "-no-pie")
    address = int(calls_in(program, "main")[0], 16)
    (tmp_path / "profile").write_bytes(
        struct.pack("<11Q", 0, 3, 0, 10000, 0, 5, 1, address, 0, 1, 0)
        + f"00400000-00500000 r-xp 00000000 00:00 0 {program}\n".encode())
    (tmp_path / "src").symlink_to(tool("go", "env", "GOROOT").strip() + "/src/cmd/vendor")
    tool("go", "build", "-o", tmp_path / "pprof", SOURCE.with_name("pprof.go"),
         env={**os.environ, "GO111MODULE": "off", "GOPATH": str(tmp_path)})
    text = tool(tmp_path / "pprof", "-top", "-lines", program, tmp_path / "profile",
                env={"PPROF_TOOLS": str(link.parent), "PATH": str(link.parent), "HOME": tmp_path})
    assert f"main {SOURCE}:{line_of('main')}" in text
