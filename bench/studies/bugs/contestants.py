"""The fuzzers of the bug benchmark: their builds, how each is run, and what it kept and when."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout
from bench.core.building import build, sid, toolchains
from bench.core.building.programs import Program
from bench.core.building.toolchains import NO_LEAKS, TOOLCHAINS, Toolchain, sanitized
from bench.core.running import campaigns, optional_peers, selection
from bench.core.running.campaigns import Campaign, Outcome

MIRAGE, MIRAGE_ASAN, BASELINE, AFL_ASAN = "mirage", "mirage-asan", "baseline", "afl-asan"
PEERS = ("afl", AFL_ASAN, "afl-sand", "libfuzzer-asan", "honggfuzz")
NAMES = (MIRAGE, MIRAGE_ASAN, BASELINE, *PEERS)
_PRESENT = [name for name in PEERS if name != "honggfuzz" or optional_peers.HONGGFUZZ]
GROUPS = {"all": [MIRAGE, MIRAGE_ASAN, BASELINE, *_PRESENT], "peers": _PRESENT}

# Peers' hangs and failed allocations are not replayed, so Mirage's are not either.
LIMIT_BUG = re.compile(r"(timeout|out-of-memory|memory-growth|disk-full)-")


class Kept(NamedTuple):
    path: Path
    # When the fuzzer saved it, counted from the trial's start.
    seconds: float
    # Whether the fuzzer presents it as a failing input.
    reported: bool


@dataclass(frozen=True)
class Contestant:
    name: str
    # Its `mirage_bin` is the one that this fuzzer and its builds use.
    layout: Layout
    # The first build is the one that is fuzzed.
    toolchains: Sequence[Toolchain]
    # Also takes the binaries of the other builds. Returns its runs, and what it kept.
    run: Callable[[Campaign, Sequence[str], float], tuple[int, list[Kept]]]
    flags: str = ""
    commands_only: bool = False

    def can_fuzz(self, program: Program) -> bool:
        return (program.builds_with(self.toolchains[0])
                and not (self.commands_only and program.is_harness))

    @property
    def is_peer(self) -> bool:
        return self.name in PEERS

    def version(self) -> str:
        """Trials of another version are not this fuzzer's."""
        own = "" if self.is_peer else toolchains.mirage_digest(self.layout)
        return build.hash_of(own, self.flags,
                             [(each.cc, each.flags, each.env) for each in self.toolchains])


def default_build(layout: Layout) -> Toolchain:
    """Each folder of Mirage has its own builds, so that several can be in use at once."""
    return replace(TOOLCHAINS["mirage"], name=f"mirage-{build.hash_of(str(layout.mirage_bin))[:6]}")


def _by_file_time(outcome: Outcome, start: float) -> tuple[int, list[Kept]]:
    return outcome.runs, [Kept(path, max(0, path.stat().st_mtime - start), reported)
                          for paths, reported in ((outcome.corpus, False), (outcome.findings, True))
                          for path in paths]


def _mirage_bugs(campaign: Campaign, start: float) -> Iterator[Kept]:
    for bug in campaign.out.glob("bugs/*/"):
        if LIMIT_BUG.match(bug.name):
            continue
        # Minimising writes both files anew, so only their folder's birth tells the time.
        born = float(campaign.shell.output(["env", "LC_ALL=C", "stat", "--format=%.3W", bug]))
        for path in filter(Path.exists, (bug / "input", bug / "original")):
            yield Kept(path, (born or path.stat().st_mtime) - start, True)
        for path in bug.glob("others/*"):
            yield Kept(path, path.stat().st_mtime - start, True)


def _mirage(name: str, layout: Layout, toolchain: Toolchain, flags: str = "") -> Contestant:
    def run(campaign: Campaign, _: Sequence[str], start: float) -> tuple[int, list[Kept]]:
        outcome = campaigns.run_mirage(
            toolchains.mirage_command(layout, "mirage"), shlex.split(flags),
            replace(campaign, shell=replace(campaign.shell, env=NO_LEAKS)))
        unreported = [*outcome.corpus, *campaign.out.glob("pending/crash-*")]
        runs, kept = _by_file_time(Outcome(outcome.runs, unreported, []), start)
        return runs, [*kept, *_mirage_bugs(campaign, start)]

    return Contestant(name, layout, [toolchain], run, flags)


