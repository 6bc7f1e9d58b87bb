"""Orders trials, and shares them out among cores."""

import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS
from bench.core.running import trial
from bench.core.running.fuzzers import Fuzzer
from bench.core.running.trial import Trial


def interleave(programs: Sequence[Program], fuzzers: Sequence[Fuzzer], seconds: int,
               count: int) -> list[Trial]:
    """Rotates the fuzzers between rounds, so that drift in the machine's speed favours none."""
    trials = []
    for round_ in range(count):
        for program in programs:
            able = deque(fuzzer for fuzzer in fuzzers if program.builds_with(fuzzer.toolchain))
            able.rotate(-round_)
            trials += [Trial(program, fuzzer, seconds, round_ + 1) for fuzzer in able]
    return trials


def complete(layout: Layout, trials: Sequence[Trial], cores: Sequence[int], jobs: int) -> int:
    """Builds for the trials that are not finished, and runs them. Returns how many failed."""
    pending = [each for each in trials if not each.folder(layout).exists()]
    for each in pending:
        for toolchain in (each.fuzzer.toolchain, TOOLCHAINS["cov"]):
            build.ensure(layout, toolchain, each.program.recipe, jobs)
    return run_all([(str(each), partial(_run, layout, each)) for each in pending], cores)


def run_all(trials: Sequence[tuple[str, Callable[[int], str]]], cores: Sequence[int]) -> int:
    """Runs one trial at a time on each core. Returns how many failed.

    A trial is a name, and a function that takes the core and returns a summary.
    """
    queue = deque(enumerate(trials, 1))
    interrupted = threading.Event()

    def work(core: int) -> int:
        failures = 0
        while not interrupted.is_set():
            try:
                position, (name, run) = queue.popleft()
            except IndexError:
                break
            try:
                news = run(core)
            except BenchError as error:
                news = f"failed: {error}"
                failures += 1
            print(f"[{position}/{len(trials)}] {name}: {news}", file=sys.stderr, flush=True)
        return failures

    # Ctrl-C reaches the fuzzers too. Each thread is left to clean up after its own.
    def interrupt(*_: object) -> None:
        interrupted.set()

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with ThreadPoolExecutor(len(cores)) as pool:
            failures = sum(pool.map(work, cores))
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return failures


def _run(layout: Layout, each: Trial, core: int) -> str:
    result = trial.run(layout, each, core)
    if result is None:
        return "finished by another process"
    return f"{result.branches:,} branches, {result.runs_per_second:,.0f} runs/s"
