"""stack, and cores as profiles, against a known call tree and eu-stack."""

import contextlib
import json
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from support import PROGRAMS, TRACESYM, fold, need_tools, run, tool, unavailable
from support.logs import line_of

SOURCE = PROGRAMS / "cores" / "crash.c"
CALLERS = [("outer", line_of("outer", SOURCE)), ("main", line_of("main", SOURCE))]
CRASH = [("load", line_of("load", SOURCE)), ("inner", line_of("inner", SOURCE)), *CALLERS]


def build(path, *options, compiler="gcc"):
    tool(compiler, "-g", "-O2", "-pthread", *options, SOURCE, "-o", path)
    return path


def allow_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 18, 1 << 18))


def crash(folder, *command, **options):
    """The kernel's core of the command. No setting of the machine is changed for it."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    if not pattern.startswith("core") or not resource.getrlimit(resource.RLIMIT_CORE)[1]:
        unavailable("the kernel writes no cores into the working directory")
    place = folder / "dumped"
    place.mkdir()
    subprocess.run(command, cwd=place, preexec_fn=allow_cores, capture_output=True, **options)
    return min(place.iterdir(), key=lambda path: not path.name.startswith("qemu"))


@contextlib.contextmanager
def waiting(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"ready\n"
        while Path(f"/proc/{child.pid}/syscall").read_text().startswith("running"):
            time.sleep(0.01)
        yield child


def stacks(*args, **options):
    text = run("stack", "--json", *args, **options).stdout
    return [json.loads(line) for line in text.splitlines()]


def own(stack):
    return [(frame["function"], frame["line"]) for frame in stack["frames"]
            if frame["file"] == str(SOURCE)]


def addresses(groups):
    return {thread["tid"]: [int(frame["address"], 16) for frame in group["frames"]
                            if not frame["inlined"]]
            for group in groups for thread in group["threads"]}


def by_elfutils(program, core):
    need_tools("eu-stack")
    text = subprocess.run(["eu-stack", "-q", "-n0", "-e", program, "--core", core], text=True,
                          capture_output=True, env={**os.environ, "DEBUGINFOD_URLS": ""}).stdout
    return {int(tid): [int(address, 16) for address in re.findall(r"0x\w+", frames)]
            for tid, frames in re.findall(r"TID (\d+):\n((?:#.*\n)*)", text)}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(tmp_path_factory.mktemp("cores") / "app")


@pytest.fixture(scope="module")
def core(app):
    return crash(app.parent, app, "load", "3")


def test_the_faulting_thread_comes_first_and_equal_stacks_once(app, core):
    first, others = groups = stacks(core)
    assert (first["signal_name"], first["fault_address"], own(first)) == ("SIGSEGV", "0x10", CRASH)
    assert (len(others["threads"]), own(others)) == (3, [("worker", line_of("worker", SOURCE))])
    assert "signal" not in others
    assert addresses(groups) == by_elfutils(app, core)
    text = run("stack", core).stdout
    assert re.match(rf"Thread \d+ \(app\): SIGSEGV at address 0x10\n  #0 +0x\w+ in load {SOURCE}:",
                    text)
    assert re.search(r"\nThreads \d+, \d+, \d+ \(app\)", text)


@pytest.mark.parametrize("how", ["handler", "overflow", "handler-overflow"])
def test_signal_stacks_and_overflows(app, tmp_path, how):
    core = crash(tmp_path, app, how)
    groups = stacks(core)
    assert own(groups[0])[-2:] == CALLERS and "truncated" not in groups[0]
    assert addresses(groups) == by_elfutils(app, core)
    assert len(run("stack", core).stdout.splitlines()) < 20


@pytest.mark.parametrize("how", ["null", "handler-null"])
def test_a_call_through_a_null_pointer(app, tmp_path, how):
    """eu-stack loses the caller here. The call has left its return address on the stack."""
    stack, = stacks(crash(tmp_path, app, how))
    assert own(stack)[-3:] == [("inner", line_of("null", SOURCE)), *CALLERS]
    assert "0x0" in [frame["address"] for frame in stack["frames"]]


@pytest.mark.parametrize("source, command, expected", [
    ("throw.cpp", ["g++", "-g", "-O1"], ["shapes::Box<int>::open", "main"]),
    ("panic.rs", ["rustc", "-g", "-Cpanic=abort"], ["panic::fail", "panic::main"]),
])
def test_cpp_and_rust(tmp_path, source, command, expected):
    tool(*command, SOURCE.with_name(source), "-o", tmp_path / "app")
    core = crash(tmp_path, tmp_path / "app")
    groups = stacks(core)
    assert [frame["function"] for frame in groups[0]["frames"]
            if frame["file"] == str(SOURCE.with_name(source))] == expected
    assert addresses(groups) == by_elfutils(tmp_path / "app", core)


def test_go_which_has_no_build_id(tmp_path):
    tool("go", "build", "-o", tmp_path / "app", SOURCE.with_name("abort.go"))
    core = crash(tmp_path, tmp_path / "app", env={"GOTRACEBACK": "crash"})
    groups = stacks(core)
    assert ["main.fail", "main.main", "runtime.main", "runtime.goexit"] in [
        [frame["function"].removesuffix(".abi0") for frame in group["frames"][-4:]]
        for group in groups]
    # eu-stack knows neither where Go's stacks begin nor its signal frames.
    theirs = by_elfutils(tmp_path / "app", core)
    assert all(frames[:2] == theirs[tid][:2] for tid, frames in addresses(groups).items())


def test_a_core_is_a_profile_of_threads(core):
    assert {stack[-2:]: count for stack, count in fold(core).items()} == {
        ("inner", "load"): 1, ("worker", "pause"): 3}


@pytest.mark.parametrize("packer", ["zstd", "xz", "lz4"])
def test_compressed(core, packer):
    need_tools(packer)
    packed = subprocess.run([packer, "-1c", core], capture_output=True, check=True).stdout
    assert stacks("-", stdin=packed) == stacks(core)


def test_zeros_may_be_compressed_without_limit(core, tmp_path):
    shutil.copy(core, tmp_path / "core")
    os.truncate(tmp_path / "core", 300 << 20)
    tool("zstd", "-q", tmp_path / "core")
    assert stacks(tmp_path / "core.zst") == stacks(core)


def test_a_cut_off_core_gives_what_it_has(core):
    data = core.read_bytes()
    first = stacks("-", stdin=data[:len(data) // 2])[0]
    assert (own(first), first["truncated"]) == (CRASH[:1], "in-input")
    assert "cut off" in run("stack", "-", "--strict", stdin=data[:len(data) // 2], status=2).stderr
    assert "cut off" in run("stack", "-", stdin=data[:200], status=2).stderr
    assert "not a core" in run("stack", SOURCE, status=2).stderr


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_another_build_is_refused_and_a_copy_serves(tmp_path, build_id):
    program = build(tmp_path / "app", f"-Wl,--build-id={build_id}")
    core = crash(tmp_path, program, "load")
    assert own(stacks(core)[0]) == CRASH
    run("snapshot", core, "-o", tmp_path / "saved")
    copy = tmp_path / "root" / program.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.copy(program, copy)

    build(program, f"-Wl,--build-id={build_id}", "-O1")
    for options in (), ("--sysroot", "/"):
        assert stacks(core, *options)[0]["frames"][0]["reason"] == "wrong-file"
    assert own(stacks(core, "--snapshot", tmp_path / "saved")[0]) == CRASH
    assert own(stacks(core, "--sysroot", tmp_path / "root")[0]) == CRASH


def test_arm64(tmp_path):
    """qemu's core lists no files, so the note that Linux would have written is added."""
    need_tools("qemu-aarch64")
    program = build(tmp_path / "app", "-static", compiler="aarch64-linux-gnu-gcc")
    data = bytearray(crash(tmp_path, "qemu-aarch64", program, "load").read_bytes())
    start, size = re.search(r"LOAD +0x0+ (\w+) \w+ (\w+)", tool("readelf", "-lW", program)).groups()
    files = (struct.pack("<5Q", 1, 4096, int(start, 16), int(start, 16) + int(size, 16), 0)
             + bytes(program) + b"\0")
    offset, length = struct.unpack_from("<Q16xQ", data, 72)
    notes = (data[offset:offset + length] + struct.pack("<3I8s", 5, len(files), 0x46494c45, b"CORE")
             + files)
    struct.pack_into("<Q16xQ", data, 72, len(data), len(notes))
    (tmp_path / "core").write_bytes(data + notes)
    assert own(stacks(tmp_path / "core", "--sysroot", "/")[0]) == CRASH


