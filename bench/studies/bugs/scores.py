"""The arithmetic of the bug benchmark: counts, the best peer, and ratios."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from bench.studies.bugs import faults
from bench.studies.bugs.contestants import PEERS
from bench.studies.bugs.faults import Fault

# Below this, a time measures how a fuzzer starts and not how it searches.
LEAST_SECONDS = 0.1


@dataclass(frozen=True)
class Score:
    """What one trial found."""

    program: str
    fuzzer: str
    number: int
    # The time of each fault's first input, among all that were kept and among those reported.
    kept: Mapping[Fault, float]
    reported: Mapping[Fault, float]
    runs_per_second: float
    branches: int | None = None


# Selects the faults that a column counts.
Measure = Callable[[Iterable[Fault]], set[Fault]]


def fatal(found: Iterable[Fault]) -> set[Fault]:
    return {fault for fault in faults.distinct(found) if fault.fatal}


def ubsan_only(found: Iterable[Fault]) -> set[Fault]:
    return {fault for fault in faults.distinct(found) if not fault.fatal}


def of(scores: Iterable[Score], program: str, fuzzer: str) -> list[Score]:
    return [score for score in scores if (score.program, score.fuzzer) == (program, fuzzer)]


def counts(trials: Iterable[Score], measure: Measure, reported: bool = False) -> list[int]:
    return [len(measure(trial.reported if reported else trial.kept)) for trial in trials]


def best_peer(scores: Iterable[Score], program: str, measure: Measure) -> str | None:
    """Only first trials decide. Ties go to more faults of any kind, then to earlier ones."""
    firsts = [score for score in scores
              if score.program == program and score.fuzzer in PEERS and score.number == 1]
    return max(firsts, key=lambda score: (
        len(measure(score.kept)), len(faults.distinct(score.kept)),
        -sum(score.kept[fault] for fault in measure(score.kept)))).fuzzer if firsts else None


def median_times(trials: Sequence[Score], measure: Measure) -> dict[Fault, float]:
    """A trial that missed a fault took for ever, so a fault needs most of the trials."""
    found = measure(fault for trial in trials for fault in trial.kept)
    times = {fault: median(trial.kept.get(fault, math.inf) for trial in trials) for fault in found}
    return {fault: max(seconds, LEAST_SECONDS) for fault, seconds in times.items()
            if seconds < math.inf}


def time_ratios(ours: Sequence[Score], theirs: Sequence[Score], measure: Measure) -> list[float]:
    """How many times sooner `ours` has each fault that both have."""
    our_times, their_times = median_times(ours, measure), median_times(theirs, measure)
    return [their_times[fault] / seconds for fault, seconds in our_times.items()
            if fault in their_times]


def finders(scores: Sequence[Score], program: str) -> dict[Fault, dict[str, float]]:
    """For each fault of the program, the earliest time of each fuzzer that found it."""
    trials = [score for score in scores if score.program == program]
    found: dict[Fault, dict[str, float]] = {
        fault: {} for fault in faults.distinct(fault for each in trials for fault in each.kept)}
    for trial in trials:
        for fault in found.keys() & trial.kept.keys():
            found[fault][trial.fuzzer] = min(trial.kept[fault],
                                             found[fault].get(trial.fuzzer, math.inf))
    return found


def ratio(ours: float, theirs: float) -> float:
    return ours / theirs if theirs else math.inf if ours else 1.0
