"""Reads the covered branch outcomes from llvm-cov's export in lcov format."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# llvm-cov derives most counts by subtraction. After a crash one can fall below zero, and wrap.
WRAPPED = 1 << 62


class Branch(NamedTuple):
    """One outcome of a condition; `index_in_line` tells apart those of one line."""

    file: str
    function: str
    line: int
    index_in_line: int


def covered_branches(export: str, roots: Sequence[str]) -> set[Branch]:
    """Names each file relative to the first of `roots` that holds it."""
    return {branch for record in export.split("end_of_record\n")
            for branch in _covered_in_file(record, roots)}


def covered_lines(export: str) -> int:
    counts = (row.split(",")[1] for row in export.splitlines() if row.startswith("DA:"))
    return sum(0 < int(count) < WRAPPED for count in counts)


def _covered_in_file(record: str, roots: Sequence[str]) -> Iterator[Branch]:
    file = ""
    functions = [(0, "")]
    taken = []
    for row in record.splitlines():
        kind, _, value = row.partition(":")
        if kind == "SF":
            file = next((value.removeprefix(f"{root}/") for root in roots
                         if value.startswith(f"{root}/")), value)
        elif kind == "FN":
            start, _, name = value.partition(",")
            # The name of a static function starts with its file's.
            functions.append((int(start), name.rpartition(":")[2]))
        elif kind == "BRDA":
            line, _, index, count = value.split(",")
            if count != "-" and 0 < int(count) < WRAPPED:
                taken.append((int(line), int(index)))
    functions.sort()
    starts = [start for start, _ in functions]
    for number, position in taken:
        yield Branch(file, functions[bisect_right(starts, number) - 1][1], number, position)
