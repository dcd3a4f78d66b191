"""symbolize, and logs as profiles. The expected frames are those of a known call tree."""

import gzip
import json
import os
import re
import select
import shutil
import subprocess

import pytest
from support import TRACESYM, fold, run, tool
from support.logs import SOURCE, build, line_of, log_of

CALLS = [("report", line_of("report")), ("inner", line_of("inner")), ("outer", line_of("outer")),
         ("main", line_of("main"))]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(tmp_path_factory.mktemp("logs") / "app")


def symbolize(log, *args, **options):
    return run("symbolize", *args, stdin=log, **options).stdout


def stacks(text, *args, **options):
    return [json.loads(line)["frames"] for line in symbolize(text, "--json", *args,
                                                             **options).splitlines()]


def own(frames):
    return [(frame["function"], frame["line"]) for frame in frames if frame["file"] == str(SOURCE)]


def build_id(path):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))[1]


def returns(app):
    return [int(offset, 16) for offset in re.findall(r"app\(\+(0x\w+)", log_of(app, "fd"))][:3]


@pytest.mark.parametrize("options", [(), ("-no-pie",), ("-rdynamic",)])
def test_glibc_backtraces_are_named_with_no_option(tmp_path, options):
    program = build(tmp_path / "with blank", *options)
    for how in "fd", "strings":
        assert own(stacks(log_of(program, how))[0]) == CALLS


def test_a_frame_keeps_its_prefix_and_ending_on_each_inlined_call(app):
    lines = [f"Jan  1 09:41:07 box app[7]: {line}" for line in log_of(app, "fd").splitlines()]
    named = symbolize("".join(line + "\r\n" for line in lines)).split("\r\n")
    assert re.fullmatch(rf"{re.escape(lines[1])} in inner {SOURCE}:{CALLS[1][1]}:\d+ \(inlined\)",
                        named[1])
    assert re.fullmatch(rf"{re.escape(lines[1])} in outer {SOURCE}:{CALLS[2][1]}:\d+", named[2])
    assert symbolize("\r\n".join(named)) == "\r\n".join(named)


def test_the_frame_that_a_signal_interrupted_is_not_stepped_back(app):
    assert ("load", line_of("load")) in own(stacks(log_of(app, "signal"))[0])


def test_other_text_passes_byte_for_byte():
    text = (b"\xef\xbb\xbfa\r\n\0\xff\x1b[1mb 0x1234\rc\n#1 x\nv[0x123456]\n{{{odd}}}\n"
            + b"x" * 3_000_000 + b" 0x5555\n/no/file(+0x12)[0x55550012]\nno newline")
    assert symbolize(text, text=False) == text
    assert symbolize(gzip.compress(text), text=False) == text
    assert symbolize("") == ""


def test_utf16_and_lone_carriage_returns_are_read(app):
    assert own(stacks(log_of(app, "fd").replace("\n", "\r"))[0]) == CALLS
    assert own(stacks(log_of(app, "fd").encode("utf-16"))[0]) == CALLS


