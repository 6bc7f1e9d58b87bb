"""The trials behind the goals for coverage: minutes and an hour against peers, and the phantom."""

from argparse import Namespace
from collections.abc import Sequence

from bench.core.base.layout import Layout
from bench.core.judging import goals, plots, report
from bench.core.running import results, schedule, selection
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.results import Result
from bench.core.running.trial import Trial

STUDIES = ("minutes", "hour", "phantom")
HOUR_PROGRAMS = "readelf,libxml2,pcre2,sqlite3"


class GoalStudies:
    """Each study returns its finished trials. One that was chosen first runs those it lacks."""

    def __init__(self, layout: Layout, options: Namespace) -> None:
        self.layout = layout
        self.options = options
        self.chosen = [] if options.only_report else selection.names(options.studies, STUDIES)
        self.programs = selection.chosen_programs(options.programs)
        self.fuzzers = [FUZZERS[goals.MIRAGE], *selection.chosen_fuzzers(options.peers)]
        self.failures = 0

    def minutes(self) -> list[Result]:
        return self._finish("minutes", schedule.interleave(
            self.programs, self.fuzzers, self.options.seconds, self.options.trials))

    def hour(self, minutes: Sequence[Result]) -> list[Result]:
        """The best peer of the shorter trials stands for all. Without those trials, all run."""
        programs = [program for program in selection.chosen_programs(self.options.hour_programs)
                    if program in self.programs]
        best = {program.name: report.best_peer(report.samples(minutes)[program.name])
                for program in programs if not self.options.every_peer}
        return self._finish("hour", [
            trial for trial in schedule.interleave(programs, self.fuzzers,
                                                   self.options.hour_seconds, 1)
            if trial.fuzzer.name == goals.MIRAGE
            or best.get(trial.program.name) in (None, trial.fuzzer.name)])

    def phantom(self) -> list[Result]:
        return self._finish("phantom", schedule.interleave(
            self.programs, [FUZZERS[goals.MIRAGE], FUZZERS[goals.NO_PHANTOM]],
            self.options.phantom_seconds, self.options.phantom_trials))

    def _finish(self, study: str, trials: Sequence[Trial]) -> list[Result]:
        if study in self.chosen:
            self.failures += schedule.complete(
                self.layout, trials, selection.chosen_cores(self.options.cores), self.options.jobs)
        return [results.load_one(trial.folder(self.layout)) for trial in trials
                if trial.folder(self.layout).exists()]


def run(layout: Layout, options: Namespace) -> int:
    studies = GoalStudies(layout, options)
    minutes = studies.minutes()
    hour = studies.hour(minutes)
    phantom = studies.phantom()
    judged = goals.judge(goals.Study(minutes, options.seconds),
                         goals.Study(hour, options.hour_seconds),
                         goals.Study(phantom, options.phantom_seconds))
    parts = [f"## Goals\n\n{goals.render(judged)}"]
    if minutes:
        plots.draw(minutes, layout.work / "minutes.svg")
        parts.append(f"## After {options.seconds} s\n\n{report.render(minutes)}")
    if hour:
        plots.draw(hour, layout.work / "hour.svg")
        parts.append(f"## After {options.hour_seconds} s\n\n"
                     f"{report.comparison(hour, report.branches)}\n{goals.catch_up_table(hour)}")
    if phantom:
        parts.append(f"## With and without the phantom\n\n{goals.phantom_table(phantom)}")
    print("\n".join(parts), end="")
    return 1 if studies.failures else 0
