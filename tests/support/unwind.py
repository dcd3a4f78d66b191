"""Programs that sample their own registers and stack, and recordings made from those samples."""

import os
import platform
import struct
import subprocess

import pytest

from support import PROGRAMS, need_tools, tool
from support.perfdata import (CALLCHAIN, EXCLUDE_KERNEL, IP, REGS_USER, SAMPLE_ID_ALL, STACK_USER,
                              TID, TIME, USER_MARK, Event, PerfData)

SOURCES = PROGRAMS / "unwind"
REGISTER_MASKS = {"x86_64": 0xff0fff, "aarch64": 2**33 - 1}
FP, LR, SP, PC, VG = 29, 30, 31, 32, 46
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 CPU")


def recording_for(arch, register_mask=None, fields=STACK_USER):
    event = Event(fields=IP | TID | TIME | CALLCHAIN | REGS_USER | fields,
                  flags=SAMPLE_ID_ALL | EXCLUDE_KERNEL,
                  register_mask=register_mask or REGISTER_MASKS[arch])
    return PerfData(event, arch=arch, release=os.uname().release)


class Capture:
    """The samples that a program with sampler.c takes of itself."""

    def __init__(self, folder, arch, compiler, *flags, env=None, source="frames.c"):
        self.arch = arch
        self.program = folder / "frames"
        tool(compiler, "-O2", "-D_GNU_SOURCE", "-fomit-frame-pointer", "-Wl,-z,lazy", *flags,
             "-o", self.program, SOURCES / source, SOURCES / "sampler.c")
        emulator = [] if arch == "x86_64" else ["qemu-aarch64", "-singlestep", "-L",
                                                "/usr/aarch64-linux-gnu"]
        need_tools(*emulator[:1])
        done = subprocess.run([*emulator, self.program], capture_output=True, check=True,
                              timeout=60, env={**os.environ, **(env or {})})
        self.maps = [line.split(maxsplit=5) for line in done.stderr.decode().splitlines()]
        self.samples = list(self._parse(done.stdout))

    def _parse(self, data):
        count, start = bin(REGISTER_MASKS[self.arch]).count("1"), 0
        while start < len(data):
            *registers, size = struct.unpack_from(f"<{count + 1}Q", data, start)
            start += 8 * (count + 1) + size
            yield registers, data[start - size:start]

    def mapped(self, data):
        data.comm(1, "frames")
        for place, access, offset, _, _, *path in self.maps:
            start, end = (int(number, 16) for number in place.split("-"))
            if "x" in access:  # qemu has a page with no name where a kernel has its vDSO
                data.mmap(1, start, end - start, path[0] if path else "[vdso]", int(offset, 16))
        return data

    def write(self, stack_size=None, killed=False):
        data = self.mapped(recording_for(self.arch))
        for registers, stack in self.samples:
            data.sample(1, registers=registers, stack=stack[:stack_size])
        return data.write(self.program.with_suffix(".data"), killed=killed)

    def chain(self, registers, stack):
        """What the kernel would find by following the frame pointer."""
        pc, sp, fp = (registers[number] for number in
                      ((8, 7, 6) if self.arch == "x86_64" else (PC, SP, FP)))
        chain = [pc]
        while 0 <= fp - sp <= len(stack) - 16 and len(chain) < 127:
            fp, caller = struct.unpack_from("<QQ", stack, fp - sp)
            chain.append(caller)
        return chain

    def chain_recording(self):
        return self.mapped(PerfData(Event(), arch=self.arch, release=os.uname().release))

    def write_chains(self):
        data = self.chain_recording()
        for registers, stack in self.samples:
            chain = self.chain(registers, stack)
            data.sample(1, chain, chain=[USER_MARK, *chain])
        return data.write(self.program.with_suffix(".chains"))
