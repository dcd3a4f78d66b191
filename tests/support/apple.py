"""Builds programs for macOS with LLVM, and knows their addresses from LLVM's tools."""

import functools
import re

from support import PROGRAMS, tool

SOURCE = PROGRAMS / "apple" / "app.cpp"
LINES = {match[1]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
         if (match := re.search(r"// line: (\w+)", line))}
LINKED = 0x100000000
LOADED = 0x104a58000


class App:
    """In `folder`: App, App.dSYM, and stripped/App with only its global symbols."""

    def __init__(self, folder, arch="arm64", release=5, sources=(SOURCE,), flags=()):
        (folder / "stripped").mkdir(parents=True)
        self.path, self.stripped = folder / "App", folder / "stripped/App"
        self.dsym = folder / "App.dSYM"
        self.dwarf = self.dsym / "Contents/Resources/DWARF/App"
        tool("clang-19", f"--target={arch}-apple-macos12", "-g", "-O2", "-fno-exceptions",
             f"-DRELEASE={release}", *flags, "-c", *sources, cwd=folder)
        tool("ld64.lld-14", "-arch", arch, "-platform_version", "macos", "12.0", "12.0",
             "-undefined", "dynamic_lookup", *sorted(folder.glob("*.o")), "-o", self.path)
        tool("dsymutil-19", self.path)
        tool("llvm-strip-19", "-x", self.path, "-o", self.stripped)
        self.uuid = tool("llvm-dwarfdump-19", "--uuid", self.path).split()[1]

    @functools.cached_property
    def symbols(self):
        found = re.findall(r"(?m)^(\w+) \w (.*)", tool("llvm-nm-19", "-C", self.path))
        return {re.sub(r"^_|\(.*", "", name): int(address, 16) for address, name in found}

    @functools.cached_property
    def code(self):
        """{function: [(address, size, instruction)]}"""
        code, current = {}, None
        for line in tool("llvm-objdump-19", "-dC", self.path).splitlines():
            if match := re.match(r"\w+ <_?(.*?)(\(.*)?>:", line):
                current = code.setdefault(match[1], [])
            elif match := re.match(r"(\w+): ([\w ]+?) *\t(.*)", line):
                current.append((int(match[1], 16), len(match[2].replace(" ", "")) // 2, match[3]))
        return code

    def start(self, function):
        """This and the next give offsets in the image."""
        return self.symbols[function] - LINKED

    def after_call(self, function):
        return next(address + size - LINKED for address, size, text in self.code[function]
                    if re.match(r"(bl|callq)\s", text))

    def image_line(self, path="/Applications/App.app/Contents/MacOS/App", base=LOADED):
        return f"{base:#18x} - {base + 0x7fff:#18x} +com.example.app (1.0) <{self.uuid}> {path}"


def join(output, *files):
    """Makes a universal file."""
    output.parent.mkdir(parents=True, exist_ok=True)
    tool("llvm-lipo-19", "-create", *files, "-output", output)
    return output
