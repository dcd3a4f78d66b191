"""Reading the text of perf script: lines as perf lays them out, then perf's own output."""

import os
import re
import subprocess
from collections import Counter

import pytest
from support import (PROGRAMS, RECORDED, SANITIZED, TRACESYM, fold, need_perf, need_tools,
                     parse_folded, run, tool)
from support.text import fold_cleanly, fold_damaged, stacks

THREAD = "a 1 [2] b: 7"


def sample(*frames, name="app", tid=100, period=1, event="cycles"):
    """Frames are (address, symbol and module), innermost first."""
    chain = "".join(f"\t{address:16x} {rest}\n" for address, rest in frames)
    return f"{name} {tid:5} {1.5:12.6f}: {period:10} {event}: \n{chain}\n"


MAIN = (0x1100, "main+0x10 (/bin/app)")
LEAF = (0x1200, "leaf+0x4 (/bin/app)")


@pytest.mark.parametrize("rest, label", [
    ("f+0x1f (/tmp/my app (v2)/app)", "app`f"),
    ("f (/tmp/odd) name/a (b (deleted))", "a (b`f"),
    ("f+0x1 (./app)", "app`f"),
    ("std::function<void (int)>::operator()(int) const+0x2 (/a/b.so)",
     "b.so`std::function<void (int)>::operator()(int) const"),
    ("(anonymous namespace)::f+0x2 (/a/b.so)", "b.so`(anonymous namespace)::f"),
    ("net/http.(*conn).serve+0x8 (/bin/go)", "go`net/http.(*conn).serve"),
    ("memcpy@@GLIBC_2.14+0x8 (/lib/libc.so.6)", "libc.so.6`memcpy"),
    ("memcpy@plt+0x0 (/bin/app)", "app`memcpy@plt"),
    ("_Z3fooi+0x8 (/bin/app)", "app`foo(int)"),
    ("JS:*f (/srv/a.js:3) (/tmp/perf-7.map)", "perf-7.map`JS:*f (/srv/a.js:3)"),
])
def test_names_and_paths_may_hold_brackets(rest, label):
    found = fold_cleanly(sample((0x1000, rest)), "--modules", "--full-names")
    assert found == {("app", label): 1}


@pytest.mark.parametrize("address, rest, label", [
    (0x2724a, "[unknown] (/lib/libc.so.6)", "libc.so.6+0x2724a"),
    (0x7f001002724a, "[unknown] (/lib/libc.so.6+0x2724a)", "libc.so.6+0x2724a"),
    (0x7f001002724a, "[unknown] (/lib/libc.so.6)", "[libc.so.6]"),
    (0x1234, "[unknown] ([unknown])", "[unknown]"),
    (0xffffffff81000000, "[unknown] ([kernel.kallsyms])", "[kernel]_[k]"),
    (0xffffffffc0000000, "xmit+0x1 ([e1000])", "xmit_[k]"),
    (0x414b3b, "vfs_read (/lib/modules/4.1.0/build/vmlinux)", "vfs_read_[k]"),
    (0x7f00, "run (/tmp/perf-7.map)", "run_[j]"),
    (0x80, "run (/tmp/jitted-7-1.so)", "run_[j]"),
    (0x7f00, "La;::f->Lb;::g->Lc;::h+0x0 (/tmp/perf-7.map)", "La:::f_[j];Lb:::g_[i];Lc:::h_[i]"),
])
def test_frames_are_placed_and_marked(address, rest, label):
    assert fold_cleanly(sample((address, rest)), "--annotate") == stacks(f"app;{label} 1")


@pytest.mark.parametrize("name", ["Web Content", "worker 2", "tmux: server", "kworker/0:1", ":123",
                                  "1234", "dd", "a 1.5: [000]", "#1"])
def test_thread_names_are_free_text(name):
    assert fold_cleanly(sample(MAIN, name=name) * 2, "--thread", "100") == {(name, "main"): 2}


@pytest.mark.parametrize("header", [
    "app 100 1.500000: 3 cycles:", "app 100/100 [001] 1.500000000: 3 cycles:",
    "app     100/100     [001]     1.500000:          3 cycles:P: ",
    "app\t100/100 [001] 1.500000: 3 cycles:",
])
@pytest.mark.parametrize("indent", ["\t", "    ", ""])
def test_padding_may_be_lost(header, indent):
    text = f"{header}\n{indent}1200 leaf (/bin/app)\n{indent}1100 main (/bin/app)\n\n"
    assert fold_cleanly(text * 2) == stacks("app;main;leaf 6")


