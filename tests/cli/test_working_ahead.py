"""Threads unwind, inflate and decode before they know that it is wanted. That must not show."""

import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import fold, need_tools, parse_folded, run
from support.debug_info import (
    build, debug_file_of, overwrite, probes, section_of, spread_addresses)
from support.perfdata import Event, PerfData
from support.unwind import Capture, on_x86_64, recording_for

pytestmark = pytest.mark.threads

HIGH = 1 << 46


def with_any_jobs(*args, **options):
    one, many = (run(*args, "--jobs", jobs, **options) for jobs in (1, 4))
    assert (one.stdout, one.stderr) == (many.stdout, many.stderr)
    return many


@on_x86_64
@pytest.mark.parametrize("form", ["file", "pipe", "packed"])
def test_each_stack_copy_is_unwound_with_the_mappings_of_its_time(tmp_path, form):
    capture = Capture(tmp_path, "x86_64", "gcc")
    whole = fold("--no-inline", "--jobs", 1, capture.write())
    code = next(place for place, access, *rest in capture.maps
                if "x" in access and rest[-1] == str(capture.program))
    start, end = (int(number, 16) for number in code.split("-"))

    dice, data = random.Random(form), recording_for("x86_64")
    for has_program in [True, False] * 2:
        capture.mapped(data)
        if not has_program:
            data.comm(1, "gone")
            data.mmap(1, start, end - start, "//anon", executable=False)
        for registers, stack in capture.samples:
            data.sample(1, registers=registers, stack=stack)
            if dice.random() < 0.05:
                data.mmap(1, dice.randrange(1, 256) << 12, 0x1000, "//anon", executable=False)
                data.finish_round()
    if form == "packed":
        data.compress(30_000)
    path = data.write(tmp_path / "perf.data", pipe=form == "pipe")

    stacks = parse_folded(with_any_jobs("fold", "--no-inline", path).stdout)
    assert {stack: count / 2 for stack, count in stacks.items() if stack[0] == "frames"} == whole
    gone = Counter({stack: count for stack, count in stacks.items() if stack[0] == "gone"})
    assert gone.total() == 2 * len(capture.samples)
    assert all(stack[1] == "[truncated]" and "main" not in stack for stack in gone)


def test_an_address_outside_code_follows_the_mappings_of_data(tmp_path):
    data = PerfData()
    data.comm(1, "app")
    data.mmap(1, HIGH, 0x1000, "/no/code")
    for path in None, "/no/a", "/no/b":
        if path:
            data.mmap(1, 0x1000, 0x1000, path, executable=False)
        for _ in range(20):  # until its location is cached
            data.sample(1, [0x1010])
    assert fold("--time", "0,", data.write(tmp_path / "perf.data")) == {
        ("app", leaf): 20 for leaf in ("[unknown]", "a+0x10", "b+0x10")}


@pytest.mark.parametrize("event, is_named", [("cpu-clock", False), ("faults", True)])
def test_damage_is_told_of_only_in_a_module_that_is_named(tmp_path, event, is_named):
    binary = build(tmp_path, "-g", "-no-pie")
    overwrite(binary, ".debug_info", 12, b"\x7f")
    data = PerfData(Event(), Event("faults", config=2))
    data.comm(1, "app")
    data.mmap(1, 0x400000, 0x2000, binary)
    data.mmap(1, HIGH, 0x100000, "/no/code")
    data.sample(1, [int(probes(binary, "area")[0], 16)], event=1)
    for number in range(20_000):  # their check gives the other thread time
        data.sample(1, [HIGH + number, HIGH + 8])
    done = with_any_jobs("fold", "--event", event, data.write(tmp_path / "perf.data"))
    assert ("app;first " in done.stdout) == is_named
    assert done.stderr.count("damaged entry") == is_named


@pytest.mark.parametrize("section, share", [(".debug_info", 0.5), (".debug_info", 1),
                                            (".debug_line", 0.5), (".debug_aranges", 0.5)])
def test_nothing_is_kept_of_what_was_decoded_from_a_damaged_stream(tmp_path, section, share):
    """The end of a stream is its checksum."""
    need_tools("/usr/bin/python3.11")
    binary = Path(shutil.copy(debug_file_of("/usr/bin/python3.11", "python3.11-dbg"), tmp_path))
    addresses = spread_addresses(binary, 500)
    place = section_of(binary, section)
    overwrite(binary, section, int((place.stop - place.start) * share) - 4, b"junk")
    done = with_any_jobs("addr", "-e", binary, "--json", stdin=addresses)
    assert done.stderr.count(f"{section}: the zlib data is damaged") == 1
    assert ('"inlined":true' in done.stdout) == (section != ".debug_info")


def test_units_that_refer_to_later_ones_are_decoded_whole():
    """Debian builds this with link-time optimisation, and packs its debug file."""
    need_tools("/usr/bin/python3.11", "python3.11d")
    binary = Path("/usr/bin/python3.11")
    done = with_any_jobs("addr", "-e", binary, "--json", stdin=spread_addresses(binary, 2000))
    assert '"inlined":true' in done.stdout and not done.stderr
