from collections import Counter

import pytest

from support import public_data, run
from support.pprof import encode
from support.profiles import DEMO, json_lines

BEFORE = "p;a 10\np;b 10\np;gone 5\n"
AFTER = "p;a 30\np;b 30\n"


@pytest.fixture
def files(tmp_path):
    def write(*contents):
        paths = tmp_path / "before", tmp_path / "after"
        for path, content in zip(paths, contents):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return paths
    return write


def changes(*args):
    [result] = json_lines("diff", "--json", *args)
    return {row["function"]: (row["status"], row["self"]["change"], row["total"]["change"])
            for row in result["rows"]}


def one_sample(name, unit):
    return encode(f'sample_type {{ type: "{name}" unit: "{unit}" }} sample {{ value: 5 }}')


def test_a_caller_shows_its_growth_and_what_vanished_is_gone(files, tmp_path):
    files(BEFORE, AFTER)
    assert run("diff", "before", "after", cwd=tmp_path).stdout == """\
Before: 25 samples in before
After:  60 samples in after
Change: +35 ±18 (+140.0%)
Noise:  95% intervals from sampling alone, since each side has one run; ≈ is within them

Self +/-  Noise  Total +/-  Noise        %  Before  After  Function
     +20    ±13        +20    ±13  +200.0%      10     30  a
     +20    ±13        +20    ±13  +200.0%      10     30  b
      -5   ±4.4         -5   ±4.4     gone       5      0  gone
       0               +35    ±18  +140.0%      25     60  p
"""


def test_json_has_both_sides_and_every_status(files):
    [result] = json_lines("diff", "--json", *files("p;x 1\np;y 2\np;old 3\n",
                                                   "p;x 1\np;y 2.5\np;fresh 9\n"))
    assert result["total"] == {"before": 6, "after": 12.5, "change": 6.5}
    assert [(row["function"], row["status"]) for row in result["rows"]] == [
        ("fresh", "new"), ("old", "gone"), ("y", "changed"), ("p", "changed"), ("x", "same")]
    assert result["rows"][2]["self"] == {"before": 2, "after": 2.5, "change": 0.5}


def test_normalize_compares_shares_and_says_so(files):
    paths = files(BEFORE, AFTER)
    assert changes("--normalize", *paths) == {
        "gone": ("gone", -12, -12), "a": ("changed", 6, 6), "b": ("changed", 6, 6),
        "p": ("same", 0, 0)}
    assert "scaled by 2.4\n" in run("diff", "--normalize", *paths).stdout


def test_rounding_in_the_scale_is_no_change(files):
    paths = files("a 49\nb 147\nc 343\n", "a 0.1\nb 0.3\nc 0.7\n")
    assert "No function changed." in run("diff", "--normalize", "--fail-over", 0, *paths).stdout


@pytest.mark.parametrize("before, after", [
    ("f.isra.0", "f.constprop.1.isra.2"), ("f.part.0.cold", "f"), ("f.llvm.123", "f.llvm.98765"),
    ("ns::f(int) [clone .isra.0] [clone .cold]", "ns::f(int)"), ("f (.cold.1)", "f.lto_priv.0"),
    ("_ZN2ns1fEi.isra.0", "_ZN2ns1fEi"),
    ("app::run::h0123456789abcdef", "app::run::hfedcba9876543210"),
    ("_ZN3app3run17h0123456789abcdefE", "_ZN3app3run17hfedcba9876543210E"),
    ("core[9f3a5c0d21e4b678]::fmt::write", "core[1b2c3d4e5f60718]::fmt::write"),
])
@pytest.mark.parametrize("style", [[], ["--no-demangle"]])
def test_names_match_across_builds(files, before, after, style):
    result = changes(*style, "--from", "folded", *files(f"{before} 1\n", f"{after} 3\n"))
    assert list(result.values()) == [("changed", 2, 2)]


def test_full_names_keep_clones_apart_and_still_drop_hashes(files):
    paths = files("f.part.0 1\ng::h0123456789abcdef 1\n", "f 1\ng::hfedcba9876543210 1\n")
    assert changes("--full-names", *paths) == {
        "f.part.0": ("gone", -1, -1), "f": ("new", 1, 1), "g": ("same", 0, 0)}


@pytest.mark.parametrize("before, after", [
    ("main.run.func1", "main.run.func2"), ("main.init.0", "main.init.1"),
    ("Object.clone", "Object"), ("a::hash", "a"), ("Grid[16]::at", "Grid[32]::at"),
])
def test_different_functions_do_not_match(files, before, after):
    assert changes(*files(f"{before} 1\n", f"{after} 3\n")) == {
        after: ("new", 3, 3), before: ("gone", -1, -1)}


def test_clones_in_one_stack_count_once(files):
    assert changes(*files("f;f.part.0 4\n", "f 4\n")) == {"f": ("same", 0, 0)}


def test_two_links_of_one_program_have_the_same_functions():
    *options, pie = DEMO
    result = changes(*options, pie, pie.with_name("lld.perf.data"))
    assert {result[name][0] for name in ("main", "fct_a", "work_inner")} <= {"same", "changed"}


