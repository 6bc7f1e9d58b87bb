"""Turns the results of trials into Markdown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from statistics import geometric_mean, median
from typing import Any

from bench.core.base import markdown
from bench.core.building.programs import GROUPS, PROGRAMS
from bench.core.judging.significance import contrast
from bench.core.running.fuzzers import FUZZERS, is_mirage
from bench.core.running.results import Result

Metric = Callable[[Result], float]
# One program's values of a metric, by fuzzer.
Samples = Mapping[str, Sequence[float]]

MEANS = {"commands": "geometric mean, commands", "harnesses": "geometric mean, harnesses",
         "all": "geometric mean, all", "languages": "geometric mean, languages"}

# Each asks whether the first configuration beats the second.
PAIRS = (("mirage-paper", "mirage-paper-taint"), ("mirage-paper", "mirage-paper-splice"),
         ("mirage-paper", "mirage-plain"), ("mirage", "mirage-paper"),
         ("mirage", "mirage-no-phantom"), ("mirage", "mirage-no-snapshot"))


def branches(result: Result) -> float:
    return result.branches


def render(results: Sequence[Result]) -> str:
    sections = {
        "Branch outcomes": comparison(results, branches),
        "Mirage against the best peer": significance(results),
        "Runs per second": comparison(results, lambda result: result.runs_per_second),
        "Trials": _trials(results),
        "Mirage's stages: share of time, and finds per trial": stages(results),
    }
    parts = [f"### {title}\n\n{body}" for title, body in sections.items() if body]
    versions = {result.version for result in results if is_mirage(result.fuzzer)}
    if len(versions) > 1:
        parts.append(f"These trials mix {len(versions)} builds of Mirage.\n")
    return "\n".join(parts)


def samples(results: Sequence[Result], metric: Metric = branches) -> dict[str, Samples]:
    """By program, in the table's order."""
    found: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for (program, fuzzer), trials in grouped(results):
        found[program][fuzzer] = list(map(metric, trials))
    return defaultdict(dict, found)


def best_peer(values: Samples) -> str | None:
    medians = {name: median(each) for name, each in values.items() if not is_mirage(name)}
    return max(medians, key=medians.__getitem__) if medians else None


def against(values: Samples, fuzzer: str, other: str | None) -> float | None:
    """The ratio of their medians."""
    if not other or fuzzer not in values or not median(values.get(other, [0])):
        return None
    return median(values[fuzzer]) / median(values[other])


def against_best_peer(values: Samples, fuzzer: str) -> float | None:
    return against(values, fuzzer, best_peer(values))


def mean_ratio(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio is not None]
    if not known:
        return None
    return geometric_mean(known) if all(known) else 0.0


def comparison(results: Sequence[Result], metric: Metric) -> str:
    table = samples(results, metric)
    fuzzers = ordered((result.fuzzer for result in results), FUZZERS)
    return _with_ratios(table, fuzzers, {
        f"{name} / best peer": partial(against_best_peer, fuzzer=name)
        for name in filter(is_mirage, fuzzers)})


def ablations(results: Sequence[Result]) -> str:
    table = samples(results)
    ratios = {f"{ours} / {other}".replace("mirage-", ""): partial(against, fuzzer=ours, other=other)
              for ours, other in PAIRS}
    return (_with_ratios(table, ordered((result.fuzzer for result in results), FUZZERS), {})
            + "\n" + _with_ratios(table, [], ratios))


def _with_ratios(table: Mapping[str, Samples], fuzzers: Sequence[str],
                 ratios: Mapping[str, Callable[[Samples], float | None]]) -> str:
    rows = [[program, *(markdown.spread(values.get(name, [])) for name in fuzzers),
             *(markdown.ratio(ratio(values)) for ratio in ratios.values())]
            for program, values in table.items()]
    for group, label in MEANS.items():
        members = [table[program] for program in GROUPS[group] if program in table]
        means = [mean_ratio(map(ratio, members)) for ratio in ratios.values()]
        if any(mean is not None for mean in means):
            rows.append([label, *[""] * len(fuzzers), *map(markdown.ratio, means)])
    return markdown.table(["program", *fuzzers, *ratios], rows)


def significance(results: Sequence[Result]) -> str:
    rows = []
    for program, values in samples(results).items():
        peer = best_peer(values)
        if peer and len(values.get("mirage", [])) > 1:
            test = contrast(values["mirage"], values[peer])
            rows.append([program, peer, f"{test.u:g}", f"{test.p:.3f}", f"{test.a12:.2f}"])
    return markdown.table(["program", "best peer", "U", "p", "A12"], rows) if rows else ""


def stages(results: Sequence[Result]) -> str:
    names = list(dict.fromkeys(name for result in results
                               for name in result.status.get("stages", {})))
    rows = []
    for (program, fuzzer), trials in grouped(results):
        if is_mirage(fuzzer):
            rows.append([program, fuzzer, *(_stage(trials, name) for name in names),
                         _share(trials, lambda status: float(status.get("taint_seconds", 0)))])
    return markdown.table(["program", "fuzzer", *names, "all taint runs"], rows) if names else ""


def _stage(trials: Sequence[Result], name: str) -> str:
    counts = [trial.status.get("stages", {}).get(name, {}) for trial in trials]
    if not any(count.get("runs") for count in counts):
        return markdown.MISSING
    share = _share(trials,
                   lambda status: float(status["stages"].get(name, {}).get("seconds", 0)))
    return f"{share}, {median(count.get('finds', 0) for count in counts):g}"


def _share(trials: Sequence[Result], seconds: Callable[[Mapping[str, Any]], float]) -> str:
    return f"{sum(seconds(each.status) for each in trials) / sum(t.seconds for t in trials):.0%}"


def _trials(results: Sequence[Result]) -> str:
    rows = []
    for (program, fuzzer), trials in grouped(results):
        executors = dict.fromkeys(each.status.get("executor", markdown.MISSING) for each in trials)
        rows.append([program, fuzzer, str(len(trials)), ", ".join(executors),
                     f"{trials[0].seed_branches:,}",
                     markdown.spread([trial.corpus for trial in trials]),
                     markdown.spread([trial.findings for trial in trials])])
    return markdown.table(
        ["program", "fuzzer", "trials", "executor", "seed's branches", "corpus", "findings"], rows)


def grouped(results: Sequence[Result]) -> list[tuple[tuple[str, str], list[Result]]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.program, result.fuzzer].append(result)
    return [((program, fuzzer), groups[program, fuzzer])
            for program in ordered((result.program for result in results), PROGRAMS)
            for fuzzer in ordered((result.fuzzer for result in results), FUZZERS)
            if (program, fuzzer) in groups]


def ordered(names: Iterable[str], table: Iterable[str]) -> list[str]:
    """The distinct names in the table's order, then those that it lacks."""
    present = set(names)
    known = [name for name in table if name in present]
    return known + sorted(present.difference(known))
