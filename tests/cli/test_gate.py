"""diff with several runs: intervals, the gate and Markdown."""

import html
import math
import random
import re
import subprocess

import pytest
from support import SANITIZED, TRACESYM, run, tool
from support.flame import read_boxes
from support.profiles import json_lines, server

TRIALS = 100


def operands(folder, before, after):
    def write(side, texts):
        for number, text in enumerate(texts):
            (folder / f"{side}{number}").write_text(text)
            yield folder / f"{side}{number}"
    return [*write("before", before), "--vs", *write("after", after)]


def runs_of(*values):
    return [f"f {value}\n" for value in values]


def interval(folder, before, after):
    [result] = json_lines("diff", "--json", *operands(folder, before, after))
    found = result["rows"][0]["total_interval"]
    return result["noise_from"], found["low"], found["high"], found["within_noise"]


# The quantiles are those of any table of Student's t.
@pytest.mark.parametrize("before, after, source, margin", [
    ((8e5, 9e5, 1e6, 11e5, 12e5), (9e5, 1e6, 11e5, 12e5, 13e5), "runs", 2.3060 * 1e5),
    ((9e5, 11e5), (19e5, 21e5), "runs", 4.3027 * math.sqrt(2e10)),
    ((9e5, 1e6, 11e5, 1e6), (2e6,), "one-side", 3.1824 * math.sqrt(2e10 / 3 * 1.25)),
    ((10_000,), (10_400,), "sampling", 1.9799 * math.sqrt(20_400)),
    ((400, 400, 400), (410, 410, 410), "runs", 2.7764 * math.sqrt(270)),  # agreeing by luck
])
def test_intervals_are_those_of_welchs_test(tmp_path, before, after, source, margin):
    growth = sum(after) / len(after) - sum(before) / len(before)
    assert interval(tmp_path, runs_of(*map(int, before)), runs_of(*map(int, after))) == (
        source, pytest.approx(growth - margin, abs=margin / 1e4),
        pytest.approx(growth + margin, abs=margin / 1e4), growth <= margin)


def test_folded_nanoseconds_are_not_taken_for_samples(tmp_path):
    rest = "".join(f"g{count} {count * 250_000}\n" for count in range(1, 9))
    assert interval(tmp_path, [f"f {100 * 250_000}\n{rest}"], [f"f {115 * 250_000}\n{rest}"])[3]


def simulate(rng, slowdown):
    """A run of 2,000 samples in 100 functions, on a machine whose speed has a spread of 10%."""
    speed = rng.gauss(1, 0.1)
    lines = []
    for number in range(100):
        quarter = number % 4
        mean = 20 * speed * (slowdown if quarter == 0 else 1)
        callers = ";".join(f"layer{quarter}_{depth}" for depth in range(8))
        lines.append(f"main;{callers};leaf{number} {max(round(rng.gauss(mean, mean**.5)), 1)}\n")
    return "".join(lines)


def share_of_failures(folder, slowdown):
    rng = random.Random(17)
    statuses = [
        subprocess.run([TRACESYM, "diff", "--fail-over", "5%",
                        *operands(folder, [simulate(rng, 1) for _ in range(5)],
                                  [simulate(rng, slowdown) for _ in range(5)])],
                       capture_output=True).returncode for _ in range(TRIALS)]
    assert set(statuses) <= {0, 1}
    return sum(statuses) / TRIALS


@pytest.mark.skipif(SANITIZED, reason="these rates are those of the plain build")
@pytest.mark.parametrize("slowdown, least, most", [(1, 0, 0.05), (0.5, 0, 0.05), (1.5, 0.9, 1)])
def test_the_gate_catches_a_slowdown_and_seldom_cries_wolf(tmp_path, slowdown, least, most):
    assert least <= share_of_failures(tmp_path, slowdown) <= most


