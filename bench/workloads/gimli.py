"""The addr2line of the gimli project, built from Debian's Rust sources with no network."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import Unavailable, need_tools, workload

REGISTRY = Path("/usr/share/cargo/registry")
CRATES = ["addr2line", "clap", "fallible-iterator", "gimli", "memmap2", "object", "typed-arena"]
MANIFEST = """
[package]
name = "peer"
version = "0.0.0"
edition = "2018"
[profile.release]
lto = true
codegen-units = 1
[dependencies]
"""


def _build(path: Path) -> None:
    need_tools("cargo")
    examples = sorted(REGISTRY.glob("addr2line-*/examples/addr2line.rs"))
    if not examples:
        raise Unavailable("librust-addr2line-dev is not installed")
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = Path(name)
        (folder / "src").mkdir()
        shutil.copy(examples[-1], folder / "src/main.rs")
        (folder / "Cargo.toml").write_text(MANIFEST + "".join(
            f'{crate} = {{ version = "*", default-features = '
            f'{str(crate in ("addr2line", "clap")).lower()} }}\n' for crate in CRATES))
        (folder / ".cargo").mkdir()
        (folder / ".cargo/config.toml").write_text(
            '[source.crates-io]\nreplace-with = "debian"\n'
            f'[source.debian]\ndirectory = "{REGISTRY}"\n')
        done = subprocess.run(["cargo", "build", "--release", "--offline", "--target-dir", "out"],
                              cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise Unavailable(f"cargo cannot build gimli's addr2line: {done.stderr[-500:]}")
        shutil.move(folder / "out/release/peer", path)


def addr2line() -> Path:
    return workload("gimli-addr2line", _build)
