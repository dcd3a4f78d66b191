"""A result lays nothing open, and replaces nothing that cannot be made again."""

import gzip
import os
import shutil
import stat
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import RECORDED, SYSROOT, TRACESYM, pprof, proctrace, run, tool, unavailable

FOLDED = "main;work 3\n"
PROGRAM = "int work(void) { return 7; } int main(void) { return work(); }"
KALLSYMS = "ffffffff81000000 T _text\nffffffff81000100 T start\nffffffff81000200 T _etext\n"
PUBLIC_FILES = ["--sysroot", "root", "--kallsyms", "symbols"]
WITH_ADDRESSES = [["dump"], ["dump", "--json"], ["export", "--to", "pprof"], ["image"],
                  ["image", "--null"], ["image", "--json"]]
OF_NAMES = [["fold"], ["top"], ["top", "--json"], ["flame", "--to", "svg"], ["flame"], ["ps"],
            ["ps", "--json"], ["doctor"], ["doctor", "--json"], ["export", "--to", "ndjson"],
            ["export", "--to", "speedscope"], ["export", "--to", "trace-event"]]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes(folder):
    return {mode(path) for path in [folder, *folder.rglob("*")]}


@pytest.fixture
def here(monkeypatch):
    """A working directory that everyone may enter, with a trace and its binaries."""
    before = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        shutil.copyfile(RECORDED / "perf/pie.perf.data", folder / "trace")
        shutil.copytree(SYSROOT, folder / "root")
        (folder / "symbols").write_text(KALLSYMS)
        tool("chmod", "-R", "u+w,a+rX", folder)
        monkeypatch.chdir(folder)
        yield folder
    os.umask(before)


@pytest.fixture
def app(here):
    tool("gcc", "-g", "-xc", "-", "-o", "app", input=PROGRAM)
    return here / "app"


def write(*command, source="trace", **options):
    """Runs a command on the trace, and returns the path of its result."""
    run(*command, source, *PUBLIC_FILES, "-o", "out", **options)
    return Path("out")


def other_group():
    groups = [12345] if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        unavailable("this user has only one group")
    return min(groups)


def let_one_more_read(path, attribute):
    """Sets an access control list, in the layout of <linux/posix_acl_xattr.h>."""
    entries = [(0x01, 7, -1), (0x02, 5, 12345), (0x04, 0, -1), (0x10, 5, -1), (0x20, 0, -1)]
    try:
        os.setxattr(path, attribute, struct.pack("<I", 2)
                    + b"".join(struct.pack("<HHi", *entry) for entry in entries))
    except OSError:
        pytest.skip("the file system has no access control lists")


@pytest.mark.parametrize("command", WITH_ADDRESSES, ids=" ".join)
@pytest.mark.parametrize("source, result", [(0o644, 0o644), (0o640, 0o640), (0o600, 0o600),
                                            (0o604, 0o600)], ids=oct)
def test_addresses_are_as_private_as_the_recording(here, command, source, result):
    (here / "trace").chmod(source)
    assert mode(write(*command)) == result


@pytest.mark.parametrize("command", OF_NAMES, ids=" ".join)
def test_names_follow_the_umask(here, command):
    (here / "trace").chmod(0o600)
    assert mode(write(*command)) == 0o644


def test_the_umask_holds_for_a_public_recording(here):
    assert mode(write("dump", umask=0o027)) == 0o640


@pytest.mark.parametrize("closed, result", [(0o700, 0o600), (0o744, 0o600), (0o750, 0o640),
                                            (0o711, 0o644)], ids=oct)
def test_a_closed_folder_makes_a_recording_private(here, closed, result):
    (here / "a/b").mkdir(parents=True)
    (here / "trace").rename(here / "a/b/trace")
    (here / "trace").symlink_to("a/b/trace")
    (here / "a").chmod(closed)
    assert mode(write("dump")) == result


def test_the_rights_of_one_group_go_to_no_other(here):
    os.chown("trace", -1, other_group())
    os.chmod("trace", 0o640)
    assert mode(write("dump")) == 0o600


def test_a_replaced_file_keeps_its_group(here):
    (here / "out").touch(0o640)
    os.chown("out", -1, other_group())
    assert (mode(write("fold")), os.stat("out").st_gid) == (0o640, other_group())


def test_a_recording_with_an_access_list_is_private(here):
    let_one_more_read("trace", "system.posix_acl_access")
    assert mode(here / "trace") & 0o040 and mode(write("dump")) == 0o600


def test_a_folders_default_list_adds_no_readers(here):
    os.chmod("trace", 0o640)
    let_one_more_read(here, "system.posix_acl_default")
    assert mode(write("dump")) == 0o600


