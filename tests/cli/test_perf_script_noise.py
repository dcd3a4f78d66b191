"""What perf and simpleperf print on frames, between them and around them, other than names."""

import json
import re

import pytest
from support import run
from support.text import fold_cleanly, fold_damaged, refusal, stacks

LEAF, MAIN = (0x1200, "leaf+0x4 (/bin/app)"), (0x1100, "main+0x10 (/bin/app)")
SYSCALL = (0xffffffff81000010, "do_syscall_64+0x62 ([kernel.kallsyms])")
CHUNKS = "Warning:\nProcessed 900 events and lost 3 chunks!\n\nCheck IO/CPU overload!\n\n"
SHARE = "Warning:\nProcessed 5000 samples and lost 62.10%!\n\n"


def chain(*frames):
    return "".join(f"\t{address:16x} {rest}\n" for address, rest in frames)


def start(name="app", tid=100):
    return f"{name} {tid:7} {1.5:12.6f}: "


def sample(*frames, tail="", **task):
    return f"{start(**task)}{1:10} cycles: \n{chain(*frames)}{tail}\n"


def one_line(rest):
    return f"{start('a'.rjust(16))}{1:10} cycles:  {0x1200:16x} {rest}\n"


def lost_in(text):
    return json.loads(run("doctor", "--json", "--strict", "-", stdin=text).stdout)["lost"]["count"]


@pytest.mark.parametrize("header", [
    "app     100 [001]   573,125952:          1 cycles: ",
    "app     100 2026-01-31 09:43:32,016366   573,125952:          1 cycles: ",
    "     app     100   1   573.125952:          1 cycles: ",
    "     app     100/100      -1   573.125952:          1 cycles: ",
    "VM:  321 VCPU:001 app     100 [001]   573.125952:          1 cycles: ",
    "app\t100 [002] 573.125952:\t\t1 task-clock:u:",
    "app\t100/100 [4294967295] 573.125952: 1 cpu-cycles:",
])
def test_headers(header):
    text = f"{header}\n{chain(LEAF, MAIN)}\n"
    assert fold_cleanly(text * 2, "--thread", "100") == stacks("app;main;leaf 2")
    assert "573.125952" in run("dump", "-", stdin=text).stdout


@pytest.mark.parametrize("address, rest, label", [
    (0x7f0010, "libx.so[+1a2b] (/data/app/base.apk!/lib/arm64/libx.so)", "libx.so+0x1a2b"),
    (0x7f0010, "*libx.so[+1a2b] (/data/libx.so)", "libx.so+0x1a2b"),
    (0x7f0010, "[0x1a2b] (/data/libx.so)", "libx.so+0x1a2b"),
    (0x7f0010, "unknown[+7f0010] (unknown)", "[unknown]"),
    (0x7f0010, "unknown (unknown)", "[unknown]"),
    (0x7f0010, "unknown (/bin/app)", "app`unknown"),
    (0x7f0010, "[unknown] (//anon)", "anon`[anon]"),
    (0x7f0010, "a.B.run ([JIT app cache])", "[JIT app cache]`a.B.run_[j]"),
    (0x7f0010, "Map::operator[] (/bin/app)", "app`Map::operator[]"),
    (0x7f0010, "now+0x1 (/tmp/perf-vdso.so-Ab12Cd)", "[vdso]`now"),
    (0xc0100010, "[kernel.kallsyms][+c0100010] ([kernel.kallsyms])", "[kernel]_[k]"),
    (0xc0100010, "xmit [wlan] ([kernel.kallsyms])", "[wlan]`xmit_[k]"),
    (0xc0100010, "schedule+0x1 (/proc/kcore)", "[kernel]`schedule_[k]"),
    (0xc0100010, "start+0x1 ([kernel].init.text)", "[kernel]`start_[k]"),
])
def test_spellings_of_frames(address, rest, label):
    assert fold_cleanly(sample((address, rest)), "--modules", "--annotate") == {("app", label): 1}


def test_an_inlined_call_may_have_a_module_and_its_mark_before_its_source():
    text = sample((1, "in+0x1 (/bin/app) (inlined)\n  a.c:3"), (1, "main (/bin/app)\n  a.c:9"))
    assert fold_cleanly(text, "--lines", "--annotate") == stacks(
        "app;main (a.c:9);in (a.c:3)_[i] 1")


def test_the_kernels_context_marks_are_no_frames():
    nowhere = "[unknown] ([unknown])"
    text = sample((2**64 - 128, nowhere), SYSCALL, (2**64 - 512, nowhere), MAIN)
    assert fold_cleanly(text * 3) == stacks("app;main;do_syscall_64 3")


def test_old_simpleperf_has_a_tab_after_the_address():
    text = (f"shop\t41 [002] 5.001000:\t\t7 cpu-clock:\n{0xa1110:16x}\tresize (/l.so)\n"
            f"{2**64 - 2**20:16x}\tmain (/l.so)\n\ttracing data:\n\t\tfd : 3\n\n")
    assert fold_cleanly(text * 2) == stacks("shop;main;resize 14")


