"""What holds for every text format: detection, the ways that text is saved, and real files."""

import gzip
import re
from pathlib import Path

import pytest
from support import RECORDED, ROOT, SYSROOT, fold, parse_folded, public_data, run
from support.text import fold_cleanly, refusal, stacks

EXPECTED = stacks("app;main;libz.so+0xabc 3", "app;main 2")
FORMATS = {
    "folded": ("app;main;libz.so+0xabc 3\napp;main 2\n", EXPECTED),
    "sample": ("""\
Call graph:
    5 Thread_1
    + 5 main  (in app) + 1  [0x10f01]
    +   3 ???  (in libz.so)  load address 0x2f000 + 0xabc  [0x2fabc]

Binary Images:
""", stacks("Thread_1;main;libz.so+0xabc 3", "Thread_1;main 2")),
    "perf-script": ("""\
app   100     1.500000:          3 cycles:
\t             abc [unknown] (/lib/libz.so)
\t            1f01 main+0xf (/bin/app)

app   100     1.600000:          2 cycles:
\t            1f01 main+0xf (/bin/app)
""", EXPECTED),
    "dtrace": ("""\
  app
              0xabc
              app`main+0xf
                3
  app
              app`main+0xf
                2
""", stacks("app;main;0xabc 3", "app;main 2")),
    "bpftrace": ("@[\n    0xabc\n    main+15\n, app]: 3\n@[\n    main+15\n, app]: 2\n",
                 stacks("app;main;0xabc 3", "app;main 2")),
    "bcc": ("""\
    0xabc
    main+0xf
    -                app (100)
        3

    main+0xf
    -                app (100)
        2
""", stacks("app;main;0xabc 3", "app;main 2")),
}
SAVED = {
    "clean": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "title": lambda text: f"Results:\nA bad day for the cache, 2024-01-31\n\n{text}".encode(),
    "upper-case hex": lambda text: re.sub(r"(?<!so\+0x)(abc|f01|xf)\b",
                                          lambda match: match[0].upper(), text).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("way", SAVED)
def test_the_way_that_text_is_saved_changes_nothing(name, way):
    text, expected = FORMATS[name]
    assert fold_cleanly(SAVED[way](text)) == expected


def prefixed(prefix):
    """Puts `prefix` before each line, with the line's number for {}."""
    return lambda text: "".join(prefix.format(number) + line
                                for number, line in enumerate(text.splitlines(True), 1))


PASTED = {
    "indented": lambda text: "Here is the output:\n\n" + prefixed("    ")(text),
    "indented by a tab": prefixed("\t"),
    "in a list": prefixed(" " * 11),
    "glog": prefixed("I0301 10:00:00.{:06}    4242 main.cc:12] "),
    "date": prefixed("Sun Mar  1 10:00:00 UTC 2026 "),
    "mail": lambda text: "On Monday you wrote:\n" + prefixed("> > ")(text),
    "fences": lambda text: f"It is slow here:\n```text\n{text}```\n",
    "Jira": lambda text: f"{{noformat}}\n{text}{{noformat}}\n",
    "web page": lambda text: text.replace("  ", "\xa0 "),
    "colours": lambda text: text.replace("main", "\x1b[01;31m\x1b[Kmain\x1b[m"),
    "GitHub": prefixed("2026-03-01T10:00:00.{:07}Z "),
    "gh run view": prefixed("build (x86)\tRun the tests\t2026-03-01T10:00:00.{:07}Z "),
    "GitLab": prefixed("2026-03-01T10:00:00.{:06}Z 01O "),
    "Jenkins": prefixed("[2026-03-01T10:00:00.{:03}Z] "),
    "ts": prefixed("Mar 01 10:00:00 "),
    "journal": prefixed("Mar  1 10:00:00 web-1 trace.sh[{}]: "),
    "journal, ISO": prefixed("2026-03-01T10:00:00+01:00 web-1 sh[{}]: "),
    "syslog": lambda text: prefixed("Mar  1 10:00:00 web-1 root: ")(text.replace("\n\t", "\n#011")),
    "console": prefixed("[   12.{:06}] sh[7]: "),
    "Python": prefixed("2026-03-01 10:00:00,{:03} INFO "),
    "containerd": prefixed("2026-03-01T10:00:00.{:09}Z stdout F "),
    "kubectl": prefixed("[pod/web-7d4/app] 2026-03-01T10:00:00.{:09}Z "),
    "Compose": prefixed("\x1b[36mweb-1  |\x1b[0m "),
    "BuildKit": prefixed("#12 0.{:03} "),
    "cat -n": prefixed("{:6}\t"),
    "quoted log": prefixed(">     [10:00:00] "),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("way", PASTED)
def test_what_a_ticket_or_a_log_adds_changes_nothing(name, way):
    text, expected = FORMATS[name]
    assert fold_cleanly(PASTED[way](text)) == expected


@pytest.mark.parametrize("way", ["GitHub", "Jenkins", "Compose", "mail", "indented"])
@pytest.mark.parametrize("path, command", [
    (RECORDED / "lttng-ust/ust-pie.bt2.txt", ["dump", "--sysroot", SYSROOT]),
    (Path("/proc/self/maps"), ["dump"]),
], ids=["babeltrace", "maps"])
def test_it_changes_nothing_in_text_with_addresses(path, command, way):
    text = path.read_text()
    assert (run(*command, "--strict", "-", stdin=PASTED[way](text)).stdout
            == run(*command, "-", stdin=text).stdout != "")


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("way", ["GitHub", "mail"])
@pytest.mark.parametrize("message", ["Process exited with code 1", "Run `make test` to see it"])
def test_a_message_is_never_a_name(name, way, message):
    """Wherever it stands, it is reported or changes nothing."""
    text, expected = FORMATS[name]
    lines = text.splitlines(True)
    for index in range(len(lines) + 1):
        log = "".join([*lines[:index], message + "\n", *lines[index:]])
        done = run("fold", "-", stdin=PASTED[way](log))
        assert message[:7] not in done.stdout
        assert parse_folded(done.stdout) == expected or ": line " in done.stderr


@pytest.mark.parametrize("name", FORMATS)
def test_a_trace_is_found_amid_a_long_log(name):
    text, expected = FORMATS[name]
    noise = "".join(f"Compiling part {number} of the program\n" for number in range(300))
    assert fold("-", stdin=PASTED["GitHub"](f"{noise}\n{text}\n{noise}")) == expected


def test_a_long_log_is_restored_to_its_end():
    text, expected = FORMATS["perf-script"]
    found = fold_cleanly(PASTED["GitHub"]((text + "\n") * 5000), "--from", "perf-script")
    assert found == {stack: 5000 * value for stack, value in expected.items()}


def test_a_name_that_looks_like_a_prefix_stays():
    lines = ["[kernel] 5", "[GC] worker;mark 1", "app;a 1", "app;b 2"]
    assert fold_cleanly("\n".join(lines)) == stacks(*lines)


@pytest.mark.parametrize("name", FORMATS)
def test_from_names_the_format(name):
    text, expected = FORMATS[name]
    assert fold_cleanly(text, "--from", name) == expected


@pytest.mark.parametrize("text", [
    "Dear all,\n\nThe build is slow; see the notes on page 12\nRegards\n",
    "Chapter 1\n\nIt was a dark night; nobody came.\n\nChapter 2\n",
    "Chapter 1\nIt was a dark night.\n",
    "name,count\nmain,3\nwork,4\n",
    "# Title\n\n  Run `make` and then\n  wait for 10\n",
    "[    0.000000] Linux version 6.1.0\n[    0.004000] x86/fpu: state size 832\n",
    "2024-01-31 09:43:32.016366: INFO: started worker 3\n",
    "a bad face (really)\ndead beef (again)\n",
    (ROOT / "LICENSE").read_text(),
    (ROOT / "src/base/map.c").read_text(),
    (RECORDED / "chromium-pre/addresses.txt").read_text(),
    (RECORDED / "chromium-pre/pie.pre/libwork.so.4hRkNO.nm").read_text(),
    (RECORDED / "lttng-kernel-synthetic/kallsyms.excerpt").read_text(),
    (RECORDED / "uproctrace/edge.upt.dump.txt").read_text(),
], ids=lambda text: ascii(text[:20]))
def test_other_text_is_not_taken_for_a_trace(text):
    assert "not a trace" in refusal(text)


@pytest.mark.parametrize("text, advice", [
    ("--- Execution profile ---\nTotal samples       : 12\n\n  [ 0] A.run\n", "-o collapsed"),
    ('{"type": "map", "data": {"@": {"\\n    f+1\\n": 2}}}\n', "-f json"),
    (prefixed("<6>03/01@10:00:00 host ")(FORMATS["bpftrace"][0]), "prefix"),
], ids=["async-profiler", "bpftrace", "log"])
def test_text_that_is_not_read_gets_advice(text, advice):
    assert advice in refusal(text)


def count_perf_script(text):
    return len(re.findall(r"(?m)^ *\S+ +\d+(/\d+)? .*\b(cycles|cpu-clock|page-faults)\S*:", text))


def add_up(pattern):
    return lambda text: sum(map(float, re.findall(pattern, text, re.MULTILINE)))


# For each folder: the options, and a count of the samples that owes nothing to the readers.
PUBLIC = {
    "perf-script": (["--weight", "samples", "--event", "all"], count_perf_script),
    "macos-sample": ([], add_up(r"^    (\d+) Thread_")),
    "dtrace": ([], add_up(r"^ +(\d+)$")),
    "bpftrace": ([], add_up(r"^\]: (\d+)$")),
    "folded": ([], add_up(r" ([\d.]+)$")),
    "folded-diff": ([], add_up(r" ([\d.]+)$")),
}
REFUSED = {
    "no-events.txt": "empty",
    "no-events-collapsed.txt": "empty",
    "end-before-call-graph-start.txt": "Call graph:",
    "only-header-lines.txt": "no stacks",
    **dict.fromkeys(["default.txt", "fractionals.txt", "normalize.txt", "strip_hex.txt"],
                    "two values"),
}
DAMAGED = {"weird-stack-line.txt", "simple-with-invalids.txt", "bad_before.txt"}


def decoded(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "latin-1"
    return data.decode(encoding).replace("\r\n", "\n")


@pytest.mark.parametrize("folder", PUBLIC)
def test_public_files_lose_no_sample(folder):
    paths = [path for path in sorted(public_data(folder).rglob("*")) if path.is_file()]
    assert paths
    for path in paths:
        if path.name in REFUSED:
            assert REFUSED[path.name] in run("fold", path, status=2).stderr
            continue
        is_folded = path.parent.name == "results" or ".stackcollapse-py." in path.name
        options, count = PUBLIC["folded" if is_folded else folder]
        is_damaged = path.name in DAMAGED or path.parent.name == "malformed"
        done = run("fold", *options, *([] if is_damaged else ["--strict"]), path)
        assert bool(re.search(r": line \d+: ", done.stderr)) == is_damaged, path
        total = sum(parse_folded(done.stdout).values())
        assert total == pytest.approx(count(decoded(path)), rel=0, abs=1e-4), path


@pytest.mark.parametrize("ours, theirs, options", [
    ("dtrace/flamegraph/example-dtrace-stacks.txt", "dtrace/inferno/results/dtrace-example.txt",
     ["--modules"]),
    ("perf-script/inferno/go-stacks.txt", "perf-script/inferno/results/go-stacks-collapsed.txt",
     []),
])
def test_stacks_agree_with_inferno(ours, theirs, options):
    assert fold(*options, public_data(ours)) == parse_folded(public_data(theirs).read_text())
