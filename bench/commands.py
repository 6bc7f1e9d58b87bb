"""What each subcommand does with its options. Each returns the exit status."""

import sys
from argparse import Namespace
from collections.abc import Iterable

from bench import (audit, build, compile_time, coverage, fuzzers, gaps, markdown, memory, overhead,
                   plots, replay, report, results, schedule, selection, suites)
from bench.errors import BenchError
from bench.files import inputs_in
from bench.layout import Layout
from bench.process import fresh_log
from bench.programs import PROGRAMS, Program
from bench.recipes import Recipe
from bench.results import Result
from bench.toolchains import TOOLCHAINS


def build_programs(layout: Layout, options: Namespace) -> int:
    programs = selection.chosen_programs(options.programs)
    rows = []
    for name in selection.names(options.toolchains, TOOLCHAINS):
        toolchain = TOOLCHAINS[name]
        for recipe in _recipes(each for each in programs if each.builds_with(toolchain)):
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
    finished = _only(_finished(layout, options), options.fuzzers)
    if not finished:
        raise BenchError(f"no such trials in {layout.trials(options.seconds)}: "
                         "check --seconds, or run some")
    print(report.render(finished), end="")
    if options.plot:
        plots.draw(finished, options.plot)
    return 0


def discard_trials(layout: Layout, options: Namespace) -> int:
    finished = _finished(layout, options)
    unwanted = (_only(finished, options.fuzzers) if options.fuzzers
                else [result for result in finished if fuzzers.is_mirage(result.fuzzer)])
    results.discard(layout.trials(options.seconds), unwanted)
    print(f"discarded {len(unwanted)} trials of {options.seconds} s", file=sys.stderr)
    return 0


def list_gaps(layout: Layout, options: Namespace) -> int:
    root = layout.trials(options.seconds)
    finished = [result for result in results.load(root) if result.program == options.program]
    sides = []
    for names in (options.reached_by, options.missed_by):
        sides.append([results.load_branches(root, result) for result in _only(finished, names)])
        if not sides[-1]:
            raise BenchError(f"no trials of {names} on {options.program} in {root}: "
                             "check --seconds, or run some")
    reached, other = sides
    missed = gaps.missed(reached, other, options.min_trials)
    print(gaps.render(missed, other, options.limit), end="")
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


def measure_overhead(layout: Layout, options: Namespace) -> int:
    print(overhead.measure(layout, selection.chosen_fuzzers(options.fuzzers), options.seconds,
                           options.trials, _one_core(options)), end="")
    return 0


def measure_replay(layout: Layout, options: Namespace) -> int:
    driver = options.driver or layout.mirage_bin.parent / "tools" / "replay"
    print(replay.measure(layout, selection.chosen_programs(options.programs), driver.resolve(),
                         options.seconds, options.trials, _one_core(options)), end="")
    return 0


def measure_memory(layout: Layout, options: Namespace) -> int:
    program = PROGRAMS[options.program]
    print(memory.measure(layout, program, options.seconds, _one_core(options)), end="")
    return 0


def measure_compile_time(layout: Layout, options: Namespace) -> int:
    recipes = _recipes(selection.chosen_programs(options.programs))
    print(compile_time.measure(layout, recipes, options.jobs, options.rebuild), end="")
    return 0


def study_audits(layout: Layout, options: Namespace) -> int:
    auditor = audit.Auditor(layout, options.jobs)
    programs = selection.chosen_programs(options.programs)
    for name in selection.names(options.studies, audit.STUDIES):
        print(audit.STUDIES[name](auditor, programs), flush=True)
    return 0


def check_suites(layout: Layout, options: Namespace) -> int:
    table, passed = suites.check(
        layout, TOOLCHAINS[options.toolchain], selection.names(options.suites, suites.SUITES),
        selection.names(options.variants, suites.VARIANTS), options.jobs)
    print(table, end="")
    return 0 if passed else 1


def _recipes(programs: Iterable[Program]) -> list[Recipe]:
    return list(dict.fromkeys(program.recipe for program in programs))


def _one_core(options: Namespace) -> int:
    return selection.chosen_cores(options.core)[0]


def _finished(layout: Layout, options: Namespace) -> list[Result]:
    names = {program.name for program in selection.chosen_programs(options.programs)}
    return [result for result in results.load(layout.trials(options.seconds))
            if result.program in names]


def _only(finished: list[Result], fuzzer_names: str) -> list[Result]:
    """Keeps the named fuzzers' results, or all if none is named."""
    if not fuzzer_names:
        return finished
    known = dict.fromkeys([*fuzzers.FUZZERS, *(result.fuzzer for result in finished)])
    names = selection.names(fuzzer_names, known, fuzzers.GROUPS)
    return [result for result in finished if result.fuzzer in names]
