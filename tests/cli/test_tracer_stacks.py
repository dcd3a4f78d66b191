"""Reading the stacks of DTrace, bpftrace and BCC. The layouts follow those tools' print calls."""

import json
import re

import pytest
from support import run, tool
from support.text import fold_cleanly, fold_damaged, refusal, stacks

HEADING = ("CPU     ID                    FUNCTION:NAME\n"
           "  0  64091                        :tick-60s \n\n")


def frames(*names):
    """What DTrace prints for a stack."""
    return "\n" + "".join(f"{'':14}{name}\n" for name in names)


def count(value):
    return f" {value:16}\n"


KERNEL = frames("zfs`zfs_write+0x475", "unix`sys_syscall+0x17d")
USER = frames("libc.so.1`write+0xa", "0x401000", "app`main")


@pytest.mark.parametrize("body, prefix", [
    (KERNEL + USER + count(7), ""),
    (USER + KERNEL + count(7), ""),
    (f"  {'my app':50}" + KERNEL + USER + count(7), "my app;"),
    (f"  {'app':50} {42:8}" + KERNEL + USER + count(7), "app 42;"),
    (f" {42:8}" + KERNEL + USER + count(7), "42;"),
    (KERNEL + USER + f"  {'app':50}" + count(7), "app;"),
    (f"  {'ls':50}{count(1)}  {'sh':50}{count(2)}\n" + KERNEL + USER + count(7), ""),
])
@pytest.mark.parametrize("heading", [HEADING, ""])
def test_dtrace_keys_in_any_order(heading, body, prefix):
    assert fold_cleanly(heading + body, "--annotate") == stacks(
        f"{prefix}main;0x401000;write;sys_syscall_[k];zfs_write_[k] 7")


WIDE, NAME, SYMBOL = f" {42:16}", f"  {'app':50}", f"  {'libc.so.1`read':50}"


@pytest.mark.parametrize("before, after, thread", [
    (WIDE, "", "42"),
    (WIDE + NAME, "", "42 app"),
    (NAME + WIDE, "", "app 42"),
    (SYMBOL, "", "libc.so.1`read"),
    (NAME, "", "app"),
    ("", WIDE, "42"),
    ("", NAME, "app"),
    ("", SYMBOL, "libc.so.1`read"),
    (NAME, WIDE, "app 42"),
])
@pytest.mark.parametrize("rows", ["ab", "a-b", "-a", "a-", "--a"])
def test_dtrace_keys_are_neither_counts_nor_frames(before, after, thread, rows):
    """Each letter is a row with that function, and "-" one with an empty stack."""
    text = "".join(before + frames(*[f"m`{name}"] * (name != "-")) + after + count(2**index)
                   for index, name in enumerate(rows))
    assert fold_cleanly(HEADING + text) == stacks(*(
        f"{thread};{name.replace('-', '[no stack]')} {2**index}"
        for index, name in enumerate(rows)))


def test_dtrace_tables_of_symbols_are_not_frames():
    table = SYMBOL + count(1) + SYMBOL + count(2) + "\n"
    assert fold_cleanly(HEADING + table + frames("a`f") + count(7)) == stacks("f 7")


def test_dtrace_modules_and_empty_stacks():
    text = HEADING + frames() + count(5) + frames("a`f+0x1", "a`0x10", "LMain;::run") + count(1)
    assert fold_cleanly(text, "--modules") == stacks("[no stack] 5", "LMain:::run;a`0x10;a`f 1")


def test_dtrace_stack_action_counts_each_firing():
    firing = f"  1    123 {'read:entry':>32} " + frames("libc`read+0x1", "a`main") + "\n"
    assert fold_cleanly(HEADING + firing * 3) == stacks("main;read 3")


def test_dtrace_stack_with_no_count_is_reported():
    found, messages = fold_damaged(HEADING + frames("a`f") + count(2) + USER)
    assert found == stacks("f 2")
    assert "no count" in messages


def test_dtrace_histograms_are_refused():
    assert "histograms" in refusal(
        HEADING + USER + "\n           value  ------------- Distribution ------------- count\n")


BPFTRACE = """\
Attaching 1 probe...


@[
    vfs_read+5
    entry_SYSCALL_64_after_hwframe+118
,\x20
    read+18
    0x7f1b117ab24a
, my app]: 3
@[,\x20
    operator+(a, b)+12
, my app]: 2
@[, , idle]: 1
@bytes[app,\x20
\t401000 main+4 (/opt/my app (v2)/app)
,\x20
\tffffffff81719415 kmalloc+5
]: 4096
@start[1234]: 99999
@total: 13
"""


