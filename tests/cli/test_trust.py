"""The rule of trust. In each case `ran` ran, and `never` has the same code under another name."""

import json
import os
import shutil
import subprocess
import time

import pytest

from support import TRACESYM, fold, need_perf, need_tools, run, tool, unavailable
from support.modules import PID, Binary, inode_in_maps, put, with_samples
from support.perfdata import PerfData

SOURCE = """
#include <stdlib.h>
#include <unistd.h>
volatile long sum;
void NAME(void) { for (long i = 0; i < 20000000; i++) sum += i; }
int main(void) { do NAME(); while (getenv("FOREVER")); return 0; }
"""
LIBRARY = "void NAME(void (*f)(void)) { f(); } void entry(void (*f)(void)) { NAME(f); }"
CALLER = """
void entry(void (*)(void));
volatile long sum;
void hot(void) { for (long i = 0; i < 20000000; i++) sum += i; }
int main(void) { entry(hot); }
"""
TICK = 0.02  # longer than the step of a file system's clock


def compile_c(source, output, *flags):
    tool("gcc", "-O0", "-g", "-xc", "-", "-o", output, *flags, input=source)
    return output


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    for name in "ran", "never":
        compile_c(SOURCE, folder / name, f"-DNAME={name}")
        compile_c(SOURCE, folder / f"{name}-static", f"-DNAME={name}", "-static")
        compile_c(SOURCE, folder / f"{name}-no-id", f"-DNAME={name}", "-Wl,--build-id=none")
        compile_c(LIBRARY, folder / f"{name}.so", f"-DNAME={name}", "-shared", "-fPIC")
    return folder


