"""Naming the frames of sample and spindump reports from files that are found by UUID."""

import shutil

import pytest
from support import fold, run
from support.apple import LINES, LOADED, join
from support.text import fold_damaged, refusal, stacks

DYLD = "0x180000000 - 0x18009ffff  dyld (1.0) <BAB55B81-E18F-3129-BD61-CC42B9F21198> /usr/lib/dyld"


def unnamed(offset):
    return f"???  (in App)  load address {LOADED:#x} + {offset:#x}  [{LOADED + offset:#x}]"


def sample(app, *nodes):
    """Each node is (depth, count, text)."""
    tree = "".join(f"    {'  ' * depth}{count} {text}\n" for depth, count, text in nodes)
    return (f"Analysis of sampling App (pid 42) every 1 millisecond\n\nCall graph:\n{tree}\n"
            f"Total number in stack (recursive counted multiple, when >=5):\n\n"
            f"Binary Images:\n{app.image_line()}\n{DYLD}\n")


def usual_sample(app):
    return sample(app, (0, 9, "Thread_1"), (1, 9, "start  (in dyld) + 6992  [0x180001e00]"),
                  (2, 9, unnamed(app.after_call("main"))),
                  (3, 5, unnamed(app.after_call("hidden"))),
                  (4, 5, unnamed(app.start("shapes::leaf"))),
                  (3, 4, unnamed(app.after_call("ends_in_call"))),
                  (4, 4, unnamed(app.start("stop"))))


NAMED = stacks("Thread_1;start;main;hidden;shapes::folded_in;shapes::leaf 5",
               "Thread_1;start;main;ends_in_call;stop 4")


@pytest.fixture(scope="module")
def releases(mac_apps, tmp_path_factory):
    """Nothing in it is called App, and the wrong release comes first."""
    folder = tmp_path_factory.mktemp("releases")
    shutil.copytree(mac_apps["old"].dsym, folder / "1.0/App.dSYM")
    join(folder / "2.0/My App.xcarchive/dSYMs/x.dSYM/Contents/Resources/DWARF/renamed",
         mac_apps["arm64"].dwarf, mac_apps["x86_64"].dwarf)
    (folder / "circle").symlink_to(folder)
    return folder


@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_a_dsym_is_found_by_its_uuid_alone(mac_apps, releases, arch):
    done = run("fold", "--debug-dir", releases, "--strict", stdin=usual_sample(mac_apps[arch]))
    assert (stacks(*done.stdout.splitlines()), done.stderr) == (NAMED, "")


def test_one_address_is_both_a_return_address_and_a_running_instruction(mac_apps, releases):
    app = mac_apps["arm64"]
    border = app.after_call("ends_in_call")
    assert border == app.start("main")
    text = sample(app, (0, 3, "Thread_1"), (1, 3, unnamed(border)),
                  (2, 2, unnamed(app.start("stop"))))
    assert fold("--debug-dir", releases, stdin=text) == stacks(
        "Thread_1;main 1", "Thread_1;ends_in_call;stop 2")


def test_without_files_the_offsets_are_those_of_the_report(mac_apps):
    app = mac_apps["arm64"]
    assert ("Thread_1", "start", f"App+{app.after_call('main'):#x}",
            f"App+{app.after_call('ends_in_call'):#x}",
            f"App+{app.start('stop'):#x}") in fold(stdin=usual_sample(app))


def test_doctor_gives_the_uuid_that_is_wanted(mac_apps, releases):
    app = mac_apps["arm64"]
    options = {"stdin": usual_sample(app)}
    assert "main" not in run("fold", "--debug-dir", releases / "1.0", **options).stdout
    said = " ".join(run("doctor", "--debug-dir", releases / "1.0", **options).stdout.split())
    assert f"dSYM of UUID {app.uuid}" in said and mac_apps["old"].uuid in said


def test_named_frames_get_lines_and_a_neighbours_name_is_put_right(mac_apps, releases):
    app = mac_apps["arm64"]

    def named(name, offset):
        return f"{name}  (in App) + {offset - app.start(name)}  [{LOADED + offset:#x}]"
    text = sample(app, (0, 1, "Thread_1"), (1, 1, named("main", app.after_call("main"))),
                  (2, 1, named("exported", app.start("hidden"))))
    (found,) = fold("--lines", "--debug-dir", releases, stdin=text)
    assert found[1] == f"main (app.cpp:{LINES['main']})" and found[2].startswith("hidden (")
    assert fold("--debug-dir", app.stripped.parent, stdin=text) == stacks(
        f"Thread_1;main;App+{app.start('hidden'):#x} 1")


def test_a_node_of_several_addresses_gets_no_line_of_one(mac_apps, releases):
    app = mac_apps["arm64"]
    first = LOADED + app.after_call("hidden") - 4
    text = sample(app, (0, 2, "Thread_1"),
                  (1, 2, f"???  (in App)  [{first:#x},{first - 4:#x},...]"))
    assert fold("--lines", "--debug-dir", releases, stdin=text) == stacks("Thread_1;hidden 2")


