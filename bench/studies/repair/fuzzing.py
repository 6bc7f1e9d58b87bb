"""What repair does to afl-fuzz: its speed, and what it finds."""

import re
import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from bench.core.base.files import inputs_in, scratch_folder
from bench.core.base.layout import SUPPORT
from bench.core.base.process import Shell
from bench.core.running import coverage
from bench.core.running.campaigns import GRACE_SECONDS, afl_runs
from bench.studies.repair.repaired import MODES, Subject

REPLAYED_INPUTS = 24
# Enough to tell how many runs fit into a round.
PILOT_RUNS = 150
ROUND_SECONDS = 0.5
MAX_RATE = 30_000


@dataclass(frozen=True)
class Finds:
    runs: int
    paths: int
    lines: int
    # Places at which the original crashes. afl-fuzz's own count of crashes would grow with the map.
    bugs: int


def speed_ratios(subject: Subject, rounds: int) -> dict[str, float]:
    """Runs per CPU second of afl-fuzz and target on the same inputs, against the original's."""
    folder = subject.shell.cwd
    subject.shell.run(["clang-19", "-shared", "-fPIC", SUPPORT / "replay_mutator.c",
                       "-o", "replay.so"])
    subject.shell.run(["clang-19", SUPPORT / "cpu_time.c", "-o", "cpu_time"])
    (folder / "list").write_text("".join(f"{path}\n" for path in subject.corpus(REPLAYED_INPUTS)))
    start_up = _replay(subject, 1)

    def rates(runs: int) -> dict[str, float]:
        return {name: (done - start_up[name][0]) / max(seconds - start_up[name][1], 1e-3)
                for name, (done, seconds) in _replay(subject, runs).items()}

    runs = max(PILOT_RUNS, int(ROUND_SECONDS * min(rates(PILOT_RUNS)["original"], MAX_RATE)))
    samples = [rates(runs) for _ in range(rounds)]
    return {mode: median(each[mode] / each["original"] for each in samples) for mode in MODES}


def _replay(subject: Subject, runs: int) -> dict[str, tuple[int, float]]:
    """The runs of each form, and their CPU seconds. The scheduler interleaves the three on one
    core, so that other load disturbs them alike."""
    folder = subject.shell.cwd
    env = (f"AFL_CUSTOM_MUTATOR_LIBRARY={folder}/replay.so", f"BENCH_LIST={folder}/list",
           "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_DISABLE_TRIM=1", "AFL_FAST_CAL=1")
    results = {}
    with scratch_folder(folder) as outs, ExitStack() as stack:
        children = {name: stack.enter_context(_own_shell(subject, outs / name).start(
            [folder / "cpu_time", *subject.afl_fuzz(binary, outs / name,
                                                    ["-s", "1", "-E", str(runs)], env)], True))
            for name, binary in subject.binaries.items()}
        for name, child in children.items():
            seconds = child.communicate()[0]
            if child.returncode:
                raise subject.shell.failure(["afl-fuzz"], "failed")
            stats = (outs / name / "default" / "fuzzer_stats").read_text()
            results[name] = afl_runs(stats), float(seconds)
    return results


def _own_shell(subject: Subject, folder: Path) -> Shell:
    """Some programs write to their working folder."""
    folder.mkdir()
    return replace(subject.shell, cwd=folder)


def trial(subject: Subject, seconds: int, seed: int) -> dict[str, Finds]:
    """Fuzzes the three forms at once on one core, so that other load costs each the same."""
    shell = subject.shell
    shell.run(["clang-19", "-shared", "-fPIC", SUPPORT / "crash_site.c", "-o", "crash_site.so"])
    outs = {name: shell.cwd / f"trial-{seed}-{name}" for name in subject.binaries}
    with ExitStack() as stack:
        children = [stack.enter_context(_own_shell(subject, outs[name]).start(subject.afl_fuzz(
            binary, outs[name], ["-s", str(seed), "-V", str(seconds)])))
            for name, binary in subject.binaries.items()]
        if any(child.wait(seconds + GRACE_SECONDS) for child in children):
            raise shell.failure(["afl-fuzz"], "failed")
    return {name: _finds(subject, out / "default") for name, out in outs.items()}


def _finds(subject: Subject, instance: Path) -> Finds:
    queue = inputs_in(instance / "queue")
    covered = coverage.measure(subject.layout, subject.program, queue, subject.shell.log,
                               subject.shell.core)
    sites = {_crash_site(subject, path) for path in instance.glob("crashes/id:*")}
    return Finds(afl_runs((instance / "fuzzer_stats").read_text()), len(queue), covered.lines,
                 len(sites - {None}))


def _crash_site(subject: Subject, path: Path) -> str | None:
    """The innermost frame that is the program's own, if the input crashes the original."""
    with scratch_folder(subject.shell.cwd) as folder:
        shutil.copy(path, folder / "input")
        words = [word.replace("@@", "input") for word in subject.arguments(fuzzed=False)]
        try:
            result = subprocess.run(
                [subject.original, *words], cwd=folder, env={"LD_PRELOAD": "../crash_site.so"},
                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                timeout=GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return None
    frame = re.search(rb"/original\((\w*\+0x\w+)\)", result.stderr)
    return frame[1].decode() if frame else None
