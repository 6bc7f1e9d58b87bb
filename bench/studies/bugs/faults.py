"""Reads the sanitizers' reports, and says which faults they show."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

# The symbolizer runs later, once for many reports, so a frame is only a module and an offset.
FRAME_FORMAT = "frame %m %o"
FRAME = re.compile(r"^frame (.*) (0x[0-9a-f]+)$", re.MULTILINE)
UBSAN_SUMMARY = re.compile(r"^SUMMARY: UndefinedBehaviorSanitizer: (\S+) (.+?):(\d+)", re.MULTILINE)
ASAN_START = re.compile(r"^==\d+==ERROR: AddressSanitizer", re.MULTILINE)
ASAN_SUMMARY = re.compile(r"^SUMMARY: AddressSanitizer: ([\w-]+)", re.MULTILINE)

LIMITS = {"allocation-size-too-big", "calloc-overflow", "reallocarray-overflow", "out-of-memory",
          "rss-limit-exceeded"}
UNKNOWN_PLACE = "?"

# Turns a module and an offset into FILE:LINE for each call there that is the program's own.
Locate = Callable[[str, str], Sequence[str]]


class Fault(NamedTuple):
    kind: str
    # FILE:LINE, without the file's folder.
    place: str
    # Whether it ends the run, as memory errors and crashes do. The others are UBSan's.
    fatal: bool

    def __str__(self) -> str:
        return f"{self.kind} at {self.place}"


class Verdict(NamedTuple):
    faults: frozenset[Fault]
    # Whether a limit on time, memory or files cut the run short.
    limited: bool = False

    @property
    def fatal(self) -> Fault | None:
        return next((fault for fault in self.faults if fault.fatal), None)


def frames(log: str) -> list[tuple[str, str]]:
    """The stack of ASan's error, without those of the block's allocation and release."""
    start = ASAN_START.search(log)
    first = FRAME.search(log, start.end()) if start else None
    return FRAME.findall(log[first.start():].partition("\n\n")[0]) if first else []


def verdict(log: str, killed: bool, locate: Locate) -> Verdict:
    """ASan reports every crash, so a run that was killed without a report met a limit."""
    found = {Fault(kind, f"{PurePath(file).name}:{line}", False)
             for kind, file, line in UBSAN_SUMMARY.findall(log)}
    summary = ASAN_SUMMARY.search(log)
    if summary and summary[1] in LIMITS:
        return Verdict(frozenset(found), True)
    # A stack that is too damaged to unwind leaves the report without its summary.
    if summary or ASAN_START.search(log):
        kind = summary[1] if summary else "crash"
        stack = [place for frame in frames(log) for place in locate(*frame)] or [UNKNOWN_PLACE]
        found.add(Fault(kind, _recursion(stack) if kind == "stack-overflow" else stack[0], True))
        return Verdict(frozenset(found))
    return Verdict(frozenset(found), killed)


def _recursion(stack: Sequence[str]) -> str:
    """Chance decides which call exhausts the stack, so one line of the cycle stands for all."""
    counts = Counter(stack)
    most = max(counts.values())
    return min(place for place, count in counts.items() if 2 * count > most)


def distinct(faults: Iterable[Fault]) -> set[Fault]:
    """Leaves out what may only repeat a memory error or a crash.

    That is UBSan's report about the same line, and an error of the same kind without a stack.
    """
    found = set(faults)
    placed = {fault for fault in found if fault.fatal and fault.place != UNKNOWN_PLACE}
    places, kinds = {fault.place for fault in placed}, {fault.kind for fault in placed}
    return placed | {fault for fault in found
                     if (fault.kind not in kinds if fault.fatal else fault.place not in places)}
