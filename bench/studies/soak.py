"""Follows a long campaign of several workers: its memory, descriptors and speed should be flat."""

import json
import os
import subprocess
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bench.core.base import markdown
from bench.core.base.files import inputs_in
from bench.core.base.layout import Layout
from bench.core.building import build
from bench.core.building.programs import PROGRAMS
from bench.core.building.toolchains import mirage_command
from bench.core.running import campaigns, trial
from bench.core.running.campaigns import Campaign
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.trial import Trial
from bench.studies import memory, resume

ROWS = 12
SAMPLES_PER_ROW = 10
MB = 1 << 20
HEADINGS = ["seconds", "entries", "edges", "processes", "descriptors", "fuzzer's PSS MB",
            "all PSS MB", "runs per s", "runs per CPU s"]


@dataclass(frozen=True)
class Sample:
    """Of the fuzzer and its descendants."""

    seconds: float = 0
    runs: int = 0
    cpu_seconds: float = 0
    entries: int = 0
    edges: int = 0
    processes: int = 0
    descriptors: int = 0
    own_pss: int = 0
    pss: int = 0


def run(layout: Layout, options: Namespace) -> int:
    subject = Trial(PROGRAMS[options.program], FUZZERS["mirage"], options.seconds)
    build.ensure(layout, subject.fuzzer.toolchain, subject.program.recipe)
    with trial.prepared(layout, subject, 0) as campaign:
        print(f"### From the seed\n\n{render(_watch(layout, campaign, options.workers))}",
              flush=True)
        entries = [path.read_bytes() for path in inputs_in(campaign.out / campaigns.CORPUS)]
        resume.fill_corpus(campaign, resume.scaled(entries, options.times))
        resumed = _watch(layout, replace(campaign, seconds=options.resumed_seconds),
                         options.workers)
        print(f"### From {options.times} times that corpus\n\n{render(resumed)}", end="")
    return 0


def _watch(layout: Layout, campaign: Campaign, workers: int) -> list[Sample]:
    shell = replace(campaign.shell, core=None)
    argv = campaigns.mirage_argv(mirage_command(layout, "mirage"), ["-j", str(workers)], campaign)
    with shell.start(argv) as fuzzer:
        samples = list(_follow(fuzzer, campaign.out / "status.json", campaign.seconds))
        status = fuzzer.poll()
    if status not in campaigns.MIRAGE_FINISHED or not samples:
        raise shell.failure(argv, "did not finish its campaign")
    return samples


def render(samples: Sequence[Sample]) -> str:
    """A row has the speed since the one before, and the most of the rest in that time."""
    rows, before = [], Sample()
    count = min(ROWS, len(samples))
    for row in range(count):
        part = samples[row * len(samples) // count:(row + 1) * len(samples) // count]
        last = part[-1]
        speeds = [(last.runs - before.runs) / max(seconds, 0.01) for seconds in (
            last.seconds - before.seconds, last.cpu_seconds - before.cpu_seconds)]
        rows.append([f"{last.seconds:.0f}", f"{last.entries:,}", f"{last.edges:,}",
                     str(max(each.processes for each in part)),
                     str(max(each.descriptors for each in part)),
                     f"{max(each.own_pss for each in part) / MB:.1f}",
                     f"{max(each.pss for each in part) / MB:.1f}",
                     *(f"{speed:,.0f}" for speed in speeds)])
        before = last
    return markdown.table(HEADINGS, rows)


def _follow(fuzzer: "subprocess.Popen[bytes]", path: Path, seconds: int) -> Iterator[Sample]:
    """Samples just after the status is written, so that its runs match the CPU time."""
    end = time.monotonic() + seconds + campaigns.GRACE_SECONDS
    while fuzzer.poll() is None and time.monotonic() < end:
        written = _written(path)
        while fuzzer.poll() is None and time.monotonic() < end and _written(path) == written:
            time.sleep(0.02)
        status = json.loads(path.read_text()) if path.exists() else {}
        # At the very end, the targets' processes and their CPU time are gone.
        if status.get("running") and status["seconds"] < seconds - 1:
            yield _sample(fuzzer.pid, Sample(status["seconds"], status["runs"],
                                             entries=status["corpus"], edges=status["edges"]))
        with suppress(subprocess.TimeoutExpired):
            fuzzer.wait(seconds / (ROWS * SAMPLES_PER_ROW))


def _written(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _sample(fuzzer: int, sample: Sample) -> Sample:
    family = memory.family(fuzzer)
    descriptors, sizes = 0, []
    for pid in family:
        folder = Path(f"/proc/{pid}")
        with suppress(OSError):  # a process may exit at any time
            descriptors += len(os.listdir(folder / "fd"))
            sizes.append(memory.rollup_bytes((folder / "smaps_rollup").read_text(), "Pss"))
    return replace(sample, cpu_seconds=memory.cpu_seconds(family), processes=len(sizes),
                   descriptors=descriptors, own_pss=sum(sizes[:1]), pss=sum(sizes))
