"""`record`: whole stacks of known call trees, and the command's own behaviour."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from support import PROGRAMS, ROOT, fold, need_perf, need_tools, run, tool, unavailable
from support.recorder import amount, share

LEAF = ("hot", "inlined_loop")


def test_threads_forks_and_execs_are_followed(user):
    work = user.build()
    done = user.record("sh", "-c", f"{work} threads=100 & {work} spin=200; wait")
    stacks = fold(user.data)
    assert amount(stacks, ";worker;hot;") == pytest.approx(200e6, rel=0.25)
    assert amount(stacks, ";main;hot;") == pytest.approx(200e6, rel=0.25)
    assert all(stack[1] in ("_start", "clone3", "clone") for stack in stacks if "hot" in stack)
    assert "verdict: " in done.stderr and "%  inlined_loop\n" in done.stderr
    assert "Next: tracesym top" in done.stderr and done.stdout == ""
    assert user.data.stat().st_mode & 0o777 == 0o600


def test_kernel_frames_come_where_they_are_allowed(user):
    user.record("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=50")
    paranoia = int(open("/proc/sys/kernel/perf_event_paranoid").read())
    shown = run("dump", user.data).stdout
    assert ("vfs_read ([kernel])" in shown) == (user.is_root or paranoia < 2)


def test_a_stack_of_40_kb_is_whole(me):
    me.record(me.build(), "deep=100")
    assert share(me.samples(), "main", *["descend"] * 40, "hot") > 0.9
    assert not [stack for stack in me.samples() if "hot" in stack and stack[1] != "_start"]


def test_frame_pointers_go_on_where_the_copy_ends(me):
    me.record(me.build("-fno-omit-frame-pointer"), "huge=100")
    assert share(me.samples(), "main", *["descend"] * 40, "hot") > 0.9


def test_go_is_whole_through_c_and_on_the_system_stack(me):
    tool("go", "build", "-o", me.folder / "mixed", PROGRAMS / "record/mixed.go",
         env={**os.environ, "CGO_CFLAGS": "-O2 -g"})
    me.record("./mixed")
    stacks = me.samples("--no-inline")
    in_c = {stack: count for stack, count in stacks.items() if "sort_in_c" in stack}
    assert share(in_c, "runtime.main", "main.main", "main.callC") > 0.7
    assert all("[truncated]" in stack or "runtime.cgocall" in stack for stack in in_c)
    in_heap = {stack: count for stack, count in stacks.items()
               if "runtime.(*mheap).alloc.func1" in stack}
    assert share(in_heap, "runtime.(*mheap).alloc", "runtime.systemstack.abi0") > 0.9


def test_perf_reads_the_same_samples(me):
    need_perf()
    me.record(me.build(), "threads=60", "deep=60")
    listed = tool("perf", "script", "-i", me.data, "-F", "tid,time,ip", "--ns", "--max-stack", 999,
                  "--no-inline")
    theirs = [(int(head.split()[0]), int(head.split()[1].strip(":").replace(".", "")), len(frames))
              for head, *frames in map(str.splitlines, listed.strip().split("\n\n"))]
    records = map(json.loads, run("dump", "--json", "--no-inline", me.data).stdout.splitlines())
    ours = [(r["tid"], r["time"], len(r["frames"])) for r in records if r["type"] == "sample"]
    assert len(ours) > 100 and sorted(ours) == sorted(theirs)
    assert "[.] hot" in tool("perf", "report", "-i", me.data, "--stdio", "-g", "none")


def test_the_file_is_all_that_a_colleague_needs(me):
    work = me.build()
    me.record(work, "spin=100")
    here = fold("--lines", me.data)
    me.build("-DNAME=successor")
    done = run("fold", "--lines", me.data)
    assert fold("--lines", me.data) == here and done.stderr == ""
    source = (PROGRAMS / "record/work.c").read_text().splitlines()
    line = source.index("\t\tinlined_loop();") + 1
    assert amount(here, f"work.c:{line}") > sum(here.values()) / 2


def test_debug_symbols_that_come_later_improve_it(me):
    work = me.build()
    tool("strip", work)
    me.record(work, "spin=100")
    before = me.samples()
    assert share(before, "hot") == 0 and amount(before, ";work+0x") > 0
    work.unlink()
    assert me.samples() == before
    (me.folder / "later").mkdir()
    me.build(name="later/work")
    assert share(me.samples("--debug-dir", me.folder / "later"), "main", *LEAF) > 0.8


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("replace", ["cp second app", "rm app; cp second app"])
def test_each_build_at_one_path_keeps_its_own_names(user, build_id, replace):
    for name in ("first", "second"):
        user.build(f"-DNAME={name}", f"-Wl,--build-id={build_id}", name=name)
    user.record("sh", "-ec", f"cp first app; sleep 0.02; ./app spin=200; {replace}; sleep 0.02; "
                "./app spin=100; rm -f app first second")
    stacks = fold(user.data)
    assert amount(stacks, ";main;first;") == pytest.approx(200e6, rel=0.25)
    assert amount(stacks, ";main;second;") == pytest.approx(100e6, rel=0.25)


def test_a_container_that_has_ended_changes_nothing(me):
    if subprocess.run(["unshare", "-rmpf", "true"], capture_output=True).returncode:
        unavailable("this user may not make namespaces")
    me.build("-DNAME=inside", "-Wl,--build-id=none", name="inside")
    (me.folder / "root").mkdir()
    me.build("-DNAME=outside", "-Wl,--build-id=none", name="root/app")
    me.record("unshare", "-rmpf", "sh", "-ec", "mount -t tmpfs none root; cp inside root/app; "
              "sleep 0.02; root/app spin=200")
    assert share(me.samples(), "main", "inside") > 0.7 and share(me.samples(), "outside") == 0


def test_attaching_takes_all_threads_and_leaves_the_process_alone(user):
    work = user.build()
    process = user.start(work, "ready", "threads=60000")
    work.unlink()
    time.sleep(0.05)
    user.record("--pid", process.pid, "--duration", 0.4)
    records = map(json.loads, run("dump", "--json", user.data).stdout.splitlines())
    assert len({record["tid"] for record in records if record["type"] == "sample"}) == 2
    assert share(user.samples(), "worker", "hot") > 0.9 and process.poll() is None


def test_attaching_ends_with_the_process(me):
    process = me.start(me.build(), "ready", "input", "spin=100")
    recorder = subprocess.Popen([me.program, "record", "-p", str(process.pid)], cwd=me.folder,
                                stderr=subprocess.PIPE)
    assert b"Ctrl-C" in recorder.stderr.readline()
    process.stdin.close()
    assert recorder.wait(60) == 0
    assert amount(fold(me.data), ";main;hot;") == pytest.approx(100e6, rel=0.25)


def test_input_output_arguments_and_status_pass_through(user):
    done = user.record("-q", "sh", "-c", 'cat; echo "$@" >&2; ls /proc/$$/fd; exit 7', "sh", "-F",
                       "--help", stdin="in\n", status=7)
    assert done.stdout.split() == ["in", "0", "1", "2"] and done.stderr == "-F --help\n"
    user.record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    masks = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert user.record(*masks).stdout == tool(*masks)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_and_leaves_a_whole_file(me, number):
    # A job in the background, as the tests may be, has SIGINT ignored.
    recorder = me.start(me.program, "record", me.build(), "spin=100", "ready", "spin=60000",
                        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    recorder.send_signal(number)
    assert recorder.wait(60) == -number
    assert share(me.samples("--strict"), "main", "hot") > 0.8


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_command_once(me, send):
    """Real-time signals queue, so none hides behind another."""
    script = ("import signal, sys; wanted = {signal.SIGRTMIN}\n"
              "signal.pthread_sigmask(signal.SIG_BLOCK, wanted); print('ready', flush=True)\n"
              "signal.sigwait(wanted); sys.exit(5 if signal.sigtimedwait(wanted, 0.3) else 4)")
    recorder = me.start(me.program, "record", "/usr/bin/python3", "-c", script,
                        start_new_session=True)
    send(recorder.pid, signal.SIGRTMIN)
    assert recorder.wait(60) == 4


def test_closed_streams_change_nothing(me):
    done = subprocess.run(["sh", "-c", f"{me.program} record {me.build()} spin=30 <&- >&- 2>&-"],
                          cwd=me.folder)
    assert done.returncode == 0 and share(me.samples("--strict"), "hot") > 0.5


def test_samples_within_exec_are_not_cut_short(me):
    me.record("-F", 4000, "sh", "-c", "for i in $(seq 150); do /bin/true; done")
    assert not [stack for stack in me.samples() if "[truncated]" in stack
                and "load_elf_binary" in stack and "begin_new_exec" not in stack]


def test_after_sigkill_the_file_is_readable_and_the_program_runs_on(me):
    recorder = me.start(me.program, "record", me.build(), "spin=100", "ready", "input", "ready")
    deadline = time.monotonic() + 60
    while b"hot" not in subprocess.run([me.program, "fold", me.data], capture_output=True).stdout:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    recorder.kill()
    recorder.stdin.close()
    assert recorder.stdout.readline() == "ready\n"
    assert "the recorder was killed" in run("fold", me.data).stderr


def test_a_full_disk_ends_the_recording_but_not_the_program(me):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, resource.RLIM_INFINITY))
    done = me.record("-F", 2000, me.build(), "spin=900", "ready", preexec_fn=limit, status=2)
    assert done.stdout == "ready\n" and "File too large" in done.stderr
    assert "cut off" not in run("dump", me.data).stderr


def test_samples_that_the_kernel_could_not_store_are_counted(me):
    recorder = me.start(me.program, "record", "-F", 4000, me.build(), "ready", "input", "spin=300",
                        "ready")
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.close()
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGCONT)
    assert recorder.wait(60) == 0 and "samples lost" in recorder.stderr.read()
    records = list(map(json.loads, run("dump", "--json", me.data).stdout.splitlines()))
    kept = sum(record["type"] == "sample" for record in records)
    lost = sum(record.get("lost", 0) for record in records)
    assert lost > 0 and kept + lost == pytest.approx(1200, rel=0.25)


def test_the_older_recording_is_kept_for_diff(me):
    me.record(me.build("-DNAME=before"), "spin=50")
    me.record(me.build("-DNAME=after"), "spin=50")
    assert "No such file" in me.record("./mistyped", status=127).stderr
    assert sorted(path.name for path in me.folder.glob("perf.*")) == ["perf.data", "perf.data.old"]
    assert share(fold(me.folder / "perf.data.old"), "before") > 0.8
    shown = run("diff", "--sort", "total", cwd=me.folder).stdout
    assert "before" in shown and "after" in shown


def test_flame_and_other_events(me):
    me.record("--flame", "cpu.svg", "-o", "other.data", "-e", "task-clock:u", "-F", 200,
              me.build(), "spin=200")
    assert ">inlined_loop<" in (me.folder / "cpu.svg").read_text()
    counted = fold("--event", "task-clock", "--weight", "samples", me.folder / "other.data")
    assert sum(counted.values()) == pytest.approx(40, rel=0.3)
    me.record("-e", "page-faults", "./work", "faults=200")
    assert share(fold("--event", "page-faults", me.data), "main", "touch_new_pages") > 0.8


@pytest.mark.parametrize("arguments, cause", [
    ([], "either a command or --pid"),
    (["--pid", 1, "true"], "either a command or --pid"),
    (["--pid", 4_194_303], "there is no process 4194303"),
    (["-e", "sched:sched_switch", "touch", "ran"], "no generic event"),
    (["-e", "page-faults", "--wall", "touch", "ran"], "wall time needs"),
    (["--duration", "soon", "touch", "ran"], "takes seconds"),
    (["--flame", "cpu.png", "touch", "ran"], "ends in .html or .svg"),
    (["-o", "notes", "touch", "ran"], "notes is no recording"),
    (["-o", "-", "touch", "ran"], "needs a file"),
])
def test_a_mistake_shows_before_the_command_runs(me, arguments, cause):
    (me.folder / "notes").write_text("precious")
    assert cause in me.record(*arguments, status=2).stderr
    assert [path.name for path in me.folder.iterdir()] == ["notes"]


def test_node_gives_its_own_frames(me):
    script = """
        function inner() { let x = 0; for (let i = 0; i < 1e6; i++) x ^= i * 3; return x }
        function outer() { for (let i = 0; i < 400; i++) globalThis.x = inner() }
        outer(); console.log(process.pid)"""
    need_tools("node")
    pid = me.record("node", "--perf-basic-prof", "--interpreted-frames-native-stack",
                    "--no-turbo-inlining", "-e", script).stdout.strip()
    os.unlink(f"/tmp/perf-{pid}.map")
    inner = {stack: count for stack, count in me.samples().items() if "inner" in stack[-1]}
    whole = [count for stack, count in inner.items() if "outer" in stack[-2] and "_start" in stack]
    assert sum(whole) > 0.9 * sum(inner.values()) > 20


def test_the_jvm_gives_its_own_frames(me):
    tool("javac", "-d", me.folder, PROGRAMS / "record/Spin.java")
    pid = me.record("java", "-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
                    "-XX:+DumpPerfMapAtExit", "-XX:-Inline", "Spin").stdout.split()[0]
    os.unlink(f"/tmp/perf-{pid}.map")
    inner = {stack: count for stack, count in me.samples().items() if "Spin.inner" in stack[-1]}
    assert share(inner, "start_thread") > 0.9 and sum(inner.values()) > 20


def test_python_gives_its_own_frames(me):
    python = ROOT / "build/python/bin/python"
    if not python.exists():
        unavailable("Python 3.13 is not installed (scripts/install-python)")
    script = ("import os\n"
              "def inner(): return sum(i for i in range(5000000))\n"
              "def outer(): return sorted([0], key=lambda _: inner())\n"
              "outer(); print(os.getpid(), flush=True); os.system('sleep 0.1')")
    pid = me.record(python, "-X", "perf", "-c", script).stdout.strip()
    os.unlink(f"/tmp/perf-{pid}.map")
    inner = {stack: count for stack, count in me.samples().items() if "py::inner:<string>" in stack}
    assert share(inner, "py::outer:<string>") > 0.97 < share(inner, "_start")


def test_a_containers_jit_map_is_kept(me):
    need_tools("node")
    if subprocess.run(["unshare", "-rmpf", "true"], capture_output=True).returncode:
        unavailable("this user may not make namespaces")
    script = "function inner() { for (var x = 0, i = 0; i < 3e8; i++) x ^= i; return x } inner()"
    me.record("unshare", "-rmpf", "--mount-proc", "sh", "-ec",
              f"mount -t tmpfs none /tmp; cd /tmp; {shutil.which('node')} --perf-basic-prof -e "
              f"'{script}'")
    assert amount(me.samples(), "inner") > 20