def test_a_pipe_is_private_and_a_redirected_file_is_as_it_is(here):
    assert mode(write("dump", source="-", stdin=(here / "trace").read_bytes())) == 0o600
    with open("trace") as trace:
        subprocess.run([TRACESYM, "dump", *PUBLIC_FILES, "-o", "b"], stdin=trace, check=True)
    assert mode(here / "b") == 0o644


@pytest.mark.parametrize("script, result", [
    ("dump secret > out", 0o600), ("dump secret -o /dev/stdout > out", 0o600),
    ("dump secret -o /dev/fd/3 3> out", 0o600), ("compat lwproctrace-dump secret > out", 0o600),
    ("addr --maps maps 0x1000 > out", 0o600), ("dump public > out", 0o644),
    ("dump secret >> out", 0o644), ("fold secret > out", 0o644),
    ("compat addr2line -e root/tmp/demo/app/app 0x1516 > out", 0o644)])
def test_a_file_that_the_shell_made_is_as_private_as_a_new_one(here, script, result):
    for name in ["secret", "public"]:
        shutil.copyfile(RECORDED / "uproctrace/make.upt", name)
    shutil.copyfile(RECORDED / "perf/pie.maps", "maps")
    tool("chmod", "600", "secret", "maps", "root/tmp/demo/app/app")
    tool("sh", "-c", f'"$0" {script}', TRACESYM)
    assert (here / "out").stat().st_size and mode(here / "out") == result


def test_replacing_an_open_file_closes_it_and_leaves_its_other_names(here):
    (here / "old").write_text(FOLDED)
    os.link("old", "target")
    os.symlink("target", "out")
    os.chmod("trace", 0o600)
    assert mode(write("dump")) == 0o600 and (here / "old").read_text() == FOLDED


def test_one_private_stream_makes_a_ctf_trace_private(here):
    tool("cp", "-r", "--no-preserve=mode", RECORDED / "lttng-kernel-synthetic/nopie", "ctf")
    assert mode(write("dump", source="ctf")) == 0o644
    stream = next(path for path in Path("ctf").rglob("*")
                  if path.is_file() and path.name != "metadata")
    stream.chmod(0o600)
    assert mode(write("dump", source="ctf")) == 0o600


@pytest.mark.parametrize("command, result", [
    (["dump"], 0o600), (["ps"], 0o600), (["export", "--to", "trace-event"], 0o600),
    (["fold"], 0o644)], ids=str)
def test_environments_and_command_lines_stay_private(here, command, result):
    (here / "trace").write_bytes(proctrace.begin(0, 2, 1, "env TOKEN=secret true")
                                 + proctrace.end(10**9, 2, 1, 10**8))
    os.chmod("trace", 0o600)
    assert mode(write(*command)) == result
    assert ("secret" in Path("out").read_text()) == (result == 0o600)


def test_a_snapshot_of_public_files_is_public(here):
    assert modes(write("snapshot")) == {0o755, 0o644}


@pytest.mark.parametrize("private", ["trace", "root"])
def test_a_snapshot_is_as_private_as_its_most_private_file(here, private):
    tool("find", private, "-type", "f", "-exec", "chmod", "600", "{}", "+")
    assert modes(write("snapshot")) == {0o700, 0o600}


def test_a_snapshot_in_an_open_folder_is_private_file_by_file(here):
    os.mkdir("out")
    os.chmod("trace", 0o600)
    assert {mode(path) for path in write("snapshot").rglob("*")} == {0o700, 0o600}


@pytest.mark.parametrize("command", [["snapshot", "--pid", "PID", "-o"],
                                     ["snapshot", "--pre", "--pid", "PID", "-o"],
                                     ["compat", "prepare_symbol_info", "/proc/PID/maps"]], ids=str)
def test_what_proc_shows_is_private_whatever_its_mode(here, command):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(b"\n")
        child.stdin.flush()
        child.stdout.readline()
        run(*[word.replace("PID", str(child.pid)) for word in command], "out")
    assert modes(here / "out") <= {0o700, 0o600}


@pytest.mark.parametrize("program, result", [(0o755, 0o644), (0o711, 0o600)], ids=oct)
def test_the_cache_and_answers_are_as_private_as_the_program(here, app, program, result):
    app.chmod(program)
    os.mkdir("cache")
    cached = {**os.environ, "TRACESYM_CACHE_DIR": str(here / "cache")}
    run("cache", "build", app, env=cached)
    assert [mode(path) for path in (here / "cache").iterdir()] == [result]
    os.chmod("cache", 0o700)
    run("addr", "-e", app, "0x1130", "-o", "out", env=cached)
    assert mode(here / "out") == result


def refuses(target, *command, cause):
    before = Path(target).read_bytes()
    message = run(*command, "-o", target, status=2).stderr
    assert cause in message and "would be overwritten" in message
    assert Path(target).read_bytes() == before


