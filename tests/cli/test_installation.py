"""What `meson install` gives: the library, its examples, manual pages, completions and links."""

import os
import re
import shutil
import subprocess

import pytest

from support import RECORDED, ROOT, SANITIZED, SYSROOT, TRACESYM, need_tools, run, tool

pytestmark = pytest.mark.skipif(SANITIZED, reason="only the plain build is installed")

HEADER = ROOT / "include/tracesym/tracesym.h"
DEMO = ROOT / "examples/demo"
# Add to this list, and never take from it: programs have been linked against each of these.
RELEASED_SYMBOLS = {"TRACESYM_0.1": """
    tsym_error_destroy tsym_error_message tsym_read_trace tsym_stacks_at tsym_stacks_count
    tsym_stacks_destroy tsym_stacks_lost tsym_target_destroy tsym_target_name
    tsym_target_open_file tsym_target_open_kernel tsym_target_open_maps tsym_target_open_process
    tsym_target_open_snapshot tsym_version""".split(), "TRACESYM_0.2": """
    tsym_error_code tsym_stacks_health tsym_stream_trace tsym_symbolizer_create
    tsym_symbolizer_destroy tsym_target_open_build_id tsym_target_open_mappings""".split()}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    tool("meson", "install", "-C", TRACESYM.parent, "--no-rebuild", "--destdir", folder)
    return folder


def installed(root, name):
    return next(path for path in root.rglob("*") if path.name == name and not path.is_dir())


def build_example(root, name, folder, static=False):
    libraries = installed(root, "libtracesym.a").parent
    environment = {**os.environ, "PKG_CONFIG_PATH": str(installed(root, "tracesym.pc").parent),
                   "PKG_CONFIG_SYSROOT_DIR": str(root)}
    flags = tool("pkg-config", "--cflags", "--libs", *["--static"] * static, "tracesym",
                 env=environment).split()
    if static:
        flags[flags.index("-ltracesym")] = "-l:libtracesym.a"
    else:
        flags.append(f"-Wl,-rpath,{libraries}")
    tool("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", ROOT / "examples/library" / f"{name}.c",
         *flags, "-o", folder / name)
    return folder / name


@pytest.mark.parametrize("static", [False, True])
def test_example_names_addresses(root, tmp_path, static):
    app = SYSROOT / "tmp/demo/app/app"
    address = re.search(r"(\w+) T fct_b", tool("nm", app))[1]
    program = build_example(root, "name_addresses", tmp_path, static)
    assert re.fullmatch(rf"{address}\n  fct_b at \S*app\.c:22\n0xffffff\n  no name: \S+\n",
                        tool(program, app, address, "0xffffff"))
    assert "No such file" in run("/absent", "1", program=program, status=1).stderr


def test_example_reads_a_trace(root, tmp_path):
    program = build_example(root, "read_trace", tmp_path)
    assert "in raytrace: > _start > main > render > trace > nearest_hit" in tool(
        program, DEMO / "perf.data", DEMO / "snapshot")
    assert tool(program, "-", input="a;b 3\n").endswith(" > a > b\n")


def test_example_streams_a_trace(root, tmp_path):
    program = build_example(root, "stream_trace", tmp_path)
    lines = tool(program, DEMO / "perf.data", DEMO / "snapshot").splitlines()
    recorded = tool("perf", "script", "-G", "--ns", "-F", "time", "-i", DEMO / "perf.data")
    times = [time.strip(": ") for time in recorded.splitlines()]
    assert [line.split()[0] for line in lines[:len(times)]] == times
    assert lines[len(times)].startswith("good: ")


def test_example_names_its_own_stack_from_its_mappings(root, tmp_path):
    lines = tool(build_example(root, "own_stack", tmp_path)).splitlines()
    assert [line.split("+")[0] for line in lines[:2]] == ["print_own_stack", "main"]


def test_programs_built_against_the_first_release_still_run(root, tmp_path):
    released = ROOT / "tests/data/library-0.1"
    libraries = installed(root, "libtracesym.a").parent
    for name in "read_trace", "name_addresses":
        tool("cc", "-I", released, ROOT / f"examples/library/{name}.c", f"-L{libraries}",
             f"-Wl,-rpath,{libraries}", "-ltracesym", "-o", tmp_path / name)
    assert "in raytrace: > _start > main > render > trace > nearest_hit" in tool(
        tmp_path / "read_trace", DEMO / "perf.data", DEMO / "snapshot")
    assert tool(tmp_path / "name_addresses", SYSROOT / "tmp/demo/app/app", "1516").endswith(
        "main at /tmp/demo/app/app.c:40\n")


