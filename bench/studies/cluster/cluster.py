"""What a cluster costs: two hosts against two workers, and a server under simulated hosts."""

import json
import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean, median

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.files import inputs_in, scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS, mirage_command
from bench.core.running import coverage, selection
from bench.core.running.campaigns import MIRAGE_FINISHED
from bench.studies.cluster import nats, slurm

STUDIES = ("hosts", "swarm", "slurm")
PROMISED_DELAY_SECONDS = 2


@dataclass(frozen=True)
class Trial:
    """Two hosts with one worker each, and beside them on the same core one with two workers."""

    branches: int
    rival_branches: int
    cpu: float  # seconds, of both hosts and their targets
    rival_cpu: float
    sync_cpu: float  # of the hosts' network threads
    server_cpu: float
    delays: list[float]
    sent: int  # inputs
    sizes: list[int]


def _await_end(process: "subprocess.Popen[bytes]", shell: Shell) -> float:
    """Returns the CPU seconds of the process and its children."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in MIRAGE_FINISHED:
        raise shell.failure(["mirage"], f"ended with status {process.returncode}")
    return float(usage.ru_utime + usage.ru_stime)


def _delays(a: Path, b: Path, seeds: Path) -> list[float]:
    """From one host's saving an entry to the other's, which has then received and run it."""
    given = {path.read_bytes() for path in inputs_in(seeds)}
    return [abs(path.stat().st_mtime - (b / path.name).stat().st_mtime) for path in inputs_in(a)
            if (b / path.name).exists() and path.read_bytes() not in given]


def _trial(layout: Layout, program: Program, seconds: int, core: int) -> Trial:
    mirage, seeds = mirage_command(layout, "mirage"), program.seed_folder(layout)
    with scratch_folder(layout.scratch) as folder:
        env = {**nats.SERVER_PATH, "XDG_CACHE_HOME": str(folder)}
        shell = Shell(folder, fresh_log(layout.log("cluster")), env, core)
        with nats.server(shell) as server, ExitStack() as stack:
            host = ["-j", "1", "--cluster", server.url]
            target = program.argv(layout, "mirage")
            a, b, rival = (
                stack.enter_context(server.clients.start(
                    [mirage, "fuzz", "-i", seeds, "-o", name, *flags, "--", *target]))
                for name, flags in (("a", host), ("b", host), ("rival", ["-j", "2"])))
            time.sleep(seconds)
            sync_cpu = sum(nats.cpu_seconds(process.pid, "cluster") for process in (a, b))
            for process in (a, b, rival):
                process.terminate()
            cpu = [_await_end(process, shell) for process in (a, b, rival)]
            server_cpu = nats.cpu_seconds(server.pid)
            status = json.loads(
                server.clients.output([mirage, "status", "--json", server.url], (0, 1)))
        shared = {path.name: path for name in "ab" for path in inputs_in(folder / name / "corpus")}
        branches = [len(coverage.measure(layout, program, inputs, shell.log, core).branches)
                    for inputs in (list(shared.values()), inputs_in(folder / "rival" / "corpus"))]
        return Trial(branches[0], branches[1], cpu[0] + cpu[1], cpu[2], sync_cpu, server_cpu,
                     _delays(folder / "a" / "corpus", folder / "b" / "corpus", seeds),
                     sum(host["inputs_sent"] for host in status["hosts"]),
                     [path.stat().st_size for path in shared.values()])


def _ratio(trials: Sequence[Trial]) -> float:
    return fmean(t.branches for t in trials) / fmean(t.rival_branches for t in trials)


def _coverage_row(trials: Sequence[Trial]) -> list[str]:
    return [markdown.spread([t.branches for t in trials]),
            markdown.spread([t.rival_branches for t in trials]), f"{_ratio(trials):.1%}",
            f"{fmean(t.cpu for t in trials):.0f} / {fmean(t.rival_cpu for t in trials):.0f}"]


def _cost_row(trials: Sequence[Trial], seconds: int) -> list[str]:
    delays = sorted(delay for trial in trials for delay in trial.delays) or [float("nan")]
    sync_cpu, cpu = sum(t.sync_cpu for t in trials), sum(t.cpu for t in trials)
    late = sum(delay > PROMISED_DELAY_SECONDS for delay in delays)
    return [f"{median(delays):.2f}", f"{delays[len(delays) * 99 // 100]:.2f}",
            f"{delays[-1]:.2f}", f"{late} of {len(delays):,}", f"{sync_cpu / cpu:.2%}",
            f"{sync_cpu / (2 * seconds * len(trials)):.2%}",
            f"{sum(t.server_cpu for t in trials) / cpu:.2%}",
            f"{sum(t.sent for t in trials) / cpu:.0f}",
            f"{fmean(size for trial in trials for size in trial.sizes):,.0f}"]


def compare_hosts(layout: Layout, options: Namespace, core: int) -> None:
    results: dict[str, list[Trial]] = {}
    for program in selection.chosen_programs(options.programs):
        for toolchain in ("mirage", "cov"):
            build.ensure(layout, TOOLCHAINS[toolchain], program.recipe)
        for _ in range(options.trials):
            trial = _trial(layout, program, options.seconds, core)
            results.setdefault(program.name, []).append(trial)
            print(f"{program.name}: {trial.branches} against {trial.rival_branches}",
                  file=sys.stderr, flush=True)
    print(markdown.table(["program", "two hosts", "two workers", "ratio of means", "CPU s"],
                         [[name, *_coverage_row(trials)] for name, trials in results.items()]))
    print(f"geometric mean: {geometric_mean(map(_ratio, results.values())):.1%}\n")
    print(markdown.table(
        ["program", "median delay s", "99%", "worst", f"over {PROMISED_DELAY_SECONDS} s",
         "sync, of hosts' CPU", "sync, of a core", "server, of hosts' CPU", "sent / CPU s",
         "bytes"],
        [[name, *_cost_row(trials, options.seconds)] for name, trials in results.items()]))


def _swarm_row(layout: Layout, options: Namespace, rate: str, core: int) -> list[str]:
    swarm = layout.mirage_bin.parent / "tools" / "swarm"
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("cluster-swarm")), nats.SERVER_PATH, core)
        with nats.server(shell) as server, server.clients.start(
                [swarm, server.url, "hosts", str(options.hosts), str(options.swarm_seconds), rate,
                 str(options.bytes)], capture=True) as process:
            lines = iter(process.stdout or ())
            if not next(lines, None):
                raise shell.failure([swarm], "did not start")
            start = time.monotonic(), nats.cpu_seconds(server.pid)
            result = json.loads(next(lines, b"null"))
            if not result:
                raise shell.failure([swarm], "did not finish")
            cores = (nats.cpu_seconds(server.pid) - start[1]) / (time.monotonic() - start[0])
            return [rate, f"{result['delivered']:,} of {result['expected']:,}",
                    *(f"{result[key]:.2f}" for key in ("median", "p99", "worst")), f"{cores:.1%}",
                    f"{server.peak_megabytes():.0f}", str(result["notices"])]


def drive_swarm(layout: Layout, options: Namespace, core: int) -> None:
    rates = options.rates.split(",")
    if not all(rate.isdecimal() for rate in rates):
        raise BenchError("--rates takes whole numbers with commas between them")
    print(markdown.table(["finds / s", "delivered", "median delay s", "99%", "worst",
                          "server, of a core", "server MB", "notices"],
                         [_swarm_row(layout, options, rate, core) for rate in rates]))


def run(layout: Layout, options: Namespace) -> int:
    core = selection.chosen_core(options.core)
    for study in selection.names(options.studies, STUDIES):
        {"hosts": compare_hosts, "swarm": drive_swarm, "slurm": slurm.preempt}[study](
            layout, options, core)
    return 0