def test_bpftrace_maps_are_events():
    assert fold_cleanly(BPFTRACE, "--event", "all", "--annotate", "--full-names") == stacks(
        "@;my app;0x7f1b117ab24a;read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k] 3",
        "@;my app;operator+(a, b) 2", "@;idle;[no stack] 1", "@bytes;app;main;kmalloc_[k] 4096")
    assert fold_cleanly(BPFTRACE, "--event", "@bytes", "--modules") == stacks(
        "app;app`main;kmalloc 4096")


def test_bpftrace_debug_info():
    text = "@[\n    [inlined] square+0@/src/a.c:3\n    main+9@/src/a.c:8\n]: 1\n@[]: 2\n"
    assert fold_cleanly(text, "--annotate", "--lines") == stacks(
        "main (a.c:8);square (a.c:3)_[i] 1", "[no stack] 2")


def test_bpftrace_entry_that_is_cut_off_is_reported():
    found, messages = fold_damaged("@[\n    f+1\n]: 2\n@[\n    g+1\n")
    assert found == stacks("f 2")
    assert "no count" in messages


@pytest.mark.parametrize("text, reason", [
    ("@h[\n    f+1\n]: \n[1]                    1 |@@@@|\n", "histograms"),
    ("Attaching 1 probe...\n@[bash]: 3\n", "kstack or ustack"),
])
def test_bpftrace_maps_without_counted_stacks_are_refused(text, reason):
    assert reason in refusal(text)


@pytest.mark.parametrize("text, expected", [
    ("""Sampling at 49 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.
^C
    vfs_read_[k]
    --
    read
    [unknown]
    -                my app (v2) (25036)
        4

    schedule
    entry_SYSCALL_64_fastpath
    [Missed User Stack]
    -                dd (7)
        1
""", ["my app (v2);[unknown];read;vfs_read_[k] 4",
      "dd;[truncated];entry_SYSCALL_64_fastpath_[k];schedule_[k] 1"]),
    ("""Tracing off-CPU time (us) of all threads by kernel stack... Hit Ctrl-C to end.
    ffffffff81785085 schedule
    ffffffff81787e16 do_wait
    -                bash (12)
        81670
""", ["bash;do_wait_[k];schedule_[k] 81670"]),
    ("""    waker:           kworker/0:1 9
    worker_thread
    try_to_wake_up
    --               --
    schedule
    -
    poll
    target:          sshd 12
        500
""", ["sshd;poll;schedule;--;try_to_wake_up;worker_thread;kworker/0:1 500"]),
    ("""    target:          sshd
    pollwake
    worker_thread
    waker:           kworker/0:1
        500
""", ["kworker/0:1;worker_thread;pollwake;sshd 500"]),
    ("""Tracing 1 functions for "malloc"... Hit Ctrl-C to end.

  b'malloc+0x0'
  main+0x6d [app]
    app [77]
    3

Detaching...
""", ["app;main;malloc 3"]),
    ("  submit_bio\n  add\n    2\n\n  submit_bio\n    1\n", ["add;submit_bio 2", "submit_bio 1"]),
], ids=["profile", "offcputime", "offwaketime", "wakeuptime", "stackcount", "no banner"])
def test_bcc_tools(text, expected):
    assert fold_cleanly(text, "--annotate") == stacks(*expected)


def test_bcc_task_name_loses_the_quotes_of_python_bytes():
    """stackcount formats the name without decoding it."""
    assert fold_cleanly("  malloc\n  main\n    b'my app' [77]\n    3\n") == stacks(
        "my app;main;malloc 3")


@pytest.mark.parametrize("numbered", [False, True], ids=["profile", "offcputime"])
def test_libbpf_tools_verbose_frames(numbered):
    lines = ["0xffffffff81785085 schedule+0x35",
             "0x00007f1b117ab24a read+0x1a (/usr/lib/libc.so.6+0xf824a)",
             "0x00007f1b116da1ca (/usr/lib/libc.so.6+0x271ca)",
             "0x0000000000401136 main+0x10 (/opt/my app+0x1136)",
             "0x0000000000001234"]
    text = "".join("    " + f"#{index:<2} " * numbered + line + "\n"
                   for index, line in enumerate(lines)) + f"    {'-':16} app (7)\n        5\n"
    assert fold_cleanly(text, "--annotate") == stacks(
        "app;0x1234;main;libc.so.6+0x271ca;read;schedule_[k] 5")
    assert any("libc.so.6`read" in stack for stack in fold_cleanly(text, "--modules"))


