"""The compilers and flags with which every recipe is built."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.core.base.errors import BenchError
from bench.core.base.layout import SUPPORT, Layout
from bench.core.building import sid

# With these, clang lists each machine block and its successors in a section of its own.
RECORD_FLAGS = "-fbasic-block-address-map -mllvm -pgo-analysis-map=br-prob"

# AFL++ always defines this macro, and libxml2 reads it: all builds must hold the same code.
COMMON_FLAGS = "-O2 -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
# Counter relocation lets the counters live in the profile file itself, where a crash leaves them.
COVERAGE_FLAGS = "-fprofile-instr-generate -fcoverage-mapping -mllvm -runtime-counter-relocation"
# For toolchains with no fuzzing engine. It is compiled apart so that its branches are not counted.
BUILD_FILE_RUNNER = f'clang-19 -O2 -c -o run_file.o "{SUPPORT / "run_file.c"}"'
# Configure's tests leak, and so do many command-line programs, at every exit and by design.
NO_LEAKS = {"ASAN_OPTIONS": "detect_leaks=0"}


@dataclass(frozen=True)
class Toolchain:
    name: str
    cc: str
    cxx: str
    flags: str = ""
    engine: str = "-fsanitize=fuzzer"
    # Shell commands that run before a harness is linked, and make the files which `engine` names.
    build_engine: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    harnesses_only: bool = False
    # Whether the compilers are the project's own, which change between builds.
    own: bool = False
    # The start of every command line that runs the compilers, or what they have built.
    wrapper: tuple[str, ...] = ()
    # Whether that leads into the root of Debian sid, wherever the work folder has it.
    from_sid: bool = False

    def command_start(self, layout: Layout) -> tuple[str, ...]:
        if not self.from_sid:
            return self.wrapper
        sid.check_installed(layout)
        return sid.wrapper(layout, sid.OVER_MACHINE)


def _afl_clang(name: str, mode: str, flags: str = "") -> Toolchain:
    return Toolchain(name, "afl-clang-fast", "afl-clang-fast++", flags,
                     env={"AFL_LLVM_INSTRUMENT": mode, "AFL_QUIET": "1"})


# The four kinds of AFL instrumentation, without compare logging. AFL++'s driver for harnesses needs
# a runtime that afl-gcc does not link, and libjpeg-turbo's harness uses a macro that gcc 12 lacks.
AFL_MODES = (
    Toolchain("afl-gcc", "afl-gcc", "afl-g++", "", "run_file.o",
              f'{BUILD_FILE_RUNNER}\nCXXFLAGS="$CXXFLAGS -D__has_feature(x)=0"',
              env={"AFL_QUIET": "1"}),
    _afl_clang("afl-classic", "CLASSIC"),
    _afl_clang("afl-pcguard", "PCGUARD"),
    Toolchain("afl-lto", "afl-clang-lto", "afl-clang-lto++",
              env={"AFL_QUIET": "1", "AR": "llvm-ar-14", "RANLIB": "llvm-ranlib-14",
                   "NM": "llvm-nm-14"}),
)
AFL_LEVELS = tuple(_afl_clang(f"afl-classic-O{level}", "CLASSIC", f"-O{level}") for level in "013")
# InstruGuard's first remedy: turns off what splits, merges or copies blocks.
AFL_FLAGS = _afl_clang("afl-flags", "CLASSIC", " ".join([
    "-fno-vectorize -fno-slp-vectorize", *(f"-mllvm -{option}" for option in (
        "jump-is-expensive", "disable-cgp-select2branch", "x86-cmov-converter=false",
        "enable-tail-merge=false", "tail-dup-placement=false", "disable-tail-duplicate",
        "disable-early-taildup", "disable-machine-sink", "disable-machine-licm", "disable-lsr",
        "disable-phi-elim-edge-splitting"))]))

TOOLCHAINS = {toolchain.name: toolchain for toolchain in (
    Toolchain("mirage", "mirage-cc", "mirage-c++", "-g", own=True),
    Toolchain("afl", "afl-clang-fast", "afl-clang-fast++",
              env={"AFL_LLVM_CMPLOG": "1", "AFL_QUIET": "1"}),
    Toolchain("libfuzzer", "clang-19", "clang++-19", "-fsanitize=fuzzer-no-link",
              harnesses_only=True),
    # LTO gives edges without collisions, and a dictionary. C11 has the schedule favour functions
    # with many variables. A second binary for logging compares would be run for every input.
    Toolchain("sid-afl", "afl-clang-lto", "afl-clang-lto++", from_sid=True,
              env={"AFL_LLVM_CMPLOG": "1", "AFL_LLVM_C11": "1", "AFL_QUIET": "1", "AR": "llvm-ar",
                   "RANLIB": "llvm-ranlib", "NM": "llvm-nm"}),
    Toolchain("sid-libfuzzer", "clang", "clang++", "-fsanitize=fuzzer-no-link",
              harnesses_only=True, from_sid=True),
    Toolchain("cov", "clang-19", "clang++-19", COVERAGE_FLAGS, "run_file.o", BUILD_FILE_RUNNER,
              env={"LLVM_PROFILE_FILE": "/dev/null"}),
    Toolchain("clang", "clang-19", "clang++-19", "-g", "run_file.o", BUILD_FILE_RUNNER),
    Toolchain("clang-blocks", "clang-19", "clang++-19", RECORD_FLAGS, "run_file.o",
              BUILD_FILE_RUNNER),
    *AFL_MODES, *AFL_LEVELS, AFL_FLAGS,
)}


def sanitized(toolchain: Toolchain) -> Toolchain:
    return replace(toolchain, name=f"{toolchain.name}-asan",
                   flags=f"{toolchain.flags} -fsanitize=address",
                   env={**toolchain.env, "LDFLAGS": "-fsanitize=address", **NO_LEAKS})


def environment(layout: Layout, toolchain: Toolchain) -> dict[str, str]:
    flags = f"{COMMON_FLAGS} {toolchain.flags}"
    return {"CC": _locate(layout, toolchain, toolchain.cc),
            "CXX": _locate(layout, toolchain, toolchain.cxx),
            "CFLAGS": flags, "CXXFLAGS": flags, "ENGINE": toolchain.engine, **toolchain.env}


def compiler_digest(layout: Layout, toolchain: Toolchain) -> str:
    """Changes whenever Mirage's wrapper, plugin or runtime does."""
    if not toolchain.own:
        return ""
    parts = filter(Path.is_file, (layout.mirage_bin.parent / "lib" / "mirage").rglob("*"))
    return digest([layout.mirage_bin / toolchain.cc, *sorted(parts)])


def mirage_digest(layout: Layout) -> str:
    """Changes whenever the fuzzer or its compiler does."""
    return (digest([mirage_command(layout, "mirage")])
            + compiler_digest(layout, TOOLCHAINS["mirage"]))


def digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def mirage_command(layout: Layout, name: str) -> Path:
    path = layout.mirage_bin / name
    if not path.is_file():
        raise BenchError(f"{path} is missing: run make, or name its folder with --mirage-bin")
    return path


def _locate(layout: Layout, toolchain: Toolchain, compiler: str) -> str:
    if toolchain.own:
        return str(mirage_command(layout, compiler))
    if not toolchain.command_start(layout) and not shutil.which(compiler):
        raise BenchError(f"{compiler} is missing: install the packages in bench/packages.txt")
    return compiler