INSTRUCTIONS = ("\n\tadd+12:\n\t0000000000401130\tinsn: 55\n\tface:\ta.c:3\n"
                "\tffffffff81000010\tadd %eax, %ebx     \t# PRED 3 cycles [3]\n"
                "\tmismatch of LBR data and executable\n\t... not reaching sample ...\n")
BPF_OUTPUT = ("\n      BPF output: 0000: 52 61 69 73 65 20 61 20  Raise a \n"
              "                  0008: 42 50 46 00              BPF.\n"
              '      BPF string: "Raise a BPF"\n')


@pytest.mark.parametrize("tail", [
    INSTRUCTIONS, BPF_OUTPUT, "\t\tadd %eax, %ebx", " 4K 2M", f"{0x1234abcd:16x}",
    "f+0x1 (/a)/g+0x2 (/a)/P/-/-/0/COND/- ", " 0x10 (/a)/0x20 (/a)/P/-/-/0/COND/- ",
    " \t IPC: 0,50 (1/2) ", f"\n{start()}\tmetric:    0.50  insn per cycle",
])
def test_later_columns_are_no_frames(tail):
    assert fold_cleanly(sample(LEAF, MAIN, tail=tail) * 3) == stacks("app;main;leaf 3")
    assert fold_cleanly(one_line(LEAF[1] + tail) * 3) == stacks("a;leaf 3")
    if not tail.startswith("f+"):
        assert fold_cleanly(one_line("leaf" + tail.replace(" (/a)", "")) * 3) == stacks("a;leaf 3")


def test_a_name_that_runs_into_branches_is_refused():
    assert "-F +dso" in refusal(one_line("leaff+0x1/g+0x2/P/-/-/0/COND/- "))


def test_the_fields_of_a_tracepoint_are_no_frames():
    text = sample(LEAF, MAIN, tail="\ttracing data:\n\t\tfd : 3\n\t\tadded : f (x)\n")
    assert fold_cleanly(text * 3) == stacks("app;main;leaf 3")


def user_part(cookie, *frames, **task):
    return f"{start(**task)}DEFERRED CALLCHAIN [cookie: {cookie:x}]\n{chain(*frames)}\n"


def waiting(cookie, **task):
    return sample(SYSCALL, (cookie, "(cookie) ([unknown])"), **task)


@pytest.mark.parametrize("column", ["", r" +\d+\.\d+:", r" +10\d(?= )"])
def test_deferred_user_frames_join_the_samples_that_wait_for_them(column):
    other = {"name": "other", "tid": 101}
    text = (waiting(0xb00000006) * 3 + waiting(0xc00000001, **other) + sample(MAIN)
            + user_part(0xc00000001, MAIN, **other) + user_part(0xb00000006, LEAF, MAIN)
            + user_part(0xd00000001, MAIN) + waiting(0xe00000006))
    assert fold_cleanly(re.sub(column, "", text)) == stacks(
        "app;main;leaf;do_syscall_64 3", "other;main;do_syscall_64 1", "app;main 1",
        "app;[truncated];do_syscall_64 1")


def test_a_cookie_that_is_not_marked_is_refused():
    text = waiting(0xb00000006) + user_part(0xb00000006, MAIN)
    assert "cookie" in refusal(re.sub(r"(?m)^(\t *\w+) .*", r"\1", text))


@pytest.mark.parametrize("message, count", [
    (CHUNKS, 3), (SHARE, 3105), (SHARE.replace(".", ","), 3105), (CHUNKS + SHARE, 3105),
    (SHARE * 2, 3105), (SHARE + start() + "PERF_RECORD_LOST lost 3000\n", 3105),
    ("Warning:\n7 unprocessable samples recorded.\n", 7),
    ("simpleperf I cmd_record.cpp:798] Samples recorded: 9,000 (3 with truncated stacks). "
     "Samples lost: 1,024 (kernelspace: 1,000, userspace: 24).\n", 1024),
    ("[ perf record: Woken up 1 times to write data ]\n", 0),
])
def test_losses_count_wherever_they_stand(message, count):
    one = sample(LEAF, MAIN)
    for text in [message + one + one, one + message + one, one + one + message]:
        assert lost_in(text) == count
        assert fold_cleanly(text) == stacks("app;main;leaf 2")


@pytest.mark.parametrize("message", [
    CHUNKS + SHARE, "Failed to open /lib/x.so, continuing without symbols\n"])
@pytest.mark.parametrize("one", [sample(LEAF, MAIN), f"\n{chain(LEAF, MAIN)}\n"],
                         ids=["headers", "none"])
def test_a_message_may_cut_any_line(message, one):
    text = "".join(one[:at] + message + one[at:] for at in range(len(one)))
    assert fold_cleanly(one * 2 + text, "--from", "perf-script") == {
        ("app",) * one.startswith("app") + ("main", "leaf"): len(one) + 2}