def test_bcc_stack_with_no_count_is_not_joined_to_the_next():
    task = "    -                app (1)\n"
    found, _ = fold_damaged(f"    lost\n{task}\n    kept\n{task}        2\n")
    assert found == stacks("app;kept 2")


def test_memleak_is_refused_by_name():
    assert "memleak" in refusal("[11:16:33] Top 2 stacks with outstanding allocations:\n"
                                "\t80 bytes in 5 allocations from stack\n\t\tmain+0x6d [app]\n")


def entry(name, value, key=""):
    return f"@[\n    {name}+1\n    main+2\n{key}]: {value}\n"


def row(name, value):
    return frames(f"app`{name}+0x1", "app`main+0x2") + count(value)


BCC_STACK = "    f\n    main\n    -                app (1)\n        5\n"


def lost_samples(text):
    return json.loads(run("doctor", "--json", "-", stdin=text).stdout)["lost"]["count"]


@pytest.mark.parametrize("text, message, lost", [
    (entry("f", 5), "Lost 42 events", 42),
    (entry("f", 5), "Lost 40 events\nWARNING: Total lost event count: 42", 42),
    (entry("f", 5), "stdin:1:9-20: WARNING: Map full; can't update element. Try increasing", 1),
    (BCC_STACK, "Possibly lost 7 samples", 7),
    (row("f", 5), "dtrace: 12 aggregation drops on CPU 3\ndtrace: 1 drop on CPU 0", 13),
    (row("f", 5), "dtrace: [DTRACEDROP_DYNDIRTY] 9 dynamic variable drops with non-empty", 9),
    (row("f", 5), "dtrace: error on enabled probe ID 1 (ID 7: a:b:c:d): invalid address", 1),
    ("main;f 5\n", "dtrace: 12 drops on CPU 3", 12),
], ids=lambda value: str(value)[:24])
def test_losses_count_wherever_they_stand(text, message, lost):
    lines = text.splitlines(True)
    for index in range(len(lines) + 1):
        log = "".join([*lines[:index], message + "\n", *lines[index:]])
        assert fold_cleanly(log) == fold_cleanly(text)
        assert lost_samples(log) == lost


def test_dtrace_message_may_break_into_a_line():
    text = HEADING + row("function", 5).replace("func", "funcdtrace: 3 drops on CPU 1\n")
    assert fold_cleanly(text) == stacks("main;function 5")
    assert lost_samples(text) == 3


@pytest.mark.parametrize("text, indent", [(entry("f", 5), 4), (BCC_STACK, 4), (row("f", 5), 14)],
                         ids=["bpftrace", "bcc", "dtrace"])
def test_a_sentence_among_the_frames_is_reported(text, indent):
    found, messages = fold_damaged(
        re.sub(r"(?m)^(?=.*main)", " " * indent + "Connection to host closed.\n", text))
    assert found == fold_cleanly(text)
    assert "Connection to host closed" in messages


@pytest.mark.parametrize("name", [
    "non-virtual thunk to A::f", "Builtin: A builtin from the snapshot",
    "JS:*get the thing /a.js:1", "TLS init function for x", "Face draw<int>",
])
def test_a_name_of_several_words_is_a_frame(name):
    assert fold_cleanly(BCC_STACK.replace("f", name, 1), "--full-names") == stacks(
        f"app;main;{name} 5")


@pytest.mark.parametrize("before, after, thread", [
    ("{ .comm = app, .stack = ", " }", "app"),
    ("{ .stack = ", ", .task = { .pid = 7, .comm = (sd-pam) } }", "7 (sd-pam)"),
    ("app, (1, ", ")", "app 1"),
    ("((", ", 1), (sd-pam)), 2", "1 (sd-pam) 2"),
])
def test_bpftrace_records_and_tuples(before, after, thread):
    text = f"@[{before}\n        f+12\n        main+4\n{after}]: 7\n"
    assert fold_cleanly(text) == stacks(f"{thread};main;f 7")


@pytest.mark.parametrize("lines, expected", [
    (["f+1", "<unwind failure>"], "[truncated];f"),
    (["f+1", "...", "main+2"], "main;[unknown];f"),
    (["a01136", "ffffffff81000100"], "0xffffffff81000100;0xa01136"),
    (["\t401136 f (inlined)", "\t401136 g+6 (/a (deleted))", "\t7f00 0x7f00 ([unknown])"],
     "0x7f00;g;f"),
    (["[inlined] f@/go/x@v1.2/a.go:3", "memcpy@plt+4@/go/x@v1.2/a.go:9"], "memcpy@plt;f"),
    (["f+1"] * 127, "[truncated]" + ";f" * 127),
], ids=["unwinder", "elision", "raw", "perf", "at signs", "depth limit"])
def test_bpftrace_frames(lines, expected):
    assert fold_cleanly("@[\n" + "\n".join(lines) + "\n]: 1\n") == stacks(f"{expected} 1")


