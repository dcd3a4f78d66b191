"""A program that calls the shared library."""

import pytest

from support import PROGRAMS, ROOT, SANITIZED, TRACESYM, tool


def build_library_user(folder):
    if SANITIZED:
        pytest.skip("the unit tests call the library under sanitizers")
    libraries = TRACESYM.parent / "src"
    tool("cc", "-I", ROOT / "include", PROGRAMS / "library_options.c", f"-L{libraries}",
         f"-Wl,-rpath,{libraries}", "-ltracesym", "-o", folder / "library_options")
    return folder / "library_options"
