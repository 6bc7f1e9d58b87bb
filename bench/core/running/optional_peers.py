"""The peers that Debian lacks, which take part whenever they are on PATH."""

import os
import shutil
from pathlib import Path

from bench.core.building.toolchains import Toolchain

DEBIAN_BIN = "/usr/bin"


def _newer_afl() -> Path | None:
    found = shutil.which("afl-fuzz")
    folder = Path(found).resolve().parent if found else None
    return folder if folder != Path(DEBIAN_BIN) else None


NEWER_AFL = _newer_afl()
HONGGFUZZ = shutil.which("honggfuzz") if shutil.which("hfuzz-clang") else None


def prefer_debian() -> None:
    """From here on a plain name such as afl-fuzz means Debian's, although a newer one is known."""
    os.environ["PATH"] = f"{DEBIAN_BIN}{os.pathsep}{os.environ['PATH']}"


def newer_afl_toolchains(folder: Path) -> tuple[Toolchain, Toolchain]:
    """The build that is fuzzed, and the one that logs compares."""
    cc, cxx = str(folder / "afl-clang-fast"), str(folder / "afl-clang-fast++")
    return (Toolchain("afl-new", cc, cxx, env={"AFL_QUIET": "1"}),
            Toolchain("afl-new-cmplog", cc, cxx, env={"AFL_QUIET": "1", "AFL_LLVM_CMPLOG": "1"}))


# Its own library gives a harness a main function.
HONGGFUZZ_TOOLCHAIN = Toolchain("honggfuzz", "hfuzz-clang", "hfuzz-clang++", engine="",
                                env={"HFUZZ_CC_PATH": "clang-19", "HFUZZ_CXX_PATH": "clang++-19"})
