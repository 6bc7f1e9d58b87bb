"""InstruGuard's study of instrumentation errors, repeated with `mirage audit`."""

import json
import subprocess
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import AFL_MODES, TOOLCHAINS, mirage_command
from bench.core.running import selection
from bench.studies.audit import blocks, patterns

MODES = [toolchain.name for toolchain in AFL_MODES]
LEVELS = {"-O0": "afl-classic-O0", "-O1": "afl-classic-O1", "-O2": "afl-classic",
          "-O3": "afl-classic-O3"}

# Percentages from the paper's Table II, by recipe: for MODES, with CLASSIC at -O2, and for LEVELS.
PAPER_MODES = {"catdoc": (14, 13, 60, 27), "cjpeg": (49, 14, 58, 31), "mp3gain": (12, 19, 60, 28),
               "binutils": (15, 15, 64, 27), "mpg321": (16, 13, None, 51),
               "libpng": (12, 17, 61, 52), "tiff": (13, 16, 60, 52)}
PAPER_LEVELS = {"catdoc": (8, 12, 13, 12), "cjpeg": (11, 13, 14, 15), "mp3gain": (8, 18, 19, 19),
                "binutils": (9, 15, 15, 15), "mpg321": (None, None, 13, 14),
                "libpng": (6, 15, 17, 21), "tiff": (12, 14, 16, 20)}
NOT_IN_PAPER = (None,) * 4

Report = dict[str, Any]


@dataclass(frozen=True)
class Auditor:
    """Builds programs as they are asked for, and audits them."""

    layout: Layout
    jobs: int

    def binary(self, program: Program, toolchain: str) -> Path:
        build.ensure(self.layout, TOOLCHAINS[toolchain], program.recipe, self.jobs)
        return Path(program.argv(self.layout, toolchain)[0])

    def report(self, program: Program, toolchain: str) -> Report:
        command = [mirage_command(self.layout, "mirage"), Path("audit"), Path("--json"),
                   self.binary(program, toolchain)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode not in (0, 1):
            raise BenchError(result.stderr.strip())
        return dict(json.loads(result.stdout))


def _rate(report: Report, paper: int | None) -> str:
    own = f"{report['error_rate']:.0%}"
    return own if paper is None else f"{own} ({paper}%)"


def _count(report: Report, key: str) -> str:
    return f"{report[key]:,}"


def rates(auditor: Auditor, programs: Sequence[Program]) -> str:
    rows = []
    for program in programs:
        paper = PAPER_MODES.get(program.recipe.name, NOT_IN_PAPER)
        reports = [auditor.report(program, mode) for mode in MODES]
        rows.append([program.name, *map(_rate, reports, paper),
                     " / ".join(_count(report, "ril") for report in reports)])
    return markdown.table(["error rate (paper's)", *MODES, "RIL of each"], rows)


def levels(auditor: Auditor, programs: Sequence[Program]) -> str:
    rows = [[program.name, *map(_rate, (auditor.report(program, each) for each in LEVELS.values()),
                                PAPER_LEVELS.get(program.recipe.name, NOT_IN_PAPER))]
            for program in programs]
    return markdown.table(["CLASSIC (paper's)", *LEVELS], rows)


@cache
def _source_lines(path: str | None) -> list[str]:
    if not path or not Path(path).is_file():
        return []
    return Path(path).read_text(errors="replace").split("\n")


def _pattern(mil: Report) -> str:
    """That of the branch that leads to the block, or failing that of the block itself."""
    found = [patterns.classify(_source_lines(place["file"]), place["line"])
             for place in (mil.get("branch", mil), mil)]
    return next((each for each in found if each in patterns.FIVE), found[0])


def causes(auditor: Auditor, programs: Sequence[Program]) -> str:
    rows = []
    for program in programs:
        errors = auditor.report(program, "afl-classic")["errors"]
        counts = Counter(_pattern(error) for error in errors if error["kind"] == "mil")
        rows.append([program.name, f"{counts.total():,}",
                     *(f"{counts[each] / max(counts.total(), 1):.0%}" for each in patterns.ALL)])
    header = [each.replace("|", "\\|") for each in patterns.ALL]
    return markdown.table(["CLASSIC", "MIL", *header], rows)


def flags(auditor: Auditor, programs: Sequence[Program]) -> str:
    rows = []
    for program in programs:
        before, after = (auditor.report(program, each) for each in ("afl-classic", "afl-flags"))
        old, new = (report["mil"] + report["ril"] for report in (before, after))
        rows.append([program.name, f"{old:,}", f"{new:,}", f"{1 - new / max(old, 1):.0%}",
                     f"{before['blind']:,}", f"{after['blind']:,}"])
    header = ["CLASSIC", "errors", "with flags", "removed", "blind", "with flags"]
    return markdown.table(header, rows)


def blind(auditor: Auditor, programs: Sequence[Program]) -> str:
    rows = []
    for program in programs:
        reports = [auditor.report(program, each) for each in (*MODES, "mirage")]
        rows.append([program.name, *(_count(report, "blind") for report in reports),
                     f"{reports[-1]['branches']:,}"])
    return markdown.table(["blind branches", *MODES, "mirage-cc", "its branches"], rows)


def recovery(auditor: Auditor, programs: Sequence[Program]) -> str:
    tool = auditor.layout.mirage_bin.parent / "tools" / "blocks"
    if not tool.is_file():
        raise BenchError(f"{tool} is missing: run make")
    rows = []
    for program in programs:
        counts = blocks.compare(tool, auditor.binary(program, "clang-blocks"))
        rows.append([program.name, *(f"{counts[column]:,}" for column in blocks.COLUMNS)])
    return markdown.table(["clang's record", *blocks.COLUMNS], rows)


STUDIES: dict[str, Callable[[Auditor, Sequence[Program]], str]] = {
    "rates": rates, "levels": levels, "patterns": causes, "flags": flags, "blind": blind,
    "blocks": recovery}


def run(layout: Layout, options: Namespace) -> int:
    auditor = Auditor(layout, options.jobs)
    programs = selection.chosen_programs(options.programs)
    for name in selection.names(options.studies, STUDIES):
        print(STUDIES[name](auditor, programs), flush=True)
    return 0
