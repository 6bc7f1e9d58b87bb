"""One trial: a fuzzer on a program, on one core, measured and saved."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.core.base.errors import BenchError
from bench.core.base.files import inputs_in, locked, scratch_folder, staged
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import toolchains
from bench.core.building.programs import Program
from bench.core.running import coverage, results, timeline
from bench.core.running.campaigns import Campaign, Outcome
from bench.core.running.fuzzers import Fuzzer
from bench.core.running.lcov import Branch
from bench.core.running.results import Result

# A fuzzer that stops earlier than this share of its time was interrupted or gave up.
MIN_SHARE_OF_TIME = 0.98


@dataclass(frozen=True)
class Trial:
    program: Program
    fuzzer: Fuzzer
    seconds: int
    number: int = 1

    def __str__(self) -> str:
        return f"{self.program.name}-{self.fuzzer.name}-{self.seconds}s-{self.number}"

    def folder(self, layout: Layout) -> Path:
        return results.trial_folder(layout.trials(self.seconds), self.program.name,
                                    self.fuzzer.name, self.number)


@contextmanager
def prepared(layout: Layout, trial: Trial, core: int) -> Iterator[Campaign]:
    """Yields the trial's campaign in a scratch folder, which is removed afterwards."""
    with scratch_folder(layout.scratch) as scratch:
        (scratch / "cwd").mkdir()
        # AFL++ makes hard links to its seeds, and a program may write to its input.
        shutil.copytree(trial.program.seed_folder(layout), scratch / "seeds")
        toolchain = trial.fuzzer.toolchain
        shell = Shell(scratch / "cwd", fresh_log(layout.log(f"fuzz-{trial}")), core=core,
                      wrapper=toolchain.command_start(layout))
        yield Campaign(shell, trial.program.argv(layout, toolchain.name), scratch / "seeds",
                       scratch / "out", trial.seconds, trial.program.is_text)


def fuzz(layout: Layout, fuzzer: Fuzzer, campaign: Campaign) -> tuple[Outcome, float]:
    """Runs the campaign. Also returns the seconds that it took."""
    start = time.monotonic()
    outcome = fuzzer.run(layout, campaign)
    seconds = time.monotonic() - start
    if seconds < MIN_SHARE_OF_TIME * campaign.seconds:
        raise BenchError(f"{fuzzer.name} stopped after {seconds:.1f} of {campaign.seconds} s: "
                         f"see {campaign.shell.log}")
    return outcome, seconds


def run(layout: Layout, trial: Trial, core: int) -> Result | None:
    """Runs and saves the trial, unless another process has finished it meanwhile."""
    folder = trial.folder(layout)
    with locked(folder):
        if folder.exists():
            return None
        with staged(folder) as staging:
            return _run_into(staging, layout, trial, core)


def keep(inputs: Sequence[Path], folder: Path) -> None:
    """Copies the inputs, under names that cannot collide."""
    folder.mkdir(exist_ok=True)
    for number, path in enumerate(inputs):
        shutil.copyfile(path, folder / f"{number:06}")


def _run_into(folder: Path, layout: Layout, trial: Trial, core: int) -> Result:
    version = toolchains.mirage_digest(layout) if trial.fuzzer.toolchain.own else ""
    with prepared(layout, trial, core) as campaign:
        with timeline.recorded(campaign.out / trial.fuzzer.corpus, campaign.out.with_name("steps"),
                               trial.seconds) as saved:
            outcome, seconds = fuzz(layout, trial.fuzzer, campaign)
        keep(outcome.corpus, folder / "corpus")
        keep(outcome.findings, folder / "findings")

        log = fresh_log(layout.log(f"coverage-{trial}"))
        branches: set[Branch] = set()
        curve, failed = [], 0
        for second, inputs in [(0, inputs_in(trial.program.seed_folder(layout))), *saved.steps]:
            if inputs:
                found = coverage.measure(layout, trial.program, inputs, log, core)
                branches |= found.branches
                failed += found.failed_inputs
            curve.append([second, len(branches)])
    result = Result(trial.program.name, trial.fuzzer.name, trial.number, seconds, outcome.runs,
                    len(outcome.corpus), len(outcome.findings), len(branches), int(curve[0][1]),
                    failed, curve, version, outcome.status)
    results.save(folder, result, branches)
    return result
