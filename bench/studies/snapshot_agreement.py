"""Replays corpora under snapshot and in fresh processes, which must agree."""

import json
from argparse import Namespace
from pathlib import Path

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.files import locked, scratch_folder, staged
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS
from bench.core.running import selection, trial
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.trial import Trial

CORPUS_SECONDS = 20
COUNTS = ("inputs", "equal", "crashes", "unstable", "cut_short", "different")


def run(layout: Layout, options: Namespace) -> int:
    driver = layout.mirage_bin.parent / "tools" / "compare"
    if not driver.is_file():
        raise BenchError(f"{driver} is missing: run make")
    core = selection.chosen_core(options.core)
    tallies = {program.name: _compare(layout, program, driver, options.order, core)
               for program in selection.chosen_programs(options.programs)}
    rows = [[name, "yes" if tally["snapshot"] else "no", *(f"{tally[key]:,}" for key in COUNTS)]
            for name, tally in tallies.items()]
    titles = [key.replace("_", " ") for key in COUNTS]
    print(markdown.table(["program", "on snapshot", *titles], rows), end="")
    return int(any(tally["different"] or not tally["snapshot"] for tally in tallies.values()))


def _compare(layout: Layout, program: Program, driver: Path, order: int,
             core: int) -> dict[str, int]:
    if program.is_harness:
        raise BenchError(f"{program.name} is a harness, which takes no snapshot")
    build.ensure(layout, TOOLCHAINS["mirage"], program.recipe)
    corpus = _corpus(layout, program, core)
    with scratch_folder(layout.scratch) as scratch:
        shell = Shell(scratch, fresh_log(layout.log(f"invisible-{program.name}")), core=core)
        return dict(json.loads(shell.output([driver, str(order), corpus,
                                             *program.argv(layout, "mirage")])))


def _corpus(layout: Layout, program: Program, core: int) -> Path:
    """Made once by Mirage, and kept. Any files may be added."""
    folder = layout.fixed_corpus(f"{program.name}-invisible")
    with locked(folder):
        if not folder.exists():
            maker = Trial(program, FUZZERS["mirage"], CORPUS_SECONDS)
            with trial.prepared(layout, maker, core) as campaign, staged(folder) as staging:
                outcome = trial.fuzz(layout, maker.fuzzer, campaign)[0]
                trial.keep([*outcome.corpus, *outcome.findings], staging)
    return folder
