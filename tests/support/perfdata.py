"""Builds perf.data files record by record, from the layouts in <linux/perf_event.h>.

    data = PerfData()
    data.comm(10, "app", is_exec=True)
    data.mmap(10, 0x400000, 0x1000, "/bin/app")
    data.sample(10, user=[0x400010, 0x400123], period=5)
    data.write(path)

Each record is one tick later than the last unless it is given a time."""

import os
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import need_tools

(MMAP, LOST, COMM, EXIT, THROTTLE, UNTHROTTLE, FORK, READ, SAMPLE, MMAP2) = range(1, 11)
LOST_SAMPLES, KSYMBOL, CALLCHAIN_DEFERRED = 13, 17, 22
ATTR, BUILD_ID, FINISHED_ROUND, AUXTRACE, FEATURE, COMPRESSED, COMPRESSED2 = \
    64, 67, 68, 71, 80, 81, 83

IP, TID, TIME, ADDR, READ_VALUES, CALLCHAIN, ID, CPU, PERIOD = (1 << bit for bit in range(9))
RAW, BRANCH_STACK, REGS_USER, STACK_USER, IDENTIFIER = (1 << bit for bit in (10, 11, 12, 13, 16))
USUAL_FIELDS = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
READ_ID, READ_GROUP, READ_LOST = 4, 8, 16
BRANCH_CALL_STACK = 1 << 11
INHERIT, EXCLUDE_KERNEL, SAMPLE_ID_ALL = 1 << 1, 1 << 5, 1 << 18

IN_KERNEL, IN_USER, IN_GUEST_KERNEL = 1, 2, 4
KERNEL_MARK, USER_MARK, DEFERRED_MARK = 2**64 - 128, 2**64 - 512, 2**64 - 640
ATTR_SIZE = 128


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    period: int = 1
    fields: int = USUAL_FIELDS
    read_format: int = 0
    flags: int = SAMPLE_ID_ALL
    branch_type: int = 0
    register_mask: int = 0
    max_stack: int = 0


def _padded(text):
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return data + bytes(8 - len(data) % 8)


def _zstd(data):
    need_tools("zstd")
    return subprocess.run(["zstd", "-q", "-1", "--no-check"], input=data, capture_output=True,
                          check=True).stdout


def _build_id_at(path):
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        note = re.search(rb"(?s)\x04\0\0\0(.)\0\0\0\x03\0\0\0GNU\0(.{20})", file.read(4096))
    return note and note[2][:note[1][0]].hex()


