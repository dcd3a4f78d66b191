"""Where binaries and debug files are found, and when one is refused."""

import os
import re
import tarfile

import pytest

from support import run, tool, unavailable
from support.modules import (BASE, PID, Binary, Named, build_work, by_build_id, detach, put,
                             with_samples)
from support.perfdata import PerfData

WORK = ["original_work"]
NO_ID = "-Wl,--build-id=none"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    flags = {"plain": [], "rebuilt": ["-DWORK=other_work"], "no-id": [NO_ID],
             "rebuilt-no-id": [NO_ID, "-DWORK=other_work"]}
    return {name: build_work(folder / name, *flags[name]).path for name in flags}


@pytest.fixture
def app(builds, tmp_path):
    return Binary(put(builds["plain"], tmp_path / "bin/app"))


@pytest.fixture
def app_without_id(builds, tmp_path):
    return Binary(put(builds["no-id"], tmp_path / "bin/app"))


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "perf.data"


def assert_unnamed(named, reason):
    assert all(name.startswith("app+0x") for name in named.functions)
    assert named.diagnosis()["reason"] == reason


def test_a_rebuilt_binary_is_refused_with_both_build_ids(app, builds, trace):
    app.record(trace)
    put(builds["rebuilt"], app.path)
    named = Named(trace)
    assert_unnamed(named, "wrong-file")
    assert app.build_id in named.warnings and Binary(app.path).build_id in named.warnings


@pytest.mark.parametrize("entry", ["/elf", ""], ids=["folder", "old"])
def test_perfs_cache_stands_in_for_a_rebuilt_binary(app, builds, trace, tmp_path, entry):
    app.record(trace)
    put(app.path, by_build_id(tmp_path / "home/.debug", app.build_id, entry))
    put(builds["rebuilt"], app.path)
    named = Named(trace, env={"HOME": tmp_path / "home", "PERF_BUILDID_DIR": ""})
    assert (named.functions, named.warnings) == (WORK, "")


def test_a_cache_that_perf_wrote_and_its_archive_name_a_deleted_binary(app, trace, tmp_path):
    app.record(trace)
    tool("perf", "--buildid-dir", tmp_path / "cache", "buildid-cache", "--add", app.path)
    app.path.unlink()
    assert Named(trace, env={"PERF_BUILDID_DIR": tmp_path / "cache"}).functions == WORK

    with tarfile.open(tmp_path / "archive.tar", "w") as archive:
        archive.add(tmp_path / "cache", ".")
    (tmp_path / "unpacked").mkdir()
    tool("tar", "-xf", tmp_path / "archive.tar", "-C", tmp_path / "unpacked")
    assert Named(trace, "--debug-dir", tmp_path / "unpacked").functions == WORK


def test_a_debug_dir_without_a_match_gives_the_build_id_and_the_places(app, trace, tmp_path):
    app.record(trace)
    app.path.unlink()
    assert "tried" not in Named(trace).warnings
    named = Named(trace, "--debug-dir", tmp_path)
    assert_unnamed(named, "file-not-found")
    for part in (f"build ID {app.build_id}", app.path, by_build_id(tmp_path, app.build_id)):
        assert str(part) in named.warnings
    assert "--debug-dir" in named.diagnosis()["remedy"]


@pytest.mark.parametrize("size", [3000, -200], ids=["no-code", "no-sections"])
def test_an_intact_copy_stands_in_for_a_binary_that_is_cut_short(app, trace, tmp_path, size):
    app.record(trace)
    put(app.path, tmp_path / "copies/app")
    app.path.write_bytes(app.path.read_bytes()[:size])
    diagnosis = Named(trace).diagnosis()
    assert "cut short" in str(diagnosis) and "--debug-dir" in diagnosis["remedy"]
    named = Named(trace, "--debug-dir", tmp_path / "copies")
    assert (named.functions, named.warnings) == (WORK, "")


def test_a_binary_that_cannot_be_opened_is_not_called_missing(app, trace):
    app.record(trace)
    app.path.unlink()
    app.path.symlink_to(app.path)  # root too cannot open this
    named = Named(trace)
    assert_unnamed(named, "bad-file")
    assert "a user who may read" in named.diagnosis()["remedy"]


@pytest.mark.parametrize("named, is_told", [(1, True), (999, False)])
def test_a_missing_file_is_told_only_if_the_result_suffers(app, trace, tmp_path, named, is_told):
    data = PerfData()
    app.add_mapping(data)
    data.mmap(PID, 0x1000, 0x1000, "/gone/lib.so")
    with_samples(data, trace, [0x1000, *[app.runtime_address("original_work")] * named])
    result = Named(trace, "--sysroot", tmp_path)
    assert ("/gone/lib.so was not found" in result.warnings) == is_told == bool(result.warnings)
    assert result.diagnosis()["reason"] == "file-not-found"
    no_match = run("fold", *result.command, "--focus", "in_lib", status=2)
    assert "/gone/lib.so was not found" in no_match.stderr


