"""Turns the results of trials into Markdown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import geometric_mean, median

from bench import markdown
from bench.fuzzers import FUZZERS, is_mirage
from bench.programs import GROUPS, PROGRAMS
from bench.results import Result

Metric = Callable[[Result], float]
# One program's values of a metric, by fuzzer.
Samples = Mapping[str, Sequence[float]]

MEANS = {"commands": "geometric mean, commands", "harnesses": "geometric mean, harnesses",
         "all": "geometric mean, all"}


def render(results: Sequence[Result]) -> str:
    sections = {
        "Branch outcomes": comparison(results, lambda result: result.branches),
        "Runs per second": comparison(results, lambda result: result.runs_per_second),
        "Trials": _trials(results),
        "Mirage's stages: share of time, and finds per trial": stages(results),
    }
    parts = [f"### {title}\n\n{body}" for title, body in sections.items() if body]
    versions = {result.version for result in results if is_mirage(result.fuzzer)}
    if len(versions) > 1:
        parts.append(f"These trials mix {len(versions)} builds of Mirage.\n")
    return "\n".join(parts)


def against_best_peer(samples: Samples, fuzzer: str) -> float | None:
    """The fuzzer's median over the highest median of a peer."""
    best = max((median(values) for name, values in samples.items() if not is_mirage(name)),
               default=0)
    return median(samples[fuzzer]) / best if fuzzer in samples and best else None


def mean_ratio(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio is not None]
    if not known:
        return None
    return geometric_mean(known) if all(known) else 0.0


def comparison(results: Sequence[Result], metric: Metric) -> str:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        samples[result.program][result.fuzzer].append(metric(result))
    fuzzers = ordered((result.fuzzer for result in results), FUZZERS)
    ours = list(filter(is_mirage, fuzzers))

    rows = [[program, *(markdown.spread(samples[program].get(name, [])) for name in fuzzers),
             *(markdown.ratio(against_best_peer(samples[program], name)) for name in ours)]
            for program in ordered(samples, PROGRAMS)]
    for group, label in MEANS.items():
        members = [samples[program] for program in GROUPS[group] if program in samples]
        means = [mean_ratio(against_best_peer(member, name) for member in members) for name in ours]
        if any(mean is not None for mean in means):
            rows.append([label, *[""] * len(fuzzers), *map(markdown.ratio, means)])
    return markdown.table(["program", *fuzzers, *(f"{name} / best peer" for name in ours)], rows)


def stages(results: Sequence[Result]) -> str:
    names = list(dict.fromkeys(name for result in results
                               for name in result.status.get("stages", {})))
    rows = []
    for (program, fuzzer), trials in grouped(results):
        if is_mirage(fuzzer):
            rows.append([program, fuzzer, *(_stage(trials, name) for name in names)])
    return markdown.table(["program", "fuzzer", *names], rows) if names else ""


def _stage(trials: Sequence[Result], name: str) -> str:
    counts = [trial.status.get("stages", {}).get(name, {}) for trial in trials]
    if not any(count.get("runs") for count in counts):
        return markdown.MISSING
    share = sum(count.get("seconds", 0) for count in counts) / sum(t.seconds for t in trials)
    return f"{share:.0%}, {median(count.get('finds', 0) for count in counts):g}"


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
