"""Decides which trials of the bug benchmark are missing, runs them, and reports."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial

from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout
from bench.core.running import schedule, selection
from bench.studies.bugs import contestants, faults, programs, report, scores, trials
from bench.studies.bugs.scores import Score
from bench.studies.bugs.trials import Series


def _scores(all_series: Sequence[Series]) -> list[Score]:
    return [trials.score(each, number) for each in all_series for number in each.finished()]


def is_repeated(program: str, fuzzer: str, first_trials: Sequence[Score]) -> bool:
    """Mirage's ASan build is there for its speed, which one trial shows."""
    if fuzzer in contestants.PEERS:
        return fuzzer == scores.best_peer(first_trials, program, scores.fatal)
    return fuzzer != contestants.MIRAGE_ASAN


def _run_and_judge(each: Series, number: int, core: int) -> str:
    trials.run(each, number, core)
    score = trials.score(each, number, core)
    return (f"{len(faults.distinct(score.kept))} faults, of which {len(scores.fatal(score.kept))} "
            f"are memory errors or crashes and {len(scores.fatal(score.reported))} of those "
            f"reported; {score.runs_per_second:,.0f} runs/s")


def _complete(wanted: Sequence[tuple[Series, int]], options: Namespace) -> int:
    """Returns how many trials failed."""
    missing = [(each, number) for each, number in wanted if number not in each.finished()]
    for each, _ in missing:
        contestants.check_installed(each.contestant)
        trials.ensure_builds(each.program, each.contestant, options.jobs)
    return schedule.run_all(
        [(f"{each.program.name}-{each.contestant.name}-{each.seconds}s-{number}",
          partial(_run_and_judge, each, number)) for each, number in missing],
        selection.chosen_cores(options.cores))


def run(layout: Layout, options: Namespace) -> int:
    if options.any_build and options.only != "report":
        raise BenchError("another build's trials cannot be continued: add --only report")
    everyone = contestants.everyone(layout, options.baseline, options.define)
    names = [*(selection.names(options.fuzzers, contestants.NAMES, contestants.GROUPS)
               if options.fuzzers else []),
             *(name for name in everyone if name not in contestants.NAMES)]
    all_series = [
        trials.series(program, contestant, options.seconds, options.any_build)
        for program in programs.chosen(options.programs) for contestant in everyone.values()
        if contestant.can_fuzz(program)]
    chosen = [each for each in all_series if each.contestant.name in names]

    if options.only == "build":
        for each in chosen:
            contestants.check_installed(each.contestant)
            trials.ensure_builds(each.program, each.contestant, options.jobs)
        return 0
    failures = 0
    if options.only != "report":
        failures += _complete([(each, 1) for each in chosen], options)
        peers = _scores([each for each in all_series if each.contestant.is_peer])
        failures += _complete(
            [(each, number) for number in range(2, options.trials + 1) for each in chosen
             if is_repeated(each.program.name, each.contestant.name, peers)], options)

    finished = _scores(all_series)
    if not finished:
        raise BenchError(f"there are no trials of {options.seconds} s: check --seconds and "
                         "--mirage-bin, or run some")
    text = report.render(finished, options.seconds, programs.GROUPS["commands"])
    path = layout.work / "bugs" / f"report-{options.seconds}s.md"
    path.write_text(text)
    print(text, end="")
    print(f"saved as {path}", file=sys.stderr)
    return 1 if failures else 0
