"""Compares Mirage's executor with libFuzzer's on one fixed corpus."""

import json
import math
import shutil
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.files import inputs_in, locked, scratch_folder, staged
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import EMPTY_HARNESS, Program
from bench.core.building.toolchains import TOOLCHAINS
from bench.core.running import selection, trial
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.trial import Trial

CORPUS_SECONDS = 10
# libFuzzer keeps the name of every file of every round in memory.
MAX_RUNS = 500_000
# The builds that are compared have one clang.
MAKER = replace(FUZZERS["libfuzzer"], toolchain=TOOLCHAINS["libfuzzer"])


def measure(layout: Layout, programs: Sequence[Program], driver: Path, seconds: int, count: int,
            core: int) -> str:
    if not driver.is_file():
        raise BenchError(f"{driver} is missing: run make, or name it with --driver")
    build.ensure(layout, TOOLCHAINS["libfuzzer"], EMPTY_HARNESS.recipe)
    rows = [_compare(layout, program, driver, seconds, count, core) for program in programs]
    return markdown.table(
        ["harness", "inputs", "rounds", "mirage runs/s", "libfuzzer runs/s", "ratio"], rows)


def _compare(layout: Layout, program: Program, driver: Path, seconds: int, count: int,
             core: int) -> list[str]:
    if not program.is_harness:
        raise BenchError(f"{program.name} is no harness, so libFuzzer cannot run it")
    for toolchain in ("libfuzzer", "mirage"):
        build.ensure(layout, TOOLCHAINS[toolchain], program.recipe)
    with scratch_folder(layout.scratch) as scratch:
        corpus = shutil.copytree(_fixed_corpus(layout, program, core), scratch / "corpus")
        inputs = len(inputs_in(corpus))
        shell = Shell(scratch, fresh_log(layout.log(f"replay-{program.name}")), core=core)
        harness, empty = (each.argv(layout, "libfuzzer") for each in (program, EMPTY_HARNESS))
        rounds = min(math.ceil(seconds / _time_rounds(shell, harness, corpus, 1)),
                     math.ceil(MAX_RUNS / inputs))
        ours, theirs = [], []
        for _ in range(count):
            timing = json.loads(shell.output([driver, str(rounds), corpus,
                                              *program.argv(layout, "mirage")]))
            ours.append(timing["runs"] / timing["seconds"])
            # libFuzzer reads the file for every run. The empty harness shows what that costs.
            net = (_extra_rounds(shell, harness, corpus, rounds)
                   - _extra_rounds(shell, empty, corpus, rounds))
            if net <= 0:
                raise BenchError(f"{program.name}'s runs are lost in the noise: raise --seconds, "
                                 "or use an idle core")
            theirs.append(inputs * rounds / net)
    return [program.name, f"{inputs:,}", f"{rounds:,}", markdown.spread(ours),
            markdown.spread(theirs), markdown.ratio(median(ours) / median(theirs))]


def _fixed_corpus(layout: Layout, program: Program, core: int) -> Path:
    """Made once by libFuzzer, and kept."""
    folder = layout.fixed_corpus(program.name)
    with locked(folder):
        if not folder.exists():
            maker = Trial(program, MAKER, CORPUS_SECONDS)
            with trial.prepared(layout, maker, core) as campaign, staged(folder) as staging:
                trial.keep(trial.fuzz(layout, maker.fuzzer, campaign)[0].corpus, staging)
    return folder


def _extra_rounds(shell: Shell, harness: Sequence[str], corpus: Path, rounds: int) -> float:
    """The seconds of `rounds` rounds without start-up and the first, in which all is new."""
    first = _time_rounds(shell, harness, corpus, 1)
    return _time_rounds(shell, harness, corpus, rounds + 1) - first


def _time_rounds(shell: Shell, harness: Sequence[str], corpus: Path, rounds: int) -> float:
    # Given folders, libFuzzer judges each run's coverage; given files, it would not.
    start = time.monotonic()
    shell.run([*harness, "-runs=0", "-prefer_small=0", "-shuffle=0", "-close_fd_mask=3",
               "-verbosity=0", *[corpus.name] * rounds])
    return time.monotonic() - start


def run(layout: Layout, options: Namespace) -> int:
    driver = options.driver or layout.mirage_bin.parent / "tools" / "replay"
    print(measure(layout, selection.chosen_programs(options.programs), driver.resolve(),
                  options.seconds, options.trials, selection.chosen_core(options.core)), end="")
    return 0