@pytest.mark.parametrize("after, options, culprit", [
    ("a 60\nb 49\nrare 1\n", [], None),  # exactly at the limit
    ("a 61\nb 49\nrare 1\n", [], "a"),
    ("a 50\nb 49\nrare 5\n", [], None),  # five times a small cost is still small
    ("a 56\nb 55\nrare 1\n", [], "the whole profile"),
    ("a 70\nb 10\nrare 1\n", [], "a"),  # a gain elsewhere does not hide it
    ("a 50\nb 49\nrare 1\nfresh 11\n", [], "fresh"),
    ("wrapper;a 50\nwrapper;b 49\nrare 1\n", [], None),
    ("a 500\nb 490\nrare 10\n", ["--normalize"], None),
    ("a 7\nb 3\n", ["--normalize"], "a"),
])
def test_fail_over(files, after, options, culprit):
    sides = [text.replace("\n", "000\n") for text in ("a 50\nb 49\nrare 1\n", after)]
    done = run("diff", "--fail-over", "10%", *options, *files(*sides), status=1 if culprit else 0)
    assert f"{culprit} grew by" in done.stderr if culprit else done.stderr == ""


@pytest.mark.parametrize("before, after", [
    (("cpu", "nanoseconds"), ("space", "bytes")), (("cycles", "count"), ("page-faults", "count")),
    (("sched:sched_switch", "count"), ("sched:sched_wakeup", "count")),
])
def test_unlike_units_are_refused(files, before, after):
    message = run("diff", *files(one_sample(*before), one_sample(*after)), status=2).stderr
    assert "unlike units" in message and before[0] in message and after[0] in message


def test_one_event_under_two_spellings_is_compared(files):
    paths = files(one_sample("cycles:u", "count"), one_sample("cpu_core/cycles/P", "count"))
    assert "No function changed." in run("diff", *paths).stdout


def test_folded_text_is_not_compared_with_time(files):
    assert "unlike units" in run("diff", *DEMO, files(AFTER)[0], status=2).stderr


@pytest.mark.parametrize("operands", [["a"], ["a", "b", "c"], ["-", "-"], ["a", "--vs"],
                                      ["--vs", "a", "b"]])
def test_wrong_operands_are_refused(operands):
    assert "BEFORE and AFTER" in run("diff", *operands, status=2).stderr


@pytest.mark.parametrize("name, start", [("d.svg", "<svg"), ("d.html", "<html")])
def test_a_graph_is_written_even_if_the_check_fails(files, tmp_path, name, start):
    run("diff", *files(BEFORE, AFTER), "--fail-over", 5, "-o", tmp_path / name, status=1)
    assert start in (tmp_path / name).read_text()[:200]


def test_self_costs_equal_those_of_difffolded():
    folder = public_data("folded-diff")
    expected = Counter()
    for line in (folder / "results/default.txt").read_text().splitlines():
        stack, before, after = line.rsplit(" ", 2)
        expected[stack.split(";")[-1].removesuffix("_[k]")] += int(after) - int(before)
    result = changes(folder / "before.txt", folder / "after.txt")
    assert {name: result[name][1] for name in expected} == expected


def test_without_operands_the_last_two_recordings_are_compared(tmp_path):
    (tmp_path / "perf.data.old").write_text(BEFORE)
    (tmp_path / "perf.data").write_text(AFTER)
    assert "25 samples in perf.data.old\nAfter:  60" in run("diff", cwd=tmp_path).stdout


def test_focus_may_match_one_side_only(files):
    before, after = files("main;old 500\n", "main;old 500\nmain;fresh 300\n")
    assert changes("--focus", "fresh", before, after)["fresh"] == ("new", 300, 300)
    assert changes("--focus", "fresh", after, before)["fresh"] == ("gone", -300, -300)
    assert "from nothing" in run("diff", "--focus=fresh", "--fail-over=5", before, after,
                                 status=1).stderr
    assert "either side" in run("diff", "--focus", "absent", before, after, status=2).stderr


def lines_profile(costs):
    """Of {(function, line): samples}."""
    names = {name: number for number, (name, _) in enumerate(costs, 1)}
    return encode('sample_type { type: "samples" unit: "count" }' + "".join(
        f'function {{ id: {number} name: "{name}" filename: "/a.c" }}'
        for name, number in names.items()) + "".join(
        f"location {{ id: {number} line {{ function_id: {names[name]} line: {line} }} }}"
        f"sample {{ location_id: {number} value: {value} }}"
        for number, ((name, line), value) in enumerate(costs.items(), 1)))


def test_lines_follow_their_function_when_it_moves(files):
    before = {("above", 3): 99, ("above", 6): 1, ("f", 10): 5, ("f", 11): 80, ("f", 12): 15,
              ("g", 30): 7}
    after = {("above", 3): 1, ("above", 6): 99, ("f", 11): 5, ("f", 12): 90, ("f", 13): 15,
             ("f", 15): 2, ("g", 34): 7}
    result = changes("--lines", *files(lines_profile(before), lines_profile(after)))
    assert {name: change[:2] for name, change in result.items()} == {
        "above (a.c:3)": ("changed", -98), "above (a.c:6)": ("changed", 98),
        "f (a.c:11)": ("same", 0), "f (a.c:12)": ("changed", 10), "f (a.c:13)": ("same", 0),
        "f (a.c:15)": ("new", 2), "g (a.c:34)": ("same", 0)}
