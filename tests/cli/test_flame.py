"""The flame command, and its SVG as a static picture."""

import collections
import random

import pytest

from support import RECORDED, SYSROOT, fold, run
from support.flame import (AFTER, BEFORE, MARKUP_NAMES, NEEDLES, PERF_SCRIPT, perf_script,
                           read_boxes, read_notes)

SIMPLE = "main;parse;lex 30\nmain;parse 10\nmain;emit 50\nmain 10\n"
MARGINS = 28


def svg(text, *options):
    return run("flame", "--to", "svg", "-o", "-", *options, stdin=text, text=False).stdout


def boxes(text, *options):
    return read_boxes(svg(text, *options))


def by_name(text, *options):
    return {box.name: box for box in boxes(text, *options)}


def spans(drawn):
    """(name, start, width) for each box, in percent of the root's width."""
    root = drawn[0]
    return [(box.name, round(100 * (box.x - root.x) / root.width, 3),
             round(100 * box.width / root.width, 3)) for box in drawn]


def test_frames_are_sorted_by_name_and_as_wide_as_their_totals():
    drawn = boxes(SIMPLE)
    assert spans(drawn) == [("all", 0, 100), ("main", 0, 100), ("emit", 10, 50),
                            ("parse", 60, 40), ("lex", 70, 30)]
    assert drawn[3].caption == "40 samples, 40.00%; self 10 samples"
    assert drawn[0].y > drawn[1].y > drawn[2].y


def test_a_random_tree_has_one_box_for_each_prefix():
    chance = random.Random(1)
    stacks = {tuple(chance.choices(["a", "a b", "ab", "b"], k=chance.randint(1, 6))):
              chance.randint(1, 2**50) for _ in range(300)}
    totals = collections.Counter()
    for stack, weight in stacks.items():
        for depth in range(len(stack) + 1):
            totals[stack[:depth]] += weight

    drawn = boxes("".join(f"{';'.join(s)} {w}\n" for s, w in stacks.items()), "--min-width", 0)
    expected = sorted(totals, key=lambda stack: (len(stack), stack))
    assert [box.name for box in drawn[1:]] == [stack[-1] for stack in expected[1:]]
    assert [box.width for box in drawn] == pytest.approx(
        [totals[stack] / totals[()] * drawn[0].width for stack in expected], abs=2e-5)


def test_a_recording_shows_its_known_call_tree(tmp_path):
    source = [RECORDED / "perf" / "pie.perf.data", "--sysroot", SYSROOT, "--weight", "samples"]
    run("flame", *source, "-o", tmp_path / "cpu.svg")
    drawn = read_boxes((tmp_path / "cpu.svg").read_bytes())
    main, fct_a, fct_b = (next(box for box in drawn if box.name == name)
                          for name in ("main", "fct_a", "fct_b"))
    assert (fct_a.depth, fct_b.depth) == (main.depth + 1, main.depth + 2)
    assert main.x <= fct_a.x <= fct_b.x < main.x + main.width
    assert drawn[0].caption == f"{sum(fold(*source).values())} samples, 100.00%"


def test_thin_frames_are_left_out_and_still_count():
    drawn = by_name(NEEDLES)
    assert set(drawn) == {"all", "main", "huge"}
    assert drawn["huge"].width / drawn["main"].width == pytest.approx(0.997)


@pytest.mark.parametrize("limit, thinnest", [
    ("300", "lex"), ("301", "parse"), ("40%", "parse"), ("41%", "emit"), ("5000", "all")])
def test_min_width(limit, thinnest):
    drawn = boxes(SIMPLE, "--width", 1000 + MARGINS, "--min-width", limit)
    assert drawn[0].width == 1000
    assert min(drawn, key=lambda box: box.width).name == thinnest


def test_inverted_merges_from_the_innermost_frame():
    drawn = boxes("a;x 10\nb;x 20\nb 70\n", "--inverted")
    assert spans(drawn) == [("all", 0, 100), ("b", 0, 70), ("x", 70, 30),
                            ("a", 70, 10), ("b", 80, 20)]
    assert [box.caption for box in drawn[2:4]] == ["30 samples, 30.00%; self 30 samples",
                                                   "10 samples, 10.00%"]
    assert drawn[0].y < drawn[1].y


def test_icicle_only_turns_the_graph_over():
    drawn = boxes(SIMPLE, "--icicle")
    assert spans(drawn) == spans(boxes(SIMPLE))
    assert drawn[0].y < drawn[1].y


def test_a_chart_keeps_each_thread_in_time_order():
    drawn = boxes(PERF_SCRIPT, "--chart")
    assert spans([box for box in drawn if box.depth != 2]) == [
        ("all", 0, 100), ("app", 0, 60), ("worker", 60, 30), ("worker", 90, 10),
        ("parse", 0, 10), ("emit", 10, 20), ("parse", 30, 30), ("hash", 60, 30), ("hash", 90, 10)]
    assert drawn[-1].caption.endswith("starts at 3.00 ms on thread 12")


