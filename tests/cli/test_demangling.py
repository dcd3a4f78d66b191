"""Names as compilers really mangle them. tests/unit/test_demangle.c has the rules."""

import re

import pytest

from support import PROGRAMS, run, tool
from support.modules import Binary, Named


def build(folder, *flags):
    tool("g++", "-std=c++11", *flags, PROGRAMS / "bracketed_names.cpp", "-o", folder / "app")
    return Binary(folder / "app")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("cxx"), "-g")


def test_short_names_are_distinct_and_whole(program, tmp_path):
    names = Named(program.record(tmp_path / "perf.data", program.symbols)).functions
    for name in ("Shape<(Kind)0>::area", "Shape<(Kind)1>::area", "Counter::operator()",
                 "std::function<void (int)>::operator()", "main::{lambda(int)#1}::operator()"):
        assert names.count(name) == 1


def test_every_style_agrees_with_binutils(program, tmp_path):
    by_address = {address: name for name, address in program.symbols.items()}
    trace = program.record(tmp_path / "perf.data", by_address)
    raw = Named(trace, "--no-demangle").functions
    assert [program.symbols[name] for name in raw] == list(by_address)
    assert Named(trace, "--full-names").functions == tool("c++filt", "-i", *raw).splitlines()
    assert Named(trace).functions == tool("c++filt", "-i", "-p", *raw).splitlines()


@pytest.mark.parametrize("level", ["-g", "-g1"])
def test_an_inlined_method_has_the_fullest_name_that_the_file_holds(program, tmp_path, level):
    app = program if level == "-g" else build(tmp_path, level)
    code = tool("objdump", "--disassemble=_ZN7CounterclEi", app.path)
    addition = int(re.search(r"(\w+):.*\tadd ", code)[1], 16)
    is_qualified = "_ZN7Counter3addEi" in tool("readelf", "-p", ".debug_str", app.path)
    assert Named(app.record(tmp_path / "perf.data", [addition])).stacks == [
        ["Counter::operator()", "Counter::add" if is_qualified else "add"]]


@pytest.mark.parametrize("scheme", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust_names_lose_their_hashes(tmp_path, scheme):
    tool("rustc", *scheme, "--crate-type=lib", "--emit=obj", "-Cpanic=abort", "-O",
         PROGRAMS / "traits.rs", "-Clink-dead-code", "-o", tmp_path / "traits.o")
    tool("gcc", "-shared", tmp_path / "traits.o", "-o", tmp_path / "traits.so")
    library = Binary(tmp_path / "traits.so")
    mangled = [name for name in library.symbols if "traits" in name]
    assert sorted(Named(library.record(tmp_path / "perf.data", mangled)).functions) == [
        "<traits::Job as traits::Run>::run", "traits::start"]


def test_constrained_templates_agree_with_llvm(tmp_path):
    tool("clang++-19", "-std=c++23", PROGRAMS / "constraints.cpp", "-o", tmp_path / "app")
    app = Binary(tmp_path / "app")
    mangled = [name for name in app.symbols if "shop" in name]
    unread = [name for name in tool("c++filt", *mangled).splitlines() if name in mangled]
    assert len(unread) > 10
    trace = app.record(tmp_path / "perf.data", unread)
    assert Named(trace, "--full-names").functions == tool("llvm-cxxfilt-19", *unread).splitlines()
    assert Named(trace).functions == tool("llvm-cxxfilt-19", "-p", *unread).splitlines()


@pytest.mark.parametrize("style", ["auto", "gnu-v3", "rust", "dlang", "none"])
def test_addr2line_honours_the_style(tmp_path, style):
    names = ["_Z1fi", "_ZN1a1f17h0123456789abcdefE", "_RNvC1a1g", "_D4shop4Cart5totalMFiZl"]
    (tmp_path / "a.c").write_text("".join(f"void {name}(void) {{}}" for name in names))
    tool("gcc", "-shared", tmp_path / "a.c", "-o", tmp_path / "a.so")
    symbols = Binary(tmp_path / "a.so").symbols
    asked = ["-f", f"--demangle={style}", "-e", tmp_path / "a.so",
             *(hex(symbols[name]) for name in names)]
    assert (run("compat", "addr2line", *asked).stdout.splitlines()[::2]
            == tool("addr2line", *asked).splitlines()[::2])


@pytest.mark.parametrize("style", ["gnat", "java", "cobol"])
def test_addr2line_refuses_other_styles(style):
    assert f"style '{style}'" in run("compat", "addr2line", f"--demangle={style}", status=1).stderr