def test_growth_within_noise_passes_with_a_note(tmp_path):
    done = run("diff", "--fail-over", 5, *operands(tmp_path, runs_of(50), runs_of(61)))
    assert "≈+11" in done.stdout and "noise can explain" in done.stderr


def test_the_culprit_is_named_and_not_its_callers(tmp_path):
    sides = operands(tmp_path, ["main;a;spin 2500\nmain;b;spin 7500\n"],
                     ["main;a;spin 3750\nmain;b;spin 7600\n"])
    assert ": a grew by 1250" in run("diff", "--fail-over", 5, *sides, status=1).stderr


def test_small_functions_that_surely_grew_fail_the_whole(tmp_path):
    def runs(cost):
        return ["".join(f"f{n} {(cost if n < 8 else 100) * speed}\n" for n in range(32))
                for speed in (85, 93, 100, 107, 115)]
    done = run("diff", "--fail-over", 5, *operands(tmp_path, runs(100), runs(150)), status=1)
    assert "the whole profile grew" in done.stderr


@pytest.mark.parametrize("before, after, cause", [
    ("[unknown] 9000\n_start;f 100\n", "_start;f 2000\n", "before0 is in code without names"),
    ("f 1000\n", "[unknown] 1000\n", "after0 is in code without names"),
    ("[unknown] 4000\nmain;f 6000\n", "main;f 9000\n", "unnamed or cut short"),
    ("[truncated];f 4000\nmain;f 6000\n", "main;f 10000\n", "unnamed or cut short"),
])
def test_missing_names_leave_the_gate_undecided(tmp_path, before, after, cause):
    done = run("diff", "--json", "--fail-over", 5, *operands(tmp_path, [before], [after]), status=2)
    assert "cannot judge" in done.stderr and cause in done.stderr
    assert '"result":"undecided"' in done.stdout


def test_a_steady_unnamed_part_excuses_nothing(tmp_path):
    sides = operands(tmp_path, ["[unknown] 4000\nf 6000\n"], ["[unknown] 4000\nf 6700\n"])
    assert "f grew by 700" in run("diff", "--fail-over", 5, *sides, status=1).stderr


def test_a_graph_shows_means_and_keeps_noise_grey(tmp_path):
    sides = operands(tmp_path, [f"noisy {n}\nslow {n // 90 + 1000}\n" for n in (500, 1000, 1501)],
                     [f"noisy {n}\nslow {n // 90 + 1400}\n" for n in (900, 1400, 1900)])
    run("diff", *sides, "-o", tmp_path / "d.svg")
    boxes = {box.name: box for box in read_boxes((tmp_path / "d.svg").read_bytes())}
    assert boxes["noisy"].caption.startswith("1000.33 → 1400 samples")
    assert boxes["noisy"].caption.endswith("within noise")
    assert boxes["noisy"].fill == boxes["all"].fill != boxes["slow"].fill


def test_all_runs_must_have_one_unit(tmp_path):
    sides = [server(tmp_path), *operands(tmp_path, ["f 1\n"], ["f 1\n"])]
    assert "unlike units" in run("diff", *sides, status=2).stderr


def test_names_stay_text_in_markdown(tmp_path):
    names = ["a|b", "<img src=x onerror=y>", "`tick`", "``two`` `one`", "[x](http://e.example)",
             "@someone #12", "**bold** _it_ ~~no~~", "www.e.example &amp", "end\\"]
    sides = operands(tmp_path, ["main;same 900\n"],
                     ["main;same 901\n" + "".join(f"main;{name} 500\n" for name in names)])
    text = run("diff", "--markdown", "--fail-over", 5, *sides, status=1).stdout
    page = tool("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough",
                input=text)
    assert "<strong>Performance check failed:</strong>" in page
    cells = re.findall(r"<td><code>(.*)</code></td>", page)
    assert sorted(map(html.unescape, cells)) == sorted([*names, "main"])
    assert "<a " not in page and "<img" not in page