def test_a_pipe_is_answered_line_by_line(app):
    with subprocess.Popen([TRACESYM, "symbolize"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as child:
        for line, expected in ("hello", b"hello\n"), (log_of(app, "fd").split()[0], b"in report"):
            child.stdin.write(line.encode() + b"\n")
            assert select.select([child.stdout], [], [], 60)[0]
            assert expected in child.stdout.readline()


def test_a_followed_log_outlasts_a_build(tmp_path):
    """The second build has the same code, and so the same frames, under another name."""
    with subprocess.Popen([TRACESYM, "symbolize"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as child:
        for name in "report", "retort":
            frame = log_of(build(tmp_path / "app", f"-Dreport={name}"), "fd").split()[0]
            child.stdin.write(f"start\n{frame}\n".encode())
            assert child.stdout.readline() == b"start\n"
            assert f" in {name} ".encode() in child.stdout.readline()


def test_each_report_is_judged_by_its_own_frames(tmp_path):
    old = log_of(build(tmp_path / "app"), "fd")
    shutil.copy(tmp_path / "app", tmp_path / "app.old")
    new = log_of(build(tmp_path / "app", "-DREBUILT"), "fd")
    both = f"{old}restart\n{new}restart\n{old}"
    for options in (), ("--sysroot", "/"), ("-e", tmp_path / "app"):
        assert [own(frames) for frames in stacks(both, *options)] == [[], CALLS, []]
    assert "another build" in run("symbolize", stdin=old).stderr
    assert stacks(old)[0][0]["reason"] == "wrong-file"
    assert own(stacks(old, "-e", tmp_path / "app.old")[0]) == CALLS


def test_a_binary_that_is_newer_than_the_log_needs_the_users_word(app, tmp_path):
    log = tmp_path / "log"
    log.write_text(log_of(app, "fd"))
    os.utime(log, (0, app.stat().st_mtime - 1))
    assert own(stacks(None, log)[0]) == []
    assert own(stacks(None, log, "--sysroot", "/")[0]) == CALLS


def test_the_start_up_code_alone_is_no_witness(app):
    start = log_of(app, "fd").splitlines()[-1]
    assert symbolize(start) == start


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_address_sanitizer(tmp_path, compiler):
    program = build(tmp_path / "app", "-fsanitize=address", compiler=compiler)
    log = log_of(program, "freed")
    assert own(stacks(log)[0]) == [("load", line_of("load")), ("inner", line_of("freed")),
                                   *CALLS[2:]]
    named = symbolize(log)
    assert re.search(rf"^    #0 0x\w+ in load {SOURCE}:{line_of('load')}:\d+ \({program}\+0x",
                     named, re.MULTILINE)
    assert ([line for line in named.splitlines() if "    #" not in line]
            == [line for line in log.splitlines() if "    #" not in line])
    for text in log, named:
        (stack, count), = fold(stdin=text * 3).items()
        assert (stack[-4:], count) == (("main", "outer", "inner", "load"), 3)
    assert sum(fold("--event", "further-stacks", stdin=log).values()) == 2

    build(program, "-fsanitize=address", "-DREBUILT", compiler=compiler)
    assert not any(map(own, stacks(log)))


def test_thread_sanitizer_gives_only_the_names_of_files(tmp_path):
    log = log_of(build(tmp_path / "app", "-fsanitize=thread"), "race")
    assert f"#0 race {SOURCE}:{line_of('race')}:" in symbolize(log, cwd=tmp_path)
    assert f"#0 race {SOURCE}:{line_of('race')}:" in symbolize(log, "--debug-dir", tmp_path)


def test_markup(app):
    shared = int(re.search(r"(\w+) B shared", tool("nm", app))[1], 16)
    log = ("{{{reset}}}\n{{{module:3:%s:elf:%s}}}\n{{{mmap:0x70000000:0x8000:load:3:rx:0}}}\n"
           % (app, build_id(app)))
    log += "".join("p: {{{bt:%d:%#x}}}\n" % (i, 0x70000000 + offset)
                   for i, offset in enumerate(returns(app)))
    log += "{{{symbol:_ZN1a1bEv}}} has {{{data:%#x}}}.\n" % (0x70000000 + shared)
    assert own(stacks(log)[0]) == CALLS
    assert re.search(r"p: #2 0x7\w+ in main .*\na::b has shared.*\.\n$", symbolize(log))
    assert own(stacks(log.replace("{{{bt:0", "{{{reset}}}{{{bt:0"))[0]) == []


def test_tombstones_are_stepped_back_already(app):
    log = "backtrace:\n" + "".join(
        f"F DEBUG   :       #{i:02} pc {offset - 1:016x}  /data/app/base.apk!app (offset 0x1000) "
        f"(BuildId: {build_id(app)})\n" for i, offset in enumerate(returns(app)))
    assert own(stacks(log, "--debug-dir", app.parent)[0]) == CALLS
    assert own(stacks(log.replace(build_id(app), "ab" * 20), "-e", app)[0]) == []


@pytest.mark.parametrize("heading", ["Module {app} with build-id {id}", "Executable: {app}"])
def test_systemd_coredump(app, heading):
    first, *callers = returns(app)
    log = heading.format(app=app, id=build_id(app)) + "\nStack trace of thread 7:\n" + "".join(
        f"    #{i:<2} {0x55550000 + offset:#018x} n/a (app + {offset:#x})\n"
        for i, offset in enumerate([first - 1, *callers]))
    assert own(stacks(log)[0]) == CALLS


def test_bare_addresses(app, tmp_path):
    logs = [log_of(app, "bare") for _ in range(2)]
    assert [own(frames) for frames in stacks("".join(logs))] == [CALLS, CALLS]
    frames = "".join(re.findall(r"#.*\n", logs[0]))
    maps = logs[0][len(frames):]
    assert own(stacks(maps + frames)[0]) == CALLS
    assert list(fold(stdin=maps + frames))[0][-2:] == ("inner", "report")
    (tmp_path / "maps").write_text(maps)
    assert own(stacks(frames, "--maps", tmp_path / "maps")[0]) == CALLS
    assert own(stacks("at " + " ".join(map(hex, returns(app))), "-e", app)[0]) == CALLS
    assert symbolize(frames) == frames


def test_bare_addresses_of_a_running_process():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:
        cat.stdin.write(b"\n")
        cat.stdout.readline()
        with open(f"/proc/{cat.pid}/maps") as maps:
            start, libc = re.search(r"(\w+)-.* (/\S+/libc\.so\S*)", maps.read()).groups()
        offset = re.search(r"(\w+) T abort@", tool("nm", "-D", libc))[1]
        assert "abort" in symbolize(f"{int(start, 16) + int(offset, 16):#x}\n", "--pid", cat.pid)


def test_a_snapshot_of_a_log(tmp_path):
    (tmp_path / "log").write_text(log_of(build(tmp_path / "app"), "fd"))
    run("snapshot", "log", "-o", "saved", cwd=tmp_path)
    rebuilt = log_of(build(tmp_path / "app", "-DREBUILT"), "fd")
    assert own(stacks(None, "log", "--snapshot", "saved", cwd=tmp_path)[0]) == CALLS
    assert own(stacks(rebuilt, "--snapshot", "saved", cwd=tmp_path)[0]) == []


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """A stand-in for vmlinux, and the return addresses of its calls as the kernel prints them."""
    path = build(tmp_path_factory.mktemp("kernel") / "vmlinux", "-nostdlib", "-static", "-fno-pic",
                 "-Wl,-e,main,--unresolved-symbols=ignore-all,-Ttext-segment=0xffffffff81000000",
                 "-mcmodel=kernel")
    symbols = [(int(at, 16), name) for at, name in re.findall(r"(\w+) \w (\w+)",
                                                              tool("nm", "-n", path))]
    code, frames = tool("objdump", "-d", path), {}
    for caller, callee in ("outer", "report"), ("main", "outer"):
        body = code.split(f"<{caller}>:")[1]
        address = int(re.search(rf"call +\w+ <{callee}>\n *(\w+):", body)[1], 16)
        start = next(at for at, name in symbols if name == caller)
        end = next(at for at, _ in symbols if at > start)
        frames[caller] = address, f"{caller}+{address - start:#x}/{end - start:#x}"
    return path, frames


def test_kernel_oops(kernel):
    vmlinux, frames = kernel
    load = re.search(r"\w+ 0*(\w+) T load", tool("nm", "-S", vmlinux))[1]
    log = (f"[ 1.0] RIP: 0010:load+0x0/0x{load}\n[ 1.0] RSP: 0018:ffffc90000013e28 EFLAGS: 0\n"
           f"[ 1.0] Call Trace:\n[ 1.0]  <TASK>\n[ 1.0]  ? {frames['main'][1]}\n"
           f"[ 1.0]  ext4_read+0x5a/0x200 [ext4]\n[ 1.0]  {frames['outer'][1]}\n"
           f"[ 1.0]  {frames['main'][1]}\n[ 1.0]  </TASK>\n")
    stack, = stacks(log, "--vmlinux", vmlinux)
    assert own(stack) == [("load", line_of("load")), CALLS[3], *CALLS[1:]]
    assert stack[1]["unreliable"]
    assert f"]  ? {frames['main'][1]} in main {SOURCE}:" in symbolize(log, "--vmlinux", vmlinux)
    assert fold(stdin=log) == {("main", "outer", "ext4_read", "load"): 1}
    assert symbolize(log) == log

    other = log.replace(frames["outer"][1], frames["outer"][1] + "0")
    assert symbolize(other, "--vmlinux", vmlinux) == other


def test_kernel_bare_addresses(kernel, tmp_path):
    vmlinux, frames = kernel

    def log(offset):
        return "".join(f" [<{address + offset:x}>]\n" for address, _ in frames.values())

    (tmp_path / "kallsyms").write_text(tool("nm", "-n", vmlinux))
    stack, = stacks(log(0), "--kallsyms", tmp_path / "kallsyms")
    assert [frame["function"] for frame in stack] == ["outer", "main"]
    moved = log(0x200000) + "Kernel Offset: 0x200000 from 0xffffffff81000000\n"
    assert own(stacks(moved, "--vmlinux", vmlinux)[0]) == CALLS[1:]
    assert symbolize(log(0x200000), "--vmlinux", vmlinux) == log(0x200000)
    assert symbolize(log(0)) == log(0)


def test_addr_takes_a_symbol_and_an_offset(kernel):
    vmlinux, frames = kernel
    address, text = frames["main"]
    expected = run("addr", "-e", vmlinux, hex(address)).stdout
    assert run("addr", "-e", vmlinux, text, text.split("/")[0]).stdout == expected * 2
    for wrong in text + "0", "main+0x100000", "nowhere+1":
        assert "bad-input" in run("addr", "-e", vmlinux, wrong).stdout
