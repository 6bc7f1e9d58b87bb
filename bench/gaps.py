"""Lists the branch outcomes that one fuzzer reached and another did not."""

from collections import defaultdict
from collections.abc import Sequence

from bench import markdown
from bench.lcov import Branch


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