def test_inlined_calls_get_the_module_of_their_host():
    text = sample((0x10, "in+0xc (inlined)"), (0x10, "host+0xc (/bin/app)"),
                  (0x20, "renamed+0x84 (inlined)"), (0x30, "_start+0x1 (/bin/app)"))
    assert fold_cleanly(text, "--annotate", "--modules") == stacks(
        "app;app`_start;renamed;app`host;app`in_[i] 1")


def test_samples_with_no_chain_and_no_last_blank_line_are_kept():
    assert fold_cleanly(sample() + sample(LEAF, MAIN).rstrip("\n")) == stacks(
        "app;[no stack] 1", "app;main;leaf 1")


def test_events_stay_apart_but_for_the_halves_of_a_hybrid_cpu():
    text = (sample(MAIN, event="cpu_core/cycles/P", period=5) + sample(MAIN, event="page-faults")
            + sample(MAIN, event="cpu_atom/cycles/P", period=2 ** 40))
    assert fold_cleanly(text, "--event", "all") == {
        ("cycles:P", "app", "main"): 5 + 2 ** 40, ("page-faults", "app", "main"): 1}


def test_lines_are_found_without_wide_vector_instructions():
    text = "".join(sample(LEAF, (0x1300, f"{'f' * size}+0x1 (/bin/app)"), MAIN)
                   for size in range(1, 200))
    plain_cpu = {**os.environ, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512VL,-AVX2,-AVX,-SSE4_2"}
    expected = {("app", "main", "f" * size, "leaf"): 1 for size in range(1, 200)}
    assert fold(stdin=text, env=plain_cpu) == fold(stdin=text) == expected


def test_lost_samples_are_counted():
    lost = "app   100     1.600000: PERF_RECORD_LOST lost 42\n"
    done = run("fold", "--strict", stdin=sample(MAIN) + lost + lost + sample(MAIN))
    assert done.stdout == "app;main 2\n"
    assert "84" in done.stderr


def test_a_chain_at_the_depth_limit_is_marked():
    assert fold_cleanly(sample(*[LEAF] * 127) + sample(*[LEAF] * 126)) == {
        ("app", "[truncated]") + ("leaf",) * 127: 1, ("app",) + ("leaf",) * 126: 1}


def test_the_marks_that_end_a_chain_are_no_frames():
    nowhere = "[unknown] ([unknown])"
    text = sample(LEAF, (2 ** 64 - 1, nowhere)) + sample(MAIN, (0, nowhere)) + sample((0, nowhere))
    assert fold_cleanly(text * 2) == stacks(
        "app;[truncated];leaf 2", "app;main 2", "app;[unknown] 2")


def test_blank_lines_do_not_part_a_frame_from_its_source_line():
    text = sample((1, "in+0x1\n  a.c:3 (inlined)"), (1, "main+0x1 (/bin/app)\n  a.c:9")) * 2
    assert fold_cleanly(text.replace("\n", "\n\n"), "--lines", "--annotate") == stacks(
        "app;main (a.c:9);in (a.c:3)_[i] 2")


def test_no_idle_drops_the_idle_task():
    text = sample(MAIN, name="swapper", tid=0) + sample(LEAF)
    assert fold_cleanly(text, "--no-idle") == stacks("app;leaf 1")


def test_a_bad_frame_leaves_a_hole():
    text = sample(LEAF, (0xbad, "x (/x)"), MAIN).replace("bad x (/x)", "garbage")
    found, messages = fold_damaged(text)
    assert found == stacks("app;main;[unknown];leaf 1")
    assert "line 3" in messages


def test_a_bad_line_among_samples_with_no_chain_is_no_frame():
    line = f"{'app':>16}   100     1.500000:          1 cycles:  {MAIN[0]:16x} {MAIN[1]}\n"
    found, messages = fold_damaged(line + line[:20] + "\n" + line)
    assert found == stacks("app;main 2")
    assert "line 2" in messages


def test_callers_that_recur_keep_their_frames_their_damage_and_the_line_numbers():
    good = sample(LEAF, (0x10, "in+0x1 (inlined)"), (0x10, "host+0x1 (/bin/app)"), MAIN)
    bad = sample(LEAF, (0xbad, "x (/x)"), MAIN).replace("bad x (/x)", "garbage")
    found, messages = fold_damaged((good + bad) * 3, "--annotate")
    assert found == stacks("app;main;host;in_[i];leaf 3", "app;main;[unknown];leaf 3")
    assert re.findall(r"line (\d+)", messages) == ["9", "20", "31"]


def test_frames_are_not_given_to_another_sample():
    orphan = sample(LEAF).split("\n", 1)[1]
    found, messages = fold_damaged(orphan + sample(MAIN) + "garbage\n" + orphan + sample(MAIN))
    assert found == stacks("app;main 2")
    assert messages.count("belong to no sample") == 2


def test_a_name_that_is_cut_off_is_not_shown():
    text = sample(LEAF, MAIN)
    found, _ = fold_damaged(text[:text.index("main") + 2])
    assert found == stacks("app;[truncated];leaf 1")


def fold_stream(pieces):
    """The output and the peak memory in KiB."""
    if SANITIZED:
        pytest.skip("the sanitizer holds on to freed memory")
    need_tools("time")
    with subprocess.Popen(["time", "-f", "%M", TRACESYM, "fold", "-q"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdin.writelines(pieces)
        output, peak = child.communicate()
    return parse_folded(output.decode()), int(peak)


def test_memory_is_flat_when_addresses_keep_changing():
    def samples(count):
        for i in range(count):
            yield sample((0x7f0000000000 + i, "[unknown] (/tmp/perf-7.map)"),
                         (0x7e0000000000 + i, f"main+{i:#x} (/bin/app)")).encode()

    _, small_peak = fold_stream(samples(5000))
    found, peak = fold_stream(samples(150_000))
    assert found == stacks("app;main;[perf-7.map] 150000")
    assert peak < small_peak + 2048


def test_memory_is_flat_over_700_megabytes():
    listing = (RECORDED / "perf/pie.perf-script.txt").read_bytes()
    copies = 700_000_000 // len(listing)
    once, small_peak = fold_stream([listing])
    found, peak = fold_stream([listing] * copies)
    assert found == {stack: count * copies for stack, count in once.items()}
    assert peak < small_peak + 2048


@pytest.mark.parametrize("path", sorted(RECORDED.glob("perf/*.perf-script.txt")),
                         ids=lambda path: path.name)
def test_recorded_listings(path):
    found = fold("--strict", path)
    assert sum(found.values()) == len(re.findall(r"(?m)^\S", path.read_text()))
    assert any(stack[-5:] == ("main", "fct_a", "fct_b", "work_outer", "work_inner")
               for stack in found)


class Recording:
    def __init__(self, program, *options):
        self.path = program.with_name(re.sub(r"\W", "_", " ".join(options)))
        tool("perf", "record", "-N", "-B", "--no-bpf-event", "-o", self.path, *options,
             "--", program, THREAD)

    def script(self, *options):
        return tool("perf", "script", "-i", self.path, *options)

    def report(self, column):
        """{(event, thread, innermost function): value}, where `column` is "period" or "sample"."""
        text = tool("perf", "report", "-i", self.path, "--stdio", "--no-children", "-g", "none",
                    "-t", "\t", "-F", f"{column},comm,sym")
        values, event = Counter(), None
        for line in text.splitlines():
            if match := re.match(r"# Samples: .* of events? '(.*)'", line):
                event = match[1]
            elif line.strip() and not line.startswith("#"):
                value, thread, symbol = (field.strip() for field in line.split("\t")[:3])
                values[event, thread, symbol[len("[.] "):]] += int(value)
        return values


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    need_perf()
    path = tmp_path_factory.mktemp("script") / "my app (v2)" / "spin"
    path.parent.mkdir()
    tool("gcc", "-O1", "-g", "-fno-omit-frame-pointer", PROGRAMS / "text_spin.c", "-o", path)
    return path


@pytest.fixture(scope="module", params=[["-g"], []], ids=["chains", "no chains"])
def recorded(request, program):
    recording = Recording(program, "-e", "cpu-clock:u", "-F", "2000", "-k", "monotonic", "-d",
                          "--sample-cpu", "--user-regs=sp", "--switch-events", *request.param)
    return recording, recording.report("period"), recording.report("sample")


def total_in(function, values):
    return sum(value for key, value in values.items() if key[-1] == function)


@pytest.mark.parametrize("options", [
    "", "--header", "--ns", "--reltime", "-G", "-F+pid", "-F+srcline", "-F+srccode", "-F+misc,+tod",
    "-F+addr", "-F+uregs", "-F+insn,+insnlen", "-F+flags", "-F+data_src", "-F-time", "-F-event",
    "-F-period", "-F-tid", "-F-comm", "-F-dso", "-F-symoff", "-F-time,-cpu", "-F-tid,-cpu",
    "-Fcomm,ip,sym", "-Fip,sym", "-Fip,sym,dso,srcline", "-Fcomm,tid,ip,sym,dso",
    "-Fcomm,period,ip,sym", "-Fcomm,event,ip,sym", "-Fcomm,pid,tid,period,ip,sym",
    "-Fcomm,tid,misc,event,ip,sym", "-Fperiod,ip,sym", "-Ftid,ip,sym", "-Ftime,ip,sym",
    "-Fevent,ip,sym", "-Fcomm,cpu,ip,sym", "-Fcomm,time,ip,sym", "--Latency",
    "--show-task-events --show-mmap-events --show-switch-events",
])
def test_every_layout_gives_the_totals_of_perf_report(recorded, options):
    recording, periods, counts = recorded
    chosen = options[2:].split(",") if re.match("-F[a-z]", options) else None

    def has(column):
        return column in chosen if chosen else f"-{column}" not in options

    found = fold_cleanly(recording.script(*options.split()))
    expected = periods if has("period") else counts
    assert sum(found.values()) == sum(expected.values())
    assert total_in("outer", found) == total_in("outer", expected) > 0
    if has("comm"):
        name = THREAD[:8].strip() if options == "--Latency" else THREAD
        assert {stack[0] for stack in found if stack[-1] == "outer"} == {name}


def test_the_marks_of_rounds_are_no_samples(recorded):
    recording, periods, _ = recorded
    # With this option perf does not sort, and may name a sample before it knows its mapping.
    assert sum(fold_cleanly(recording.script("--show-round-events")).values()) == sum(
        periods.values())


def test_addresses_alone_stay_apart(recorded):
    recording, _, counts = recorded
    text = recording.script("-Fip")
    found = fold_cleanly(text)
    assert sum(found.values()) == sum(counts.values())
    assert {frame for stack in found for frame in stack} == {f"0x{word}" for word in text.split()}


@pytest.mark.parametrize("options", [["-g"], []])
def test_varying_periods_and_several_events(program, options):
    recording = Recording(program, "-e", "cpu-clock:u,page-faults:u", "-d", *options)
    expected = recording.report("period")
    found = fold_cleanly(recording.script("-F+addr"), "--event", "all")
    for event, function in [("cpu-clock:u", "outer"), ("page-faults:u", "touch")]:
        ours, theirs = ({key: value for key, value in values.items() if key[0] == event}
                        for values in (found, expected))
        assert sum(ours.values()) == sum(theirs.values())
        assert total_in(function, ours) == total_in(function, theirs) > 0


def test_inlined_calls_and_source_lines(program):
    recording = Recording(program, "-e", "cpu-clock:u", "-F", "500", "--call-graph", "dwarf")
    found = fold_cleanly(recording.script("-F+srcline"), "--annotate", "--lines", "--modules")
    source = (PROGRAMS / "text_spin.c").read_text().splitlines()

    def calling(function, callee):
        number = source.index(f"\t{callee}();") + 1
        return f"spin`{function} (text_spin.c:{number})"

    hottest = max(found, key=found.get)
    assert hottest[-4:-1] == (calling("main", "outer"), calling("outer", "middle"),
                              calling("middle", "inner") + "_[i]")
    assert re.fullmatch(r"spin`inner \(text_spin.c:\d+\)_\[i\]", hottest[-1])


def test_tracepoints(program):
    need_perf(kernel=True)
    if "sched:sched_process_exit" not in tool("perf", "list", "sched:*"):
        pytest.skip("this user sees no tracepoints")
    recording = Recording(program, "-e", "sched:sched_process_exit", "-g")
    for options in ["", "-G", "-G -F+ip,+sym,+dso", "-Fcomm,tid,trace,ip,sym"]:
        (stack, count), = fold_cleanly(recording.script(*options.split()), "--annotate").items()
        assert (stack[0], count) == (THREAD, 1)
        assert stack[-1] == ("[no stack]" if options == "-G" else "do_exit_[k]")