def need_ptrace():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() != 0 and scope.exists() and scope.read_text() != "0\n":
        unavailable("this user may not trace other processes")


def test_a_live_process_and_its_gcore(app, tmp_path):
    need_ptrace()
    with waiting(app, "wait", "3") as child:
        live = stacks("--pid", child.pid)
        child.stdin.close()
        assert child.wait() == 0, "its system call was interrupted"
    assert own(live[0])[-2:] == CALLERS and len(live[1]["threads"]) == 3

    with waiting(app, "wait", "3") as child:
        tool("gcore", "-o", tmp_path / "core", child.pid, env={**os.environ, "DEBUGINFOD_URLS": ""})
        child.kill()
    core = tmp_path / f"core.{child.pid}"
    saved = stacks(core)
    assert list(map(own, saved)) == list(map(own, live)) and "signal" not in saved[0]
    assert addresses(saved) == by_elfutils(app, core)


def test_a_live_handler_on_its_own_stack(app):
    need_ptrace()
    with waiting(app, "handler-wait") as child:
        assert own(stacks("--pid", child.pid)[0])[-4:] == CRASH


def test_a_stopped_process_stays_stopped(app):
    need_ptrace()
    with waiting(app, "wait") as child:
        child.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, child.pid, os.WSTOPPED)
        assert own(stacks("--pid", child.pid)[0])[-2:] == CALLERS
        state = Path(f"/proc/{child.pid}/stat").read_text().split()[2]
        child.kill()
    assert state == "T"


def test_a_thread_that_cannot_be_stopped_is_read_as_it_sleeps(app):
    need_ptrace()
    with waiting(app, "vfork") as child:
        assert "vfork" in stacks("--pid", child.pid)[0]["frames"][0]["function"]
        child.stdin.close()
        assert child.wait() == 0


def test_a_process_outlives_a_tracesym_that_is_killed(app):
    """The thread that cannot be stopped keeps tracesym attached for a second."""
    need_ptrace()
    with waiting(app, "vfork", "3") as child:
        status = Path(f"/proc/{child.pid}/status")
        with subprocess.Popen([TRACESYM, "stack", "--pid", str(child.pid)],
                              stdout=subprocess.DEVNULL) as tracer:
            while tracer.poll() is None and "TracerPid:\t0\n" in status.read_text():
                time.sleep(0.001)
            tracer.kill()
        child.stdin.close()
        assert child.wait(60) == 0


def test_usage():
    assert "one core" in run("stack", status=2).stderr
    assert "no process" in run("stack", "--pid", 2**31 - 1, status=2).stderr
