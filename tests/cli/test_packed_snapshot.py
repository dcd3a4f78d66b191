"""A trace and its snapshot in one file, and several snapshots at once."""

import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
from collections import Counter

import pytest
from support import RECORDED, SYSROOT, TRACESYM, fold, run, tool
from support.perfdata import PerfData
from support.profiles import json_lines

PIE, LLD = RECORDED / "perf/pie.perf.data", RECORDED / "perf/lld.perf.data"
EMPTY = json.dumps({"format": "tracesym-snapshot", "version": 1, "maps": [], "files": [],
                    "traces": [{"file": "trace/t"}]}).encode()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The temporary folder, in which nothing may stay behind."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.iterdir())


def pack(trace, path, **options):
    run("snapshot", trace, "--sysroot", SYSROOT, "-o", path, **options)
    return path


def test_every_command_takes_the_one_file(tmp_path):
    packed = pack(PIE, tmp_path / "run.tar.zst")
    for command in ["fold", "--lines"], ["dump"], ["top"], ["ps"], ["image"], ["doctor", "-q"]:
        ours, theirs = run(*command, packed), run(*command, PIE, "--sysroot", SYSROOT)
        assert ours.stdout == theirs.stdout or command[0] == "doctor"
    run("check", packed, "main", "work_inner")
    assert fold(PIE, "--snapshot", packed) == fold(packed)
    assert "unpack it" in run("image", "--local", packed, status=2).stderr


@pytest.mark.parametrize("name", ["run.tar.zst", "run.tgz", "run.tar.xz", "run.tar"])
def test_tar_unpacks_it_to_an_ordinary_snapshot(tmp_path, name):
    (tmp_path / "out").mkdir()
    tool("tar", "-xf", pack(PIE, tmp_path / name), "-C", tmp_path / "out")
    trace = tmp_path / "out/trace/pie.perf.data"
    assert trace.read_bytes() == PIE.read_bytes()
    expected = fold(PIE, "--sysroot", SYSROOT)
    assert fold(trace, "--snapshot", tmp_path / "out") == fold(tmp_path / "out") == expected
    tool("tar", "-czf", tmp_path / "again.tgz", "-C", tmp_path / "out", ".")
    assert fold(tmp_path / "again.tgz") == expected


def test_a_pipe_a_directory_and_another_pack_can_be_packed(tmp_path):
    piped = pack("-", tmp_path / "piped.tar", stdin=PIE.read_bytes())
    run("snapshot", piped, "-o", tmp_path / "twice.tar")
    assert fold(piped) == fold(tmp_path / "twice.tar") == fold(PIE, "--sysroot", SYSROOT)
    ctf = next(RECORDED.glob("lttng-ust/**/metadata")).parent
    assert fold(pack(f"{ctf}/", tmp_path / "ctf.tar")) == fold(ctf, "--sysroot", SYSROOT)


def test_several_snapshots_work_together(tmp_path):
    first, second = pack(PIE, tmp_path / "a.tar"), pack(LLD, tmp_path / "b.tar")
    run("snapshot", LLD, "--sysroot", SYSROOT, "-o", tmp_path / "b")
    expected = Counter(fold(first)) + Counter(fold(second))
    assert fold(first, second) == expected
    assert fold(PIE, LLD, "--snapshot", first, "--snapshot", tmp_path / "b") == expected
    assert (json_lines("diff", "--json", first, second)
            == json_lines("diff", "--json", PIE, LLD, "--sysroot", SYSROOT))


def jit_run(folder, name):
    """Every such recording has the same process, times and addresses."""
    data = PerfData()
    data.mmap(10, 0x600000, 0x1000, "//anon")
    data.sample(10, user=[0x600010])
    (folder / "jit.data").write_bytes(data.as_file())
    (folder / "map").write_text(f"600000 100 {name}\n")
    run("snapshot", folder / "jit.data", "--jit-map", f"10={folder}/map", "-o",
        folder / f"{name}.tar")
    return folder / f"{name}.tar"


