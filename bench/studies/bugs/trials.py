"""One trial of the bug benchmark: running it, saving it, and what the judge finds in it."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.core.base.errors import BenchError
from bench.core.base.files import locked, scratch_folder, staged
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS
from bench.core.running import coverage
from bench.core.running.campaigns import Campaign
from bench.core.running.trial import MIN_SHARE_OF_TIME
from bench.studies.bugs import judge
from bench.studies.bugs.contestants import Contestant
from bench.studies.bugs.faults import Fault, Verdict
from bench.studies.bugs.scores import Score

RECORD = "record.json"


@dataclass(frozen=True)
class Record:
    runs_per_second: float
    # Only Mirage's coverage is measured.
    branches: int | None
    # Each input's name in the judge's store, when it was saved, and whether it was reported.
    inputs: Sequence[tuple[str, float, bool]]


@dataclass(frozen=True)
class Series:
    """The trials of one version of a fuzzer on one program."""

    program: Program
    contestant: Contestant
    seconds: int
    folder: Path

    def finished(self) -> list[int]:
        return sorted(int(path.parent.name) for path in self.folder.glob(f"[0-9]*/{RECORD}"))


def series(program: Program, contestant: Contestant, seconds: int, any_build: bool) -> Series:
    layout, recipe = contestant.layout, program.recipe
    setup = build.hash_of(program.command, recipe.configure.split(), recipe.make.split(),
                          recipe.harness.split(), _seed(layout, program))[:8]
    parent = layout.work / "bugs" / "trials" / f"{seconds}s" / program.name / contestant.name
    installed = contestant.is_peer or layout.mirage_bin.is_dir()
    folder = parent / f"{setup}-{contestant.version() if installed else 'missing'}"
    others = list(parent.glob(f"{setup}-*/[0-9]*/{RECORD}"))
    if any_build and others and not any(path.is_relative_to(folder) for path in others):
        folder = max(others, key=lambda path: path.stat().st_mtime).parents[1]
    return Series(program, contestant, seconds, folder)


def _seed(layout: Layout, program: Program) -> str:
    return judge.store(layout, program, program.seed_folder(layout) / "seed")


def ensure_builds(program: Program, contestant: Contestant, jobs: int) -> None:
    measuring = [judge.TOOLCHAIN, *([] if contestant.is_peer else [TOOLCHAINS["cov"]])]
    for toolchain in (*contestant.toolchains, *measuring):
        build.ensure(contestant.layout, toolchain, program.recipe, jobs)
    seed = _seed(contestant.layout, program)
    if fault := judge.verdicts(contestant.layout, program, [seed])[seed].fatal:
        raise BenchError(f"the seed of {program.name} fails with {fault}, which would hide every "
                         "other fault: correct its recipe or its seed")


def run(each: Series, number: int, core: int) -> None:
    """Runs and saves the trial, unless another process has finished it meanwhile."""
    folder = each.folder / str(number)
    with locked(folder):
        if not folder.exists():
            with staged(folder) as staging:
                record = _fuzz(each, fresh_log(each.folder / f"{number}.log"), core)
                (staging / RECORD).write_text(json.dumps(asdict(record)))


def _fuzz(each: Series, log: Path, core: int) -> Record:
    program, contestant, layout = each.program, each.contestant, each.contestant.layout
    fuzzed, *others = contestant.toolchains
    with scratch_folder(layout.scratch) as scratch:
        (scratch / "cwd").mkdir()
        shutil.copytree(program.seed_folder(layout), scratch / "seeds")
        campaign = Campaign(Shell(scratch / "cwd", log, core=core, wrapper=fuzzed.wrapper),
                            program.argv(layout, fuzzed.name), scratch / "seeds", scratch / "out",
                            each.seconds)
        start = time.time()
        runs, kept = contestant.run(
            campaign, [program.argv(layout, other.name)[0] for other in others], start)
        seconds = time.time() - start
        if seconds < MIN_SHARE_OF_TIME * each.seconds:
            raise BenchError(f"{contestant.name} stopped after {seconds:.1f} s: see {log}")
        if not each.folder.name.endswith(contestant.version()):
            raise BenchError(f"{layout.mirage_bin} was rebuilt meanwhile: start again")
        inputs = [(judge.store(layout, program, path), round(when, 3), reported)
                  for path, when, reported in kept]
        branches = None if contestant.is_peer else len(
            coverage.measure(layout, program, [one.path for one in kept], log, core).branches)
    return Record(runs / seconds, branches, inputs)


def score(each: Series, number: int, core: int | None = None) -> Score:
    layout = each.contestant.layout
    record = Record(**json.loads((each.folder / str(number) / RECORD).read_text()))
    seed = _seed(layout, each.program)
    verdicts = judge.verdicts(layout, each.program, [seed, *(row[0] for row in record.inputs)],
                              core)
    return Score(each.program.name, each.contestant.name, number,
                 first_times(record.inputs, verdicts, verdicts[seed]),
                 first_times([row for row in record.inputs if row[2]], verdicts, verdicts[seed]),
                 record.runs_per_second, record.branches)


def first_times(inputs: Sequence[tuple[str, float, bool]], verdicts: Mapping[str, Verdict],
                seed: Verdict) -> dict[Fault, float]:
    """No fuzzer gets the credit for a fault that the seed shows."""
    times: dict[Fault, float] = {}
    for name, seconds, _ in sorted(inputs, key=lambda row: row[1]):
        for fault in verdicts[name].faults - seed.faults:
            times.setdefault(fault, seconds)
    return times
