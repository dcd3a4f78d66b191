"""V8's .cpuprofile and speedscope's JSON, by hand and from node and py-spy."""

import json
import sys
from collections import Counter

import pytest
from support import ROOT, fold, run, tool, unavailable
from support.profiles import DEMO, json_lines, server, top_costs

SEEDS = ROOT / "fuzz/seeds"
V8 = (SEEDS / "cpuprofile/node.cpuprofile").read_text()
SPEEDSCOPE = (SEEDS / "speedscope/both.json").read_text()
PY_SPY = ROOT / "build/py-spy/bin/py-spy"


def test_a_v8_sample_lasts_until_the_next_in_time():
    main = "(anonymous a.js:1)"
    assert fold(stdin=V8) == {(main, "work"): 200_000, (main,): 250_000, ("(idle)",): 450_000}
    assert ("(idle)",) not in fold("--no-idle", stdin=V8)
    assert fold("--lines", "--time", ",0.0012", stdin=V8) == {
        (f"{main} (a.js:1)", "work (a.js:7)"): 150_000}


def test_hit_counts_stand_in_for_samples():
    profile = json.loads(V8)
    del profile["samples"]
    assert top_costs(stdin=json.dumps({"profile": profile}))["work"] == (2, 2)


def test_speedscopes_samples_and_events():
    assert fold(stdin=SPEEDSCOPE.encode("utf-16")) == {
        ("MainThread", "main", "work"): 20_000_000, ("MainThread", "main"): 10_000_000,
        ("calls", "main"): 3_000_000, ("calls", "main", "work"): 2_500_000}
    assert len(fold("--thread", 8, "--pid", 7, stdin=SPEEDSCOPE)) == 2


def test_what_we_write_reads_as_it_was(tmp_path):
    path = tmp_path / "out.speedscope.json"
    for source in DEMO, ["--event", "all", server(tmp_path)]:
        run("export", *source, "-o", path)
        assert fold("--event", "all", path) == fold("--event", "all", *source)
    run("export", "-o", path, stdin="a;[unknown] 0.25\nb 3\n")
    assert fold(path) == {("a", "[unknown]"): 0.25, ("b",): 3}
    assert json_lines("doctor", "--json", path)[0]["unnamed"]


@pytest.mark.parametrize("text, old, new, cause", [
    (V8, '"endTime"', "endTime", "column"),
    (V8, "[3, 2, 3, 4]", "[3, 2, 9, 4]", "samples[2] has no node"),
    (V8, "[100, 200, -50, 300]", "[100]", "samples[1] has no entry"),
    (V8, '"children": [3]', '"children": [3, 1]', "its own caller"),
    (V8, '"children": [3]', '"children": [4]', "another parent"),
    (V8, '"id": 4', '"id": 3', "nodes[3]"),
    (SPEEDSCOPE, "[[0, 1], [0], [0, 1]]", "[[0, -1]]", "profiles[0]: samples[0]: no such frame"),
    (SPEEDSCOPE, "[0.01, 0.01, 0.01]", "[0.01]", "samples[1]: the weight"),
    (SPEEDSCOPE, '"at": 3.5', '"at": 0.5', "events[2]: the weight"),
    (SPEEDSCOPE, '"C", "frame": 1', '"C", "frame": 0', "events[2]"),
    (SPEEDSCOPE, '"seconds"', '"fortnights"', "fortnights"),
], ids=lambda value: value[:12])
def test_a_fault_is_told_with_its_place(text, old, new, cause):
    assert old in text
    assert cause in run("fold", stdin=text.replace(old, new), status=2).stderr


def test_a_file_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "big", "w") as file:
        file.write(V8)
        file.truncate(129 << 20)
    assert "128 MiB" in run("fold", "--from", "cpuprofile", tmp_path / "big", status=2).stderr


def test_a_profile_from_node(tmp_path):
    (tmp_path / "a.js").write_text("""
        function spin() { let x = 0; for (let i = 0; i < 3e7; i++) x ^= i * 3; return x }
        function outer() { return spin() + 1 }
        outer()""")
    tool("node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", "a.js", cwd=tmp_path)
    path = tmp_path / "a.cpuprofile"
    profile = json.loads(path.read_text())
    names = {node["id"]: node["callFrame"]["functionName"] for node in profile["nodes"]}
    stacks = fold("--weight", "samples", path)
    assert sum(stacks.values()) == len(profile["samples"])
    assert (sum(count for stack, count in stacks.items() if stack[-2:] == ("outer", "spin"))
            == sum(names[node] == "spin" for node in profile["samples"]) > 0)


def test_a_profile_from_py_spy(tmp_path):
    if not PY_SPY.exists():
        unavailable("py-spy is not installed (scripts/install-python)")
    path = tmp_path / "a.json"
    program = ("import time\ndef spin():\n    while time.process_time() < 0.3: pass\n"
               "spin()\ntime.sleep(0.1)")
    # Its exit status depends on whether the program ends in the middle of a sample.
    tool("sh", "-c", '"$@" || test -s "$0"', path, PY_SPY, "record", "-f", "speedscope", "-o", path,
         "--", sys.executable, "-c", program)
    profile = json.loads(path.read_text())
    names = [frame["name"] for frame in profile["shared"]["frames"]]
    expected = Counter()
    for thread in profile["profiles"]:
        for stack, seconds in zip(thread["samples"], thread["weights"]):
            expected[tuple(names[i] for i in stack) or ("[no stack]",)] += round(seconds * 1e9)
    assert fold("--merge-threads", path) == expected and expected["<module>", "spin"]
