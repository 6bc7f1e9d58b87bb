"""Measures how much of a campaign's speed is left when a bug is hit constantly."""

import json
from argparse import Namespace
from pathlib import Path
from statistics import median

from bench.core.base import markdown
from bench.core.base.files import scratch_folder
from bench.core.base.layout import BENCH, Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building.toolchains import mirage_command
from bench.core.running import selection

SOURCE = BENCH.parent / "tests" / "targets" / "frequent_bug.c"
SEED = b"abcdefghijklmnopqrstuvwxyz012345"
FORMS: dict[str, list[str]] = {"`main()`": [], "harness": ["-DHARNESS", "-fsanitize=fuzzer"]}
# What happens in the place of the bug. The first is the reference.
BUGS = {"no bug": "sink++", "abort": "abort()", "hang": "for(;;)sink++"}


def _compile(layout: Layout, flags: list[str], target: Path) -> Path:
    shell = Shell(target.parent, fresh_log(layout.log("frequent")))
    shell.run([mirage_command(layout, "mirage-cc"), "-O2", "-g", *flags, SOURCE, "-o", target])
    return target


def _speed(layout: Layout, target: Path, seconds: int, core: int) -> float:
    """Runs that ended well, for each second from the fuzzer's start to its exit."""
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("frequent")), core=core)
        (folder / "seed").write_bytes(SEED)
        shell.run([mirage_command(layout, "mirage"), "fuzz", "-j", "1", "-i", "seed", "-o", "out",
                   "--time", str(seconds), "--", target], ok=(0, 1))
        status = json.loads((folder / "out" / "status.json").read_text())
    return float((status["runs"] - status["findings"]) / status["seconds"])


def run(layout: Layout, options: Namespace) -> int:
    core = selection.chosen_core(options.core)
    rows = []
    for form, flags in FORMS.items():
        with scratch_folder(layout.scratch) as folder:
            speeds: dict[Path, list[float]] = {
                _compile(layout, [*flags, f"-DBUG={bug}"], folder / f"target-{number}"): []
                for number, bug in enumerate(BUGS.values())}
            for target in [*speeds] * options.trials:
                speeds[target].append(_speed(layout, target, options.seconds, core))
        reference, *others = [median(each) for each in speeds.values()]
        rows.append([form, f"{reference:,.0f}",
                     *(f"{speed:,.0f} ({speed / reference:.0%})" for speed in others)])
    print(markdown.table(["target", *BUGS], rows), end="")
    return 0
