"""`tracesym image` and `compat perf-read-image`."""

import csv
import json
import shlex

import pytest
from support import RECORDED, SYSROOT, TRACESYM, public_data, run
from support.addresses import APP
from support.perfdata import PerfData

PERF = RECORDED / "perf"
PIE = PERF / "pie.perf.data"
TABLES = sorted(PERF.glob("*.correct-bases.tsv"))


def rows_of(table):
    with table.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def raw_value(row):
    end = int(row["pgoff"], 16) + int(row["len"], 16)
    return f"{row['path']}:{int(row['pgoff'], 16):#x}-{end:#x}:{row['start']}"


def image(*args):
    words = shlex.split(run("image", *args).stdout)
    return list(zip(words[::2], words[1::2]))


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name.split(".")[0])
def test_each_object_has_its_base_or_is_raw(table):
    recording = PERF / table.name.replace("correct-bases.tsv", "perf.data")
    for pid in {row["pid"] for row in rows_of(table)}:
        rows = [row for row in rows_of(table) if row["pid"] == pid]
        found = image(recording, "--sysroot", SYSROOT, "--pid", pid)
        assert len(found) == len(rows)
        for row in rows:
            is_in_sysroot = row["path"].startswith("/tmp/demo/")
            assert ("--elf", f"{row['path']}:{row['elf_base']}") in found or (
                not is_in_sysroot and ("--raw", raw_value(row)) in found)


def test_raw_is_given_on_request():
    rows = rows_of(PERF / "lld.correct-bases.tsv")
    assert set(image(PERF / "lld.perf.data", "--raw", "--sysroot", SYSROOT)) == {
        ("--raw", raw_value(row)) for row in rows}


def test_raw_is_given_for_a_file_that_is_another_build(tmp_path):
    app = tmp_path / "tmp/demo/app/app"
    app.parent.mkdir(parents=True)
    app.write_bytes((SYSROOT / "tmp/demo/app/app-lld").read_bytes())
    assert image(PIE, "--sysroot", tmp_path)[0][0] == "--raw"


def test_local_gives_paths_that_exist_here():
    assert "--local" in run("image", PIE, "--sysroot", SYSROOT).stderr
    assert image(PIE, "--sysroot", SYSROOT, "--local")[0][1].startswith(
        f"{SYSROOT}/tmp/demo/app/app:")


def test_null_and_json_keep_a_path_with_spaces_whole():
    args = ["image", PERF / "space.perf.data", "--sysroot", SYSROOT]
    path = "/tmp/demo/app/dir with space/app"
    assert run(*args, "-0").stdout.startswith(f"--elf\0{path}:0x557d0ca11000\0--")
    first = json.loads(run(*args, "--json").stdout.splitlines()[0])
    assert len(first.pop("build_id")) == 40
    assert first == {"pid": 16264, "path": path, "base": "0x557d0ca11000",
                     "start": "0x557d0ca12000", "size": "0x1000", "offset": "0x1000"}


def test_several_processes_are_listed_and_never_mixed():
    done = run("image", PERF / "multi.perf.data", status=2)
    assert done.stdout == ""
    for choice in ("--pid 16682  (sh)", "--pid 16704  (app-nopie)", "--pid 16711  (app)"):
        assert choice in done.stderr
    assert "no mapped code for process 5" in run("image", PIE, "--pid", 5, status=2).stderr


def test_a_maps_file_gives_the_same_bases():
    assert image(PERF / "lld.maps", "--sysroot", SYSROOT)[0] == \
        image(PERF / "lld.perf.data", "--sysroot", SYSROOT)[0]


def test_the_adapter_keeps_the_old_shape(tmp_path):
    (tmp_path / "perf.data").symlink_to(PERF / "space.perf.data")
    output = run("compat", "perf-read-image", cwd=tmp_path).stdout
    options = run("image", "--sysroot", tmp_path, cwd=tmp_path).stdout.splitlines()
    assert output.startswith(" " + options[0]) and output.count(" --") == len(options)
    assert shlex.split(output)[1].startswith("/tmp/demo/app/dir with space/app:0x")
    (tmp_path / "perf-read-image.bash").symlink_to(TRACESYM)
    assert run(program=tmp_path / "perf-read-image.bash", cwd=tmp_path).stdout == output
    assert run("compat", "perf-read-image", "a", "b", status=1).stdout.startswith("usage:")
    assert run("compat", "perf-read-image", PERF / "multi.perf.data", status=1).stdout == ""


def start_app(data, pid, start, name="app"):
    data.comm(pid, name, is_exec=True)
    data.mmap(pid, start, 0x1000, APP, offset=0x1000)


def test_exec_begins_a_new_image_and_fork_copies_one(tmp_path):
    data = PerfData()
    start_app(data, 10, 0x11000, "first")
    data.fork(11, 10)
    data.fork(12, 10)
    start_app(data, 12, 0x31000)
    start_app(data, 10, 0x21000, "second")
    recording = data.write(tmp_path / "perf.data")

    choices = run("image", recording, "--pid", 10, status=2).stderr
    assert "--pid 10 --exec 1  (first)" in choices and "--pid 10 --exec 2  (second)" in choices
    for choice, base in [((10, "--exec", 1), 0x10000), ((10, "--exec", 2), 0x20000),
                         ((11,), 0x10000), ((12,), 0x30000)]:
        assert image(recording, "--pid", *choice) == [("--elf", f"{APP}:{base:#x}")]
    run("image", recording, "--pid", 10, "--exec", 3, status=2)


def test_only_the_code_of_files_is_listed_and_each_once(tmp_path):
    data = PerfData()
    data.kernel_mmap(0xFFFFFFFFC0000000, 0x1000, "/lib/modules/x.ko.xz", offset=0)
    start_app(data, 10, 0x11000)
    data.auxtrace(b"\x0a\0\0\0\0\0\x10\0" * 1000)  # looks like records, but is not
    data.mmap(10, 0x11000, 0x1000, APP, offset=0x1000)
    data.mmap(10, 0x11200, 0x100, APP, offset=0x1200)  # a part of the same object
    data.mmap(10, 0x30200, 0x100, APP, offset=0x1200)  # that part again, on its own
    data.mmap(10, 0x40000, 0x1000, "/tmp/jit-10.dump")
    data.mmap(10, 0x50000, 0x1000, "//anon")
    data.mmap(10, 0x60000, 0x1000, "[vdso]")
    data.mmap(10, 0x70000, 0x1000, "/data", executable=False)
    data.mmap(10, 0x80000, 0x2000, "/opt/[old]/a.so", offset=0x3000)
    data.mmap(10, 0x81000, 0x1000, "/opt/b.so")
    recording = data.write(tmp_path / "perf.data")
    assert image(recording) == [("--elf", f"{APP}:0x10000"),
                                ("--raw", f"{APP}:0x1200-0x1300:0x30200"),
                                ("--raw", "/opt/[old]/a.so:0x3000-0x5000:0x80000"),
                                ("--raw", "/opt/b.so:0x0-0x1000:0x81000")]
    assert "/opt/b.so was mapped over /opt/[old]/a.so" in run("image", recording).stderr


@pytest.mark.parametrize("name", ["perf.data.intel_pt-4.14", "perf.data.piped.intel_pt-4.14"])
def test_intel_pt_recordings_are_read(name):
    recording = public_data("perf-data/quipper") / name
    assert "mapped over" not in run("image", recording).stderr
    found = image(recording)
    assert found and all(option == "--raw" for option, _ in found)
    assert any("/libc-" in value for _, value in found)
