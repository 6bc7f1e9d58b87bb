"""Draws coverage over time: a panel for each program, with each fuzzer's median and range."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import matplotlib
from matplotlib.figure import Figure

from bench.core.building.programs import PROGRAMS
from bench.core.judging.report import grouped, ordered
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.results import Result

COLUMNS = 4
PANEL_INCHES = (3.1, 2.1)


def band(trials: Sequence[Result]) -> list[tuple[float, float, float, float]]:
    """Each moment's second, with the least, the median and the most branches of the trials."""
    moments = zip(*(trial.curve for trial in trials if trial.curve))
    counts = [(points[0][0], [branches for _, branches in points]) for points in moments]
    return [(second, min(values), median(values), max(values)) for second, values in counts]


def draw(results: Sequence[Result], path: Path) -> None:
    programs = ordered((result.program for result in results), PROGRAMS)
    fuzzers = ordered((result.fuzzer for result in results), FUZZERS)
    columns = min(COLUMNS, len(programs))
    rows = math.ceil(len(programs) / columns)
    figure = Figure(figsize=(PANEL_INCHES[0] * max(columns, 3), PANEL_INCHES[1] * rows + 0.8),
                    layout="constrained")
    panels = {name: figure.add_subplot(rows, columns, number, title=name)
              for number, name in enumerate(programs, 1)}
    lines = {}
    for (program, fuzzer), trials in grouped(results):
        if points := band(trials):
            seconds, least, middle, most = zip(*points)
            colour = f"C{fuzzers.index(fuzzer)}"
            panels[program].fill_between(seconds, least, most, color=colour, alpha=0.2, linewidth=0)
            lines[fuzzer], = panels[program].plot(seconds, middle, color=colour)
    figure.supxlabel("seconds")
    figure.supylabel("branch outcomes")
    figure.suptitle(" ")
    figure.legend(lines.values(), lines.keys(), loc="upper center", ncol=len(lines), frameon=False)
    # Text stays text, and equal results give equal files.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mirage"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
