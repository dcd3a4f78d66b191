"""Apple's crash reports through `symbolize`, and as profiles."""

import json
import re

import pytest
from support import fold, run
from support.apple import LINES, LOADED, SOURCE, join
from support.text import stacks

SIGNATURE = 0xb36e8 << 44


def thrown(app):
    return [app.after_call("hidden"), app.after_call("main")]


def crashed(app):
    """The second is also the first byte of main()."""
    return [app.start("stop"), app.after_call("ends_in_call"), app.after_call("main")]


def crash_text(app, exception=True):
    def thread(offsets):
        return "".join(f"{number:<4}My App{'':20}\t{LOADED + offset:#018x} {LOADED:#x} + {offset}\n"
                       for number, offset in enumerate(offsets))
    listed = " ".join(hex(SIGNATURE | LOADED + offset) for offset in thrown(app))
    backtrace = f"Last Exception Backtrace:\n({listed})\n\n" if exception else ""
    return f"""\
Incident Identifier: 6156848E-344E-4D9E-84E0-87AFD0D0AE7B
Process:             My App [42]
Triggered by Thread:  1

{backtrace}Thread 0 name:  Dispatch queue: com.apple.main-thread
Thread 0:
{thread([app.start("main")])}
Thread 1 Crashed:
{thread(crashed(app))}3   dyld                \t0x0000000180001e00 start + 6992

Thread 1 crashed with ARM Thread State (64-bit):
    x0: 0x0000000000000000   x1: {LOADED:#018x}

Binary Images:
{LOADED:#x} - {LOADED + 0x7fff:#x} My App arm64  <{app.uuid.replace("-", "").lower()}> /var/My App
0x180000000 - 0x18009ffff dyld arm64e  <bab55b81e18f3129bd61cc42b9f21198> /usr/lib/dyld

EOF
"""


def crash_json(app, indent=None):
    def frames(offsets):
        return [{"imageOffset": offset, "imageIndex": 1} for offset in offsets]
    body = {
        "bug_type": "309", "asi": {"a": ['"frames":[{ } #0 0x1 (/bin/x+0x1)']},
        "lastExceptionBacktrace": frames(thrown(app)), "faultingThread": 1,
        "threads": [
            {"frames": [{"imageOffset": SIGNATURE | LOADED + app.start("main"), "imageIndex": 2}]},
            {"triggered": True, "frames": frames(crashed(app)) + [
                {"imageOffset": 7680, "symbol": "start", "symbolLocation": 9, "imageIndex": 0}]}],
        "usedImages": [
            {"base": 0x180000000, "size": 0xa0000, "path": "/usr/lib/dyld", "name": "dyld",
             "uuid": "bab55b81-e18f-3129-bd61-cc42b9f21198"},
            {"base": LOADED, "size": 0x8000, "uuid": app.uuid.lower(), "path": "/var/My App"},
            {"base": 0, "size": 0, "uuid": "00000000-0000-0000-0000-000000000000"}]}
    return ('{"app_name":"My App","bug_type":"309"}\n'
            + json.dumps(body, indent=indent).replace("/", "\\/") + "\n")


STACKS = [["shapes::folded_in", "hidden", "main"], ["main"],
          ["stop", "ends_in_call", "main", "start"]]
REPORTS = [crash_text, crash_json, lambda app: crash_json(app, 2)]


def symbolize(text, *options):
    return run("symbolize", *options, stdin=text)


def functions(text, *options):
    return [[frame["function"] for frame in json.loads(line)["frames"]]
            for line in symbolize(text, "--json", *options).stdout.splitlines()]


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_threads_and_the_exception_are_named(mac_apps, report, arch):
    app = mac_apps[arch]
    assert functions(report(app), "--debug-dir", app.dsym) == STACKS


@pytest.mark.parametrize("report", REPORTS)
def test_another_build_changes_nothing(mac_apps, report):
    app, old = mac_apps["arm64"], mac_apps["old"]
    done = symbolize(report(app), "--debug-dir", old.dsym, "-e", old.path)
    assert done.stdout == report(app) and app.uuid in done.stderr


@pytest.mark.parametrize("report", REPORTS)
def test_a_second_pass_changes_nothing(mac_apps, report):
    app = mac_apps["arm64"]
    named = symbolize(report(app), "--debug-dir", app.dsym).stdout
    assert symbolize(named, "--debug-dir", app.dsym).stdout == named != report(app)
    assert functions(named)[-1] == STACKS[-1]


def test_text_keeps_all_that_it_had(mac_apps):
    app = mac_apps["arm64"]
    named = symbolize(crash_text(app), "--debug-dir", app.dsym).stdout
    assert f"+ {crashed(app)[1]} in ends_in_call {SOURCE}:{LINES['ends_in_call']}" in named
    assert re.sub(r"(?m) in .*$(\n(?= 0x|\)))?", "", named) == crash_text(app)


@pytest.mark.parametrize("indent", [None, 2])
def test_json_gets_apples_keys_and_keeps_the_rest(mac_apps, indent):
    app = mac_apps["arm64"]
    text = crash_json(app, indent)
    named = symbolize(text, "--debug-dir", app.dsym).stdout
    before, after = (json.loads(both.split("\n", 1)[1]) for both in (text, named))
    place = {"imageOffset": thrown(app)[0], "imageIndex": 1, "sourceFile": str(SOURCE),
             "symbolLocation": thrown(app)[0] - app.start("hidden")}
    assert after["lastExceptionBacktrace"][:2] == [
        {"symbol": "shapes::folded_in", "sourceLine": LINES["folded_in"], "inline": True, **place},
        {"symbol": "hidden", "sourceLine": LINES["hidden"], **place}]
    for body in before, after:
        del body["lastExceptionBacktrace"], body["threads"]
    assert after == before


def test_a_universal_dsym_may_be_named(mac_apps, tmp_path):
    both = join(tmp_path / "symbols", mac_apps["x86_64"].dwarf, mac_apps["arm64"].dwarf)
    for arch in "arm64", "x86_64":
        assert functions(crash_text(mac_apps[arch]), "-e", both) == STACKS


def test_a_report_without_images_does_not_take_those_of_the_next(mac_apps):
    app = mac_apps["arm64"]
    cut = crash_text(mac_apps["old"]).split("Binary Images")[0]
    found = functions(cut + crash_text(app), "--debug-dir", app.dsym)
    assert found == [[None, None], [None], [None, None, None, "start"]] + STACKS


def test_crashes_are_grouped_by_the_exception_or_else_the_crashed_thread(mac_apps):
    app = mac_apps["arm64"]
    translated = crash_text(app) + "\n-----------\nFull Report\n-----------\n\n" + crash_json(app)
    text = crash_json(app) + translated + crash_text(app, exception=False)
    assert fold("--debug-dir", app.dsym, stdin=text) == stacks(
        "main;hidden;shapes::folded_in 2", "start;main;ends_in_call;stop 1")
