"""Turns the comma-separated names on the command line into programs, fuzzers and cores."""

import os
import re
from collections.abc import Collection, Mapping, Sequence

from bench.core.base.errors import BenchError
from bench.core.building import programs
from bench.core.building.programs import Program
from bench.core.running import fuzzers
from bench.core.running.fuzzers import Fuzzer
from bench.core.running.results import Result


def names(text: str, known: Collection[str],
          groups: Mapping[str, Sequence[str]] | None = None) -> list[str]:
    groups = groups or {}
    chosen = [name for word in text.split(",") for name in groups.get(word, [word])]
    for name in chosen:
        if name not in known:
            raise BenchError(f"unknown name '{name}': choose from {', '.join([*groups, *known])}")
    return list(dict.fromkeys(chosen))


def chosen_programs(text: str) -> list[Program]:
    return [programs.PROGRAMS[name] for name in names(text, programs.PROGRAMS, programs.GROUPS)]


def chosen_fuzzers(text: str, defined: Sequence[str] = ()) -> list[Fuzzer]:
    """Each definition, mirage-NAME=FLAGS, adds a configuration of Mirage."""
    chosen = [fuzzers.FUZZERS[name]
              for name in (names(text, fuzzers.FUZZERS, fuzzers.GROUPS) if text else [])]
    return chosen + [fuzzers.mirage(name, flags)
                     for name, flags in definitions(defined, fuzzers.FUZZERS).items()]


def definitions(texts: Sequence[str], taken: Collection[str]) -> dict[str, str]:
    """The flags of each name."""
    flags = {}
    for text in texts:
        match = re.fullmatch(r"(mirage-[\w.-]+)=(.*)", text)
        if not match or match[1] in taken:
            raise BenchError(f"cannot define '{text}': write mirage-NAME=FLAGS, "
                             "with a name that is not taken")
        flags[match[1]] = match[2]
    return flags


def chosen_cores(text: str) -> list[int]:
    allowed = [str(core) for core in sorted(os.sched_getaffinity(0))]
    return [int(name) for name in names(text, allowed, {"all": allowed, "last": allowed[-1:]})]


def chosen_core(text: str) -> int:
    return chosen_cores(text)[0]


def of_fuzzers(finished: list[Result], fuzzer_names: str) -> list[Result]:
    """Keeps the named fuzzers' results, or all if none is named."""
    if not fuzzer_names:
        return finished
    known = dict.fromkeys([*fuzzers.FUZZERS, *(result.fuzzer for result in finished)])
    wanted = names(fuzzer_names, known, fuzzers.GROUPS)
    return [result for result in finished if result.fuzzer in wanted]
