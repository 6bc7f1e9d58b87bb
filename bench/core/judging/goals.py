"""Sets what the trials have measured beside the project's goals for coverage."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import geometric_mean, median
from typing import NamedTuple

from bench.core.base import markdown
from bench.core.building.programs import GROUPS
from bench.core.judging import report
from bench.core.judging.significance import contrast, overall_p
from bench.core.running.results import Result

MIRAGE, NO_PHANTOM = "mirage", "mirage-no-phantom"
LEADS = {"commands": ("command-line programs", 2.0), "harnesses": ("harnesses", 1.35),
         "languages": ("programs that read a language", 1.4)}
WORST_LEAD, LONG_LEAD, PHANTOM_GAIN = 1.05, 1.25, 1.10
SIGNIFICANT = 0.05
CATCH_UP_SECONDS = 180


class Goal(NamedTuple):
    name: str
    wanted: str
    # Empty if no trial has measured it.
    measured: str = ""
    is_met: bool = False


def _leads(results: Sequence[Result]) -> dict[str, float]:
    leads = {program: report.against_best_peer(values, MIRAGE)
             for program, values in report.samples(results).items()}
    return {program: lead for program, lead in leads.items() if lead is not None}


def _programs(count: int) -> str:
    return f"{count} program{'s' * (count != 1)}"


def _mean(name: str, least: float, ratios: Iterable[float]) -> Goal:
    known = list(ratios)
    mean = report.mean_ratio(known)
    if mean is None:
        return Goal(name, f"{least:.2f}")
    return Goal(name, f"{least:.2f}", f"{mean:.2f}, on {_programs(len(known))}", mean >= least)


def _worst(leads: Mapping[str, float]) -> Goal:
    """Names each program that falls short, since only a reader can tell what a harness reaches."""
    goal = Goal("the same, on the worst program", f"{WORST_LEAD}, or all that it can reach")
    if not leads:
        return goal
    ranked = sorted(leads, key=leads.__getitem__)
    short = [program for program in ranked if leads[program] < WORST_LEAD]
    return goal._replace(is_met=not short, measured=", ".join(
        f"{leads[program]:.2f} on {program}" for program in short or ranked[:1]))


def _phantom_pairs(results: Sequence[Result]) -> dict[str, report.Samples]:
    return {program: values for program, values in report.samples(results).items()
            if MIRAGE in values and NO_PHANTOM in values}


def _phantom(results: Sequence[Result], seconds: int) -> Goal:
    pairs = _phantom_pairs(results).values()
    gains = (report.against(values, MIRAGE, NO_PHANTOM) for values in pairs)
    goal = _mean(f"over `--without phantom` after {seconds} s", PHANTOM_GAIN,
                 (gain for gain in gains if gain is not None))
    goal = goal._replace(wanted=f"{goal.wanted}, significant")
    if not goal.measured:
        return goal
    p = overall_p([(values[MIRAGE], values[NO_PHANTOM]) for values in pairs])
    return goal._replace(measured=f"{goal.measured}, p = {p:.3f}",
                         is_met=goal.is_met and p < SIGNIFICANT)


def catch_up_seconds(results: Sequence[Result]) -> dict[str, float]:
    """By program, the first noted moment at which Mirage had what the best peer ends with."""
    found = {}
    for program, values in report.samples(results).items():
        peer = report.best_peer(values)
        if peer and MIRAGE in values:
            wanted = median(values[peer])
            found[program] = median(
                next((second for second, count in each.curve if count >= wanted), math.inf)
                for each in results if (each.program, each.fuzzer) == (program, MIRAGE))
    return found


def _within(seconds: float) -> str:
    return "never" if math.isinf(seconds) else f"within {seconds:.0f} s"


def _catch_up(results: Sequence[Result], seconds: int) -> Goal:
    goal = Goal(f"time to what the best peer has after {seconds} s", f"{CATCH_UP_SECONDS} s")
    times = catch_up_seconds(results)
    if not times:
        return goal
    slowest = max(times, key=times.__getitem__)
    mean = (math.inf if math.isinf(times[slowest])
            else geometric_mean(max(each, 1) for each in times.values()))
    return goal._replace(measured=f"{_within(mean)}; on {slowest} {_within(times[slowest])}",
                         is_met=round(mean, 3) <= CATCH_UP_SECONDS)


class Study(NamedTuple):
    results: Sequence[Result]
    seconds: int


def judge(minutes: Study, hour: Study, phantom: Study) -> list[Goal]:
    leads = _leads(minutes.results)
    return [*(_mean(f"over the best peer after {minutes.seconds} s, {label}", least,
                    (leads[program] for program in GROUPS[group] if program in leads))
              for group, (label, least) in LEADS.items()),
            _worst(leads),
            _mean(f"over the best peer after {hour.seconds} s", LONG_LEAD,
                  _leads(hour.results).values()),
            _phantom(phantom.results, phantom.seconds),
            _catch_up(hour.results, hour.seconds)]


def render(goals: Sequence[Goal]) -> str:
    return markdown.table(["goal", "wanted", "measured", "met"], [
        [goal.name, goal.wanted, goal.measured or markdown.MISSING,
         ("yes" if goal.is_met else "no") if goal.measured else markdown.MISSING]
        for goal in goals])


def catch_up_table(results: Sequence[Result]) -> str:
    return markdown.table(["program", "Mirage has the best peer's final coverage"], [
        [program, _within(seconds)] for program, seconds in catch_up_seconds(results).items()])


def phantom_table(results: Sequence[Result]) -> str:
    rows = []
    for program, values in _phantom_pairs(results).items():
        test = contrast(values[MIRAGE], values[NO_PHANTOM])
        rows.append([program, markdown.spread(values[MIRAGE]), markdown.spread(values[NO_PHANTOM]),
                     markdown.ratio(report.against(values, MIRAGE, NO_PHANTOM)), f"{test.p:.3f}",
                     f"{test.a12:.2f}"])
    return markdown.table(["program", MIRAGE, NO_PHANTOM, "ratio", "p", "A12"], rows)