@pytest.mark.parametrize("name", ["perf/pie.perf.data", "perf/pie.perf-script.txt", "perf/pie.maps",
                                  "lttng-ust/ust-pie.bt2.txt", "lttng-ust/ust-pie/**/metadata",
                                  "lttng-kernel-synthetic/pie/**/metadata", "uproctrace/make.upt"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_no_recording_is_replaced(here, name, pack):
    Path("other").write_bytes(pack(next(RECORDED.glob(name)).read_bytes()))
    refuses("other", "fold", "trace", cause="other is a ")


def test_another_tools_pprof_is_a_recording(here):
    Path("cpu.pprof").write_bytes(gzip.compress(pprof.encode(
        'sample_type { type: "cpu" unit: "count" } sample { value: 1 }')))
    refuses("cpu.pprof", "export", "trace", cause="a recording")


@pytest.mark.parametrize("contents, cause", [
    (Path(sys.executable).read_bytes()[:8192], "a binary file"),
    (b"\xcf\xfa\xed\xfe\x07\0\0\x01", "a binary file"),
    (b"#!/usr/bin/python3\nprint(1)\n", "a program"),
    (KALLSYMS.encode(), "a list of symbols"),
    (b"7f3a10000000 40 LazyCompile:*work a.js:1\n", "a list of symbols"),
], ids=["ELF", "Mach-O", "script", "kallsyms", "JIT map"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_no_program_or_symbols_are_replaced(here, contents, cause, link):
    Path("precious").write_bytes(contents)
    link("precious", "out")
    refuses("out", "top", "trace", cause=cause)


def test_the_default_name_is_guarded_too(here):
    shutil.copy("trace", "flame.html")
    assert "is a recording" in run("flame", "trace", status=2).stderr


@pytest.mark.parametrize("command", ["fold", "dump", "doctor", "ps", "image", "top"])
def test_a_file_that_the_run_reads_is_not_replaced(here, command):
    run("snapshot", "trace", "--sysroot", "root", "-o", "saved")
    refuses("saved/manifest.json", command, "trace", "--snapshot", "saved", cause="is an input")


@pytest.mark.parametrize("command", [["fold"], ["dump"], ["doctor"], ["ps"], ["image"], ["top"],
                                     ["flame"], ["export", "--to", "pprof"], ["diff", "trace"]],
                         ids=str)
def test_the_refusal_comes_before_the_input_is_read(here, command):
    os.mkfifo("never")
    shutil.copy("trace", "other")
    refuses("other", *command, "never", cause="a recording")


@pytest.mark.parametrize("command", WITH_ADDRESSES + OF_NAMES, ids=" ".join)
def test_an_earlier_result_is_replaced(here, command):
    write(*command)
    assert write("fold").read_text() == run("fold", "trace", *PUBLIC_FILES).stdout


@pytest.mark.parametrize("name", ["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2", "link"])
@pytest.mark.parametrize("redirection", [">", ">>"])
def test_a_descriptor_is_written_where_it_stands(here, name, redirection):
    os.symlink("/dev/stderr", "link")
    script = f'{{ echo old >&2; "$0" fold -o {name}; echo new >&2; }} 2{redirection} log'
    tool("sh", "-c", script, TRACESYM, input=FOLDED)
    assert Path("log").read_text() == f"old\n{FOLDED}new\n"


@pytest.mark.parametrize("redirection, cause", [
    ("3< notes", "Bad file descriptor"), ("", "Bad file descriptor"), ("3<> trace", "an input")])
def test_a_descriptor_that_is_not_for_results_is_refused(here, redirection, cause):
    Path("notes").write_text("mine\n")
    script = f'"$0" dump trace -o /dev/fd/3 {redirection}'
    assert cause in run("-c", script, TRACESYM, program="sh", status=2).stderr
    assert Path("notes").read_text() == "mine\n"


def test_a_link_that_leads_nowhere_stays_a_link(here):
    os.mkdir("links")
    for name, target in [("new", "../target"), ("lost", "/no/such/folder"), ("loop", "loop")]:
        os.symlink(target, f"links/{name}")
        run("fold", "-o", f"links/{name}", stdin=FOLDED, status=0 if name == "new" else 2)
        assert os.readlink(f"links/{name}") == target
    assert Path("target").read_text() == FOLDED


def test_a_fifo_is_written_unless_it_is_the_input(here):
    os.mkfifo("pipe")
    assert "is an input" in run("fold", "pipe", "-o", "pipe", status=2).stderr
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE, text=True) as reader:
        run("fold", "-o", "pipe", stdin=FOLDED)
        assert reader.stdout.read() == FOLDED
    assert Path("pipe").is_fifo()
