"""The subcommands that build programs and keep trials. Each returns the exit status."""

import sys
from argparse import Namespace

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.files import inputs_in
from bench.core.base.layout import Layout
from bench.core.base.process import fresh_log
from bench.core.building import build
from bench.core.building.programs import PROGRAMS, recipes_of
from bench.core.building.toolchains import TOOLCHAINS
from bench.core.judging import plots, report
from bench.core.running import coverage, fuzzers, results, schedule, selection
from bench.core.running.results import Result


def build_programs(layout: Layout, options: Namespace) -> int:
    programs = selection.chosen_programs(options.programs)
    rows = []
    for name in selection.names(options.toolchains, TOOLCHAINS):
        toolchain = TOOLCHAINS[name]
        for recipe in recipes_of(each for each in programs if each.builds_with(toolchain)):
            stamp = build.ensure(layout, toolchain, recipe, options.jobs, options.rebuild)
            rows.append([name, recipe.name, f"{stamp.make_seconds:.1f}"])
    for program in programs:
        program.seed_folder(layout)
    print(markdown.table(["toolchain", "package", "make CPU s"], rows), end="")
    return 0


def run_trials(layout: Layout, options: Namespace) -> int:
    cores = selection.chosen_cores(options.cores)
    trials = schedule.interleave(selection.chosen_programs(options.programs),
                                 selection.chosen_fuzzers(options.fuzzers, options.define),
                                 options.seconds, options.trials)
    if not trials:
        raise BenchError("none of these fuzzers can run these programs")
    failures = schedule.complete(layout, trials, cores, options.jobs)

    wanted = {(trial.program.name, trial.fuzzer.name) for trial in trials}
    finished = [result for result in _finished(layout, options)
                if (result.program, result.fuzzer) in wanted
                or not fuzzers.is_mirage(result.fuzzer)]
    if finished:
        print(report.render(finished), end="")
    return 1 if failures else 0


def print_report(layout: Layout, options: Namespace) -> int:
    finished = selection.of_fuzzers(_finished(layout, options), options.fuzzers)
    if not finished:
        raise BenchError(f"no such trials in {layout.trials(options.seconds)}: "
                         "check --seconds, or run some")
    print(report.render(finished), end="")
    if options.plot:
        plots.draw(finished, options.plot)
    return 0


def discard_trials(layout: Layout, options: Namespace) -> int:
    finished = _finished(layout, options)
    unwanted = (selection.of_fuzzers(finished, options.fuzzers) if options.fuzzers
                else [result for result in finished if fuzzers.is_mirage(result.fuzzer)])
    results.discard(layout.trials(options.seconds), unwanted)
    print(f"discarded {len(unwanted)} trials of {options.seconds} s", file=sys.stderr)
    return 0


def cover_corpus(layout: Layout, options: Namespace) -> int:
    program = PROGRAMS[options.program]
    if not options.corpus.is_dir():
        raise BenchError(f"{options.corpus} is no folder")
    build.ensure(layout, TOOLCHAINS["cov"], program.recipe, options.jobs)
    inputs = inputs_in(options.corpus.resolve())
    found = coverage.measure(layout, program, inputs, fresh_log(layout.log("coverage")))
    print(f"{len(found.branches)} branch outcomes from {len(inputs)} inputs, "
          f"of which {found.failed_inputs} crashed or hung")
    return 0


def _finished(layout: Layout, options: Namespace) -> list[Result]:
    names = {program.name for program in selection.chosen_programs(options.programs)}
    return [result for result in results.load(layout.trials(options.seconds))
            if result.program in names]
