"""Past a limit of docs/reference/limits.md we refuse, within a cap on memory and CPU time."""

import gzip
import json
import lzma
import random
import resource
import struct
import subprocess
import zlib

import pytest

from support import SANITIZED, fold, need_tools, run, tool
from support.addresses import APP as LOCAL_APP
from support.faults import TEXTS
from support.lttng import APP_PATH, event, symbols
from support.perfdata import COMPRESSED, FINISHED_ROUND, PerfData
from support.pprof import encode

MIB = 2**20
DEEPEST = 2**20
SLOW_SEARCH = "the sanitizer checks a whole line for each frame that memrchr() finds in it"


def main_address():
    return f"{symbols(APP_PATH)['main']:x}"


def capped(*args, memory=512 * MIB, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60) if SANITIZED else (10, 10))
        if not SANITIZED:  # which reserves terabytes
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    return run(*args, "--jobs", 1, preexec_fn=cap, **options)


def refusal(*args, **options):
    done = capped(*args, status=2, **options)
    assert done.stdout == ""
    return done.stderr


def zstd(data, *options):
    need_tools("zstd")
    return subprocess.run(["zstd", *options], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_line(encoding):
    packed = gzip.compress("\ufeffa;b 1\n".encode(encoding))
    packed += gzip.compress(("x" * MIB).encode(encoding)) * 1000
    assert "2: the line is longer than the limit of 64 MiB" in refusal(
        "fold", "--from", "folded", stdin=packed)


def test_an_endless_input():
    assert "tracesym: /dev/zero" in refusal("fold", "/dev/zero")
    assert "NUL bytes" in refusal("addr", "--maps", "/dev/zero", "1")


def pprof_with_depth(depth):
    def nested(tag, body):
        return bytes([tag, len(body) & 0x7f | 0x80, len(body) >> 7 & 0x7f | 0x80,
                      len(body) >> 14]) + body
    return (encode('sample_type { type: "n" } location { id: 1 address: 1 }')
            + nested(0x12, nested(0x0a, b"\1" * depth) + b"\x10\1"))


TOO_DEEP = {
    "folded": lambda: "f;" * (DEEPEST + 1) + "f 1\n",
    "perf-script": lambda: "app 7 1.0: 5 cycles:\n" + "\t10 f (/a)\n" * (DEEPEST + 1) + "\n",
    "bpftrace": lambda: "@[\n" + "    f+1\n" * (DEEPEST + 1) + "]: 4\n",
    "bcc": lambda: "    f\n" * (DEEPEST + 1) + "    -    app (7)\n        4\n\n",
    "dtrace": lambda: "\n" + "              a`f\n" * (DEEPEST + 1) + "                7\n",
    "pprof": lambda: pprof_with_depth(DEEPEST + 1),
    "babeltrace": lambda: event(1, "probe", {"callstack_user": [1] * (DEEPEST // 2 + 1)}),
}


@pytest.mark.parametrize("form", TOO_DEEP)
def test_a_stack(form):
    if SANITIZED and form == "folded":
        pytest.skip(SLOW_SEARCH)
    message = refusal("fold", "--strict", "--from", form, stdin=TOO_DEEP[form]())
    cause = "not a whole Babeltrace event" if form == "babeltrace" else "over a million frames"
    assert "standard input" in message and cause in message


@pytest.fixture(scope="module")
def deepest(tmp_path_factory):
    path = tmp_path_factory.mktemp("deep") / "deep.folded"
    depth = DEEPEST // 16 if SANITIZED else DEEPEST  # see SLOW_SEARCH
    path.write_text("a;b;" * (depth // 2 - 1) + "a;leaf 7\n")
    path.with_name("other").write_text("a;leaf 1\n")
    return path


@pytest.mark.parametrize("command", [
    "top", "top --callers leaf", "flame --to html", "flame --to svg", "dump", "dump --json",
    "export --to speedscope", "export --to ndjson", "diff {}", "diff --to html {}",
    "flame --chart --to html", "export --to trace-event", "fold --hide ^b$ --collapse-recursion",
])
def test_the_deepest_stack_passes_through(deepest, command):
    words = command.format(deepest.with_name("other")).split()
    done = capped(*words, deepest, "-o", "-", memory=1024 * MIB)
    assert "leaf" in done.stdout


def test_the_deepest_stack_reads_back(deepest):
    assert capped("fold", deepest).stdout == deepest.read_text()
    exported = capped("export", "--to", "pprof", "-o", "-", deepest, text=False).stdout
    assert capped("fold", stdin=exported).stdout == deepest.read_text()
    capped("check", deepest, "leaf")
    assert json.loads(capped("doctor", "--json", deepest).stdout)


def test_compressed_input_that_is_copied_to_a_file(tmp_path):
    packed = zstd(PerfData().as_file()) + zstd(bytes(16 * MIB)) * 6000
    assert "limit of 4096 times its size" in refusal("fold", stdin=packed)


def random_stacks(count):
    """Each takes 1,000 bytes when compressed."""
    source = random.Random(1)
    return "".join(f"f{source.randbytes(1000).hex()} 1\n" for _ in range(count)).encode()


@pytest.mark.parametrize("varied_lines", [0, 200])
@pytest.mark.parametrize("piped", [False, True])
def test_compressed_text_is_refused_before_it_is_parsed(tmp_path, varied_lines, piped):
    repeated = zstd(b"a 1\n" * 4 * MIB)
    packed = zstd(random_stacks(varied_lines)) + repeated + zstd(b"damaged\n") + repeated * 200
    (tmp_path / "in").write_bytes(packed)
    message = refusal("fold", stdin=packed) if piped else refusal("fold", tmp_path / "in")
    assert "limit of 4096 times" in message and "damaged" not in message


def test_text_that_grows_steeply_within_the_limit_is_read_whole():
    text = (b"a" * 61 + b" 1\n") * 2**16 + random_stacks(1500)
    assert fold(stdin=zstd(text)) == fold(stdin=text)


def test_compressed_pprof():
    packed = zstd(pprof_with_depth(1)) + zstd(bytes(16 * MIB)) * 6000
    assert "limit of 4096 times" in refusal("fold", stdin=packed, memory=1024 * MIB)


def test_the_size_of_pprof(tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.write(pprof_with_depth(1))
        file.truncate(2**31)
    assert "over 2 GiB" in refusal("fold", tmp_path / "large")


def test_compressed_perf_records():
    data = PerfData()
    data.raw(FINISHED_ROUND, bytes(2**15 - 8))
    record = data.records.pop()
    packed = zstd(record * 1024)
    for _ in range(3000):
        data.raw(COMPRESSED, packed)
    assert "limit of 4096 times its size" in refusal("fold", stdin=data.as_pipe())


def test_a_compression_window():
    text = TEXTS["bcc"].encode()
    assert fold(stdin=zstd(text, "--long=27")) == fold(stdin=text)
    frame = bytearray(zstd(text))
    frame[5] = (28 - 10) << 3  # the exponent in the window descriptor
    assert "window is past the limit of 128 MiB" in refusal("fold", stdin=bytes(frame))


def test_a_perf_header_section():
    data = bytearray(PerfData().as_file())
    struct.pack_into("<Q", data, 32, 144 * 2**40)  # the size of the event descriptions
    assert "standard input: offset" in refusal("fold", stdin=bytes(data))


def test_the_nesting_of_a_manifest(tmp_path):
    (tmp_path / "manifest.json").write_text("[" * MIB)
    assert "maximum parsing depth" in refusal("addr", "--snapshot", tmp_path, "1")


def test_a_debug_section_costs_only_its_own_names(tmp_path):
    tool("objcopy", "--compress-debug-sections=zlib-gabi", LOCAL_APP, tmp_path / "app")
    image = bytearray((tmp_path / "app").read_bytes())
    headers = tool("readelf", "-SW", tmp_path / "app")
    offset = int(headers.split(".debug_info")[1].split()[2], 16)
    assert zlib.decompressobj().decompress(image[offset + 24:])
    struct.pack_into("<Q", image, offset + 8, 2**40)
    (tmp_path / "app").write_bytes(image)
    done = capped("addr", "-e", tmp_path / "app", main_address())
    assert "main" in done.stdout and ".debug_info: the compression header" in done.stderr


def test_mini_debug_info_costs_only_its_own_names(tmp_path):
    packed = lzma.compress(bytes(16 * MIB), preset=0, check=lzma.CHECK_NONE)
    index_size = 4 * (struct.unpack_from("<I", packed, len(packed) - 8)[0] + 1)
    header, block = packed[:12], packed[12:-12 - index_size]
    (tmp_path / "xz").write_bytes(header + block * 1000)
    tool("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={tmp_path}/xz", LOCAL_APP,
         tmp_path / "app")
    done = capped("addr", "-e", tmp_path / "app", main_address(), memory=1024 * MIB)
    assert "more than the limit" in done.stderr


@pytest.mark.parametrize("name", [
    # Each argument is a pair of the one before.
    "_Z1f1AIiE" + "".join(f"S_IS{i}_S{i}_E" for i in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    "_Z1f" + "P" * 10**6 + "i",
    "_R" + "Nv" * 5000 + "C1a" + "1b" * 5000,
], ids=["doubling", "long", "nested"])
def test_a_name_too_large_to_demangle_stays_as_it_is(name):
    assert capped("fold", "--full-names", stdin=f"a;{name} 1\n").stdout == f"a;{name} 1\n"
