"""The peers that Debian lacks, which take part whenever they are found."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from bench.core.building.toolchains import Toolchain

DEBIAN_BIN = "/usr/bin"
LIBAFL_LIBRARY = "libFuzzer.a"


def find_libafl(env: Mapping[str, str]) -> Path | None:
    """The runtime of the crate libafl_libfuzzer. One that is named need not exist yet."""
    if env.get("BENCH_LIBAFL"):
        return Path(env["BENCH_LIBAFL"]).resolve()
    places = [Path(env["BENCH_WORK"]) / "peers" / "libafl"] if env.get("BENCH_WORK") else []
    places += map(Path, filter(None, env.get("LIBRARY_PATH", "").split(os.pathsep)))
    libraries = (place.resolve() / LIBAFL_LIBRARY for place in places)
    return next((library for library in libraries if library.is_file()), None)


HONGGFUZZ = shutil.which("honggfuzz") if shutil.which("hfuzz-clang") else None
LIBAFL = find_libafl(os.environ)


def prefer_debian() -> None:
    """From here on a plain name such as afl-fuzz means Debian's, whatever else is on PATH."""
    os.environ["PATH"] = f"{DEBIAN_BIN}{os.pathsep}{os.environ['PATH']}"


def libafl_toolchain(library: Path) -> Toolchain:
    """The library is linked whole, as clang links libFuzzer, since it precedes the objects."""
    return Toolchain("libafl", "clang-19", "clang++-19", "-fsanitize=fuzzer-no-link",
                     f"-Wl,--whole-archive {library} -Wl,--no-whole-archive -lstdc++ -lm",
                     harnesses_only=True)


# Its own library gives a harness a main function.
HONGGFUZZ_TOOLCHAIN = Toolchain("honggfuzz", "hfuzz-clang", "hfuzz-clang++", engine="",
                                env={"HFUZZ_CC_PATH": "clang-19", "HFUZZ_CXX_PATH": "clang++-19"})
