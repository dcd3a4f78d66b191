"""Writes jitdump files, as perf's jitdump-specification.txt describes them."""

import struct

V8_PADDING = 0xDEADBEEF


class JitDump:
    def __init__(self, pid, order="<", padding=0, flags=0):
        self.pid = pid
        self.order = order
        self.data = struct.pack(order + "6I2Q", 0x4A695444, 1, 40, 62, padding, pid, 0, flags)
        self.loaded = 0

    def record(self, kind, time, layout, *values, tail=b""):
        body = struct.pack(self.order + layout, *values) + tail
        self.data += struct.pack(self.order + "IIQ", kind, 16 + len(body), time) + body

    def load(self, start, size, name, time=0):
        """Returns the index of the function."""
        self.loaded += 1
        self.record(0, time, "II4Q", self.pid, self.pid, start, start, size, self.loaded,
                    tail=name.encode() + b"\0" + bytes(size))
        return self.loaded

    def move(self, index, old, new, size, time=0):
        self.record(1, time, "II5Q", self.pid, self.pid, new, old, new, size, index)

    def lines(self, start, entries):
        """Each entry is (offset, line, file)."""
        self.record(2, 0, "QQ", start, len(entries), tail=b"".join(
            struct.pack(self.order + "QII", start + offset, line, 0) + file + b"\0"
            for offset, line, file in entries))

    def frame_size(self, code_size, frame_size):
        """An x86-64 unwind table for the next function, whose return address lies that many bytes
        above its stack pointer. The size is under 120."""
        cie = struct.pack("<II", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
        start = -(code_size + 7 & ~7) - len(cie) - 8
        fde = struct.pack("<IIiI", 16, len(cie) + 4, start, code_size) \
            + bytes([0, 0x0E, frame_size + 8, 0])
        table = cie + fde + b"\1\x1b\3\x3b" + bytes(16)
        self.record(4, 0, "3Q", len(table), 20, len(table), tail=table)

    def write(self, path):
        path.write_bytes(self.data)
        return path
