"""Whatever goes wrong around a run, the outcome is the right result or a clear error."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from support import TRACESYM, fold, run
from support.addresses import APP as LOCAL_APP
from support.faults import (APP, BASE, Job, attempt, build_injector, make_jobs,
                            small_recording, steps_to_try)
from support.lttng import symbols
from support.perfdata import PerfData

FOLDED = b"app;main;work 3\n"


@pytest.fixture(scope="module")
def injector(tmp_path_factory):
    return build_injector(tmp_path_factory.mktemp("injector"))


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    return make_jobs(tmp_path_factory.mktemp("jobs"))


def heed_ctrl_c():
    """A shell has its background jobs ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def faulty_runs(jobs, injector, fault, most):
    """Yields the job, its right outcome, its outcome with a fault, and what to say on failure."""
    for name, job in jobs.items():
        right = attempt(job, injector, fault)
        assert right.status == 0 and right.steps, f"{name}: {right.stderr}"
        for step in steps_to_try(right.steps, most):
            outcome = attempt(job, injector, fault, step, preexec_fn=heed_ctrl_c)
            yield job, right, outcome, f"{name}, step {step}: {outcome.stderr}"


def writing_files(jobs):
    return {name: job for name, job in jobs.items() if job.writes_file}


@pytest.mark.parametrize("fault, most", [("memory", 8), ("all-memory", 2)])
def test_a_failed_allocation(jobs, injector, fault, most):
    failures = 0
    for job, right, outcome, context in faulty_runs(jobs, injector, fault, most):
        if outcome.status == 0:
            assert outcome == right, context
            lost_warnings = outcome.stderr.count("\n") < right.stderr.count("\n")
            assert "memory" in outcome.stderr or not lost_warnings, context
        else:
            failures += 1
            assert outcome.status == job.error_status and "memory" in outcome.stderr, context
            is_whole_entry = job.args[0] == "cache" and outcome.files == right.files
            assert not outcome.files or is_whole_entry, context
            assert right.stdout.startswith(outcome.stdout), context
    assert failures >= len(jobs) / 2


def test_ctrl_c_leaves_the_whole_result_or_nothing(jobs, injector):
    for _, right, outcome, context in faulty_runs(writing_files(jobs), injector, "interrupt", 3):
        assert outcome.status == -signal.SIGINT, context
        assert outcome.files in ({}, right.files), context


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_output_leaves_the_old_file(tmp_path, number):
    (tmp_path / "out").write_text("old")
    with subprocess.Popen([TRACESYM, "dump", "-o", tmp_path / "out"], stdin=subprocess.PIPE,
                          preexec_fn=heed_ctrl_c) as child:
        child.stdin.write(FOLDED * 50000)  # more than a pipe holds, so it is being read
        child.stdin.flush()
        child.send_signal(number)
        assert child.wait() == -number
    assert (tmp_path / "out").read_text() == "old"
    assert number == signal.SIGKILL or os.listdir(tmp_path) == ["out"]


def test_no_room_for_a_file_is_an_error_and_leaves_nothing(jobs):
    def allow_four_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))
    for name, job in writing_files(jobs).items():
        outcome = attempt(job, preexec_fn=allow_four_bytes)
        assert (outcome.status, outcome.files) == (2, {}), name
        assert "File too large" in outcome.stderr, name


def printing(jobs):
    """The jobs that print a result, and those that can be made to."""
    for name, job in jobs.items():
        if not job.writes_file and name not in ("cache-build", "check"):
            yield name, job
        elif job.writes_file and not name.startswith(("snapshot", "flame", "diff-svg")):
            args = list(job.args)
            args[args.index("-o") + 1] = "-"
            yield name, Job(args, job.stdin)


def test_a_full_disk_under_standard_output_is_an_error(jobs):
    with open("/dev/full", "w") as full:
        for name, job in printing(jobs):
            outcome = attempt(job, stdout=full)
            assert outcome.status == job.error_status, name
            assert "No space left" in outcome.stderr, name


def test_a_closed_pipe_ends_the_run_quietly(jobs):
    reader, writer = os.pipe()
    os.close(reader)
    for name, job in printing(jobs):
        outcome = attempt(job, stdout=writer)
        assert (outcome.status, outcome.files) == (-signal.SIGPIPE, {}), name
        assert "pipe" not in outcome.stderr, name
    os.close(writer)


@pytest.mark.parametrize("victim, size", [("app", 0), ("app", 5000), ("perf.data", 0)])
def test_a_file_that_shrinks_gives_no_wrong_name(tmp_path, injector, victim, size):
    binary = tmp_path / APP.lstrip("/")
    binary.parent.mkdir(parents=True)
    recording = tmp_path / "perf.data"
    path = binary if victim == "app" else recording
    job = Job(["fold", "--jobs", 1, "--sysroot", tmp_path, recording, "-o", "out"],
              env={"FAULT_FILE": str(path), "FAULT_SIZE": str(size)})

    contents = small_recording().as_file()

    def outcome_at(step):
        shutil.copy(LOCAL_APP, binary)
        recording.write_bytes(contents)
        return attempt(job, injector, "shrink", step)

    right = outcome_at(0)
    errors = []
    for step in steps_to_try(right.steps, 25):
        outcome = outcome_at(step)
        if outcome.status != 0:
            assert (outcome.status, outcome.files) == (2, {}) and str(path) in outcome.stderr
            errors.append(outcome.stderr)
        elif outcome != right:  # it was cut before it was opened
            assert b"main" not in outcome.files["out"] and str(path) in outcome.stderr
    assert errors


@pytest.mark.parametrize("kind", ["fifo", "/dev/zero", "/dev/tty", "/"])
def test_a_path_in_a_trace_that_is_no_regular_file_is_not_read(tmp_path, kind):
    path = tmp_path / kind
    if kind == "fifo":
        os.mkfifo(path)
    data = PerfData()
    data.mmap(7, BASE, 0x5000, path)
    data.sample(7, user=[BASE + symbols(APP)["main"]])
    recording = data.write(tmp_path / "perf.data")
    assert sum(fold(recording, "--weight", "samples", timeout=20).values()) == 1
    saving = run("snapshot", recording, "-o", tmp_path / "saved", timeout=20, status=2)
    assert "nothing to save" in saving.stderr


@pytest.mark.parametrize("options", [[], ["--pre"]])
def test_a_path_in_a_trace_leads_no_write_out_of_the_snapshot(tmp_path, options):
    (tmp_path / "a/b").mkdir(parents=True)
    shutil.copy(LOCAL_APP, tmp_path / "app")
    climbing = f"{tmp_path}/a/b/../../app"
    (tmp_path / "maps").write_text(f"{BASE:x}-{BASE + 0x5000:x} r-xp 00000000 00:00 0 {climbing}\n")
    before = set(tmp_path.rglob("*"))
    run("snapshot", *options, tmp_path / "maps", "--sysroot", "/", "-o", tmp_path / "a/b/saved")
    written = set(tmp_path.rglob("*")) - before
    assert len(written) > 2
    assert all(path.is_relative_to(tmp_path / "a/b/saved") for path in written)
