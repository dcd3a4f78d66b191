"""The check command, and the parse-callstack adapter."""

import shutil

import pytest

from support import RECORDED, SYSROOT, TRACESYM, run
from support.lttng import APP_PATH, KALLSYMS, KERNEL, state_dump

FOLDED = "main;parse.isra.0;read 3\nmain;draw;fill;fill 5\nmain.helper;idle 1\n"
NAMED = ("--sysroot", SYSROOT, "--maps", KERNEL / "pie.maps", "--kallsyms", KALLSYMS)
PIE = SYSROOT / APP_PATH.lstrip("/")
NOPIE = PIE.with_name("app-nopie")
CHAIN = ("main", "fct_a", "fct_b", "fct_c", "my_gettid")


@pytest.mark.parametrize("arguments, status", [
    ("read main", 0),
    ("parse", 0),
    ("pars", 1),
    ("read fill", 1),  # both are there, but not in one stack
    ("main idle", 1),
    ("--ordered main fill", 0),
    ("--ordered fill main", 1),
    ("--ordered fill fill", 0),
    ("--ordered fill fill fill", 1),
    ("--every main", 1),
    ("--every --ignore idle main", 0),
    ("--kernel main", 1),
    ("--user --kernel main", 2),
    ("", 2),
])
def test_exit_status_says_whether_a_stack_holds_the_functions(arguments, status):
    run("check", "-", *arguments.split(), stdin=FOLDED, status=status)


def test_failure_names_what_is_missing_and_shows_the_nearest_stack():
    lines = run("check", "-", "main", "nope", "read", stdin=FOLDED, status=1).stdout.splitlines()
    assert lines[1:] == ["missing: nope", "the nearest stack, outermost first:",
                         "    main", "    parse", "    read"]


def test_one_missing_function_does_not_hide_the_ordered_rest():
    done = run("check", "--ordered", "-", "nope", "main", "draw", "fill", stdin=FOLDED, status=1)
    assert "missing: nope\n" in done.stdout


def test_user_and_kernel_frames_are_checked_apart():
    trace = KERNEL / "pie"
    assert "10 of 10 kernel stacks" in run("check", *NAMED, "--kernel", "--every", trace,
                                           "do_syscall_64").stdout
    run("check", *NAMED, "--every", trace, "do_syscall_64", status=1)
    run("check", *NAMED, "--user", trace, "do_syscall_64", status=1)
    run("check", *NAMED, "--kernel", trace, "main", status=1)
    run("check", *NAMED, "--ordered", trace, *CHAIN, "do_syscall_64")


def test_all_events_are_checked_unless_one_is_chosen():
    deep = (*NAMED, "--ordered", KERNEL / "pie", *["recurse"] * 9)  # only in the second event
    run("check", *deep)
    run("check", "--event", "syscall_entry_gettid", *deep, status=1)


def test_a_perf_recording_is_checked():
    trace = RECORDED / "perf" / "pie.perf.data"
    run("check", "--sysroot", SYSROOT, "--ordered", trace, "main", "fct_a", "work_inner")
    run("check", "--sysroot", SYSROOT, trace, "main", "worker", status=1)


def parse_callstack(*arguments, text="nopie", **options):
    stdin = text if "\n" in text or not text else (KERNEL / f"{text}.bt2.txt").read_text()
    return run("compat", "parse-callstack", *arguments, stdin=stdin, **options)


@pytest.mark.parametrize("text", ["nopie", "nopie-user-only"])
def test_adapter_passes_silently_in_any_order(text):
    done = parse_callstack("--user", NOPIE, *reversed(CHAIN), text=text)
    assert (done.stdout, done.stderr) == ("", "")


def test_adapter_looks_only_at_the_first_stack():
    done = parse_callstack("--user", NOPIE, "main", "recurse", status=1)
    assert "missing: recurse\n" in done.stderr


def test_adapter_keeps_kernel_and_user_frames_apart():
    parse_callstack("--kallsyms", KALLSYMS, "--kernel", "do_syscall_64")
    parse_callstack("--kallsyms", KALLSYMS, "--kernel", "_etext", status=1)
    parse_callstack("--kallsyms", KALLSYMS, "--user", NOPIE, "do_syscall_64", status=1)


def test_adapter_names_a_pie_from_its_load_address(tmp_path):
    assert "--maps" in parse_callstack("--user", PIE, *CHAIN, text="pie", status=1).stderr
    parse_callstack("--maps", KERNEL / "pie.maps", "--user", PIE, *CHAIN, text="pie")

    base = int((KERNEL / "pie.maps").read_text().split("-")[0], 16)
    dump = state_dump("22:13:20.000000000", {"vpid": 15999}, (base, APP_PATH))
    dump = dump.replace(" host ", " synthetic ")
    parse_callstack("--user", shutil.copy(PIE, tmp_path), *CHAIN,
                    text=dump + (KERNEL / "pie.bt2.txt").read_text())


@pytest.mark.parametrize("arguments, text", [
    ([], "nopie"), (["-", "main"], "nopie"), (["--user"], "nopie"),
    (["--user", "/no/such/program"], "nopie"), (["--user", NOPIE, "main"], ""),
    (["--kernel", "do_syscall_64"], "nopie-user-only"),
])
def test_adapter_exits_with_1_on_any_failure(arguments, text):
    assert parse_callstack(*arguments, text=text, status=1).stderr


def test_a_link_with_the_old_name_is_the_adapter(tmp_path):
    link = tmp_path / "parse-callstack.py"
    link.symlink_to(TRACESYM)
    run("--user", NOPIE, "fct_c", program=link, stdin=(KERNEL / "nopie.bt2.txt").read_text())
