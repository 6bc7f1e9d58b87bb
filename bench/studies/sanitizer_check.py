"""Measures what `--check` gains over fuzzing the sanitized build directly."""

import json
import os
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.core.base import markdown
from bench.core.base.files import scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Argv, Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import NO_LEAKS, TOOLCHAINS, mirage_command, sanitized
from bench.core.running import selection

FAST = TOOLCHAINS["mirage"]
SANITIZED = sanitized(FAST)
MODES = ("direct", "--check", "no sanitizer")


@dataclass(frozen=True)
class Outcome:
    cpu_seconds: float
    runs: int
    edges: int
    # The IDs that the sanitized build gives to the inputs of its bugs.
    bugs: set[str]


def _target(layout: Layout, program: Program, mode: str) -> list[str]:
    slow = program.argv(layout, SANITIZED.name)
    if mode == "direct":
        return ["--", *slow]
    return [*(["--check", slow[0]] if mode == "--check" else []), "--",
            *program.argv(layout, FAST.name)]


def _replay(layout: Layout, shell: Shell, inputs: list[Path], target: list[str], out: Path) -> Path:
    shell.run([mirage_command(layout, "mirage"), "fuzz", "-j", "1", "--runs", "0", "-o", out,
               *(f"--input={path}" for path in inputs), *target], ok=(0, 1))
    return out


def _judge(layout: Layout, shell: Shell, program: Program, out: Path,
           cpu_seconds: float) -> Outcome:
    """Edges are counted by the fast build and bugs by the sanitized one, whichever found them."""
    fast = _replay(layout, shell, [out / "corpus"], _target(layout, program, "no sanitizer"),
                   out.with_suffix(".edges"))
    bugs = set()
    for folder in out.glob("bugs/*"):
        argv: Argv = [mirage_command(layout, "mirage"), "repro", "--json", folder / "input",
                      *_target(layout, program, "direct")]
        with shell.start(argv, capture=True) as child:
            bug = json.loads(child.communicate()[0])["bug"]
        if bug and bug["kind"] not in ("timeout", "out-of-memory"):
            bugs.add(bug["id"])
    return Outcome(cpu_seconds, json.loads((out / "status.json").read_text())["runs"],
                   json.loads((fast / "status.json").read_text())["edges"], bugs)


def _trial(layout: Layout, program: Program, seconds: int, seed: int, core: int) -> list[Outcome]:
    """The modes run at once on one core. Their shares of it may differ, and are reported."""
    with scratch_folder(layout.scratch) as folder, ExitStack() as stack:
        shell = Shell(folder, fresh_log(layout.log(f"check-{program.name}")), NO_LEAKS, core)
        outs = [folder / str(index) for index in range(len(MODES))]
        children = [stack.enter_context(shell.start([
            mirage_command(layout, "mirage"), "fuzz", "-j", "1", "--time", str(seconds), "--seed",
            str(seed),
            "-i", program.seed_folder(layout), "-o", out, *_target(layout, program, mode)]))
            for mode, out in zip(MODES, outs, strict=True)]
        usages = [os.wait4(child.pid, 0)[2] for child in children]
        outcomes = [_judge(layout, shell, program, out, usage.ru_utime + usage.ru_stime)
                    for out, usage in zip(outs, usages, strict=True)]
    return outcomes


def run(layout: Layout, options: Namespace) -> int:
    rows = []
    core = selection.chosen_core(options.core)
    for program in selection.chosen_programs(options.programs):
        for toolchain in (FAST, SANITIZED):
            build.ensure(layout, toolchain, program.recipe, options.jobs)
        trials = [_trial(layout, program, options.seconds, seed + 1, core)
                  for seed in range(options.trials)]
        for index, mode in enumerate(MODES):
            outcomes = [trial[index] for trial in trials]
            rows.append([program.name, mode, f"{median(each.cpu_seconds for each in outcomes):.1f}",
                         markdown.spread([each.runs / each.cpu_seconds for each in outcomes]),
                         markdown.spread([each.edges for each in outcomes]),
                         markdown.spread([len(each.bugs) for each in outcomes])])
    print(markdown.table(["program", "mode", "CPU s", "runs per CPU s", "edges", "bugs"], rows))
    return 0
