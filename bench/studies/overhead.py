"""Measures what a run costs when the target does nothing."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence

from bench.core.base import markdown
from bench.core.base.layout import Layout
from bench.core.building import build
from bench.core.building.programs import EMPTY_HARNESS, EMPTY_MAIN
from bench.core.judging.report import against_best_peer
from bench.core.running import schedule, selection, trial
from bench.core.running.fuzzers import Fuzzer, is_mirage


def measure(layout: Layout, fuzzers: Sequence[Fuzzer], seconds: int, count: int, core: int) -> str:
    speeds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    executors = {}
    for each in schedule.interleave([EMPTY_HARNESS, EMPTY_MAIN], fuzzers, seconds, count):
        build.ensure(layout, each.fuzzer.toolchain, each.program.recipe)
        with trial.prepared(layout, each, core) as campaign:
            outcome, elapsed = trial.fuzz(layout, each.fuzzer, campaign)
        speeds[each.program.name][each.fuzzer.name].append(outcome.runs / elapsed)
        executors[each.program.name, each.fuzzer.name] = outcome.status.get("executor", "")

    rows = [[program, name, executors[program, name], markdown.spread(values),
             markdown.ratio(against_best_peer(samples, name)) if is_mirage(name) else ""]
            for program, samples in speeds.items() for name, values in samples.items()]
    return markdown.table(["target", "fuzzer", "executor", "runs/s", "over best peer"], rows)


def run(layout: Layout, options: Namespace) -> int:
    print(measure(layout, selection.chosen_fuzzers(options.fuzzers), options.seconds,
                  options.trials, selection.chosen_core(options.core)), end="")
    return 0