@pytest.mark.threads
def test_many_warnings_are_capped_and_come_in_one_order(trace, tmp_path):
    data = PerfData()
    starts = [BASE + 0x1000 * index for index in range(30)]
    for start in starts:
        data.mmap(PID, start, 0x1000, f"/gone/lib{start:x}.so")
    with_samples(data, trace, starts)
    warnings = Named(trace, "--sysroot", tmp_path, "--jobs", 4).warnings
    assert warnings.count("; tried") == 5 and "25 more about files that were not" in warnings
    assert warnings == Named(trace, "--sysroot", tmp_path, "--jobs", 1).warnings


@pytest.mark.threads
def test_modules_that_are_one_file_are_named_at_once(app, trace, tmp_path):
    put(app.path, by_build_id(tmp_path, app.build_id))
    data = PerfData()
    for index in range(8):
        app.add_mapping(data, path=f"/gone/{index}/app", inode=index + 1)
        data.sample(PID, user=[app.runtime_address("original_work")])
    assert Named(data.write(trace), "--debug-dir", tmp_path, "--jobs", 4).functions == WORK


def test_a_sysroot_uses_this_machines_file_only_by_build_id(app, trace, tmp_path):
    (tmp_path / "root").mkdir()
    assert Named(app.record(trace), "--sysroot", tmp_path / "root").functions == WORK
    app.record(trace, build_id=None)
    assert_unnamed(Named(trace, "--sysroot", tmp_path / "root"), "file-not-found")


@pytest.mark.parametrize("climb", ["", "../" * 30], ids=["absolute", "climbing"])
def test_links_in_a_sysroot_stay_inside_it(app_without_id, builds, trace, tmp_path, climb):
    app, root = app_without_id, tmp_path / "root"
    app.record(trace, path="/opt/app")
    put(app.path, root / app.path.relative_to("/"))
    put(builds["rebuilt-no-id"], app.path)
    (root / "opt").symlink_to(climb + str(app.path.parent))
    assert Named(trace, "--sysroot", root).functions == WORK


def test_a_loop_of_links_and_a_fifo_are_no_files(app, trace, tmp_path):
    (tmp_path / "loop").symlink_to("/loop")
    os.mkfifo(tmp_path / "fifo")
    for path in ("/loop/app", "/fifo"):
        named = Named(app.record(trace, path=path), "--sysroot", tmp_path)
        assert "+0x" in named.functions[0]


@pytest.mark.parametrize("place", [
    "{debug}/.build-id/{head}/{tail}.debug", "{debug}/.build-id/{head}/{tail}/debug",
    "{debug}/app.debug", "{debug}/app", "{debug}/{bin}/app.debug",
    "{root}/usr/lib/debug/.build-id/{head}/{tail}.debug",
    "{caches}/debuginfod_client/{head}{tail}/debuginfo",
])
def test_a_debug_file_is_found_by_build_id(app, trace, tmp_path, place):
    folders = {name: tmp_path / name for name in ("debug", "root", "caches")}
    for folder in folders.values():
        folder.mkdir()
    detach(app.path, tmp_path / place.format(head=app.build_id[:2], tail=app.build_id[2:],
                                             bin=app.path.parent, **folders))
    named = Named(app.record(trace), "--debug-dir", folders["debug"], "--sysroot", folders["root"],
                  env={"XDG_CACHE_HOME": folders["caches"], "DEBUGINFOD_CACHE_PATH": ""})
    assert (named.functions, named.warnings) == (WORK, "")


@pytest.mark.parametrize("place", ["bin/app.sym", "bin/.debug/app.sym", "debug/app.sym"])
def test_a_debug_link_is_followed_and_its_checksum_checked(app_without_id, builds, trace,
                                                           tmp_path, place):
    debug_file = detach(app_without_id.path, tmp_path / place, link=True)
    app_without_id.record(trace)
    options = ("--sysroot", "/", "--debug-dir", debug_file.parent)
    assert Named(trace, *options).functions == WORK

    put(builds["rebuilt-no-id"], debug_file)
    named = Named(trace, *options)
    assert_unnamed(named, "stripped")
    assert "checksum" in named.diagnosis()["cause"]


def test_a_dangling_debug_link_does_not_hide_the_symbol_table(app, trace, tmp_path):
    tool("objcopy", "--only-keep-debug", app.path, tmp_path / "gone")
    tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={tmp_path}/gone", app.path)
    named = Named(app.record(trace))
    assert (named.functions, named.warnings) == (WORK, "")


def test_poorer_copies_do_not_end_the_search(app, trace, tmp_path):
    first, second, third = (by_build_id(tmp_path / name, app.build_id, ".debug") for name in "abc")
    tool("strip", "--strip-debug", put(app.path, second))
    detach(app.path, third)
    put(app.path, first)
    folders = [f"--debug-dir={tmp_path / name}" for name in "abc"]
    app.record(trace)
    assert Named(trace, "--lines", *folders[:2]).functions == WORK
    assert "named_work.c" in Named(trace, "--lines", *folders).functions[0]