def test_reports_of_two_releases_keep_their_own_images(mac_apps, releases):
    text = usual_sample(mac_apps["x86_64"]) + usual_sample(mac_apps["old"])
    assert fold("--debug-dir", releases, stdin=text) == {
        stack: 2 * count for stack, count in NAMED.items()}


def test_a_snapshot_holds_the_one_slice(mac_apps, releases, tmp_path):
    (tmp_path / "report").write_text(usual_sample(mac_apps["arm64"]))
    done = run("snapshot", tmp_path / "report", "--debug-dir", releases, "-o", tmp_path / "saved")
    assert "not at hand" not in done.stderr
    (saved,) = tmp_path.glob("saved/.build-id/*/*")
    assert saved.read_bytes() == mac_apps["arm64"].dwarf.read_bytes()
    assert fold(tmp_path / "report", "--snapshot", tmp_path / "saved") == NAMED


def spindump(app):
    def frame(offset, signature=0):
        return f"??? (App + {offset}) [{signature | LOADED + offset:#x}]"
    return f"""\
Date/Time:        2026-01-01 10:00:00.000 +0000
Data Source:      Stackshots
Event:            hang

Heaviest stack for the main thread of the target process:
  9  start + 6992 (dyld + 7680) [0x180001e00]
  9  {frame(app.after_call("main"))}


Process:          My App (GPU) [42] [unique pid 7]
Note:             1 idle work queue thread omitted

  Thread 0xeac    DispatchQueue "com.apple.main-thread"(1)    10 samples (1-10)    priority 31
  <thread QoS user interactive (requested user interactive), IO tier 0>
  10  start + 6992 (dyld + 7680) [0x180001e00] 1-10
    10  {frame(app.after_call("main"), 0x7f5d8 << 44)} 1-10
      6   {frame(app.after_call("hidden"))} 1-6
        6   {frame(app.start("shapes::leaf"))} (running on P-core) 1-6
      4   {frame(app.start("stop"))} 7-10
       *3   ??? (kernel.release.t6000 + 4096) [0xfffffe000b71b0d8] 7-9
       *1   lck_mtx_lock + 8 (kernel.release.t6000 + 8192) [0xfffffe000b71c0d8] (running) 10

  Binary Images:
           {LOADED:#x} -                ???  com.example.app 1.0 (1) <{app.uuid}>  /x/App
{DYLD}


Process:          other [43]

  Thread 0xf00    Thread name "a "b" c"    2 samples (1-2)    priority 31 (base 31)
  2  <truncated backtrace> 1-2
    2  Foo.bar(x:) + 5 (Foo.swift:17,9 in Helper (GPU) + 42) [0x20002a] 1-2
      1  ??? (other + {app.start("stop")}) [{LOADED + app.start("stop"):#x}] 1
      1  ??? [0x1234] 2

"""


def test_spindump(mac_apps, releases):
    app = mac_apps["arm64"]
    main, other = "My App (GPU): com.apple.main-thread;start;main", 'other: a "b" c;[truncated]'
    assert fold("--debug-dir", releases, "--strict", stdin=spindump(app)) == stacks(
        f"{main};hidden;shapes::folded_in;shapes::leaf 6",
        f"{main};stop;kernel.release.t6000+0x1000 3", f"{main};stop;lck_mtx_lock 1",
        f"{other};Foo.bar(x:);other+{app.start('stop'):#x} 1", f"{other};Foo.bar(x:);0x1234 1")
    assert sum(fold("--pid", "42", "--no-idle", stdin=spindump(app)).values()) == 7
    assert "Helper (GPU)`Foo.bar(x:) (Foo.swift:17)" in run(
        "fold", "--lines", "--modules", stdin=spindump(app)).stdout


def test_a_report_on_the_use_of_the_cpu_has_no_threads():
    assert fold("--strict", "--no-idle", stdin="""\
Heaviest stack for the target process:
  3  start + 1 (dyld + 5) [0x1005]

Powerstats for:   App [516]
Num samples:      3 (100%)
Primary state:    3 samples Frontmost App, User mode
  3  start + 1 (dyld + 5) [0x1005]
    2  read + 8 (libsystem_kernel.dylib + 16) [0x2010]
      1  <Kernel mode>

  Binary Images:
""") == stacks("App;start 1", "App;start;read 2")


def test_a_damaged_spindump(mac_apps):
    text = spindump(mac_apps["arm64"])
    found, messages = fold_damaged(text[:text.index("(running on") - 30])
    assert sum(found.values()) == 10 and "ends inside its call graph" in messages
    assert "no thread's call tree" in refusal(text[:text.index("Process:")])


@pytest.mark.parametrize("report", [usual_sample, spindump])
def test_symbolize_writes_a_report_that_needs_no_dsym(mac_apps, releases, report):
    text = report(mac_apps["arm64"])
    named = run("symbolize", "--debug-dir", releases, stdin=text).stdout
    assert f"app.cpp:{LINES['hidden']}" in named
    assert fold("--modules", stdin=named) == fold(
        "--modules", "--no-inline", "--debug-dir", releases, stdin=text)
