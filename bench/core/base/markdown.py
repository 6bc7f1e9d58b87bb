"""Markdown tables that also read well as plain text."""

from collections.abc import Sequence
from statistics import median

MISSING = "-"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n"
                   for row in (header, rule, *rows))


def spread(values: Sequence[float]) -> str:
    """The median, and the range if there is more than one value."""
    if not values:
        return MISSING
    middle = f"{median(values):,.0f}"
    return middle if len(values) == 1 else f"{middle} ({min(values):,.0f}-{max(values):,.0f})"


def ratio(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2f}"