def test_a_chart_counts_time_from_the_start_of_the_recording():
    text = perf_script([(0, 1, 1, "a"), (1.85, 2, 1, "b"), (1234.567, 2, 1, "c")])
    for choice in ["--thread", 2], ["--time", "+1,"]:
        drawn = by_name(text, "--chart", *choice)
        assert "at 1.850 s" in drawn["b"].caption and "at 1234.567 s" in drawn["c"].caption
    assert read_notes(svg(text, "--chart", "--merge-threads"))[1].endswith(
        "all samples in time order")


def test_a_chart_sorts_samples_that_are_out_of_order():
    backwards = "\n\n".join(reversed(PERF_SCRIPT.split("\n\n")[:5])) + "\n"
    leaves = [box for box in boxes(backwards, "--chart", "--thread", "app") if box.depth == 3]
    assert [box.caption.split()[0] for box in leaves] == ["100", "200", "300"]


def test_a_chart_without_times_says_so():
    done = run("flame", "--chart", "--to", "svg", "-o", "-", stdin="m;b 1\nm;a 1\nm;b 2\n")
    assert "no times" in done.stderr and "no times" in read_notes(done.stdout)[1]
    assert spans(read_boxes(done.stdout))[2:] == [("b", 0, 25), ("a", 25, 25), ("b", 50, 50)]


def test_unlike_events_stand_side_by_side():
    drawn = boxes(PERF_SCRIPT, "--event", "all")
    cycles, faults = drawn[:2]
    assert (cycles.name, faults.name) == ("cycles", "faults")
    assert cycles.width == pytest.approx(faults.width) and cycles.x + cycles.width < faults.x
    assert [box.caption.split(";")[0] for box in drawn if box.name == "emit"] == [
        "200 events, 20.00%", "3 events, 75.00%"]


def test_kinds_have_their_own_colours_and_a_legend():
    picture = svg("[truncated];f;f_[i];f_[j];f_[k];[unknown] 1\n")
    drawn = read_boxes(picture)[1:]
    kinds = ["truncated", "user", "inlined", "jit", "kernel", "unnamed"]
    assert [box.kind for box in drawn] == kinds
    assert len({box.fill for box in drawn}) == len(kinds)
    assert set(kinds) <= {note.lower() for note in read_notes(picture)}


def test_a_function_keeps_its_colour():
    first, second = by_name(SIMPLE), by_name("other;lex;parse 3\n")
    assert first["lex"].fill == second["lex"].fill != second["parse"].fill == first["parse"].fill


def test_any_name_is_valid_xml():
    names = {b"bell\x07": "bell\\x07", b"bad\xff\xc3": "bad\\xff\\xc3",
             "no\uffff".encode(): "no\ufffd", **{name.encode(): name for name in MARKUP_NAMES}}
    picture = svg(b"main;" + b";".join(names) + b" 1\n", "--title", "<a> & \x1b")
    assert [box.name for box in read_boxes(picture)[2:]] == list(names.values())
    assert read_notes(picture)[0] == "<a> & \\x1b"


@pytest.mark.parametrize("name, label", [
    ("ten_letter", "ten_letter"),
    ("eleven_long", "eleven_lo…"),
    ("é" * 20, "é" * 9 + "…"),
    ("日本語の関数名", "日本語の…"),
    ("&" * 20, "&" * 9 + "…"),
    ("outer::In::go", "…In::go"),
    ("io/netty/Loop.run", "…Loop.run"),
    ("sort<a::b, c::d>", "sort<a::b…"),
    ("ns::a_long_method", "…a_long_m…"),
])
def test_labels_are_cut_between_characters(name, label):
    drawn = by_name(f"main;{name} 76\nmain 924\n", "--width", 1000 + MARGINS)
    assert drawn[name].label == label


def test_a_long_qualifier_is_cut_where_there_is_room_for_a_part():
    name = "<Terminal<Output> as Create>::new"
    drawn = by_name(f"main;{name} 140\nmain 860\n", "--width", 1000 + MARGINS)
    assert drawn[name].label == "<Terminal<Output…new"


def test_a_very_deep_stack():
    depth = 50_000
    assert svg("f;" * depth + "leaf 1\n").count(b"<title>f (") == depth


def test_fractions_keep_their_value():
    assert by_name("m;a 0.25\nm;b 0.75\n")["a"].caption.startswith("0.25 samples, 25.00%")


def test_the_default_is_flame_html_and_it_says_so(tmp_path):
    assert "flame.html" in run("flame", stdin=SIMPLE, cwd=tmp_path).stderr
    assert (tmp_path / "flame.html").read_text().startswith("<!doctype html>")
    assert run("flame", "-o", "x.SVG", stdin=SIMPLE, cwd=tmp_path).stderr == ""
    assert read_boxes((tmp_path / "x.SVG").read_bytes())


