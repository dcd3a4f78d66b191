"""Builds the program in programs/frames in many ways, and knows its frames from its source."""

import re
import shutil
from pathlib import Path

from support import PROGRAMS, tool, unavailable
from support.addresses import answers

SOURCES = PROGRAMS / "frames"
UNITS = ["first", "second"]
LINES = {match[1]: (str(path), number) for path in SOURCES.iterdir()
         for number, line in enumerate(path.read_text().splitlines(), 1)
         if (match := re.search(r"// line: (\w+)", line))}


def frame(function, line):
    return (function, *LINES[line])


MEASURING = [frame("shapes::Box::area", "area"), frame("shapes::measure", "measure")]
KNOWN_FRAMES = {
    "area": [MEASURING + [frame("first", "first")], MEASURING + [frame("second", "second")]],
    "plain": [[frame("first", "plain")]],
    "elsewhere": [[frame("elsewhere", "elsewhere")]],
}


def compile_units(folder, compiler, *flags):
    folder.mkdir(exist_ok=True)
    tool(compiler, "-O2", "-ffunction-sections", "-fno-exceptions", *flags, "-c",
         *(SOURCES / f"{unit}.cpp" for unit in UNITS), cwd=folder)
    return [folder / f"{unit}.o" for unit in UNITS]


def link(path, objects, *flags, compiler="gcc"):
    tool(compiler, "-Wl,--gc-sections,--build-id", *flags, *objects, "-o", path)
    return path


def build(folder, *flags, compiler="gcc"):
    return link(folder / "app", compile_units(folder, compiler, *flags), *flags, compiler=compiler)


def probes(binary, name):
    found = re.findall(rf"(?m)^(\w+) \w probe_{name}_\d+", tool("llvm-nm-19", binary))
    assert found, f"{binary} has no probe {name}"
    return found


def frames_in(answer):
    return [(found["function"], found.get("file"), found.get("line")) for found in answer["frames"]]


def frames_at(binary, name, *options, labels_from=None):
    """The frames of each instruction that has this probe."""
    addresses = probes(labels_from or binary, name)
    return sorted(map(frames_in, answers("-e", binary, *options, *addresses)),
                  key=lambda frames: [function for function, _, _ in frames[-1:]])


def assert_known_frames(binary, *options, labels_from=None, known=KNOWN_FRAMES):
    labels = re.findall(r"(?m)^(\w+) \w probe_([a-z]+)_", tool("llvm-nm-19", labels_from or binary))
    found = answers("-e", binary, "--strict", *options, *(address for address, _ in labels))
    assert {name: sorted(frames_in(answer) for (_, label), answer in zip(labels, found)
                         if label == name) for name in known} == known


def detach(binary):
    """Moves the debug information and the symbols to a file of their own, and returns that."""
    debug = binary.with_suffix(".debug")
    tool("objcopy", "--only-keep-debug", binary, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary)
    return debug


def share_with_dwz(binary, *options):
    """Moves what the binary has in common with a copy of itself to a file, and returns that."""
    common = binary.with_name("common.dwz")
    tool("dwz", *options, "-m", common, binary, shutil.copy(binary, binary.with_name("twin")))
    return common


def section_of(binary, name):
    """A section's bytes in the file, as a slice."""
    headers = tool("readelf", "-SW", binary)
    found = re.search(rf"\] {re.escape(name)} +\S+ +\w+ (\w+) (\w+)", headers)
    return slice(int(found[1], 16), int(found[1], 16) + int(found[2], 16))


def overwrite(binary, section, offset, replacement):
    contents = bytearray(binary.read_bytes())
    start = section_of(binary, section).start + offset
    contents[start:start + len(replacement)] = replacement
    binary.write_bytes(contents)


def build_id_of(binary):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", binary))[1]


def debug_file_of(binary, package):
    identity = build_id_of(binary)
    path = Path(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    if not path.exists():
        unavailable(f"{package} is not installed")
    return path


def libc_debug_file():
    return debug_file_of(tool("gcc", "-print-file-name=libc.so.6").strip(), "libc6-dbg")


def spread_addresses(binary, count):
    """Lines of addresses, evenly spread over .text."""
    found = re.search(r"\] \.text +\S+ +(\w+) \w+ (\w+)", tool("readelf", "-SW", binary))
    start, size = int(found[1], 16), int(found[2], 16)
    return "".join(f"{start + size * i // count:#x}\n" for i in range(count))
