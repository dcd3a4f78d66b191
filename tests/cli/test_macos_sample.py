"""Reading reports of the macOS sample tool, and the stand-in for stackcollapse-sample.py."""

import gzip
import re

import pytest
from support import TRACESYM, public_data, run
from support.text import fold_cleanly, fold_damaged, stacks

MAIN = "Thread_1   DispatchQueue_1: com.apple.main-thread  (serial)"
TREE = f"""\
    10 {MAIN}
    + 10 main  (in app) + 41  [0x100001029]  main.c:7
    +   4 work  (in app) + 8  [0x100002008]
    +   ! 3 ???  (in libz.dylib)  load address 0x10cd17000 + 0x3e30  [0x10cd1ae30]
    +   2 work  (in app) + 46,0,...  [0x10000202e,0x100002000,...]
    +   2 ???  (in libz.dylib)  load address 0x10cd17000 + 0x3f00  [0x10cd1af00]
    +   1 ???  (in <unknown binary>)  [0x344e2239cf47]
    10 Thread_2: JS Helper
    + 9 __psynch_cvwait  (in libsystem_kernel.dylib) + 10  [0x7fff70f40f7a]
    + 1 read  (in My App (GPU)) + 1  [0x100003001]
    10 Thread_3
"""


def report(tree):
    return f"""\
Analysis of sampling app (pid 42) every 1 millisecond
Process:         app [42]
----

Call graph:
{tree}
Total number in stack (recursive counted multiple, when >=5):
        6       work  (in app) + 8  [0x100002008]

Sort by top of stack, same collapsed (when >= 5):
        __psynch_cvwait  (in libsystem_kernel.dylib)        9
"""


def collapse(text, **options):
    return run("compat", "stackcollapse-sample", "-", stdin=text, **options)


def test_counts_are_self_counts():
    assert fold_cleanly(report(TREE)) == stacks(
        f"{MAIN};main 1", f"{MAIN};main;work 3", f"{MAIN};main;work;libz.dylib+0x3e30 3",
        f"{MAIN};main;libz.dylib+0x3f00 2", f"{MAIN};main;0x344e2239cf47 1",
        "Thread_2: JS Helper;__psynch_cvwait 9", "Thread_2: JS Helper;read 1",
        "Thread_3;[no stack] 10")


def test_no_idle_drops_only_waits_in_the_kernel_and_says_how_many():
    done = run("fold", "--no-idle", "--modules", "--thread", "2", stdin=report(TREE))
    assert done.stdout == "Thread_2: JS Helper;My App (GPU)`read 1\n"
    assert "left out 9 samples" in done.stderr


def test_lines_and_process_are_kept():
    assert fold_cleanly(report(TREE), "--lines", "--pid", "42")[MAIN, "main (main.c:7)"] == 1


@pytest.mark.parametrize("name", [
    "operator<", "std::ostream::operator<<(unsigned long)", "+[Class(Category) with:and:]",
    "closure #1 in Foo.(bar in _0A1B)()", "(anonymous namespace)::f()", "2to3", "a (in b) c",
])
@pytest.mark.parametrize("tail", ["  (in app) + 1  [0x1001]", " (in app) (main.m:39) [0x1001]"])
def test_names_may_hold_any_bracket(name, tail):
    text = report(f"    5 Thread_1\n      5 {name}{tail}\n")
    assert fold_cleanly(text, "--full-names") == {("Thread_1", name): 5}


def test_a_gap_in_depth_becomes_unknown_frames():
    tree = "    5 Thread_1\n      5 a  (in x)\n            3 d  (in x)\n        1 b  (in x)\n"
    assert fold_cleanly(report(tree)) == stacks(
        "Thread_1;a 1", "Thread_1;a;[unknown];[unknown];d 3", "Thread_1;a;b 1")


def test_any_depth():
    tree = "".join(f"{'  ' * (level + 3)}1 f  (in x) + 1  [0x1]\n" for level in range(3000))
    assert fold_cleanly(report("    1 Thread_1\n" + tree)) == {("Thread_1",) + ("f",) * 3000: 1}


