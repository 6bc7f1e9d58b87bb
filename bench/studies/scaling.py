"""The runs of two workers against those of one."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.running import fuzzers, trial
from bench.core.running.trial import Trial


def measure(layout: Layout, programs: Sequence[Program], seconds: int, count: int,
            cores: Sequence[int]) -> str:
    """Both start from the corpus of an earlier campaign. From the seed alone, two workers would
    sooner reach slow inputs, and their runs would not be the same work."""
    if len(cores) < 2:
        raise BenchError("two workers need two cores")
    rows = []
    for program in programs:
        first = Trial(program, fuzzers.FUZZERS["mirage"], seconds)
        build.ensure(layout, first.fuzzer.toolchain, program.recipe)
        with trial.prepared(layout, first, cores[0]) as earlier:
            trial.fuzz(layout, first.fuzzer, earlier)
            speeds: dict[int, list[float]] = {1: [], 2: []}
            for workers in (1, 2) * count:
                fuzzer = fuzzers.mirage("mirage", f"-j {workers}")
                with trial.prepared(layout, first, cores[0]) as campaign:
                    outcome, elapsed = trial.fuzz(layout, fuzzer, replace(
                        campaign, seeds=earlier.out / fuzzer.corpus,
                        shell=replace(campaign.shell, core=None)))
                speeds[workers].append(outcome.runs / elapsed)
        rows.append([program.name, *map(markdown.spread, speeds.values()),
                     markdown.ratio(median(speeds[2]) / median(speeds[1]))])
    return markdown.table(["runs per second", "one worker", "two workers", "ratio"], rows)
