"""Whether one fuzzer's trials beat another's, and by how much."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import mannwhitneyu, norm


class Contrast(NamedTuple):
    u: float
    # Two-sided.
    p: float
    # Vargha and Delaney's: the chance that one of our trials beats one of theirs, a tie being half.
    a12: float


def contrast(ours: Sequence[float], theirs: Sequence[float]) -> Contrast:
    test = mannwhitneyu(ours, theirs, alternative="two-sided")
    return Contrast(test.statistic, test.pvalue, test.statistic / (len(ours) * len(theirs)))


def overall_p(programs: Sequence[tuple[Sequence[float], Sequence[float]]]) -> float:
    """Two-sided, for the sum of the programs' U. Ties are not corrected for, which raises it."""
    excess = sum(contrast(ours, theirs).u - len(ours) * len(theirs) / 2
                 for ours, theirs in programs)
    variance = sum(len(ours) * len(theirs) * (len(ours) + len(theirs) + 1) / 12
                   for ours, theirs in programs)
    return float(2 * norm.sf(max(abs(excess) - 0.5, 0) / math.sqrt(variance)))
