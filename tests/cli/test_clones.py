"""A compiler's clones and a JIT's tiers count with their function."""

import pytest
from support import fold
from support.profiles import json_lines, top_costs


@pytest.mark.parametrize("function, copies", [
    ("f", ["f", "f.part.0", "f.isra.0.cold", "f.cfi", "f.constprop.3", "f [clone .cold]"]),
    ("JS:f /a.js:1:9", [f"{tier}f /a.js:1:9" for tier in
                        ("JS:*", "JS:~", "JS:^", "JS:+", "JS:*'", "LazyCompile:*", "Function:^")]),
    ("void [a] A::F()", ["void [a] A::F()[QuickJitted]", "void [a] A::F()[OptimizedTier1]"]),
])
def test_copies_are_one_row_unless_full_names_are_asked_for(function, copies):
    text = "".join(f"main;{name} 2\n" for name in copies)
    whole = 2 * len(copies)
    assert fold(stdin=text) == {("main", function): whole}
    assert top_costs(stdin=text)[function] == (whole, whole)
    assert fold("--focus", r"^(f|JS:f .*|.*\(\))$", stdin=text) == {("main", function): whole}
    assert fold("--full-names", stdin=text) == {("main", name): 2 for name in copies}


def test_callers_cover_the_parts_of_a_function():
    [table] = json_lines("top", "--json", "--callers", "f", stdin="a;f 35\nb;f.part.0 162\n")
    assert table["callers_of"]["total"] == 197
    assert {row["function"]: row["total"] for row in table["rows"]} == {"a": 35, "b": 162}


@pytest.mark.parametrize("name", ["main.init.0", "Object.clone", "a.part", "JS:f", "Eval:~ a.js"])
def test_other_names_stay_whole(name):
    assert fold("--from", "folded", stdin=f"{name} 1\n") == {(name,): 1}
