"""Whose map a file is. The processes get a /tmp of their own, and IDs that repeat."""

import json
import os
import shutil
import subprocess

import pytest

from support import PROGRAMS, TRACESYM, need_perf, parse_folded, run, tool, unavailable
from support.jitdump import JitDump
from support.perfdata import PerfData

RECORD = "perf record -qN --no-bpf-event -e cpu-clock:u -c 1000000"
PLACE = 0x10000000
HOST_NAME = 3  # the number of that feature


@pytest.fixture(scope="module")
def generate(tmp_path_factory):
    need_perf()
    if subprocess.run(["unshare", "-mpf", "true"], capture_output=True).returncode:
        unavailable("this user may not make namespaces")
    path = tmp_path_factory.mktemp("jit") / "generate"
    tool("gcc", "-O1", PROGRAMS / "jit/generate.c", "-o", path)
    return path


@pytest.fixture
def shell(generate, tmp_path):
    """Runs a script with an empty /tmp. Each `alone` command has the same process ID."""
    shutil.copy(generate, tmp_path)
    (tmp_path / "empty").mkdir()

    def run_script(script):
        return tool("unshare", "-m", "bash", "-ec", f"""
            exec 9<{TRACESYM}
            if [[ $PWD == /tmp/* ]]; then  # this folder must stay where it is
                mkdir -p "empty/${{PWD#/tmp/}}"; mount --bind . "empty/${{PWD#/tmp/}}"
            fi
            mount --no-canonicalize --rbind empty /tmp; cd "$PWD"
            tracesym() {{ /proc/self/fd/9 "$@"; }}
            alone() {{ unshare -pf --mount-proc "$@" >/dev/null; }}
            {script}""", cwd=tmp_path)
    return run_script


def names(folded):
    """The leaves in generated code, by thread."""
    return {(stack[0], stack[-1]) for stack in parse_folded(folded)
            if stack[-1] == "[anon]" or stack[-1].endswith("_fn")}


def test_a_map_is_used_only_by_the_process_that_wrote_it_last(shell, tmp_path):
    shell(f"""
        alone {RECORD} -o early.data ./generate name=early_fn run
        alone {RECORD} -o writer.data ./generate name=writer_fn run
        alone {RECORD} -o late.data ./generate run
        for name in early writer late; do
            tracesym fold $name.data >$name.folded 2>$name.warnings
        done
        tracesym doctor --json late.data >report""")
    found = {name: names((tmp_path / f"{name}.folded").read_text())
             for name in ("early", "writer", "late")}
    assert found == {"early": {("generate", "[anon]")}, "writer": {("generate", "writer_fn")},
                     "late": {("generate", "[anon]")}}
    assert "had ended" in (tmp_path / "early.warnings").read_text()
    diagnosis = json.loads((tmp_path / "report").read_text())["unnamed"][0]
    assert "began" in diagnosis["cause"] and "--jit-map" in diagnosis["remedy"]


def test_one_id_in_one_recording_is_two_processes_also_in_a_snapshot(shell):
    same_id = "echo 499 >/proc/sys/kernel/ns_last_pid"  # of this namespace alone
    output = shell(f"""
        cp generate other
        alone {RECORD} -o perf.data bash -c '{same_id}; ./other name=first_fn run; sleep 0.1
                                             {same_id}; ./generate name=second_fn run; true'
        tracesym snapshot perf.data -o saved
        tracesym fold perf.data; echo ==; tracesym fold perf.data --snapshot saved""")
    for folded in output.split("==\n"):
        assert names(folded) == {("other", "[anon]"), ("generate", "second_fn")}


def test_a_forked_child_has_its_own_map_or_else_its_parents(shell):
    for steps, name in ("name=child_fn run", "child_fn"), ("run", "parent_fn"):
        folded = shell(f"""{RECORD} -o perf.data ./generate name=parent_fn run fork {steps} >out
                           tracesym fold perf.data""")
        assert names(folded) == {("generate", "parent_fn"), ("child", name)}


def test_a_process_that_outlives_the_recording_keeps_its_map(shell):
    folded = shell(f"""
        coproc ./generate loop; pid=$COPROC_PID; trap "kill $pid 2>/dev/null || true" EXIT
        read -ru ${{COPROC[0]}}
        {RECORD} -o perf.data -p $pid -- sleep 0.2
        echo "{PLACE:x} 10 late_fn" >/tmp/perf-$pid.map
        tracesym fold perf.data; echo ==
        touch -d "1 minute ago" /tmp/perf-$pid.map
        tracesym fold perf.data; echo ==
        tracesym addr --pid $pid {PLACE:#x} || true; echo ==
        touch /tmp/perf-$pid.map; kill $pid; wait $pid || true
        tracesym fold perf.data""").split("==\n")
    assert names(folded[0]) == names(folded[3]) == {("generate", "late_fn")}
    assert names(folded[1]) == {("generate", "[anon]")} and "late_fn" not in folded[2]