@pytest.fixture(autouse=True)
def workplace(builds, tmp_path, monkeypatch):
    """`app` is the program, and `new` the build that never runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PERF_BUILDID_DIR")
    shutil.copy(builds / "ran", "app")
    shutil.copy(builds / "never", "new")


def shell(script):
    time.sleep(TICK)
    tool("sh", "-ec", script)


def record(script, *options, output="perf.data", cache=False):
    need_perf()
    time.sleep(TICK)
    tool("perf", "record", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 2000, "-g",
         *[] if cache else ["-N"], *options, "-o", output, "--", "sh", "-ec", script)
    return output


def shown(*args, **options):
    return {frame for stack in fold(*args, **options) for frame in stack} & {"ran", "never"}


def need_namespaces():
    need_tools("unshare")
    if subprocess.run(["unshare", "-mu", "true"], capture_output=True).returncode:
        unavailable("this user may not make namespaces")


def remedy_for(name, *args):
    report = json.loads(run("doctor", "--json", *args).stdout)
    return next(item for item in report["unnamed"] if item["module"].endswith(name))


CHANGES = {"overwritten": "cp new app", "with its time set back": "cp -p new app",
           "with the old time": "touch -r app time; cat new >app; touch -r time app",
           "renamed over": "mv new app", "made anew": "rm app; cp new app"}


@pytest.mark.parametrize("change", CHANGES)
def test_a_recording_without_build_ids_names_only_the_untouched_file(change):
    record("./app", "-z")
    shell("cp perf.data early.data")
    assert shown("perf.data") == shown("early.data") == {"ran"}

    shell(CHANGES[change])
    shell("cp perf.data late.data; gzip -k perf.data")
    for name in "perf.data", "late.data", "perf.data.gz":
        assert shown(name) == set()
    assert shown("-", stdin=open("perf.data", "rb").read()) == set()


def test_a_stream_is_dated_by_its_clock():
    need_perf()
    stream = subprocess.run("perf record -q -e cpu-clock:u -g -o - ./app".split(),
                            capture_output=True).stdout
    assert shown(stdin=stream) == {"ran"}
    shell("cp new app")
    assert shown(stdin=stream) == set()


@pytest.mark.parametrize("clock", ["mono", "boot"])
def test_a_recording_with_a_clock_of_its_own_is_dated_by_it(clock):
    record("./app", "-z", "-k", clock)
    assert shown("perf.data") == {"ran"}
    shell("cp -p new app; cp perf.data copy.data")
    assert shown("copy.data") == set()


def test_a_refusal_gives_its_cause_and_a_remedy_that_works():
    record("./app", "-z")
    shell("chmod 700 app")
    done = run("fold", "perf.data")
    assert "app has been changed since it was mapped" in done.stderr
    assert "--sysroot /" in remedy_for("app", "perf.data")["remedy"]
    assert shown("perf.data", "--sysroot", "/") == {"ran"}


def test_perfs_links_to_the_systems_libraries_are_no_change():
    record("./app", "-z")
    record("ls -R /usr/include", output="later.data", cache=True)
    assert any("__libc_start" in stack[1] for stack in fold("perf.data") if "ran" in stack)


def test_a_link_that_perf_makes_later_hides_no_change():
    record("./app", "-z")
    shell("cp -p new app")
    record("./app", output="later.data", cache=True)
    assert shown("perf.data") == set()


@pytest.mark.parametrize("cache", [False, True], ids=["", "cached"])
@pytest.mark.parametrize("change", ["mv new app", "cp new app", "rm app; cp new app"])
def test_a_build_id_that_perf_read_from_a_successor_is_void(change, cache):
    record(f"./app; sleep {TICK}; {change}", cache=cache)
    shell("cp perf.data copy.data")
    assert shown("perf.data") == shown("copy.data") == set()
    assert "perf read its build ID" in remedy_for("app", "perf.data")["cause"]


def test_a_successor_with_an_old_time_is_told_by_its_change_time():
    record(f"./app; sleep {TICK}; cp -p new app")
    assert shown("perf.data") == set()


def test_perfs_own_link_is_no_change():
    for index in range(5):  # the link may come within a tick of the last record
        shutil.rmtree(".debug", ignore_errors=True)
        assert shown(record("exec ./app", "-q", cache=True)) == {"ran"}


def test_perfs_cache_does_not_bring_the_successor_back():
    record("./app; mv new app", cache=True)
    shell("rm app")
    assert shown("perf.data") == set()


def test_a_void_build_id_is_not_exported():
    wrong_id = Binary("new").build_id
    record("./app; mv new app")
    run("export", "perf.data", "-o", "cpu.pb.gz")
    assert wrong_id.encode() not in subprocess.check_output(["zcat", "cpu.pb.gz"])


@pytest.mark.parametrize("cache", [False, True], ids=["", "cached"])
def test_the_same_build_installed_again_is_named(cache):
    record("./app", cache=cache)
    shell("cp app again; mv again app; cp perf.data copy.data")
    assert shown("perf.data") == shown("copy.data") == {"ran"}


@pytest.mark.parametrize("options", [[], ["-z"], ["--call-graph", "dwarf", "--user-callchains"]],
                         ids=str)
@pytest.mark.parametrize("place", ["here", "vouched for", "elsewhere"])
def test_each_of_two_files_at_one_path_gets_its_own_name_or_none(options, place, builds, tmp_path):
    shutil.copy(builds / "never", "first")
    shutil.copy(builds / "ran", "second")
    record("mv first app; ./app; mv second app; ./app", *options)
    if place == "elsewhere":
        host = os.uname().nodename.encode()
        data = open("perf.data", "rb").read()
        open("perf.data", "wb").write(data.replace(host + bytes(32), b"?" * len(host) + bytes(32)))
    word = ["--sysroot", "/"] * (place != "here")
    samples = [json.loads(line) for line in run("dump", "--json", "perf.data", *word).stdout
               .splitlines()]
    named = {item["pid"] for item in samples
             if any(frame.get("function") == "ran" for frame in item.get("frames", []))}
    assert named == {max((item for item in samples if item["type"] == "sample"
                          and item["frames"][0].get("module", "").endswith("app")),
                         key=lambda item: item["time"])["pid"]}
    stacks = fold("perf.data", "--weight", "samples", *word)
    total = sum(count for stack, count in stacks.items() if stack[0] == "app")
    assert 0 < sum(count for stack, count in stacks.items() if "ran" in stack) < 0.9 * total


def test_a_library_that_holds_only_callers(builds, tmp_path):
    shutil.copy(builds / "ran.so", "libx.so")
    compile_c(CALLER, "caller", "-L.", "-lx", f"-Wl,-rpath,{tmp_path}")
    record("./caller")
    assert shown("perf.data") == {"ran"}
    shell(f"cp {builds}/never.so libx.so; cp perf.data copy.data")
    assert shown("copy.data") == set()


def test_a_refused_file_does_not_unwind():
    record("./app", "-z", "--call-graph", "dwarf", "--user-callchains")
    assert any(stack[1] == "_start" for stack in fold("perf.data") if "ran" in stack)
    shell("cp new app")
    assert not any("_start" in stack for stack in fold("perf.data") if "app+" in stack[-1])


def test_another_machines_files_need_a_build_id_or_the_users_word():
    need_namespaces()
    need_perf()
    command = "hostname elsewhere; perf record -qN -e cpu-clock:u -g"
    tool("unshare", "-u", "sh", "-ec",
         f"{command} -z -o perf.data ./app; {command} -o ids.data ./app")
    assert shown("perf.data") == set()
    assert "elsewhere" in remedy_for("app", "perf.data")["cause"]
    os.mkdir("files")
    shutil.copy("app", "files")
    assert shown("perf.data", "--debug-dir", "files") == shown("ids.data") == {"ran"}


@pytest.mark.parametrize("options", [[], ["-z"]], ids=str)
def test_a_containers_program_is_not_the_hosts_file_at_that_path(options, builds, tmp_path):
    need_namespaces()
    shutil.copy(builds / "never-static", "server")
    put(builds / "ran-static", tmp_path / "root" / tmp_path.relative_to("/") / "server")
    record(f"unshare -m chroot root {tmp_path}/server", *options, cache=True)
    assert shown("perf.data") == set()
    assert shown("perf.data", "--sysroot", "root") == {"ran"}


@pytest.mark.parametrize("options", [[], ["-z"]], ids=str)
def test_a_running_container_is_looked_into(options, tmp_path):
    need_namespaces()
    need_perf()
    os.mkdir("opt")
    shutil.copy("new", "opt/app")
    script = "mount -t tmpfs none opt; cp app opt; echo; read go; opt/app; echo; read end"
    with subprocess.Popen(["unshare", "-m", "sh", "-ec", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as container:
        container.stdout.readline()
        inside = f"/proc/{container.pid}/fd"
        record(f"echo >{inside}/0; head -1 /proc/{os.getpid()}/fd/{container.stdout.fileno()}",
               "-p", container.pid, *options)
        assert shown("perf.data") == {"ran"}
        run("snapshot", "perf.data", "-o", "saved")
    assert shown("perf.data") == set()
    assert shown("perf.data", "--snapshot", "saved") == {"ran"}


def test_a_deleted_program_is_read_through_its_process():
    with subprocess.Popen(["./app"], env={"FOREVER": "1"}) as process:
        try:
            record("sleep 0.1", "-z", "-p", process.pid)
            shell("mv new app")
            assert shown("perf.data") == {"ran"}
        finally:
            process.kill()
    assert shown("perf.data") == set()


def test_recording_and_reading_on_overlayfs():
    need_namespaces()
    need_perf()
    script = f"""
        mkdir lower top merged; cp app lower; mount -t tmpfs none top; mkdir top/upper top/work
        mount -t overlay none -o lowerdir=lower,upperdir=top/upper,workdir=top/work merged
        sleep {TICK}; perf record -qN -z -e cpu-clock:u -g -o perf.data merged/app
        {TRACESYM} fold perf.data >before
        cp -p new merged/app; {TRACESYM} fold perf.data >after"""
    tool("unshare", "-m", "sh", "-ec", script)
    assert ";ran " in open("before").read() and "never" not in open("after").read()


def test_a_snapshot_serves_only_the_build_that_it_holds():
    record("./app", "-z")
    run("snapshot", "perf.data", "-o", "early")
    record("./app", "-z", output="same.data")
    assert shown("same.data", "--snapshot", "early") == {"ran"}

    shell("cp new app")
    record("./app", "-z", output="later.data")
    assert shown("later.data", "--snapshot", "early") == set()
    run("snapshot", "later.data", "-o", "late")
    shell("rm app")
    assert shown("perf.data", "--snapshot", "early") == {"ran"}
    assert shown("later.data", "--snapshot", "early") == set()
    assert shown("perf.data", "--snapshot", "late") == set()


def test_a_snapshot_keeps_a_refusal():
    record("cp new other; ./other; ./app; mv new app")
    run("snapshot", "perf.data", "-o", "saved")
    shell("rm app other")
    stacks = fold("perf.data", "--snapshot", "saved")
    assert {stack[0] for stack in stacks if "never" in stack} == {"other"}
    cause = remedy_for("app", "perf.data", "--snapshot", "saved")["cause"]
    assert "perf read its build ID" in cause


def test_the_code_refutes_the_users_word(builds, tmp_path):
    shutil.copy(builds / "ran.so", "libx.so")
    compile_c(CALLER, "caller", "-L.", "-lx", f"-Wl,-rpath,{tmp_path}")
    record("./caller")
    compile_c('void never(void) { __asm__(".skip 100, 0x90"); }', "libx.so", "-shared", "-fPIC")
    assert shown("perf.data", "--sysroot", "/") == set()
    assert "follow no call" in run("fold", "perf.data", "--sysroot", "/").stderr


def write_maps(path, app):
    start = app.runtime_address("ran") // 0x1000 * 0x1000
    path.write_text(f"{start:x}-{start + 0x1000:x} r-xp {app.code_offset:08x} "
                    f"{inode_in_maps(app.path)} {app.path}\n")


@pytest.mark.parametrize("change", CHANGES)
def test_a_maps_file_is_dated_by_its_own_time(change, tmp_path):
    app = Binary(tmp_path / "app")
    write_maps(tmp_path / "maps", app)
    ask = ("addr", "--maps", "maps", hex(app.runtime_address("ran")))
    assert "\tran+" in run(*ask).stdout
    shell(CHANGES[change])
    assert "wrong-file" in run(*ask).stdout


def test_maps_from_a_pipe_need_the_users_word_but_not_in_an_adapter(tmp_path):
    app = Binary(tmp_path / "app")
    write_maps(tmp_path / "maps", app)
    text, address = (tmp_path / "maps").read_text(), hex(app.runtime_address("ran"))
    done = run("addr", "--maps", "-", address, stdin=text)
    assert "wrong-file" in done.stdout and "nothing dates the input" in done.stderr
    assert "\tran+" in run("addr", "--maps", "-", "--sysroot", "/", address, stdin=text).stdout

    (tmp_path / "maps").write_text(text.replace(f" {app.path.stat().st_ino} ", " 0 "))
    run("compat", "prepare_symbol_info", "maps", "app.pre")
    assert "ran" in run("compat", "find_runtime_symbols", "app.pre", stdin=address).stdout


def test_a_profile_with_only_a_path_needs_the_users_word(tmp_path):
    app = Binary(tmp_path / "app")
    data = PerfData()
    app.add_mapping(data, build_id=None)
    with_samples(data, "perf.data", [app.runtime_address("ran")])
    run("export", "perf.data", "-o", "cpu.pb.gz")
    for name in "perf.data", "cpu.pb.gz":
        assert shown(name) == set()
    assert shown("perf.data", "--sysroot", "/") == {"ran"}
    assert str(app.path) in run("doctor", "perf.data", "--sysroot", "/").stdout  # not verified


def test_the_users_word_never_outweighs_an_id_taken_at_mapping_time(tmp_path):
    app = Binary(tmp_path / "app")
    data = PerfData()
    app.add_mapping(data)
    data.sample(PID, user=[app.runtime_address("ran")])
    data.write("perf.data")
    shell("cp new app")
    assert shown("perf.data", "--sysroot", "/", "--debug-dir", ".") == set()