@pytest.mark.parametrize("kind", ["html", "svg"])
def test_the_same_bytes_for_any_jobs(kind):
    command = ["flame", RECORDED / "perf" / "multi.perf.data", "--sysroot", SYSROOT, "--to", kind,
               "-o", "-"]
    assert run(*command, "--jobs", 1).stdout == run(*command, "--jobs", 4).stdout


def test_a_page_holds_nothing_of_threads_that_were_not_chosen():
    page = run("flame", "--thread", "app", "-o", "-", stdin=PERF_SCRIPT).stdout
    assert '"parse"' in page and '"worker"' not in page and '"hash"' not in page


@pytest.mark.parametrize("text, options, cause", [
    ("app 1 1.000000: 0 cycles:\n\t1000 main+0x1 (/bin/app)\n", [], "above zero"),
    (SIMPLE, ["--focus", "nothing"], "--focus"),
    (SIMPLE, ["-o", "x.png"], "neither .html nor .svg"),
    (SIMPLE, ["--source", "-o", "x.svg"], "for the HTML page"),
    (SIMPLE, ["--width", "3"], "--width"),
    (SIMPLE, ["--min-width", "wide"], "--min-width"),
    (SIMPLE, ["--chart", "--inverted"], "cannot be inverted"),
])
def test_a_failure_gives_its_cause_and_no_picture(tmp_path, text, options, cause):
    assert cause in run("flame", *options, stdin=text, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def diff_svg(folder, *options, before=BEFORE, after=AFTER):
    (folder / "before").write_text(before)
    (folder / "after").write_text(after)
    run("diff", folder / "before", folder / "after", "-o", folder / "diff.svg", *options)
    return (folder / "diff.svg").read_bytes()


def test_a_diff_shows_growth_and_what_is_gone(tmp_path):
    sides = {"before": BEFORE.replace("\n", "00\n"), "after": AFTER.replace("\n", "00\n")}
    drawn = {box.name: box for box in read_boxes(diff_svg(tmp_path, **sides))}
    assert drawn["p"].caption == "4500 → 6000 samples, +1500, +33.3%; self 0 → 0 samples"
    assert drawn["gone"].caption == "500 → 0 samples, -500, gone; self 500 → 0 samples, -500, gone"
    assert drawn["fresh"].caption.startswith("0 → 600 samples, +600, new")
    assert drawn["gone"].width / drawn["p"].width == pytest.approx(5 / 105)
    assert {name for name, box in drawn.items() if "hatch" in box.fill} == {"gone", "fresh"}

    def warmth(name):
        red, _, blue = bytes.fromhex(drawn[name].fill[1:])
        return red - blue
    assert warmth("b") < -50 < warmth("same") < 50 < warmth("p") < warmth("a")


def test_a_diff_states_its_scaling(tmp_path):
    picture = diff_svg(tmp_path, "--normalize", before="p;a .5\np;b 1.5\n", after="p;a 3\np;b 3\n")
    assert read_notes(picture)[0] == "before → after"
    assert "before is scaled by 3" in read_notes(picture)[1]
    assert read_boxes(picture)[2].caption.startswith("1.5 → 3 samples, +1.5, +100.0%")


def test_a_diff_matches_frames_across_builds(tmp_path):
    picture = diff_svg(tmp_path, before="p;f.isra.0;g 2\n", after="p;f;g_[i] 3\n")
    assert [box.name for box in read_boxes(picture)] == ["all", "p", "f", "g"]


def test_a_diff_joins_threads_that_were_renamed(tmp_path):
    before = perf_script([(0, 1, 10, "slow"), (1, 1, 10, "same")], "prog-old")
    after = perf_script([(0, 1, 30, "slow"), (1, 1, 10, "same")], "prog-new")
    helper = perf_script([(2, 2, 5, "help")], "helper")
    drawn = read_boxes(diff_svg(tmp_path, before=before + helper, after=after + helper))
    assert [box.name for box in drawn if box.depth == 1] == ["helper", "prog-old → prog-new"]
    [slow] = [box for box in drawn if box.name == "slow"]
    assert slow.caption.startswith("10 → 30 events")

    drawn = read_boxes(diff_svg(tmp_path, before=before, after=before + helper))
    assert [box.name for box in drawn if ", new" in box.caption] == ["helper", "help"]


def test_a_function_on_a_new_path_is_not_new(tmp_path):
    drawn = read_boxes(diff_svg(tmp_path, before="a;f 500\nb 500\n", after="a 900\nb;f 900\n"))
    assert not [box for box in drawn
                if "hatch" in box.fill or "new" in box.caption or "gone" in box.caption]


def test_figures_after_a_right_to_left_name_keep_their_order(tmp_path):
    drawn = read_boxes(diff_svg(tmp_path, before="p;שלום 10\n", after="p;שלום 18\n"))
    assert [box.name for box in drawn] == ["all", "p", "שלום\N{LEFT-TO-RIGHT MARK}"]
