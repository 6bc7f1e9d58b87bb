"""Lists the branch outcomes that one fuzzer reached and another did not."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout
from bench.core.running import results, selection
from bench.core.running.lcov import Branch


def missed(reached: Sequence[set[Branch]], other: Sequence[set[Branch]],
           min_trials: int = 1) -> set[Branch]:
    """The outcomes in at least `min_trials` of `reached` and in none of `other`."""
    candidates = set[Branch]().union(*reached).difference(*other)
    return {branch for branch in candidates
            if sum(branch in trial for trial in reached) >= min_trials}


def render(branches: set[Branch], other: Sequence[set[Branch]], limit: int) -> str:
    """A row for each function, largest first. `entered` tells whether `other` got into it."""
    lines = defaultdict(list)
    for branch in branches:
        lines[branch.file, branch.function].append(branch.line)
    entered = {(branch.file, branch.function) for trial in other for branch in trial}
    largest = sorted(lines, key=lambda place: (-len(lines[place]), place))[:limit]
    rows = [[str(len(lines[place])), *place, "yes" if place in entered else "no",
             _abridged(sorted(set(lines[place])))] for place in largest]
    return (f"{len(branches):,} outcomes in {len(lines):,} functions\n\n"
            + markdown.table(["outcomes", "file", "function", "entered", "lines"], rows))


def _abridged(lines: Sequence[int], most: int = 8) -> str:
    return " ".join(map(str, lines[:most])) + (" ..." if len(lines) > most else "")


def run(layout: Layout, options: Namespace) -> int:
    root = layout.trials(options.seconds)
    finished = [result for result in results.load(root) if result.program == options.program]
    sides = []
    for names in (options.reached_by, options.missed_by):
        sides.append([results.load_branches(root, result)
                      for result in selection.of_fuzzers(finished, names)])
        if not sides[-1]:
            raise BenchError(f"no trials of {names} on {options.program} in {root}: "
                             "check --seconds, or run some")
    reached, other = sides
    print(render(missed(reached, other, options.min_trials), other, options.limit), end="")
    return 0