def test_a_frame_that_was_cut_or_wrapped_is_no_name():
    whole = sample(LEAF, MAIN)
    found, messages = fold_damaged(whole + whole.replace("leaf+0x4 (/bin/app)", "leHello") * 2)
    assert found == stacks("app;main;leaf 1", "app;main;[unknown] 2")
    assert messages.count("cut or wrapped") == 2


def test_a_sentence_with_a_time_is_no_sample():
    sentence = "took 1.500000: too long\n"
    found, messages = fold_damaged(sentence + sample(MAIN) + sentence + sample(MAIN))
    assert found == stacks("app;main 2")
    assert "took" in messages


def bare(*frames):
    return f"\n{chain(*frames)}\n"


def test_with_no_headers_blank_lines_count_the_empty_chains():
    text = bare() + bare(LEAF, MAIN) + bare() * 2 + bare(MAIN) + bare()
    assert fold_cleanly(text) == stacks("[no stack] 4", "main;leaf 1", "main 1")
    assert fold_cleanly((chain(LEAF, MAIN) + "\n") * 3) == stacks("main;leaf 3")
    done = run("fold", "-", stdin=bare(LEAF, MAIN) * 2 + "\n\n")
    assert (done.stdout, "left out" in done.stderr) == ("main;leaf 2\n", True)


def test_with_no_headers_a_stray_blank_line_is_refused():
    split = f"\n{chain(LEAF)}\n{chain(MAIN)}\n"
    for text in [bare(LEAF, MAIN) * 2 + split, split + bare(LEAF, MAIN)]:
        assert "only blank lines" in refusal(text)


def test_empty_chains_at_the_start_are_told_from_a_title():
    text = f"My profile\n\nidle \n\napp \n{chain(MAIN)}\n"
    assert fold_cleanly(text) == stacks("idle;[no stack] 1", "app;main 1")
    assert "title or a sample" in fold_damaged(text.replace(" \n", "\n"), "--from",
                                               "perf-script")[1]


def test_a_number_ends_a_name_where_there_is_no_thread_id():
    def listing(*names):
        return "".join(f"{name} [001] \n{chain(MAIN)}\n" for name in names)

    assert fold_cleanly(listing("worker 2", "app", "job 12345")) == stacks(
        "worker 2;main 1", "app;main 1", "job 12345;main 1")
    assert "ends of thread names" in refusal(listing("job 12345", "app"))


def test_a_colon_ends_a_name_where_there_is_no_event():
    def listing(*names):
        return "".join(f"{name} \n{chain(MAIN)}\n" for name in names)

    assert fold_cleanly(listing("app", "sshd:")) == stacks("app;main 1", "sshd:;main 1")
    assert "events or thread names" in refusal(listing("sshd:", "app"))


REPORTED_SAMPLE = """sample:
  event_type: cpu-clock:u
  time: 5001000000
  event_count: 250000
  thread_id: 41
  thread_name: Render: 2
  vaddr_in_file: 1a2b
  file: /data/libshop.so
  symbol: *libshop.so[+1a2b]
  callchain:
    vaddr_in_file: 2000
    file: /data/libshop.so
    symbol: unknown
    vaddr_in_file: 7f0010
    file: [JIT app cache]
    symbol: Cart.total
    execution_type: jit_jvm_method
"""


def test_simpleperf_report_sample():
    text = ("meta_info:\n  trace_offcpu: false\n  event_type: cpu-clock:u\n" + REPORTED_SAMPLE * 2
            + "lost_situation:\n  sample_count: 2\n  lost_count: 9\n")
    assert fold_cleanly(text, "--annotate", "--thread", "41") == stacks(
        "Render: 2;Cart.total_[j];libshop.so+0x2000;libshop.so+0x1a2b 500000")
    assert lost_in(text) == 9
    found, _ = fold_damaged(REPORTED_SAMPLE[:REPORTED_SAMPLE.index("total")])
    assert found == stacks("Render: 2;[truncated];libshop.so+0x2000;libshop.so+0x1a2b 250000")


@pytest.mark.parametrize("paste", [
    lambda line: "    " + line, lambda line: "\t" + line, lambda line: "    " + line.expandtabs(),
    lambda line: "2026-03-01T10:00:00.1234567Z " + line, lambda line: "> " + line, str.strip,
    lambda line: re.sub(r"\s+", " ", line),
], ids=["blanks", "tab", "expanded", "log", "quoted", "stripped", "squeezed"])
def test_pasted_listings_keep_their_source_lines(paste):
    def fold_pasted(text):
        return fold_cleanly("".join(paste(line) + "\n" for line in text.splitlines()), "--lines")

    chained = sample(SYSCALL, (1, "in+0x1\n  a.c:3 (inlined)"), (1, "main (/bin/app)\n  a.c:9"))
    assert fold_pasted(chained * 3) == stacks("app;main (a.c:9);in (a.c:3);do_syscall_64 3")
    assert fold_pasted((one_line(LEAF[1]) + "  a.c:4\n") * 3) == stacks("a;leaf (a.c:4) 3")