def test_each_trace_takes_the_files_of_its_own_pack(tmp_path):
    packs = jit_run(tmp_path, "old"), jit_run(tmp_path, "new")
    assert sorted(stack[-1] for stack in fold(*packs)) == ["new", "old"]
    [result] = json_lines("diff", "--json", *packs)
    assert {row["function"]: row["status"] for row in result["rows"]} == {"old": "gone",
                                                                          "new": "new"}


def test_the_reason_for_a_refused_debug_file_is_kept(tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { return VALUE; }")
    for name, value in ("app", 1), ("other", 2):
        tool("gcc", "-g", f"-DVALUE={value}", "a.c", "-o", name, cwd=tmp_path)
    shutil.copy(tmp_path / "other", tmp_path / "app.debug")
    tool("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app", cwd=tmp_path)
    data = PerfData()
    data.mmap(10, 0x401000, 0x1000, "/app", offset=0x1000)
    data.sample(10, user=[0x401130])
    (tmp_path / "perf.data").write_bytes(data.as_file())
    run("snapshot", "perf.data", "--sysroot", ".", "-o", "run.tar", cwd=tmp_path)
    message = run("fold", tmp_path / "run.tar").stderr
    assert "when the snapshot was taken" in message and "app.debug" in message


def archive(path, *members):
    """Each member is a name, then its contents or the fields of its header."""
    with tarfile.open(path, "w") as tar:
        for name, what in members:
            info = tarfile.TarInfo(name)
            for field, value in ({"size": len(what)} if isinstance(what, bytes) else what).items():
                setattr(info, field, value)
            tar.addfile(info, io.BytesIO(what) if isinstance(what, bytes) else None)
    return path


@pytest.mark.parametrize("members, cause", [
    ([("../../escaped", b"x")], "leads out"),
    ([("OUT/escaped", b"x")], "leads out"),
    ([("link", {"type": tarfile.SYMTYPE, "linkname": "../.."}), ("link/escaped", b"x")], "plain"),
    ([("link", {"type": tarfile.LNKTYPE, "linkname": "trace/t"})], "plain"),
    ([("fifo", {"type": tarfile.FIFOTYPE})], "plain"),
    ([("trace/t", b"again")], "twice"),
    ([("d/" * 40 + "f", b"x")], "limit"),
    ([("manifest.json", EMPTY.replace(b"trace/t", b"../../bad.tar"))], "leads out"),
    ([], "manifest.json"),
])
def test_a_hostile_archive_is_refused(tmp_path, members, cause):
    members = [(name.replace("OUT", str(tmp_path)), what) for name, what in members]
    path = archive(tmp_path / "bad.tar", ("trace/t", b"f 1\n"), *members)
    assert cause in run("fold", path, status=2).stderr
    assert sorted(os.listdir(tmp_path)) == ["bad.tar", "scratch"]


def test_a_cut_or_piped_archive_is_refused_with_its_cause(tmp_path):
    data = pack(PIE, tmp_path / "run.tar.zst").read_bytes()
    assert "not from a pipe" in run("fold", stdin=data, status=2).stderr
    for size in len(data) // 2, len(data) - 1:
        (tmp_path / "cut").write_bytes(data[:size])
        assert "cut off" in run("fold", tmp_path / "cut", status=2).stderr


def test_a_signal_removes_the_temporary_folder(tmp_path, scratch):
    text = "".join(f"main;function{number} 1\n" for number in range(20_000)).encode()
    path = archive(tmp_path / "big.tar", ("trace/t", text), ("manifest.json", EMPTY))
    with subprocess.Popen([TRACESYM, "fold", path], stdout=subprocess.PIPE) as process:
        process.stdout.read(1)  # it now waits for room in the pipe
        assert list(scratch.iterdir())
        process.terminate()
        assert process.wait() == -signal.SIGTERM