def test_header_compiles_as_cpp(root):
    tool("g++", "-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc++",
         installed(root, "tracesym.h"))


def test_exports_are_the_header_and_none_has_gone(root):
    listing = tool("nm", "-D", "--defined-only", installed(root, "libtracesym.so"))
    exported = set(re.findall(r" [^A] (\w+)@@?(\S+)", listing))
    assert exported == {(name, version) for version, names in RELEASED_SYMBOLS.items()
                        for name in names}
    declared = set(re.findall(r"(tsym_\w+)\(", HEADER.read_text())) - {"tsym_sample_callback"}
    assert {name for name, _ in exported} == declared


def test_library_has_no_globals_and_neither_prints_nor_exits(root):
    archive = installed(root, "libtracesym.a")
    objects = tool("objdump", "-t", archive)
    assert re.findall(r" O \.t?(?:bss|data(?!\.rel\.ro))\S*\s.*", objects) == []
    used = set(re.findall(r" U (\w+)", tool("nm", "-D", installed(root, "libtracesym.so"))))
    assert "malloc" in used
    assert not used & {"stdout", "stderr", "printf", "puts", "perror", "exit", "_exit", "signal",
                       "sigaction", "fork", "system", "popen", "malloc_trim", "mallopt"}
    defined = re.findall(r" [A-TV-Z] (\w+)", tool("nm", archive))
    assert [name for name in defined if not name.startswith("tsym_")] == []


def test_optional_libraries_are_needed_only_when_used(tmp_path):
    assert not re.search("babeltrace|debuginfod", tool("ldd", TRACESYM))
    for name in ["libbabeltrace2.so.0", "libdebuginfod.so.1"]:
        (tmp_path / name).write_text("this hides the real one\n")
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path),
                   "DEBUGINFOD_URLS": (tmp_path / "server").as_uri()}
    recording = RECORDED / "perf/pie.perf.data"
    assert "fct_a" in run("fold", recording, "--sysroot", SYSROOT, env=environment).stdout
    assert "libbabeltrace2-0" in run("fold", RECORDED / "lttng-ust/ust-pie", env=environment,
                                     status=2).stderr
    done = subprocess.run([TRACESYM, "fold", recording, "--sysroot", tmp_path, "--debuginfod"],
                          env=environment, capture_output=True, text=True)
    assert "libdebuginfod1" in done.stderr


def entries(heading, *command):
    block = run(*command, "--help").stdout.split(f"\n{heading}")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", block, re.MULTILINE)


def test_every_adapter_has_a_link_off_the_path(root):
    folder = installed(root, "addr2line").parent
    assert folder.name == "compat"
    assert {path.stem for path in folder.iterdir()} == set(entries("Tools", "compat"))
    assert os.listdir(next(root.rglob("bin"))) == ["tracesym"]


def test_every_command_has_a_sound_manual_page_with_its_options(root):
    need_tools("groff")
    for command in entries("Commands"):
        done = subprocess.run(["groff", "-ww", "-man", "-Tascii", "-P-cbou", "-rHY=0",
                               installed(root, f"tracesym-{command}.1")],
                              capture_output=True, text=True)
        assert done.stderr == "" and "EXAMPLES" in done.stdout
        for option in re.findall(r"--[a-z-]+", run(command, "--help").stdout):
            assert option in done.stdout


def complete_in_bash(root, words):
    script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_tracesym "$1" "${@: -1}" "${@: -2:1}"; printf "%s\\n" "${COMPREPLY[@]}"')
    source = installed(next(root.rglob("bash-completion")), "tracesym")
    return tool("bash", "-c", script, "bash", source, *words)


def complete_in_zsh(root, words):
    """Stands in for the completion system, which runs only inside a line editor."""
    script = ('_describe() { print -l -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }; file=$1; shift; '
              'words=("$@") CURRENT=$# PREFIX=$@[-1]; source $file')
    return tool("zsh", "-fc", script, "zsh", installed(root, "_tracesym"), *words)


def complete_in_fish(root, words):
    return tool("fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2] | cut -f1",
                installed(root, "tracesym.fish"), " ".join(words))


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh, complete_in_fish])
def test_completion(root, complete, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{TRACESYM.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert shutil.which("tracesym") == str(TRACESYM)
    for words, expected in [("fla", "flame"), ("fold --sysr", "--sysroot"),
                            ("top --from perf-s", "perf-script"), ("compat addr2", "addr2line")]:
        assert complete(root, ["tracesym", *words.split()]).split() == [expected]
