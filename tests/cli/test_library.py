"""The library's options that need files around them. tests/unit has the rest."""

import os
import re

from support import SYSROOT, run, tool
from support.library import build_library_user


def test_the_cache_folder_is_read_and_no_other(tmp_path):
    program, app = build_library_user(tmp_path), SYSROOT / "tmp/demo/app/app"
    cache = tmp_path / "cache"
    run("cache", "build", app, env={**os.environ, "TRACESYM_CACHE_DIR": str(cache)})
    entry, = cache.rglob("*.symcache")
    for folder, is_read in (cache, True), ("", False):
        command = [program, "cache", folder, app, "1516"]
        assert tool("strace", "-f", "-o", tmp_path / "calls", "-e", "trace=%file", *command,
                    env={**os.environ, "TRACESYM_CACHE_DIR": str(cache)}) == "main:40\n"
        assert (entry.name in (tmp_path / "calls").read_text()) == is_read


def test_processes_that_share_a_symbolizer_open_libc_once(tmp_path):
    output = tool(build_library_user(tmp_path), "processes", 20)
    assert len(re.findall(r"^\w*puts:", output, re.MULTILINE)) == 20
    # The loader's own mapping of the file's start, and ours.
    assert len(re.findall(r" 00000000 .*/libc\.so\.6$", output, re.MULTILINE)) == 2
