"""Compares the lines of `mirage cov` with llvm-cov's, for one corpus."""

import os
import re
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from bench.core.base import markdown
from bench.core.base.files import inputs_in, scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS, mirage_command
from bench.core.running import coverage, selection
from bench.core.running.lcov import WRAPPED

# Whether each line, named by its file and number, has run.
Lines = dict[tuple[str, int], bool]

HEADER = ["program", "inputs", "lines that both know", "agree", "agree where either has run",
          "only Mirage has run", "only llvm-cov has run", "of llvm-cov's lines known"]


@dataclass(frozen=True)
class Comparison:
    inputs: int
    ours: Lines
    theirs: Lines

    def row(self) -> list[str]:
        verdicts = [(ran, self.theirs[line]) for line, ran in self.ours.items()
                    if line in self.theirs]
        only_ours, only_theirs = verdicts.count((True, False)), verdicts.count((False, True))
        both, wrong = verdicts.count((True, True)), only_ours + only_theirs
        return [f"{self.inputs:,}", f"{len(verdicts):,}",
                _percent(len(verdicts) - wrong, len(verdicts)), _percent(both, both + wrong),
                f"{only_ours:,}", f"{only_theirs:,}", _percent(len(verdicts), len(self.theirs))]


def read(tracefile: str) -> Lines:
    """A file that each build generates in its own folder gets one name."""
    lines: Lines = {}
    file = ""
    for row in tracefile.splitlines():
        kind, _, value = row.partition(":")
        if kind == "SF":
            file = re.sub(r".*/builds/[^/]+/", "", os.path.realpath(value))
        elif kind == "DA":
            number, count = map(int, value.split(",")[:2])
            lines[file, number] = lines.get((file, number), False) or 0 < count < WRAPPED
    return lines


def compare(layout: Layout, program: Program, runs: int) -> Comparison:
    mirage = mirage_command(layout, "mirage")
    log = fresh_log(layout.log(f"lines-{program.name}"))
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, log)
        shell.run([mirage, "fuzz", "-j", "1", "--seed", "1", "--runs", str(runs),
                   "--timeout", "3000", "-i", program.seed_folder(layout), "-o", "out",
                   "--", *program.argv(layout, "mirage")], ok=(0, 1))
        shell.run([mirage, "cov", "out", "--lcov", "lines.info"])
        inputs = inputs_in(folder / "out" / "corpus")
        return Comparison(len(inputs), read(Path(folder, "lines.info").read_text()),
                          read(coverage.measure(layout, program, inputs, log).tracefile))


def run(layout: Layout, options: Namespace) -> int:
    rows = []
    for program in selection.chosen_programs(options.programs):
        for toolchain in ("mirage", "cov"):
            build.ensure(layout, TOOLCHAINS[toolchain], program.recipe, options.jobs)
        rows.append([program.name, *compare(layout, program, options.runs).row()])
    print(markdown.table(HEADER, rows), end="")
    return 0


def _percent(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else markdown.MISSING
