"""Reading folded stacks."""

import pytest
from support import run
from support.text import fold_cleanly, fold_damaged, refusal, stacks


def test_equal_stacks_add_up_and_names_stay_as_they_are():
    stack = "main;_Z3fooi;bar(int, char) const"
    text = f"{stack} 2\nmain;worker 7 1\n{stack} 3\n"
    assert fold_cleanly(text) == stacks(f"{stack} 5", "main;worker 7 1")


@pytest.mark.parametrize("values, total", [
    (["0.1", "0.2"], "0.3"),
    (["1", "2.5", ".25", "20."], "23.75"),
    (["14.2343983248722834234"], "14.234398"),
    (["0.9999996"], "1"),
    (["1.5e+06", "25E-2"], "1500000.25"),
    (["9007199254740993.0"], "9007199254740993"),
    (["18446744073709551614", "1"], "18446744073709551615"),
])
def test_values_are_added_exactly(values, total):
    text = "".join(f"a;b {value}\n" for value in values)
    assert run("fold", "--strict", stdin=text).stdout == f"a;b {total}\n"


def test_total_past_64_bits_is_refused_at_its_line():
    assert "line 2" in refusal("a;b 18446744073709551615\na;c 1\n")


@pytest.mark.parametrize("value", ["", "-3", "1,5", "nan", "18446744073709551616", "1e99", "0x10"])
def test_bad_value_is_reported_with_its_line(value):
    found, messages = fold_damaged(f"a;b 1\n\na;c {value}\na;d 2\n")
    assert found == stacks("a;b 1", "a;d 2")
    assert "line 3" in messages


def test_reports_of_bad_lines_are_capped_and_counted():
    _, messages = fold_damaged("a;b 1\n" * 100 + "a;\x1b[31m\n" * 40)
    assert messages.count(": line ") == 5
    assert "40 bad lines" in messages
    assert "\x1b" not in messages


def test_what_fold_writes_reads_back_the_same():
    text = ("[truncated];deep 1\n"
            "app;[truncated];deep;deeper 2\n"
            "app;[unknown];main;helper_[i];read;vfs_read_[k] 3.5\n"
            "app;main;Lcom/a:::run_[j] 4\n"
            "idle;[no stack] 5\n")
    done = run("fold", "--annotate", "--strict", stdin=text)
    assert done.stdout == text
    assert ("app", "[unknown]", "main", "helper", "read", "vfs_read") in fold_cleanly(text)


def test_two_columns_of_values_are_refused():
    assert "two values" in refusal("a;b 1 2\na;c 0 4\n")


def test_a_tab_shows_that_a_number_belongs_to_the_name():
    assert fold_cleanly("a;job 1\t2\na;job 2\t4\n") == stacks("a;job 1 2", "a;job 2 4")


def test_stacks_of_one_frame_are_detected():
    assert fold_cleanly("main 3\nidle 4\n") == stacks("main 3", "idle 4")


def test_a_stack_longer_than_the_probe_is_detected():
    frames = tuple(f"frame{i % 100}" for i in range(60000))
    assert fold_cleanly(";".join(frames) + " 1\n") == {frames: 1}


@pytest.mark.parametrize("message", [
    "Process exited with code 1", "Samples: 3", "Total 3", "Build failed; exit code 2",
    "12:00:01 retries 5", "Profile of March 2026",
])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_message_that_ends_in_a_number_is_reported(message, place):
    lines = ["a;b 2", "a;c 1"]
    found, messages = fold_damaged("\n".join([*lines[:place], message, *lines[place:], ""]))
    assert found == stacks(*lines)
    assert f"line {place + 1}: this looks like a message" in messages


@pytest.mark.parametrize("lines", [
    ["Web Content 5", "a;b 1", "Web Content;paint 2"],
    ["a;b 1", "operator new(unsigned long) 5", "main (app.py:3) 2", "virtual thunk to A::f 1"],
    ["Web Content 5", "GC Thread 2"],
], ids=["a known root", "code", "flat"])
def test_a_lone_name_may_have_blanks(lines):
    assert fold_cleanly("\n".join(lines), "--from", "folded") == stacks(*lines)


def test_a_semicolon_shows_that_words_are_a_stack():
    assert fold_cleanly("a;b 1\nWeb Content; 5\n") == stacks("a;b 1", "Web Content 5")


@pytest.mark.parametrize("value", ["1 500", "12 000 050", "1\xa0500", "1 500.5"])
def test_a_blank_between_digits_is_reported(value):
    found, messages = fold_damaged(f"a;b {value}\na;c 20\n")
    assert found == stacks("a;c 20")
    assert "line 1: the value may have a blank" in messages


@pytest.mark.parametrize("other", ["a;c 2000", "a;job 2 30", "a;job 1;f 3"])
def test_other_lines_show_that_a_number_belongs_to_the_name(other):
    lines = ["a;job 1 500", "a;d 1", other]
    assert fold_cleanly("\n".join(lines)) == stacks(*lines)


def test_a_prefix_of_unknown_form_is_not_a_frame():
    assert "prefix" in refusal("<6>03/01@10:00:00 host a;b 2\n<6>03/01@10:00:01 host a;c 1\n")


def test_marks_of_async_profiler():
    text = "[main tid=7];A.run_[0];A.warm_[1];A.hot_[j];A.get_[i];read;vfs_read_[k] 3\n"
    assert fold_cleanly(text, "--annotate") == stacks(
        "[main tid=7];A.run;A.warm_[j];A.hot_[j];A.get_[i];read;vfs_read_[k] 3")


def test_marks_of_bcc():
    text = "^Cb'dd';b'main';-;vfs_read 3\ndd;[Missed User Stack];-;schedule 2\n"
    assert fold_cleanly(text) == stacks("dd;main;vfs_read 3", "dd;[truncated];schedule 2")
