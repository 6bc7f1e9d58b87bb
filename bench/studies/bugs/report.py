"""Writes the bug benchmark's scores as Markdown."""

from collections.abc import Callable, Collection, Iterator, Sequence
from statistics import geometric_mean, median

from bench.core.base import markdown
from bench.core.base.markdown import MISSING
from bench.studies.bugs import faults, scores
from bench.studies.bugs.contestants import AFL_ASAN, BASELINE, MIRAGE, MIRAGE_ASAN, PEERS
from bench.studies.bugs.scores import Measure, Score

ALL, FATAL = "all faults", "memory errors and crashes"
MEASURES: dict[str, Measure] = {
    ALL: faults.distinct, FATAL: scores.fatal, "UBSan only": scores.ubsan_only}

# For each program that both have trials on: Mirage's trials, and those of its rival there.
Pairs = dict[str, tuple[list[Score], list[Score]]]


def _programs(trials: Sequence[Score]) -> list[str]:
    return list(dict.fromkeys(trial.program for trial in trials))


def _fuzzers(trials: Sequence[Score]) -> list[str]:
    return sorted(dict.fromkeys(trial.fuzzer for trial in trials), key=lambda name: name in PEERS)


def _pairs(trials: Sequence[Score], ours: str, rival: Callable[[str], str | None]) -> Pairs:
    pairs = {program: (scores.of(trials, program, ours),
                       scores.of(trials, program, rival(program) or ""))
             for program in _programs(trials)}
    return {program: pair for program, pair in pairs.items() if all(pair)}


def _medians(pairs: Pairs, measure: Measure, we_report: bool,
             they_report: bool) -> dict[str, tuple[float, float]]:
    return {program: (median(scores.counts(ours, measure, we_report)),
                      median(scores.counts(theirs, measure, they_report)))
            for program, (ours, theirs) in pairs.items()}


def _quotient(ours: float, theirs: float) -> str:
    return f"{scores.ratio(ours, theirs):.2f} ({ours:g} / {theirs:g})"


def _total(medians: dict[str, tuple[float, float]]) -> str:
    return _quotient(*map(sum, zip(*medians.values(), strict=True))) if medians else MISSING


def _typical(medians: dict[str, tuple[float, float]]) -> str:
    """Unlike a sum, this is not decided by the one program that has the most faults."""
    ratios = [ours / theirs for ours, theirs in medians.values() if ours and theirs]
    return f"{geometric_mean(ratios):.2f} on {len(ratios)} programs" if ratios else MISSING


def _worst(medians: dict[str, tuple[float, float]]) -> str:
    if not medians:
        return MISSING
    program = min(medians, key=lambda name: scores.ratio(*medians[name]))
    fewer = sum(ours < theirs for ours, theirs in medians.values())
    return f"{_quotient(*medians[program])} on {program}; fewer on {fewer} of {len(medians)}"


def goals(trials: Sequence[Score], fuzzer: str, measure: Measure) -> dict[str, str]:
    peers = _pairs(trials, fuzzer, lambda program: scores.best_peer(trials, program, measure))
    baseline = _pairs(trials, fuzzer, lambda _: BASELINE)
    kept, reported = (_medians(peers, measure, ours, False) for ours in (False, True))
    sooner = [ratio for pair in peers.values() for ratio in scores.time_ratios(*pair, measure)]
    return {
        "kept, over the best peer's kept": _total(kept),
        "the same, geometric mean where both have some": _typical(kept),
        "the same, on the worst program": _worst(kept),
        "reported, over the best peer's kept": _total(reported),
        "likewise on the worst program": _worst(reported),
        "reported, over the baseline's reported": _total(_medians(baseline, measure, True, True)),
        "kept, over the baseline's reported": _total(_medians(baseline, measure, False, True)),
        "kept, over the baseline's kept": _total(_medians(baseline, measure, False, False)),
        "times sooner than the best peer, median":
            f"{median(sooner):.2f} on {len(sooner)} faults" if sooner else MISSING,
    }


def _mean_ratio(pairs: Pairs, value: Callable[[Score], float]) -> str:
    ratios = {program: median(map(value, ours)) / median(map(value, theirs))
              for program, (ours, theirs) in pairs.items()}
    if not ratios:
        return MISSING
    worst = min(ratios, key=ratios.__getitem__)
    return (f"{geometric_mean(ratios.values()):.2f} on {len(ratios)} programs; "
            f"least {ratios[worst]:.2f} on {worst}")


