"""Whether one fuzzer's trials beat another's, and by how much."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import mannwhitneyu


class Contrast(NamedTuple):
    u: float
    # Two-sided.
    p: float
    # Vargha and Delaney's: the chance that one of our trials beats one of theirs, a tie being half.
    a12: float


def contrast(ours: Sequence[float], theirs: Sequence[float]) -> Contrast:
    test = mannwhitneyu(ours, theirs, alternative="two-sided")
    return Contrast(test.statistic, test.pvalue, test.statistic / (len(ours) * len(theirs)))
