"""Runs `tracesym record`, as this user or as an ordinary one, on programs that the tests start."""

import functools
import os
import pwd
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

from support import PROGRAMS, TRACESYM, fold, run, tool, unavailable


class User:
    """One who has a folder, and a copy of tracesym there. Root can also act as an ordinary user."""

    def __init__(self, is_ordinary):
        self.folder = Path(tempfile.mkdtemp(prefix="tracesym-record-"))
        self.data = self.folder / "perf.data"
        self.program = TRACESYM
        self.options = {"cwd": self.folder}
        self.started = []
        self.is_root = os.geteuid() == 0 and not is_ordinary
        if is_ordinary and os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.program = Path(shutil.copy(TRACESYM, self.folder))
            self.options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)

    def build(self, *flags, name="work"):
        return Path(shutil.copy(_build(*flags).name, self.folder / name))

    def record(self, *args, **options):
        return run("record", *args, program=self.program, **self.options, **options)

    def start(self, *command, **options):
        """Returns once the program has said that it is ready."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(list(map(str, command)), text=True, **pipes, **self.options,
                                   **options)
        self.started.append(process)
        assert process.stdout.readline() == "ready\n"
        return process

    def samples(self, *options):
        return fold("--weight", "samples", *options, self.data)


@functools.lru_cache(maxsize=None)
def _build(*flags):
    output = tempfile.NamedTemporaryFile(prefix="tracesym-work-")
    with tempfile.TemporaryDirectory() as folder:
        tool("cc", "-O2", "-g", "-pthread", *flags, PROGRAMS / "record/work.c", "-o",
             f"{folder}/work")
        shutil.copy(f"{folder}/work", output.name)
    return output


@functools.lru_cache(maxsize=None)
def refusal(is_ordinary):
    user = User(is_ordinary)
    done = subprocess.run([user.program, "record", "true"], capture_output=True, text=True,
                          **user.options)
    user.close()
    is_refused = "may not record" in done.stderr or "is blocked here" in done.stderr
    return done.stderr if is_refused else None


def user_who_may_record(is_ordinary):
    if reason := refusal(is_ordinary):
        unavailable(reason)
    user = User(is_ordinary)
    yield user
    user.close()


def share(stacks, *path):
    """Of the stacks that have these frames, one calling the next."""
    wanted = ";" + ";".join(path) + ";"
    return amount(stacks, wanted) / sum(stacks.values())


def amount(stacks, text):
    return sum(value for stack, value in stacks.items() if text in ";" + ";".join(stack) + ";")


def names_section(tables):
    """As the manual has it. The zstd frame has one raw block, so that a fuzzer can change it."""
    strings = {}

    def index(text):
        return struct.pack("<I", strings.setdefault(text, len(strings)))

    body = b""
    for key, entries in tables.items():
        body += index(key) + struct.pack("<I", len(entries))
        for *words, miss, frames in entries:
            body += struct.pack("<5Q", *words) + index(miss) + struct.pack("<I", len(frames))
            for function, file, line in frames:
                body += index(function) + index(file) + struct.pack("<I", line)
    listed = b"".join(struct.pack("<I", len(text)) + text.encode() for text in strings)
    body = struct.pack("<I", len(strings)) + listed + body
    frame = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(body))
    block = (len(body) << 3 | 1).to_bytes(3, "little") + body
    return b"tracesym" + struct.pack("<Q", 1) + frame + block