def test_a_stripped_libc_in_perfs_cache_gets_its_installed_debug_file(trace, tmp_path):
    libc = os.path.realpath(tool("gcc", "-print-file-name=libc.so.6").strip())
    binary = Binary(libc)
    debug_file = by_build_id("/usr/lib/debug", binary.build_id, ".debug")
    if not debug_file.exists():
        unavailable("libc6-dbg is not installed")
    put(libc, by_build_id(tmp_path, binary.build_id, "/elf"))
    binary.record(trace, [Binary(debug_file).symbols["_int_malloc"]], path="/gone/libc.so.6")
    assert Named(trace, env={"PERF_BUILDID_DIR": tmp_path}).functions == ["_int_malloc"]


def test_a_short_build_id_that_perf_padded_still_matches(trace, tmp_path):
    app = build_work(tmp_path / "app", "-Wl,--build-id=md5")
    app.record(trace, build_id=app.build_id + "00" * 4)
    assert Named(trace).functions == WORK
    put(app.path, by_build_id(tmp_path, app.build_id))
    app.path.unlink()
    assert Named(trace, "--debug-dir", tmp_path).functions == WORK


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-fuse-ld=lld"], ["-fuse-ld=mold"],
                                   ["-fuse-ld=gold"], ["-fuse-ld=lld", "-no-pie"]], ids=str)
def test_a_debug_file_alone_names_code_whose_place_is_certain(trace, tmp_path, flags):
    app = build_work(tmp_path / "app", *flags)
    app.record(trace, ["original_work", "main"])
    detach(app.path, by_build_id(tmp_path, app.build_id, ".debug"))
    app.path.unlink()
    assert Named(trace, "--debug-dir", tmp_path).functions == ["original_work", "main"]


def test_a_debug_file_alone_names_nothing_if_the_mapping_disagrees(trace, tmp_path):
    app = build_work(tmp_path / "app", "-fuse-ld=lld")
    app.code_offset += 0x1000
    app.record(trace)
    detach(app.path, by_build_id(tmp_path, app.build_id, ".debug"))
    app.path.unlink()
    named = Named(trace, "--debug-dir", tmp_path)
    assert_unnamed(named, "file-not-found")
    assert "only the debug file" in named.warnings


def test_without_a_build_id_the_file_at_a_deleted_path_is_another(app_without_id, trace):
    app_without_id.record(trace, path=f"{app_without_id.path} (deleted)")
    assert_unnamed(Named(trace), "wrong-file")


def test_without_a_build_id_a_mapping_must_fit_the_segments(app_without_id, trace):
    app_without_id.code_size += 0x100000
    assert_unnamed(Named(app_without_id.record(trace)), "wrong-file")


@pytest.mark.parametrize("kept", [0, 30, 2000])
def test_a_damaged_debug_file_costs_only_its_own_names(app, trace, tmp_path, kept):
    debug_file = by_build_id(tmp_path, app.build_id, ".debug")
    put(app.path, debug_file).write_bytes(app.path.read_bytes()[:kept])
    tool("strip", "--strip-debug", app.path)
    named = Named(app.record(trace), "--debug-dir", tmp_path)
    assert named.functions == WORK and str(debug_file) in named.warnings


def test_a_file_that_is_no_binary_is_reported(app, trace):
    app.record(trace)
    app.path.write_text("#!/bin/sh\n" * 20)
    named = Named(trace)
    assert_unnamed(named, "bad-file")
    assert "ELF" in named.warnings


@pytest.mark.parametrize("packed", [False, True], ids=["dwo", "dwp"])
def test_split_units_are_found_after_the_build_folder_has_moved(trace, tmp_path, packed):
    app = build_work(tmp_path / "build/app", "-gsplit-dwarf", "-gdwarf-4")
    call = re.search(r"(\w+):.*call.*<strlen@plt>", tool("objdump", "-d", app.path))[1]
    app.record(trace, [int(call, 16)], path=tmp_path / "moved/app")
    if packed:
        tool("llvm-dwp", "-e", app.path, "-o", f"{app.path}.dwp")
        for unit in app.path.parent.glob("*.dwo"):
            unit.unlink()
    app.path.parent.rename(tmp_path / "moved")
    assert Named(trace).stacks == [["original_work", "measure"]]


def test_a_dwz_file_is_found_under_the_debug_dir(app, builds, trace, tmp_path):
    call = re.search(r"(\w+):.*call.*<strlen@plt>", tool("objdump", "-d", app.path))[1]
    shared = tmp_path / "debug/.dwz/shared"
    shared.parent.mkdir(parents=True)
    tool("dwz", "-m", shared, "-M", "/usr/lib/debug/.dwz/shared", app.path,
         put(builds["rebuilt"], tmp_path / "other"))
    app.record(trace, [int(call, 16)])
    assert Named(trace, "--debug-dir", tmp_path / "debug").stacks == [["original_work", "measure"]]
    assert ".dwz/shared" in Named(trace).warnings


def test_options_that_name_nothing_are_reported(app, trace):
    app.record(trace)
    assert "/gone is not a directory" in Named(trace, "--debug-dir", "/gone").warnings
    for option in ("--kallsyms", "--vmlinux"):
        assert f"{option}: /gone" in run("fold", trace, option, "/gone", status=2).stderr
