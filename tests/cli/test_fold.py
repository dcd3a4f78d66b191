import random

import pytest

from support import fold, run
from support.perfdata import Event, PerfData
from support.pprof import encode
from support.profiles import DEMO, folded_text, merged, random_stacks, server

# Some are the start of others, followed by bytes on both sides of ";".
NAMES = ["a", "a b", "a.b", "a1", "a:", "a<b>", "a_", "ab", "B", "é", "~"]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return server(tmp_path_factory.mktemp("fold"))


def test_threads_of_one_name_merge_and_inlined_calls_are_frames(profile):
    assert run("fold", profile).stdout == ("app;main;parse 5000000\n"
                                           "app;main;read;sys_read 3000000\n"
                                           "db;main;parse;read 2000000\n")


@pytest.mark.parametrize("option, expected", [
    ("--annotate", ["app;main;parse_[i]", "app;main;read;sys_read_[k]", "db;main;parse_[i];read"]),
    ("--modules", ["app;app`main;app`parse", "app;app`main;libc.so.6`read;[kernel]`sys_read",
                   "db;app`main;app`parse;libc.so.6`read"]),
    ("--lines", ["app;main (app.c:10);read;sys_read", "app;main (app.c:20);parse (parse.h:7)",
                 "db;main (app.c:20);parse (parse.h:7);read"]),
])
def test_options_change_the_labels(profile, option, expected):
    assert [";".join(frames) for frames in fold(option, profile)] == expected


def test_a_stand_in_does_not_repeat_its_module():
    frames = {frame for stack in fold("--modules", *DEMO) for frame in stack}
    assert {"app`main", "libwork.so`work_inner"} <= frames
    assert not [frame for frame in frames if "`" in frame and "+0x" in frame]


def test_separators_in_names_add_no_frame_and_no_line():
    names = [r"a;b", r"a:b", r"two\nlines 9", r"\033[2J", r"\377"]
    text = 'sample_type { type: "n" unit: "count" }' + "".join(
        f'function {{ id: {n} name: "{name}" }} location {{ id: {n} line {{ function_id: {n} }} }}'
        f"sample {{ location_id: {n} value: {n} }}" for n, name in enumerate(names, 1))
    assert run("fold", stdin=encode(text)).stdout.splitlines() == [
        r"\x1b[2J 4", r"\xff 5", "a:b 3", r"two\x0alines 9 3"]


def test_a_sample_without_frames_is_kept():
    text = """sample_type { type: "n" unit: "count" }
              sample { value: 2 }  sample { value: 3 label { key: "thread" str: "t" } }"""
    assert fold(stdin=encode(text)) == {("[no stack]",): 2, ("t", "[no stack]"): 3}


def test_fractions_are_added_exactly():
    assert run("fold", stdin="a 0.1\nb 2\na 0.2\nc 0.000001\n").stdout == "a 0.3\nb 2\nc 0.000001\n"


def test_each_event_gets_a_root(tmp_path):
    data = PerfData(Event("cpu-clock"), Event("page-faults", config=2))
    data.comm(10, "app")
    data.sample(10, user=[0x1000], period=5)
    data.sample(10, user=[0x1000], period=7, event=1)
    data.write(tmp_path / "perf.data")
    assert fold("--event", "all", tmp_path / "perf.data") == {
        ("cpu-clock", "app", "[unknown]"): 5, ("page-faults", "app", "[unknown]"): 7}


def test_events_of_one_name_and_two_units_stay_apart():
    text = """sample_type { type: "io" unit: "bytes" }  sample_type { type: "io" unit: "seconds" }
              sample { value: [2, 3] }"""
    assert fold("--event", "all", stdin=encode(text)) == {
        ("io", "[no stack]"): 3, ("io (bytes)", "[no stack]"): 2}


def test_a_very_deep_stack_is_written():
    deep = ";".join(["f"] * 200_000)
    text = f"{deep} 1\n{deep};g 2\n"
    assert run("fold", stdin=text).stdout == text


@pytest.mark.parametrize("seed", range(5))
def test_output_is_merged_and_sorted_and_reads_back_unchanged(seed):
    stacks = random_stacks(random.Random(seed), 2000, NAMES)
    expected = sorted(merged(stacks).items(), key=lambda item: ";".join(item[0]).encode())
    once = run("fold", stdin=folded_text(stacks)).stdout
    assert once == folded_text(expected)
    assert run("fold", stdin=once).stdout == once


@pytest.mark.parametrize("seed", range(3))
def test_merging_parts_in_any_order_and_form_gives_the_whole(tmp_path, seed):
    rng = random.Random(seed)
    stacks = random_stacks(rng, 400, NAMES)
    parts = [tmp_path / f"{n}.folded" for n in range(4)]
    for n, part in enumerate(parts):
        part.write_text(folded_text(stacks[n::4]))
    run("export", parts[0], "-o", tmp_path / "0.pb.gz")
    parts[0] = tmp_path / "0.pb.gz"

    outputs = {run("fold", *rng.sample(parts, 4)).stdout for _ in range(4)}
    assert len(outputs) == 1
    assert fold(stdin=outputs.pop()) == merged(stacks)


def test_a_failed_run_leaves_the_old_output(tmp_path):
    output = tmp_path / "out.folded"
    run("fold", "-o", output, stdin="a 1\n")
    run("fold", "-o", output, "--focus", "b", stdin="a 2\n", status=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("out.folded", "a 1\n")]


@pytest.mark.threads
@pytest.mark.parametrize("jobs", [1, 4])
def test_enough_stacks_for_several_threads_are_merged_and_sorted(jobs):
    stacks = [(("main",) * 20 + frames, value)
              for frames, value in random_stacks(random.Random(5), 25_000, NAMES)]
    expected = sorted(merged(stacks).items(), key=lambda stack: ";".join(stack[0]).encode())
    assert len(expected) > 2 * 8192
    assert run("fold", "--jobs", jobs, stdin=folded_text(stacks)).stdout == folded_text(expected)
