"""Help lists the options that have an effect, and the others stay accepted."""

import re

import pytest

from support import RECORDED, SYSROOT, run

TRACE = [RECORDED / "perf/pie.perf.data", "--sysroot", SYSROOT]
MAPS = RECORDED / "perf/pie.maps"
UNUSED = {
    ("addr", "-e", SYSROOT / "tmp/demo/app/app", "0x1516"): [["--lines"], ["--modules"]],
    ("top", *TRACE): [["--modules"]],
    ("doctor", *TRACE): [["--merge-threads"]],
    ("dump", *TRACE): [["--modules"], ["--weight", "samples"]],
    ("check", *TRACE, "main"): [["--lines"], ["--modules"], ["--merge-threads"],
                                ["--weight", "samples"]],
    ("image", *TRACE): [["--no-idle"], ["--no-cache"], ["--kallsyms", MAPS], ["--vmlinux", MAPS]],
}


def listed(command):
    return re.findall(r"^  (?:-., )?(--[a-z-]+)", run(command, "--help").stdout, re.MULTILINE)


@pytest.mark.parametrize("command", UNUSED, ids=lambda command: command[0])
def test_an_option_with_no_effect_is_accepted_and_not_listed(command):
    plain = run(*command).stdout
    for option in UNUSED[command]:
        assert option[0] in listed("fold") and option[0] not in listed(command[0])
        assert run(*command, *option).stdout == plain


def test_an_option_with_no_effect_is_not_suggested():
    assert "is it --modules?" in run("fold", "--module", status=2).stderr
    assert "is it" not in run("addr", "--module", status=2).stderr


def test_the_last_value_counts_and_lists_add_up():
    folded = "main;a 3\nmain;b 2\nmain;c 1\n"
    table = run("top", "--json", "-n", "x", "-n1", "--ignore", "^a", "--ignore=^b", stdin=folded)
    assert re.findall(r'"function":\s*"(\w+)"', table.stdout) == ["c"]
