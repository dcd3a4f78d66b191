"""Labels with lines show as much of a source file's path as tells it from the others."""

from support import fold, run
from support.pprof import encode
from support.profiles import json_lines


def profile(path, weights):
    """One sample in line 1 of `work`, for each source file."""
    text = 'sample_type { type: "samples" unit: "count" }\n'
    for key, (file, weight) in enumerate(weights.items(), 1):
        text += (f"sample {{ location_id: {key} value: {weight} }}\n"
                 f"location {{ id: {key} line {{ function_id: {key} line: 1 }} }}\n"
                 f'function {{ id: {key} name: "work" filename: "{file}" }}\n')
    path.write_bytes(encode(text))
    return path


def test_files_of_one_name_stay_apart(tmp_path):
    weights = {"/src/a/util.c": 1, "/src/b/util.c": 2, "/old/b/util.c": 3, "/src/main.c": 4,
               "/util.c": 5}
    path = profile(tmp_path / "profile", weights)
    assert fold("--lines", path) == {
        ("work (a/util.c:1)",): 1, ("work (src/b/util.c:1)",): 2, ("work (old/b/util.c:1)",): 3,
        ("work (main.c:1)",): 4, ("work (/util.c:1)",): 5}
    [table] = json_lines("top", "--by", "line", "--json", path)
    assert {row["file"]: row["self"] for row in table["rows"]} == weights
    run("flame", "--lines", "-o", tmp_path / "graph.svg", path)
    assert "work (a/util.c:1)" in (tmp_path / "graph.svg").read_text()


def test_two_spellings_of_one_file_are_one_file(tmp_path):
    path = profile(tmp_path / "profile", {"/src/a/../x.h": 1, "/src/./b/..//x.h": 2})
    assert fold("--lines", path) == {("work (x.h:1)",): 3}


def test_diff_pairs_files_across_folders_and_keeps_them_apart(tmp_path):
    before = profile(tmp_path / "before", {"/v1/a/util.c": 1, "/v1/main.c": 4})
    after = profile(tmp_path / "after", {"/v2/a/util.c": 2, "/v2/b/util.c": 3, "/v2/main.c": 5})
    [table] = json_lines("diff", "--lines", "--json", before, after)
    costs = {row["function"]: row["self"] for row in table["rows"]}
    assert {label: (cost["before"], cost["after"]) for label, cost in costs.items()} == {
        "work (a/util.c:1)": (1, 2), "work (b/util.c:1)": (0, 3), "work (main.c:1)": (4, 5)}