def afl_seconds(name: str) -> float:
    """Trimming rewrites an entry, but its name keeps the time of its discovery."""
    match = re.search(r",time:(\d+)", name)
    return int(match[1]) / 1000 if match else 0


def _run_afl(campaign: Campaign, checkers: Sequence[str], _: float) -> tuple[int, list[Kept]]:
    outcome = campaigns.run_afl("afl-fuzz", campaign,
                                [word for checker in checkers for word in ("-w", checker)])
    return outcome.runs, [Kept(path, afl_seconds(path.name), path.parent.name == "crashes")
                          for path in (*outcome.corpus, *outcome.findings)]


def _afl(layout: Layout) -> Iterator[Contestant]:
    wrapper = sid.wrapper(layout, sid.ALONE)

    def toolchain(name: str, *switches: str) -> Toolchain:
        return Toolchain(f"sid-{name}", "afl-clang-lto", "afl-clang-lto++", wrapper=wrapper, env={
            "AR": "llvm-ar", "RANLIB": "llvm-ranlib", "NM": "llvm-nm", **NO_LEAKS,
            **{f"AFL_{switch}": "1" for switch in ("QUIET", *switches)}})

    # Given a second binary for logging compares, 5.02c runs every input there, and so without ASan.
    plain = toolchain("afl-cmplog", "LLVM_CMPLOG")
    checker = replace(toolchain("afl-sand", "USE_ASAN", "USE_UBSAN", "LLVM_ONLY_FSRV"),
                      cc="afl-clang-fast", cxx="afl-clang-fast++")
    yield Contestant("afl", layout, [plain], _run_afl)
    yield Contestant(AFL_ASAN, layout, [toolchain("afl-asan", "LLVM_CMPLOG", "USE_ASAN")], _run_afl)
    # 5.02c itself crashes when it has both -w and a persistent harness.
    yield Contestant("afl-sand", layout, [plain, checker], _run_afl, commands_only=True)


def _run_libfuzzer(campaign: Campaign, _: Sequence[str], start: float) -> tuple[int, list[Kept]]:
    # Symbolizing a report would delay each restart.
    shell = replace(campaign.shell, env={"ASAN_OPTIONS": "detect_leaks=0:symbolize=0"})
    return _by_file_time(campaigns.run_libfuzzer(replace(campaign, shell=shell)), start)


def _run_honggfuzz(campaign: Campaign, _: Sequence[str], start: float) -> tuple[int, list[Kept]]:
    return _by_file_time(campaigns.run_honggfuzz("honggfuzz", campaign), start)


def everyone(layout: Layout, baseline_bin: Path | None,
             definitions: Sequence[str]) -> dict[str, Contestant]:
    """Each definition, mirage-NAME=FLAGS, adds a configuration of Mirage's default build."""
    old = replace(layout, mirage_bin=(baseline_bin or layout.work / "baseline" / "bin").resolve())
    default = default_build(layout)
    return {each.name: each for each in (
        _mirage(MIRAGE, layout, default),
        *(_mirage(name, layout, default, flags)
          for name, flags in selection.definitions(definitions, NAMES).items()),
        _mirage(MIRAGE_ASAN, layout, sanitized(default)),
        _mirage(BASELINE, old, default_build(old)),
        *_afl(layout),
        Contestant("libfuzzer-asan", layout, [sanitized(TOOLCHAINS["libfuzzer"])], _run_libfuzzer),
        Contestant("honggfuzz", layout, [optional_peers.HONGGFUZZ_TOOLCHAIN], _run_honggfuzz))}


def check_installed(contestant: Contestant) -> None:
    layout = contestant.layout
    if contestant.toolchains[0].wrapper:
        sid.check_installed(layout)
    if contestant.name == BASELINE and not layout.mirage_bin.is_dir():
        raise BenchError(f"{layout.mirage_bin} is missing: name the baseline with --baseline, or "
                         "leave it out of --fuzzers")
