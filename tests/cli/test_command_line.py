"""What all commands share: help, usage errors, inputs and outputs."""

import gzip
import lzma
import os
import pty
import re
import select
import signal
import subprocess
import time

import pytest

from support import ROOT, TRACESYM, fold, need_tools, run

FOLDED = "main;a 3\nmain;b 4\n"
STACKS = {("main", "a"): 3, ("main", "b"): 4}
COMMANDS = """fold flame top diff export dump ps check doctor image addr snapshot cache
              compat""".split()


@pytest.fixture
def folded(tmp_path):
    path = tmp_path / "in.folded"
    path.write_text(FOLDED)
    return path


def zstd(data):
    need_tools("zstd")
    return subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout


def test_version_is_the_projects():
    version = re.search(r"\bversion: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert run("--version").stdout == f"tracesym {version}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_and_has_help_with_examples(command):
    assert f"\n  {command} " in run("--help").stdout
    text = run(command, "--help").stdout
    assert text == run("help", command).stdout
    assert f"tracesym {command}" in text.split("Examples:")[1]
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("arguments, message", [
    (["flame-graph"], "'flame-graph' is no command"),
    (["fold", "--no-inl"], "is it --no-inline?"),
    (["fold", "-Z"], "unknown option -Z"),
    (["fold", "--sysroot"], "--sysroot needs a value"),
    (["fold", "--lines=yes"], "--lines takes no value"),
    (["fold", "--jobs", "0"], "--jobs takes a whole number from 1"),
    (["fold", "--weight", "heavy"], "--weight takes period, samples or field:NAME"),
    (["fold", "--pid", "1,x"], "--pid takes process IDs"),
    (["fold", "--time", "5"], "--time takes FROM,TO"),
    (["fold", "--focus", "a("], "--focus 'a(': at offset 2"),
    (["fold", "--from", "xml", os.devnull], "no input format is called 'xml'"),
    (["compat", "nm"], "compat needs one of the tools"),
])
def test_wrong_usage_gives_status_2_and_the_cause(arguments, message):
    done = run(*arguments, status=2)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize("content, cause", [
    (b"", "the input is empty"),
    (b"Dear diary,\nnothing was slow today.\n", "not a trace"),
    (b"\x7fELF" + bytes(60), "an ELF file, not a trace"),
    (b"main;a 0\n", "no samples"),
])
def test_unusable_input_gives_no_picture(tmp_path, content, cause):
    (tmp_path / "in").write_bytes(content)
    assert f"in: {cause}" in run("flame", "in", "-o", "out.svg", cwd=tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == ["in"]


def test_without_an_input_a_pipe_is_read_or_else_perf_data(tmp_path):
    assert fold(stdin=FOLDED, cwd=tmp_path) == STACKS
    assert "perf.data: No such file" in run("fold", cwd=tmp_path, status=2).stderr


def test_several_inputs_are_added(folded):
    assert fold(folded, "-", stdin="main;a 10\n") == {("main", "a"): 13, ("main", "b"): 4}


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zstd])
def test_packed_input_is_unpacked_across_streams(tmp_path, pack):
    data = pack(FOLDED.encode() * 30000) + pack(FOLDED.encode())
    (tmp_path / "in").write_bytes(data)
    expected = {stack: 30001 * value for stack, value in STACKS.items()}
    assert fold(tmp_path / "in", "--strict") == fold(stdin=data) == expected


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zstd])
def test_cut_off_packed_input_gives_a_warning_or_fails_under_strict(pack):
    data = pack("".join(f"main;f{number} 1\n" for number in range(90000)).encode())
    done = run("fold", stdin=data[:len(data) * 3 // 4])
    assert "main;f0 1\n" in done.stdout and "cut off or damaged" in done.stderr
    assert "--strict" in run("fold", "--strict", stdin=data[:-10], status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_long_text_is_read_in_any_encoding(encoding):
    text = "\ufeff" + "main;größe;𝛑 1\r\n" * 40000
    assert fold(stdin=text.rstrip().encode(encoding)) == {("main", "größe", "𝛑"): 40000}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("options", [[], ["--from", "folded"]])
def test_utf16_without_a_bom_is_refused_with_the_cause(encoding, options):
    message = run("fold", *options, stdin=FOLDED.encode(encoding), status=2).stderr
    assert "NUL bytes" in message and "iconv -f UTF-16" in message


def test_invalid_utf16_is_refused_at_its_line():
    data = "a;b 1\na;\ud800x 2\n".encode("utf-16", "surrogatepass")
    message = run("fold", "--from", "folded", stdin=data, status=2).stderr
    assert "line 2: the text is not the UTF-16" in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_lines_may_end_in_a_carriage_return_alone(encoding):
    assert fold(stdin=FOLDED.replace("\n", "\r").encode(encoding)) == STACKS


def test_a_total_past_64_bits_is_refused():
    assert "64 bits" in run("fold", stdin=f"a;b {2**63}\na;c {2**63}\n", status=2).stderr


def test_output_replaces_the_target_of_a_link_and_keeps_its_mode(tmp_path, folded):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    run("fold", folded, "-o", link)
    assert link.is_symlink() and target.read_text() == FOLDED
    assert target.stat().st_mode & 0o777 == 0o600


def test_an_input_is_not_overwritten(tmp_path, folded):
    (tmp_path / "link").symlink_to(folded)
    assert "is an input" in run("top", folded, "-o", tmp_path / "link", status=2).stderr
    assert folded.read_text() == FOLDED


def terminal_messages(**environment):
    """What a slow fold writes to a terminal."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([TRACESYM, "fold"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=theirs, env={"TERM": "xterm", **environment}) as child:
        child.stdin.write(FOLDED.encode() * 20000)
        time.sleep(0.6)
        child.communicate(FOLDED.encode() * 20000)
    os.write(theirs, b"end")
    text = b""
    while not text.endswith(b"end"):
        text += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return text[:-3]


def test_progress_shows_on_a_terminal_and_is_erased():
    text = terminal_messages()
    assert b"tracesym: reading" in text and text.endswith(b"\r\x1b[K")
    assert terminal_messages(NO_COLOR="1") == b""


def test_progress_through_a_file_tells_the_time_left(tmp_path):
    path = tmp_path / "long.folded"
    path.write_bytes(b"a;b 1\n" * 20_000_000)
    ours, theirs = pty.openpty()
    text = b""
    with subprocess.Popen([TRACESYM, "fold", path], stdout=subprocess.DEVNULL, stderr=theirs,
                          env={"TERM": "xterm"}) as child:
        while b" left" not in text and child.poll() is None:  # slows it down
            child.send_signal(signal.SIGSTOP)
            time.sleep(0.1)
            child.send_signal(signal.SIGCONT)
            if select.select([ours], [], [], 0.01)[0]:
                text += os.read(ours, 65536)
        child.kill()
    os.close(ours)
    os.close(theirs)
    path.unlink()
    assert re.search(rb"reading \[[# ]{20}\] \d+% of 120 MB, \d+ (s|min) left", text)


def test_the_check_on_layers_finds_elf_options_and_circles(tmp_path):
    for name, text in {"cli/a.c": '{ "sysroot", 0, "DIR" }', "dwarf/a.c": "type == PT_LOAD",
                       "objfile/elf/a.c": "type == PT_LOAD", "read/a.c": '"pass --sysroot"',
                       "api/a.c": '#include "api/b.h"', "api/b.c": '#include "api/a.h"'}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = run(ROOT / "scripts/check-layers", tmp_path, program="python3", status=1)
    assert done.stderr.splitlines() == [
        f"{tmp_path}/dwarf/a.c:1: only objfile/elf/ may use PT_LOAD",
        f"{tmp_path}/read/a.c:1: only cli/ may name the option --sysroot",
        "these include each other: api/a, api/b"]


def test_the_check_on_folder_order_finds_an_upward_include(tmp_path):
    (tmp_path / "read").mkdir()
    (tmp_path / "read/a.c").write_text('#include "model/a.h"\n#include "symbols/b.h"\n')
    done = run(ROOT / "scripts/check-layers", tmp_path, program="python3", status=1)
    assert done.stderr == f"{tmp_path}/read/a.c:2: read/ may not include symbols/b.h\n"
