"""Measures `mirage repair` on the real programs, as tables of Markdown."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bench.core.base import markdown
from bench.core.base.layout import Layout
from bench.core.base.process import Argv
from bench.core.building import build
from bench.core.building.toolchains import TOOLCHAINS, mirage_command
from bench.core.running import selection
from bench.studies.repair import behaviour, fuzzing, repaired, suites
from bench.studies.repair.repaired import KINDS, MODES, Subject

FINDS = ("runs", "paths", "lines", "bugs")


class Row(NamedTuple):
    cells: list[str]
    # False if a repaired program misbehaved.
    sound: bool = True


def _audit(subject: Subject, binary: Path) -> dict[str, Any]:
    argv: Argv = [mirage_command(subject.layout, "mirage"), "audit", "--json", binary]
    with subject.shell.start(argv, capture=True) as child:
        text = child.communicate()[0]
    if child.returncode not in (0, 1):
        raise subject.shell.failure(argv, f"ended with status {child.returncode}")
    return dict(json.loads(text))


def _errors(subject: Subject, _: Namespace) -> Row:
    before, full, minimal = (_audit(subject, binary) for binary in subject.binaries.values())
    errors, left = (audit["mil"] + audit["ril"] for audit in (before, full))
    cost = subject.repairs["full"]
    skipped_blind = sum(each["blind"] for each in subject.repairs["minimal"].facts["skipped"])
    return Row([str(cell) for cell in (
        before["blocks"], full["blocks"], errors, left, f"{1 - left / max(errors, 1):.2%}",
        len(cost.facts["skipped"]), before["blind"], full["blind"], minimal["blind"],
        minimal["blind"] - skipped_blind, f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:.0f}")])


def _behaviour(subject: Subject, _: Namespace) -> Row:
    inputs = behaviour.inputs_of(subject)
    results = behaviour.compare(subject, inputs)
    differing = [path for path, result in results.items() if result == "differing"]
    unstable = list(results.values()).count("unstable")
    for path in differing:
        print(f"{subject.program.name} by {subject.kind} differs on {path}", file=sys.stderr)
    return Row([str(len(inputs)), str(unstable), str(len(differing))], not differing)


def _speed(subject: Subject, options: Namespace) -> Row:
    ratios = fuzzing.speed_ratios(subject, options.trials)
    return Row(["persistent" if subject.program.is_harness else "fork",
                *(markdown.ratio(ratios[mode]) for mode in MODES)])


def _finds(subject: Subject, options: Namespace) -> Row:
    build.ensure(subject.layout, TOOLCHAINS["cov"], subject.program.recipe)
    trials = [fuzzing.trial(subject, options.seconds, seed + 1)
              for seed in range(options.trials)]
    return Row([markdown.spread([getattr(trial[name], figure) for trial in trials])
                for figure in FINDS for name in subject.binaries])


class Measure(NamedTuple):
    row: Callable[[Subject, Namespace], Row]
    columns: list[str]
    fuzzes: bool = False


MEASURES = {
    "errors": Measure(_errors, [
        "blocks", "blocks after", "errors", "left", "removed", "skipped functions", "blind",
        "after full", "after minimal", "in rewritten code", "CPU s", "MB"]),
    "behaviour": Measure(_behaviour, ["inputs", "unstable", "differing"]),
    "speed": Measure(_speed, ["executor", *MODES], fuzzes=True),
    "finds": Measure(_finds, [f"{figure}: {name}" for figure in FINDS
                              for name in ("original", *MODES)], fuzzes=True),
}


def _program_rows(layout: Layout, measure: Measure, options: Namespace) -> Iterator[Row]:
    core = selection.chosen_core(options.core)
    for program in selection.chosen_programs(options.programs):
        for kind in selection.names(options.toolchains, KINDS):
            with repaired.prepared(layout, program, kind, core) as subject:
                if measure.fuzzes and not subject.is_fuzzable:
                    continue
                row = measure.row(subject, options)
            cells = [program.name, kind, *row.cells]
            print(" ".join(cells), file=sys.stderr, flush=True)
            yield Row(cells, row.sound)


def _suite_rows(layout: Layout, options: Namespace) -> Iterator[Row]:
    core = selection.chosen_core(options.core)
    recipes = {program.recipe.name for program in selection.chosen_programs(options.programs)}
    for name in filter(recipes.__contains__, suites.SUITES):
        for kind in selection.names(options.toolchains, KINDS):
            verdict = suites.check(layout, suites.SUITES[name], kind, "full", core)
            counts = (verdict.files, verdict.skipped_functions, len(verdict.outcome.passed),
                      len(verdict.outcome.failed))
            cells = [name, kind, *map(str, counts), "yes" if verdict.sound else "NO"]
            print(" ".join(cells), file=sys.stderr, flush=True)
            yield Row(cells, verdict.sound)


def run(layout: Layout, options: Namespace) -> int:
    """Prints a table for each measure. The status is 1 if a repaired program misbehaved."""
    sound = True
    for name in selection.names(options.measures, [*MEASURES, "suites"]):
        if name == "suites":
            header = ["suite", "toolchain", "files repaired", "skipped functions", "passed",
                      "failed", "as the original"]
            rows = list(_suite_rows(layout, options))
        else:
            header = ["program", "toolchain", *MEASURES[name].columns]
            rows = list(_program_rows(layout, MEASURES[name], options))
        print(markdown.table(header, [row.cells for row in rows]), flush=True)
        sound &= all(row.sound for row in rows)
    return 0 if sound else 1