def test_a_containers_map_is_found_while_it_runs_and_then_saved_or_given(shell):
    outputs = shell(f"""
        coproc unshare -mpf --kill-child sh -c \
            'mount -t tmpfs none /tmp && exec ./generate name=inner_fn loop'
        outer=$COPROC_PID; trap "kill -9 $outer 2>/dev/null || true" EXIT
        read -ru ${{COPROC[0]}}
        pid=$(pgrep -P $outer)
        {RECORD} -o perf.data -p $pid -- sleep 0.2
        echo "{PLACE:x} 10 hosts_fn" >/tmp/perf-1.map
        tracesym fold perf.data; echo ==
        tracesym snapshot perf.data -o saved
        cp /proc/$pid/root/tmp/perf-1.map .
        kill -9 $pid; wait $outer || true
        tracesym fold perf.data --snapshot saved; echo ==
        tracesym fold perf.data --jit-map perf-1.map; echo ==
        tracesym fold perf.data --jit-map $pid=perf-1.map; echo ==
        tracesym fold perf.data --jit-map 1=perf-1.map""").split("==\n")
    assert [names(folded) for folded in outputs] == \
        [{("generate", "inner_fn")}] * 4 + [{("generate", "[anon]")}]


def two_processes(folder):
    data = PerfData()
    for pid in 4000010, 4000011:
        data.comm(pid, f"vm{pid % 100}", is_exec=True)
        data.mmap(pid, 0x1000, 0x1000, "/bin/vm", inode=7)
        data.mmap(pid, PLACE, 0x1000, "//anon")
        data.sample(pid, user=[PLACE])
    return data.write(folder / "perf.data")


def test_a_given_file_is_of_either_format_and_goes_into_a_snapshot(tmp_path):
    dump = JitDump(1)
    dump.load(PLACE, 0x10, "dumped_fn")
    (tmp_path / "map").write_text(f"{PLACE:x} 10 listed_fn\n")
    trace = two_processes(tmp_path)
    given = ["--jit-map", tmp_path / "map", "--jit-map", f"4000011={dump.write(tmp_path / 'dump')}"]
    run("snapshot", trace, *given, "-o", tmp_path / "saved")
    for options in given, ["--snapshot", tmp_path / "saved"]:
        assert names(run("fold", trace, *options).stdout) == \
            {("vm10", "listed_fn"), ("vm11", "dumped_fn")}


def test_a_given_file_that_is_named_after_a_process_is_for_that_one(tmp_path):
    (tmp_path / "perf-4000011.map").write_text(f"{PLACE:x} 10 listed_fn\n")
    folded = run("fold", two_processes(tmp_path), "--jit-map", tmp_path / "perf-4000011.map").stdout
    assert names(folded) == {("vm10", "[anon]"), ("vm11", "listed_fn")}


def test_a_given_file_must_exist(tmp_path):
    done = subprocess.run([TRACESYM, "fold", two_processes(tmp_path), "--jit-map", "7=absent"],
                          capture_output=True, text=True)
    assert done.returncode != 0 and "--jit-map: absent" in done.stderr


def test_a_jitdump_must_be_the_file_that_was_mapped(tmp_path):
    dump = JitDump(1)
    dump.load(PLACE, 0x10, "dumped_fn")
    path = dump.write(tmp_path / "jit-1.dump")
    for inode, name in (os.stat(path).st_ino, "dumped_fn"), (os.stat(path).st_ino + 1, "[anon]"):
        data = PerfData()
        data.features[HOST_NAME] = data.string(os.uname().nodename)
        data.mmap(4000010, 0x1000, 0x1000, path, inode=inode)
        data.mmap(4000010, PLACE, 0x1000, "//anon")
        data.sample(4000010, user=[PLACE])
        assert run("fold", data.write(tmp_path / "perf.data")).stdout.split(";")[1].startswith(name)


def test_a_map_that_was_made_at_exit_is_not_verified(shell):
    for steps, is_verified in ("name=a_fn run", True), ("run run run name=a_fn", False):
        report = shell(f"""{RECORD} --buildid-mmap -o perf.data ./generate {steps} >out
                           tracesym doctor --json perf.data""")
        assert (not json.loads(report)["unverified"]) == is_verified