def other_goals(trials: Sequence[Score], commands: Collection[str]) -> dict[str, str]:
    mains = [trial for trial in trials if trial.program in commands]
    return {
        "branch outcomes, over the baseline's": _mean_ratio(
            _pairs(trials, MIRAGE, lambda _: BASELINE), lambda trial: trial.branches or 1),
        "runs per second, over the baseline's": _mean_ratio(
            _pairs(trials, MIRAGE, lambda _: BASELINE), lambda trial: trial.runs_per_second),
        "runs per second of an ASan `main()`, over AFL++'s": _mean_ratio(
            _pairs(mains, MIRAGE_ASAN, lambda _: AFL_ASAN), lambda trial: trial.runs_per_second),
    }


def _goal_table(trials: Sequence[Score], fuzzer: str) -> str:
    columns = [goals(trials, fuzzer, MEASURES[name]) for name in (ALL, FATAL)]
    return markdown.table([fuzzer, ALL, FATAL],
                          [[row, *(column[row] for column in columns)] for row in columns[0]])


def _count_table(trials: Sequence[Score], measure: Measure, reported: bool) -> str:
    fuzzers, programs = _fuzzers(trials), _programs(trials)
    cells = {(program, fuzzer): scores.counts(scores.of(trials, program, fuzzer), measure, reported)
             for program in programs for fuzzer in fuzzers}
    rows = [[program, *(markdown.spread(cells[program, fuzzer]) for fuzzer in fuzzers)]
            for program in programs]
    sums = (sum(median(cells[program, fuzzer] or [0]) for program in programs)
            for fuzzer in fuzzers)
    return markdown.table(["program", *fuzzers], [*rows, ["sum", *(f"{each:g}" for each in sums)]])


def _trial_rows(trials: Sequence[Score]) -> Iterator[list[str]]:
    for program in _programs(trials):
        for fuzzer in _fuzzers(trials):
            if own := scores.of(trials, program, fuzzer):
                best = [name for name in (ALL, FATAL)
                        if scores.best_peer(trials, program, MEASURES[name]) == fuzzer]
                yield [program, fuzzer, str(len(own)),
                       markdown.spread([trial.runs_per_second for trial in own]),
                       markdown.spread([trial.branches for trial in own if trial.branches]),
                       "; ".join(best)]


def _alone(names: Collection[str]) -> str:
    """Mirage's configurations and its baseline are not rivals of each other."""
    if all(name not in PEERS for name in names):
        return "Mirage"
    if len(names) == 1:
        return next(iter(names))
    return "the peers" if all(name in PEERS for name in names) else ""


def _fault_tables(trials: Sequence[Score]) -> tuple[str, str]:
    fuzzers = _fuzzers(trials)
    found = [(program, fault, times) for program in _programs(trials)
             for fault, times in sorted(scores.finders(trials, program).items(),
                                        key=lambda item: (not item[0].fatal, item[0].place))]
    alone = [[name, *(str(sum(_alone(times) == name and fault.fatal == fatal
                              for _, fault, times in found)) for fatal in (True, False))]
             for name in ("Mirage", *filter(PEERS.__contains__, fuzzers), "the peers")]
    rows = [[program, fault.kind, fault.place,
             *(f"{times[name]:.1f}" if name in times else MISSING for name in fuzzers),
             _alone(times)] for program, fault, times in found]
    return (markdown.table(["found only by", FATAL, "UBSan only"], alone),
            markdown.table(["program", "kind", "place", *fuzzers, "only"], rows))


def render(trials: Sequence[Score], seconds: int, commands: Collection[str]) -> str:
    ours = [name for name in _fuzzers(trials) if name not in (*PEERS, BASELINE)]
    alone, times = _fault_tables(trials)
    return "\n".join([
        f"# Real bugs in {seconds} seconds\n",
        "## Ratios\n",
        *(_goal_table(trials, fuzzer) for fuzzer in ours),
        markdown.table(["Mirage", "geometric mean"], list(other_goals(trials, commands).items())),
        *(f"## {'Reported' if reported else 'Kept'}: {name}\n\n"
          f"{_count_table(trials, measure, reported)}"
          for reported in (False, True) for name, measure in MEASURES.items()),
        "## Trials\n",
        markdown.table(["program", "fuzzer", "trials", "runs per second", "branch outcomes",
                        "best peer for"], list(_trial_rows(trials))),
        "## Who alone found a fault\n", alone,
        "## Seconds to each fault's first input, in the fastest trial\n", times])
