"""Inputs that grow along one axis. Each function adds to a recording, for the size `n`."""

import random
import struct
from typing import BinaryIO, Callable, Sequence

COMM, EXIT, FORK, SAMPLE, MMAP2, KSYMBOL = 3, 4, 7, 9, 10, 17
ATTR, BUILD_ID, FINISHED_ROUND = 64, 67, 68
SAMPLE_FIELDS = 1 << 16 | 1 << 1 | 1 << 2 | 1 << 5  # identifier, tid, time, call chain
SAMPLE_ID_ALL, IN_KERNEL, IN_USER = 1 << 18, 1, 2
KERNEL_MARK, USER_MARK = 2**64 - 128, 2**64 - 512
RECORDS_PER_ROUND = 5000
PID, CODE, CODE_SIZE, PAGE = 3_900_000, 0x7f00_0000_0000, 1 << 21, 4096
KERNEL, KERNEL_CODE = 0xffff_ffff_8100_0000, 0xffff_ffff_c000_0000


def _text(text: str) -> bytes:
    return text.encode() + bytes(8 - len(text) % 8)


class Recording:
    """A perf stream of one process, whose code is in a file that does not exist."""

    def __init__(self, out: BinaryIO) -> None:
        self.out = out
        self.ticks = 0
        self.random = random.Random(1)
        self.code = [CODE + self.random.randrange(CODE_SIZE) for _ in range(2000)]
        self.stacks = [self.random.choices(self.code, k=20) for _ in range(1000)]
        out.write(b"PERFILE2" + struct.pack("<Q", 16))
        self.event(0)

    def record(self, kind: int, body: bytes, misc: int = IN_USER) -> None:
        self.out.write(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)

    def now(self) -> int:
        self.ticks += 1
        if self.ticks % RECORDS_PER_ROUND == 0:
            self.record(FINISHED_ROUND, b"")
        return self.ticks * 1_000_000

    def change(self, kind: int, body: bytes, misc: int = IN_USER) -> None:
        self.record(kind, body + struct.pack("<IIQQ", PID, PID, self.now(), 1), misc)

    def event(self, number: int) -> None:
        """Event 0 is cpu-clock, and the others are raw ones."""
        attr = struct.pack("<IIQQQQQ", 4 if number else 1, 128, number, 1_000_000, SAMPLE_FIELDS, 0,
                           SAMPLE_ID_ALL)
        self.record(ATTR, attr.ljust(128, b"\0") + struct.pack("<Q", number + 1))

    def start(self) -> None:
        self.name(PID, "app")
        self.map(CODE, CODE_SIZE, "/absent/app")

    def name(self, tid: int, name: str) -> None:
        self.change(COMM, struct.pack("<II", PID, tid) + _text(name))

    def map(self, start: int, size: int, path: str = "//anon", pid: int = PID) -> None:
        self.change(MMAP2, struct.pack("<IIQQQ24xII", pid, pid, start, size, 0, 5, 2) + _text(path))

    def task(self, kind: int, pid: int, tid: int) -> None:
        self.change(kind, struct.pack("<IIIIQ", pid, PID, tid, PID, self.now()))

    def sample(self, stack: Sequence[int] = (), pid: int = PID, tid: int = 0,
               event: int = 0) -> None:
        stack = stack or self.random.choice(self.stacks)
        mark = KERNEL_MARK if stack[0] >= KERNEL else USER_MARK
        self.record(SAMPLE, struct.pack(f"<QIIQQQ{len(stack)}Q", event + 1, pid, tid or pid,
                                        self.now(), len(stack) + 1, mark, *stack))


Axis = Callable[[Recording, int], None]


def _page(index: int) -> int:
    """Downwards, as the kernel allocates."""
    return CODE - (index + 1) * 2 * PAGE


def samples(recording: Recording, n: int) -> None:
    recording.start()
    for _ in range(n):
        recording.sample()


def stacks(recording: Recording, n: int) -> None:
    recording.start()
    for _ in range(n):
        recording.sample(recording.random.choices(recording.code, k=10) + recording.stacks[0])


def depth(recording: Recording, n: int) -> None:
    recording.start()
    for _ in range(1000):
        recording.sample(recording.random.choices(recording.code, k=n))


def mappings(recording: Recording, n: int) -> None:
    recording.start()
    for index in range(n):
        recording.map(_page(index), PAGE)
        recording.sample([_page(recording.random.randint(0, index))])


def unmappings(recording: Recording, n: int) -> None:
    """perf records the end of a mapping only for code that the kernel makes."""
    recording.start()
    for is_gone in (False, True):
        for index in range(n):
            body = struct.pack("<QIHH", KERNEL_CODE + 64 * index, 32, 1, is_gone)
            recording.change(KSYMBOL, body + _text(f"bpf_prog_{index}"), IN_KERNEL)
            recording.sample([KERNEL + index])


def forks(recording: Recording, n: int) -> None:
    """Each child of a process with 2,000 mappings adds one."""
    mappings(recording, 2000)
    for pid in range(10, 10 + n):
        recording.task(FORK, pid, pid)
        recording.map(_page(pid % 2000) + PAGE, PAGE, "/absent/plugin", pid)
        recording.sample(pid=pid)


def threads(recording: Recording, n: int) -> None:
    recording.start()
    for tid in range(10, 10 + n):
        recording.task(FORK, PID, tid)
        recording.name(tid, f"worker-{tid}")
        recording.sample(tid=tid)
        recording.task(EXIT, PID, tid)


def modules(recording: Recording, n: int) -> None:
    recording.start()
    for index in range(n):
        recording.map(_page(index), PAGE, f"/absent/lib{index}.so")
        recording.sample([_page(index)])
    for index in range(n):
        recording.record(BUILD_ID, struct.pack("<iQ16x", -1, index + 1)
                         + _text(f"/absent/lib{index}.so"))


def events(recording: Recording, n: int) -> None:
    for event in range(1, n):
        recording.event(event)
    recording.start()
    for index in range(10 * n):
        recording.sample(event=index % n)