def test_callees_cannot_add_to_the_total():
    found, messages = fold_damaged(report("    5 Thread_1\n      4 a  (in x)\n      4 b  (in x)\n"))
    assert found == stacks("Thread_1;a 4", "Thread_1;b 1")
    assert "line 8: the count is more than its caller has left" in messages


def test_the_callees_of_a_bad_line_are_not_given_to_its_sibling():
    tree = "    5 Thread_1\n      3 a  (in x)\n      b  (in x)\n        2 c  (in x)\n"
    found, messages = fold_damaged(report(tree))
    assert found == stacks("Thread_1;a 3", "Thread_1;[unknown];c 2")
    assert "line 8" in messages


def test_a_name_that_is_cut_off_is_not_shown():
    text = report(TREE)
    found, messages = fold_damaged(text[:text.index("work") + 2])
    assert found == {(MAIN, "main"): 10}
    assert "ends inside its call graph" in messages


def test_reports_in_one_file_add_up():
    assert sum(fold_cleanly(report(TREE) * 2).values()) == 60


def test_adapter_prints_every_node_in_order():
    tree = ("    3 Thread_1\n    + 3 f(unsigned long)  (in x) + 1  [0x1]\n"
            "    +   1 a;b  (in x) + 1  [0x2]\n    +   1 a;b  (in x) + 2  [0x3]\n"
            "    2 Thread_2: JS Helper\n          2 operator<  (in x) + 1  [0x4]\n")
    assert collapse(report(tree)).stdout.splitlines() == [
        "Thread_1 0",
        "Thread_1;f(unsigned long) 1",
        "Thread_1;f(unsigned long);a:b 1",
        "Thread_1;f(unsigned long);a:b 1",
        "Thread_2: JS Helper 0",
        "Thread_2: JS Helper;[unknown] 0",
        "Thread_2: JS Helper;[unknown];[unknown] 0",
        "Thread_2: JS Helper;[unknown];[unknown];operator< 2",
    ]


def test_adapter_keeps_the_last_word_of_a_file_with_no_newline():
    text = "Call graph:\n    2 Thread_1\n      2 two words"
    assert collapse(text).stdout == "Thread_1 0\nThread_1;two words 2\n"


def test_adapter_keeps_the_exit_codes(tmp_path):
    assert collapse("no report\n").stdout == ""
    link = tmp_path / "stackcollapse-sample.py"
    link.symlink_to(TRACESYM)
    assert "usage" in run(program=link, status=1).stderr
    assert "missing.txt" in run(tmp_path / "missing.txt", program=link, status=1).stderr


@pytest.mark.parametrize("name", [
    "inferno/sample", "inferno/large", "macsymbolicator/macos-10.15-multithread",
    "macsymbolicator/macos-10.15-singlethread", "phosphene/macos-26.5.1-arm64-excerpt",
])
def test_adapter_agrees_with_the_script_where_that_is_right(name):
    path = public_data(f"macos-sample/{name}.txt")
    recorded, = path.parent.glob(f"{path.stem}.stackcollapse-py.out*")
    theirs = (gzip.open if recorded.suffix == ".gz" else open)(recorded, "rt").read().splitlines()
    ours = run("compat", "stackcollapse-sample", path).stdout.splitlines()
    assert len(ours) == len(theirs)
    for our_line, their_line in zip(ours, theirs):
        (our_stack, our_count), (stack, count) = our_line.rsplit(" ", 1), their_line.rsplit(" ", 1)
        assert (our_count, our_stack.count(";")) == (count, stack.count(";"))
        # The script spoils thread names, unnamed frames, and names with an unpaired "<".
        our_leaf, leaf = our_stack.rpartition(";")[2], stack.rpartition(";")[2]
        if ";" in stack and leaf != "???" and not re.search("operator ?(<|>|->)", our_leaf):
            assert our_leaf.replace(" ", "") == leaf
