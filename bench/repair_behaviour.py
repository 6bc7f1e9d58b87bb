"""Whether repaired programs behave as their originals do."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from bench import build, repaired, suites
from bench.files import inputs_in, locked, scratch_folder
from bench.layout import SUPPORT, Layout
from bench.process import Shell, fresh_log
from bench.repaired import Subject
from bench.toolchains import TOOLCHAINS

CORPUS_INPUTS = 100
RUN_SECONDS = 30
# Output may depend on addresses or on load, so a difference counts only if it lasts.
ATTEMPTS = 3
ELF_MAGIC = b"\x7fELF"
LINKED_TYPES = (b"\2\0", b"\3\0")

# The inputs of the packages' own tests, within their sources.
TEST_FILES = {
    "jhead": "tests/*/*.jpg",
    "pngfix": "contrib/pngsuite/*.png",
    "libpng": "contrib/pngsuite/*.png",
    "libxml2": "test/errors/*.xml",
    "jsoncpp": "test/data/*.json",
    "file": "tests/*.testfile",
    "lcms2": "testbed/*.icc",
    "libjpeg-turbo": "testimages/*.jpg",
    "cjpeg": "testimages/*.[bp][mp][pm]",
    "tiff2pdf": "test/images/*.tiff",
    "tiff2ps": "test/images/*.tiff",
}

# On an unstable input the original differs from itself, as when it prints uninitialised memory.
Comparison = Literal["same", "differing", "unstable"]
Outcome = tuple[int | None, bytes, bytes, dict[str, bytes]]


def inputs_of(subject: Subject) -> list[Path]:
    pattern, package = TEST_FILES.get(subject.program.name), subject.program.recipe.package
    tests = sorted(subject.layout.source(package).glob(pattern)) if pattern and package else []
    return subject.corpus(CORPUS_INPUTS) + tests


def compare(subject: Subject, inputs: Sequence[Path]) -> dict[Path, Comparison]:
    """Compares status, output and the files written, of the original and its repaired forms."""
    subject.shell.run(["clang-19", "-shared", "-fPIC", SUPPORT / "frozen_time.c", "-o", "time.so"])
    return {path: _compare(subject, path) for path in inputs}


def _compare(subject: Subject, path: Path) -> Comparison:
    originals = []
    for _ in range(ATTEMPTS):
        expected, *others = (_outcome(subject, binary, path)
                             for binary in subject.binaries.values())
        if all(other == expected for other in others):
            return "same"
        originals.append(expected)
    return "differing" if originals.count(originals[0]) == ATTEMPTS else "unstable"


def _outcome(subject: Subject, binary: Path, path: Path) -> Outcome:
    folder = subject.shell.cwd / "run"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy2(path, folder / "input")
    argv = ["program", *(word.replace("@@", "input") for word in subject.arguments(fuzzed=False))]
    try:
        result = subprocess.run(argv, executable=binary, cwd=folder, stdin=subprocess.DEVNULL,
                                capture_output=True, timeout=RUN_SECONDS,
                                env={**os.environ, "LD_PRELOAD": "../time.so"})
    except subprocess.TimeoutExpired:
        return None, b"", b"", {}
    return (result.returncode, result.stdout, result.stderr,
            {file.name: file.read_bytes() for file in inputs_in(folder)})


def run_suite(layout: Layout, name: str, kind: str, mode: str,
              core: int) -> tuple[int, suites.Verdict]:
    """Runs `make check` with each program and library repaired. Also returns how many were."""
    recipe = suites.SUITES[name]
    build.ensure(layout, TOOLCHAINS[kind], recipe)
    folder = layout.build(kind, recipe.name)
    shell = Shell(folder, fresh_log(layout.log(f"repair-{recipe.name}-{kind}-{mode}")), core=core)
    with locked(folder), scratch_folder(layout.scratch) as scratch:
        originals = {path: Path(shutil.copy2(path, scratch / str(number)))
                     for number, path in enumerate(filter(_is_linked, sorted(folder.rglob("*"))))}
        try:
            count = sum(bool(repaired.repair(layout, shell, copy, path, mode))
                        for path, copy in originals.items())
            # Or make would link some of them anew.
            for path, copy in originals.items():
                os.utime(path, ns=(copy.stat().st_atime_ns, copy.stat().st_mtime_ns))
            status = shell.status(["make", "check"])
        finally:
            for path, copy in originals.items():
                shutil.copy2(copy, path)
    return count, suites.verdict(status, shell.log.read_text(errors="replace"))


def _is_linked(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(18)
    return header.startswith(ELF_MAGIC) and header[16:] in LINKED_TYPES
