"""Whether repaired programs behave as their originals do."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from bench.core.base.files import inputs_in
from bench.core.base.layout import SUPPORT
from bench.studies.repair.repaired import Subject

CORPUS_INPUTS = 100
RUN_SECONDS = 30
# Output may depend on addresses or on load, so a difference counts only if it lasts.
ATTEMPTS = 3

# The inputs of the packages' own tests, within their sources.
TEST_FILES = {
    "jhead": "tests/*/*.jpg",
    "pngfix": "contrib/pngsuite/*.png",
    "libpng": "contrib/pngsuite/*.png",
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
