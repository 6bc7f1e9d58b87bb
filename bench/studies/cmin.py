"""Compares `mirage cmin` with afl-cmin, on the same corpora."""

import shutil
from argparse import Namespace

from bench.core.base import markdown
from bench.core.base.files import inputs_in, scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Argv, Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS, mirage_command
from bench.core.running import coverage, selection
from bench.studies.minimisers import ENV, kept_campaign, subject_of, timed


def _cmin_row(layout: Layout, shell: Shell, program: Program, options: Namespace) -> list[str]:
    subject = subject_of(layout, program, options.jobs)
    build.ensure(layout, TOOLCHAINS["cov"], program.recipe, options.jobs)
    out = kept_campaign(layout, shell, f"cmin-{program.name}", subject, "--runs", str(options.runs))
    # afl-cmin links files if it can, and takes any path that starts with /dev/ for a device.
    corpus = shutil.copytree(out / "corpus", shell.cwd / program.name)
    starts: dict[str, Argv] = {"mirage": [mirage_command(layout, "mirage"), "cmin"],
                               "afl": ["afl-cmin"]}
    folders, times = [corpus], []
    for tool, start in starts.items():
        kept = shell.cwd / tool
        shutil.rmtree(kept, ignore_errors=True)
        times.append(timed(shell, [*start, "-t", "1000", "-i", corpus, "-o", tool, "--",
                                   *subject.commands[tool]]))
        if not inputs_in(kept):
            raise shell.failure(start, "kept nothing")
        folders.append(kept)
    branches = [coverage.measure(layout, program, inputs_in(folder), shell.log, shell.core).branches
                for folder in folders]
    return [program.name, *(f"{len(inputs_in(folder)):,}" for folder in folders),
            f"{len(branches[0]):,}",
            *(f"{len(branches[0] - kept):,}" for kept in branches[1:]),
            *(f"{seconds:.2f}" for seconds in times)]


def run(layout: Layout, options: Namespace) -> int:
    core = selection.chosen_core(options.core)
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("cmin")), ENV, core)
        rows = [_cmin_row(layout, shell, program, options)
                for program in selection.chosen_programs(options.programs)]
    print(markdown.table(["program", "files", "Mirage keeps", "afl-cmin keeps", "branch outcomes",
                          "Mirage loses", "afl-cmin loses", "Mirage, CPU s", "afl-cmin, CPU s"],
                         rows))
    return 0