@pytest.mark.parametrize("build_id", ["0123456789abcdef" * 2 + "01234567", "0123456789abcdef"])
def test_bpftrace_build_ids_are_named(tmp_path, build_id):
    """The caller's address is the first byte after its function, as after a call that never
    returns. The kernel pads a short ID with zeros."""
    (tmp_path / "a.s").write_text("".join(
        f".type {name},%function\n{name}: .zero 16\n.size {name},16\n" for name in "fgh"))
    path = tmp_path / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    path.parent.mkdir(parents=True)
    tool("gcc", "-shared", "-nostdlib", f"-Wl,--build-id=0x{build_id}", tmp_path / "a.s",
         "-o", path)
    start = int(re.search(r"\.text +PROGBITS +\w+ (\w+)", tool("readelf", "-SW", path))[1], 16)
    padded = build_id.ljust(40, "0")
    text = f"@[\n{padded} {start:#x}\n{padded} {start + 32:#x}\n7f0012345678\n]: 5\n"
    assert fold_cleanly(text, "--debug-dir", tmp_path) == stacks("0x7f0012345678;g;f 5")
    assert "g;f" not in run("fold", "-", stdin=text).stdout


TICK = HEADING.splitlines(True)[1]
PRINTERS = {
    "bpftrace": lambda report: "".join(entry(*pair) for pair in report.items()) + "\n",
    "dtrace": lambda report: TICK + "".join(row(*pair) for pair in report.items()),
    "dtrace -q": lambda report: "\n10:00:00\n" + "".join(row(*pair) for pair in report.items()),
}


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("reports", [
    [{"f": 2, "g": 5}, {"g": 3, "f": 4}],
    [{"f": 2, "g": 5}, {"h": 1, "g": 6}],
], ids=["a value falls", "a stack vanishes"])
def test_reports_of_a_cleared_map_add_up(printer, reports):
    assert fold_cleanly("".join(map(PRINTERS[printer], reports))) == stacks(
        *(f"main;{name} {value}" for report in reports for name, value in report.items()))


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("reports", [
    [{"f": 2, "g": 5}, {"h": 1, "f": 4, "g": 9}],
    [{"f": 2}, {"f": 4}],
    [{"f": 2, "g": 5}] * 2,
    [dict(zip("abcde", range(2, 7))), dict(zip("xbcde", range(4, 9)))],
], ids=["growing", "one stack", "printed twice", "top five"])
def test_reports_that_may_repeat_each_other_are_refused(printer, reports):
    assert "more than once" in refusal("".join(map(PRINTERS[printer], reports)))


@pytest.mark.parametrize("text", [
    entry("f", 2) + entry("f", 5),
    row("f", 2) + row("f", 5),
    "Attached 1 probe\n" + entry("f", 2) + "Attached 1 probe\n" + entry("f", 5),
], ids=["two processes", "two processes in DTrace", "two runs"])
def test_equal_stacks_that_are_no_repeat_add_up(text):
    assert fold_cleanly(text) == stacks("main;f 7")


@pytest.mark.parametrize("text", [
    row("f", 2) + row("g", 5) + row("h", 1) + row("i", 4096),
    row("f", 4096) + row("f", 1),
    "Reads:\n" + row("f", 2) + "Bytes:\n" + row("g", 4096),
    row("f", 2) + NAME + row("g", 4096),
], ids=["sorted twice", "the same stacks", "headings", "other keys"])
def test_dtrace_aggregations_are_not_added_up(text):
    assert "unlike things" in refusal(HEADING + text)


def test_dtrace_total_is_not_an_empty_stack():
    assert "their total" in refusal(HEADING + row("f", 2) + row("g", 5) + frames() + count(7))


def test_libbpf_tools_wakeuptime():
    text = (f"Tracing blocked time (us) by kernel stack\n\n\t{'target:':16} sshd\n"
            "\tffffffff81000010 pollwake\n\tffffffffc0000020 Unknown\n"
            f"\t{'waker:':>16} kworker/0:1\n\t500\n")
    assert fold_cleanly(text) == stacks("kworker/0:1;[unknown];pollwake;sshd 500")


def test_libbpf_tools_without_the_symbols_of_a_process():
    text = BCC_STACK.replace("    main\n", "    unknown\nfailed to get syms\n")
    assert fold_cleanly(text) == stacks("app;[truncated];[unknown];f 5")
