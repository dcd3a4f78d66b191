"""Recordings of a made-up tracepoint, with its format as the kernel would give it."""

from support import perfdata
from support.perfdata import Event, PerfData

TRACEPOINT, TRACING_DATA_FEATURE, TRACING_DATA_RECORD = 2, 1, 66
FORMAT = """name: request
ID: 77
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:short status;\toffset:2;\tsize:2;\tsigned:1;
\tfield:__data_loc char[] path;\toffset:4;\tsize:4;\tsigned:0;
\tfield:size_t bytes_req;\toffset:8;\tsize:8;\tsigned:0;
\tfield:const void * ptr;\toffset:16;\tsize:8;\tsigned:0;
\tfield:char comm[4];\toffset:24;\tsize:4;\tsigned:0;
\tfield:__u8 addr[2];\toffset:28;\tsize:2;\tsigned:0;

print fmt: "%d", REC->status
"""
REQUESTS = [(0, "/a", 100), (-2, "/b c", 20), (0, "/b c", 3)]


def recording(pipe=False, big_endian=False, text=FORMAT, deferred=False):
    event = Event("web:request", TRACEPOINT, 77, fields=perfdata.USUAL_FIELDS | perfdata.RAW)
    data = PerfData(event, big_endian=big_endian)
    formats = (b"\x17\x08\x44tracing0.6\0" + data.pack("BBI", big_endian, 8, 4096)
               + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8) + data.pack("II", 0, 1)
               + b"web\0" + data.pack("IQ", 1, len(text)) + text.encode())
    formats += bytes(-len(formats) % 8)
    if pipe:
        data.raw(TRACING_DATA_RECORD, data.pack("II", len(formats), 0), payload=formats)
    else:
        data.features[TRACING_DATA_FEATURE] = formats
    for status, path, size in REQUESTS:
        raw = data.pack("HhIQQ4s2s2x8s", 77, status, (len(path) + 1) << 16 | 32, size, 0xabc,
                        b"app", b"\x7f\x01", path.encode())
        stack = {"cookie": 5} if deferred else {"user": [0x401000]}
        data.sample(10, raw=raw, cpu=size % 2, **stack)
    if deferred:
        data.deferred_chain(10, 5, [0x401000])
    return data.as_pipe() if pipe else data.as_file()
