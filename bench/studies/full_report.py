"""The whole benchmark, as `make bench` runs it: a list of studies, and one report."""

import sys
from argparse import Namespace
from collections.abc import Sequence

from bench.core.base.layout import Layout
from bench.core.building.programs import Program
from bench.core.judging import plots, report, unique_finds
from bench.core.running import results, schedule, selection
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.results import Result
from bench.core.running.trial import Trial
from bench.studies import scaling

STUDIES = ("peers", "ablations", "long", "workers")
ABLATED = "core,libpng"
LONG = "readelf,pngfix,libxml2,pcre2"
SCALED = "readelf,libxml2"
SCALED_SECONDS = 20


class FullReport:
    """Each study runs the trials that it lacks, and returns its part of the report."""

    def __init__(self, layout: Layout, options: Namespace) -> None:
        self.layout = layout
        self.options = options
        self.cores = selection.chosen_cores(options.cores)
        self.failures = 0

    def peers(self) -> str:
        finished = self._against(self._programs("all"), "mirage,peers")
        root = self.layout.trials(self.options.seconds)
        return (f"## Against the peers\n\n{self._plot(finished, 'coverage')}"
                f"{report.render(finished)}\n{unique_finds.render(self.layout, root, finished)}")

    def ablations(self) -> str:
        finished = self._against(self._programs(ABLATED), "mirage,ablations")
        return f"## Mirage's configurations\n\n{report.ablations(finished)}"

    def long(self) -> str:
        """Each program's best peer of the short trials takes part."""
        short = self._against(self._programs(LONG), "mirage,peers")
        finished = self._run([
            Trial(program, FUZZERS[name], self.options.long_seconds)
            for program in self._programs(LONG)
            for name in ("mirage", report.best_peer(report.samples(short)[program.name])) if name])
        return (f"## Long trials\n\n{self._plot(finished, 'long')}"
                f"{report.comparison(finished, report.branches)}")

    def workers(self) -> str:
        kept = self.layout.trials(SCALED_SECONDS) / "workers.md"
        if not kept.exists():
            table = scaling.measure(self.layout, self._programs(SCALED), SCALED_SECONDS,
                                    min(self.options.trials, 3), selection.chosen_cores("all"))
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(table)
        return f"## Two workers\n\n{kept.read_text()}"

    def _programs(self, names: str) -> list[Program]:
        allowed = selection.chosen_programs(self.options.programs)
        return [program for program in selection.chosen_programs(names) if program in allowed]

    def _against(self, programs: Sequence[Program], names: str) -> list[Result]:
        trials = schedule.interleave(programs, selection.chosen_fuzzers(names),
                                     self.options.seconds, self.options.trials)
        return self._run([trial for trial in trials if not _is_default_in_disguise(trial)])

    def _run(self, trials: Sequence[Trial]) -> list[Result]:
        self.failures += schedule.complete(self.layout, trials, self.cores, self.options.jobs)
        return [results.load_one(trial.folder(self.layout)) for trial in trials
                if trial.folder(self.layout).exists()]

    def _plot(self, finished: Sequence[Result], name: str) -> str:
        if not finished:
            return ""
        plots.draw(finished, self.layout.work / f"{name}.svg")
        return f"![Coverage over time]({name}.svg)\n\n"


def _is_default_in_disguise(trial: Trial) -> bool:
    return trial.program.is_harness and trial.fuzzer.name == "mirage-no-snapshot"


def run(layout: Layout, options: Namespace) -> int:
    full = FullReport(layout, options)
    path = layout.work / "report.md"
    parts = []
    for name in selection.names(options.studies, STUDIES):
        parts.append(getattr(full, name)())
        path.write_text("\n".join(parts))
    print("\n".join(parts), end="")
    print(f"The report and its plots are in {path}", file=sys.stderr)
    return 1 if full.failures else 0
