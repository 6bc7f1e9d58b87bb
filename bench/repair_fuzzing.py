"""What repair does to afl-fuzz: its speed, and what it finds."""

import ctypes
import os
import resource
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import coverage
from bench.campaigns import GRACE_SECONDS, afl_runs
from bench.files import inputs_in
from bench.layout import SUPPORT
from bench.repaired import MODES, Subject

PR_SET_CHILD_SUBREAPER = 36
REPLAYED_INPUTS = 24
# Enough to tell how many runs fit into a round.
PILOT_RUNS = 300
ROUND_SECONDS = 0.3
MAX_ROUND_SECONDS = 120


@dataclass(frozen=True)
class Finds:
    paths: int
    lines: int
    crashes: int


def speed_ratios(subject: Subject, rounds: int) -> dict[str, float]:
    """Runs per CPU second of afl-fuzz and target on the same inputs, against the original's."""
    folder = subject.shell.cwd
    subject.shell.run(["clang-19", "-O2", "-shared", "-fPIC", SUPPORT / "replay_mutator.c",
                       "-o", folder / "replay.so"])
    (folder / "list").write_text("".join(f"{path}\n" for path in subject.corpus(REPLAYED_INPUTS)))
    start_up = {name: _replay(subject, binary, 1) for name, binary in subject.binaries.items()}

    def rate(name: str, runs: int) -> float:
        done, seconds = _replay(subject, subject.binaries[name], runs)
        return (done - start_up[name][0]) / max(seconds - start_up[name][1], 1e-3)

    runs = max(PILOT_RUNS, int(ROUND_SECONDS * min(rate("original", PILOT_RUNS), 30_000)))
    rates = [{name: rate(name, runs) for name in subject.binaries} for _ in range(rounds)]
    return {mode: median(each[mode] / each["original"] for each in rates) for mode in MODES}


def _replay(subject: Subject, binary: Path, runs: int) -> tuple[int, float]:
    """Returns the runs and their CPU seconds."""
    folder = subject.shell.cwd
    out = folder / "replay"
    argv = subject.afl_fuzz(binary, out, ["-s", "1", "-E", str(runs)], (
        f"AFL_CUSTOM_MUTATOR_LIBRARY={folder}/replay.so", f"BENCH_LIST={folder}/list",
        "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_DISABLE_TRIM=1", "AFL_FAST_CAL=1"))
    # afl-fuzz orphans a persistent target, whose time counts only if this process adopts it.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = _cpu_of_children()
    subject.shell.run(argv, MAX_ROUND_SECONDS)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    seconds = _cpu_of_children() - before
    done = afl_runs((out / "default" / "fuzzer_stats").read_text())
    shutil.rmtree(out)
    return done, seconds


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def trial(subject: Subject, seconds: int, seed: int) -> dict[str, Finds]:
    """Fuzzes the three forms at once on one core, so that other load costs each the same."""
    shell = subject.shell
    outs = {name: shell.cwd / f"trial-{seed}-{name}" for name in subject.binaries}
    with ExitStack() as stack:
        children = [stack.enter_context(shell.start(subject.afl_fuzz(
            binary, outs[name], ["-s", str(seed), "-V", str(seconds)])))
            for name, binary in subject.binaries.items()]
        if any(child.wait(seconds + GRACE_SECONDS) for child in children):
            raise shell.failure(["afl-fuzz"], "failed")
    return {name: _finds(subject, out / "default") for name, out in outs.items()}


def _finds(subject: Subject, instance: Path) -> Finds:
    queue = inputs_in(instance / "queue")
    covered = coverage.measure(subject.layout, subject.program, queue, subject.shell.log,
                               subject.shell.core)
    return Finds(len(queue), covered.lines, len(list(instance.glob("crashes/id:*"))))
