"""How each fuzzer is started, and what is read from it afterwards."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench.core.base.files import inputs_in
from bench.core.base.process import Shell

# A fuzzer that outlives its time by this much is ended, and its trial fails.
GRACE_SECONDS = 30
# Mirage's statuses for "no bug" and "bugs found".
MIRAGE_FINISHED = (0, 1)
LIBFUZZER_INTERRUPTED = 72

AFL_ENVIRONMENT = [
    "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
]

# Where in its output folder each fuzzer keeps its entries.
CORPUS = "corpus"
AFL_CORPUS = "default/queue"


@dataclass(frozen=True)
class Campaign:
    """One run of a fuzzer. The shell's folder is empty, and is the target's to write in."""

    shell: Shell
    target: Sequence[str]
    seeds: Path
    out: Path
    seconds: int
    # As the program's.
    is_text: bool | None = None


@dataclass(frozen=True)
class Outcome:
    runs: int
    corpus: list[Path]
    # Inputs that crash the target, however the fuzzer chose to tell them apart.
    findings: list[Path]
    # Mirage's status.json.
    status: dict[str, Any] = field(default_factory=dict)


def mirage_argv(mirage: Path, flags: Sequence[str], campaign: Campaign) -> list[str]:
    return [str(mirage), "fuzz", "-i", str(campaign.seeds), "-o", str(campaign.out), "-j", "1",
            "--time", str(campaign.seconds), *flags, "--", *campaign.target]


def run_mirage(mirage: Path, flags: Sequence[str], campaign: Campaign) -> Outcome:
    campaign.shell.run(mirage_argv(mirage, flags, campaign), campaign.seconds + GRACE_SECONDS,
                       MIRAGE_FINISHED)
    status = json.loads((campaign.out / "status.json").read_text())
    return Outcome(status["runs"], inputs_in(campaign.out / CORPUS),
                   sorted(campaign.out.glob("bugs/*/input")), status)


def afl_argv(afl_fuzz: str, flags: Sequence[str], campaign: Campaign) -> list[str]:
    # "-c 0" logs compares with the target itself: a second binary would be run for every input.
    return ["env", *AFL_ENVIRONMENT, afl_fuzz, "-i", str(campaign.seeds), "-o", str(campaign.out),
            "-c", "0", "-V", str(campaign.seconds), *flags, "--",
            *campaign.target]


def run_afl(afl_fuzz: str, campaign: Campaign, flags: Sequence[str] = ()) -> Outcome:
    campaign.shell.run(afl_argv(afl_fuzz, flags, campaign), campaign.seconds + GRACE_SECONDS)
    instance = campaign.out / "default"
    return Outcome(afl_runs((instance / "fuzzer_stats").read_text()),
                   inputs_in(campaign.out / AFL_CORPUS), sorted(instance.glob("crashes/id:*")))


def run_tuned_afl(campaign: Campaign) -> Outcome:
    """With the advice of AFL++'s guide for short campaigns, and for a known kind of input."""
    kind = [] if campaign.is_text is None else ["-a", "text" if campaign.is_text else "binary"]
    shell = replace(campaign.shell, env={**campaign.shell.env, "AFL_FAST_CAL": "1"})
    return run_afl("afl-fuzz", replace(campaign, shell=shell), kind)


def run_libafl(campaign: Campaign) -> Outcome:
    """With -fork=1 it keeps its state through a finding. It has no limit on time of its own."""
    corpus = campaign.out / CORPUS
    corpus.mkdir(parents=True)
    # The signal goes to the whole group, and so to the forked process too.
    campaign.shell.status(
        ["timeout", "--signal=KILL", str(campaign.seconds), *campaign.target, "-fork=1",
         "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1", "-timeout=1",
         "-close_fd_mask=3", f"-artifact_prefix={campaign.out}/", corpus, campaign.seeds],
        campaign.seconds + GRACE_SECONDS)
    runs = libafl_runs(campaign.shell.log.read_text(errors="replace"))
    if runs == 0:
        raise campaign.shell.failure(campaign.target, "ran no input")
    return Outcome(runs, inputs_in(campaign.seeds) + inputs_in(corpus),
                   sorted(campaign.out.glob("crash-*")))


def run_libfuzzer(campaign: Campaign) -> Outcome:
    """Restarts libFuzzer after each finding: its own -fork mode drops the last job's finds."""
    corpus = campaign.out / CORPUS
    corpus.mkdir(parents=True)
    deadline = time.monotonic() + campaign.seconds
    while (left := deadline - time.monotonic()) > 0:
        argv = [*campaign.target, "-timeout=1", "-close_fd_mask=3", "-verbosity=0",
                "-print_final_stats=1", f"-artifact_prefix={campaign.out}/",
                str(corpus), str(campaign.seeds)]
        # -max_total_time overruns by up to a second. SIGTERM is on time, and prints the statistics.
        status = campaign.shell.status(["timeout", "--foreground", f"{left + 0.001:.3f}", *argv],
                                       left + GRACE_SECONDS)
        if status == LIBFUZZER_INTERRUPTED:
            raise campaign.shell.failure(argv, "was interrupted")
    runs = libfuzzer_runs(campaign.shell.log.read_text(errors="replace"))
    if runs == 0:
        raise campaign.shell.failure(campaign.target, "ran no input")
    return Outcome(runs, inputs_in(campaign.seeds) + inputs_in(corpus),
                   sorted(campaign.out.glob("crash-*")))


def run_honggfuzz(honggfuzz: str, campaign: Campaign) -> Outcome:
    corpus = campaign.out / CORPUS
    corpus.mkdir(parents=True)
    # --run_time overruns by up to a second. SIGINT is on time, and prints the summary.
    campaign.shell.run(
        ["timeout", "--foreground", "--preserve-status", "--signal=INT", str(campaign.seconds),
         honggfuzz, "--input", campaign.seeds, "--output", corpus, "--workspace", campaign.out,
         "--threads", "1", "--timeout", "1", "--rlimit_rss", "2048", "--verbose", "--",
         *(word.replace("@@", "___FILE___") for word in campaign.target)],
        campaign.seconds + GRACE_SECONDS)
    runs = honggfuzz_runs(campaign.shell.log.read_text(errors="replace"))
    if runs == 0:
        raise campaign.shell.failure([honggfuzz], "ran no input")
    return Outcome(runs, inputs_in(campaign.seeds) + inputs_in(corpus),
                   sorted(campaign.out.glob("SIG*.fuzz")))


def honggfuzz_runs(log: str) -> int:
    return sum(map(int, re.findall(r"^Summary iterations:(\d+)", log, re.MULTILINE)))


def libafl_runs(log: str) -> int:
    """As of its last line of statistics."""
    return max(map(int, re.findall(r"\bexecutions: (\d+)", log)), default=0)


def afl_runs(fuzzer_stats: str) -> int:
    pairs = (line.partition(":") for line in fuzzer_stats.splitlines())
    return int({key.strip(): value for key, _, value in pairs}["execs_done"])


def libfuzzer_runs(log: str) -> int:
    return sum(map(int, re.findall(r"^stat::number_of_executed_units: *(\d+)", log, re.MULTILINE)))
