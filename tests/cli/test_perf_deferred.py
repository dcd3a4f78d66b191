"""Call chains whose user frames this machine's kernel really defers."""

import os
import subprocess

import pytest

from support import PROGRAMS, fold, need_perf, run, tool


def test_deferred_frames_join_the_kernel_frames_of_their_samples(tmp_path):
    need_perf(kernel=True)
    shim, program, path = (tmp_path / name for name in ("defer.so", "spin", "perf.data"))
    tool("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", shim, PROGRAMS / "defer_chains.c")
    tool("gcc", "-O0", "-g", "-fno-omit-frame-pointer", "-o", program, PROGRAMS / "text_spin.c")
    done = subprocess.run(["perf", "record", "-N", "-B", "--no-bpf-event", "-g", "-e", "cpu-clock",
                           "-F", "4000", "-o", path, program, "app"], capture_output=True,
                          env={**os.environ, "LD_PRELOAD": str(shim)}, check=False)
    if done.returncode:
        pytest.skip("this kernel does not defer call chains")

    records = run("dump", path).stdout
    assert "CALLCHAIN_DEFERRED" in records
    found = fold("--strict", "--annotate", "--weight", "samples", path)
    spinning = {stack: count for stack, count in found.items() if stack[-1] == "inner_[i]"}
    assert {stack[-4:] for stack in spinning} == {("main", "outer", "middle_[i]", "inner_[i]")}
    assert any("touch" in stack and stack[-1].endswith("_[k]") for stack in found)
    assert sum(count for stack, count in found.items() if "[truncated]" in stack) < sum(
        spinning.values())