class PerfData:
    def __init__(self, *events, big_endian=False, arch="x86_64", release="6.1.0-test"):
        self.events = list(events) or [Event()]
        self.order = ">" if big_endian else "<"
        self.arch = arch
        self.release = release
        self.host = os.uname().nodename
        self.records = []
        self.build_ids = []
        self.features = {}
        self.now = 1_000_000_000

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    @staticmethod
    def id_of(event):
        return 100 + event

    def _framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def _tick(self, time):
        if time is not None:
            return time
        self.now += 1000
        return self.now

    def raw(self, kind, body=b"", misc=0, payload=b""):
        self.records.append(self._framed(kind, body, misc) + payload)

    def with_trailer(self, kind, body, misc=0, pid=0, tid=None, time=None):
        event = self.events[0]
        parts = [(TID, self.pack("ii", pid, pid if tid is None else tid)),
                 (TIME, self.pack("Q", self._tick(time))), (ID, self.pack("Q", self.id_of(0))),
                 (CPU, bytes(8)), (IDENTIFIER, self.pack("Q", self.id_of(0)))]
        fields = event.fields if event.flags & SAMPLE_ID_ALL else 0
        self.raw(kind, body + b"".join(part for bit, part in parts if fields & bit), misc)

    def comm(self, pid, name, tid=None, is_exec=False, time=None):
        body = self.pack("ii", pid, pid if tid is None else tid) + _padded(name)
        self.with_trailer(COMM, body, is_exec << 13, pid, tid, time)

    def mmap(self, pid, start, size, path, offset=0, build_id=True, inode=0, executable=True,
             time=None, device=0, generation=0):
        """`build_id` is hex, and goes into the record as with --buildid-mmap. The default is that
        of the file at `path`, if there is one."""
        if build_id is True:
            build_id = _build_id_at(path)
        identity = (self.pack("B3x20s", len(build_id) // 2, bytes.fromhex(build_id)) if build_id
                    else self.pack("IIQQ", os.major(device), os.minor(device), inode, generation))
        body = (self.pack("iiQQQ", pid, pid, start, size, offset) + identity
                + self.pack("II", 5 if executable else 3, 2) + _padded(str(path)))
        misc = IN_USER | bool(build_id) << 14 | (not executable) << 13
        self.with_trailer(MMAP2, body, misc, pid, time=time)

    def kernel_mmap(self, start, size, path="[kernel.kallsyms]_text", offset=None):
        body = self.pack("iiQQQ", -1, 0, start, size, start if offset is None else offset)
        self.with_trailer(MMAP, body + _padded(path), IN_KERNEL, time=0)

    def ksymbol(self, start, size, name, unregister=False, time=None):
        body = self.pack("QIHH", start, size, 1, unregister) + _padded(name)
        self.with_trailer(KSYMBOL, body, time=time)

    def _task(self, kind, misc, pid, parent, tid, time):
        time = self._tick(time)
        body = self.pack("iiiiQ", pid, parent, pid if tid is None else tid, parent, time)
        self.with_trailer(kind, body, misc, pid, tid, time)

    def fork(self, pid, parent, tid=None, made_up=False, time=None):
        self._task(FORK, made_up << 13, pid, parent, tid, time)

    def exit(self, pid, parent=1, tid=None, time=None):
        self._task(EXIT, 0, pid, parent, tid, time)

    def lost(self, count, time=None):
        self.with_trailer(LOST, self.words([self.id_of(0), count]), time=time)

    def lost_samples(self, count, misc=0, time=None):
        self.with_trailer(LOST_SAMPLES, self.words([count]), misc, time=time)

    def throttle(self):
        self.with_trailer(THROTTLE, self.words([self.now, self.id_of(0), 0]))

    def finish_round(self):
        self.raw(FINISHED_ROUND)

    def auxtrace(self, payload):
        self.raw(AUXTRACE, self.pack("QQQIIII", len(payload), 0, 0, 0, 0, 0, 0), payload=payload)

    def deferred_chain(self, pid, cookie, user, tid=None, time=None):
        body = self.words([cookie, len(user), *user])
        self.with_trailer(CALLCHAIN_DEFERRED, body, IN_USER, pid, tid, time)

    def sample(self, pid, user=(), kernel=(), tid=None, period=1, time=None, cpu=0, event=0,
               chain=None, cookie=None, counters=(), branches=(), registers=None, stack=b"",
               ip=None, mode=None, raw=b"", abi=2, after_branches=b"", after_registers=b""):
        """Frames are innermost first. `chain` replaces the entries, markers and all. `counters`
        holds (event, value), `branches` (from, to), and `registers` a value for each mask bit. A
        lone user address is only the sample's IP, since a chain without callers is truncated."""
        if chain is None and len(user) == 1 and not kernel and cookie is None and not registers:
            chain = []
        if chain is None:
            chain = [KERNEL_MARK, *kernel] if kernel else []
            chain += [USER_MARK, *user] if user else []
            chain += [] if cookie is None else [DEFERRED_MARK, cookie]
        group = [word for member, value in counters for word in (value, self.id_of(member))]
        parts = [
            (IDENTIFIER, self.words([self.id_of(event)])),
            (IP, self.words([[*kernel, *user, 0][0] if ip is None else ip])),
            (TID, self.pack("ii", pid, pid if tid is None else tid)),
            (TIME, self.words([self._tick(time)])), (ID, self.words([self.id_of(event)])),
            (CPU, self.pack("II", cpu, 0)), (PERIOD, self.words([period])),
            (READ_VALUES, self.words([len(counters), *group])),
            (CALLCHAIN, self.words([len(chain), *chain])),
            (RAW, self.pack("I", len(raw) + 4) + raw + bytes(4)),
            (BRANCH_STACK, self.words([len(branches), *(w for b in branches for w in (*b, 0))])
             + after_branches),
            (REGS_USER, self.words([0] if registers is None else [abi, *registers])
             + after_registers),
            (STACK_USER, self.words([len(stack)]) + stack + self.words([len(stack)] * bool(stack))),
        ]
        body = b"".join(part for bit, part in parts if self.events[event].fields & bit)
        self.raw(SAMPLE, body, mode or (IN_KERNEL if kernel else IN_USER))

    def build_id_record(self, path, build_id, kernel=False):
        body = self.pack("i20sB3x", -1, bytes.fromhex(build_id), len(build_id) // 2)
        misc = 1 << 15 | (IN_KERNEL if kernel else IN_USER)
        return self._framed(BUILD_ID, body + _padded(str(path)), misc)

    def build_id(self, path, build_id, kernel=False):
        """Adds an entry to the table of build IDs."""
        self.build_ids.append(self.build_id_record(path, build_id, kernel))

    def compress(self, chunk_size=1000, kind=COMPRESSED):
        """Replaces the records so far with compressed ones, which split them anywhere."""
        packed = _zstd(b"".join(self.records))
        self.records = []
        for start in range(0, len(packed), chunk_size):
            chunk = packed[start:start + chunk_size]
            self.raw(kind, chunk if kind == COMPRESSED
                     else self.words([len(chunk)]) + chunk + b"\xff" * (-len(chunk) % 8))

    def _attr(self, event):
        flags = int(f"{event.flags:064b}"[::-1], 2) if self.order == ">" else event.flags
        return self.pack("IIQQQQQ24xQQ20xH18x", event.type, ATTR_SIZE, event.config, event.period,
                         event.fields, event.read_format, flags, event.branch_type,
                         event.register_mask, event.max_stack)

    def string(self, text):
        return self.pack("I", len(_padded(text))) + _padded(text)

    def _features(self):
        names = self.pack("II", len(self.events), ATTR_SIZE) + b"".join(
            self._attr(event) + self.pack("I", 1) + self.string(event.name)
            + self.words([self.id_of(index)]) for index, event in enumerate(self.events))
        return dict(sorted({3: self.string(self.host), 4: self.string(self.release),
                            6: self.string(self.arch), 12: names, **self.features}.items()))

    def _magic(self):
        return self.words([int.from_bytes(b"PERFILE2", "little")])

    def as_pipe(self):
        attrs = [self._framed(ATTR, self._attr(event) + self.words([self.id_of(index)]))
                 for index, event in enumerate(self.events)]
        features = [self._framed(FEATURE, self.words([bit]) + body)
                    for bit, body in self._features().items()]
        return b"".join([self._magic(), self.words([16]), *attrs, *features, *self.build_ids,
                         *self.records])

    def as_file(self, killed=False):
        count = len(self.events)
        ids = self.words([self.id_of(index) for index in range(count)])
        attrs = b"".join(self._attr(event) + self.words([104 + 8 * index, 8])
                         for index, event in enumerate(self.events))
        data = b"".join(self.records)
        data_start = 104 + len(ids) + len(attrs)

        features = dict(sorted({2: b"".join(self.build_ids), **self._features()}.items()))
        table, offset = b"", data_start + len(data) + 16 * len(features)
        for body in features.values():
            table += self.words([offset, len(body)])
            offset += len(body)
        header = self._magic() + self.words([
            104, ATTR_SIZE + 16, 104 + len(ids), len(attrs), data_start,
            0 if killed else len(data), 0, 0, *(sum(1 << bit for bit in features) >> at & 2**64 - 1
                                                for at in range(0, 256, 64))])
        tail = b"" if killed else table + b"".join(features.values())
        return header + ids + attrs + data + tail

    def write(self, path, pipe=False, killed=False):
        Path(path).write_bytes(self.as_pipe() if pipe else self.as_file(killed))
        return path
