"""Measures how much of a campaign's speed is left when a bug is hit constantly."""

import json
from argparse import Namespace
from statistics import median

from bench import markdown, selection
from bench.files import scratch_folder
from bench.layout import BENCH, Layout
from bench.process import Shell, fresh_log
from bench.toolchains import mirage_command

SOURCE = BENCH.parent / "tests" / "targets" / "frequent_bug.c"
SEED = b"abcdefghijklmnopqrstuvwxyz012345"
FORMS: dict[str, list[str]] = {"`main()`": [], "harness": ["-DHARNESS", "-fsanitize=fuzzer"]}
# What happens in the place of the bug. The first is the reference.
BUGS = {"no bug": "sink++", "abort": "abort()", "hang": "for(;;)sink++"}


def _speed(layout: Layout, flags: list[str], seconds: int, core: int) -> float:
    """Runs that ended well, for each second from the fuzzer's start to its exit."""
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("frequent")), core=core)
        (folder / "seed").write_bytes(SEED)
        shell.run([mirage_command(layout, "mirage-cc"), "-O2", "-g", *flags, SOURCE, "-o",
                   "target"])
        shell.run([mirage_command(layout, "mirage"), "fuzz", "-j", "1", "-i", "seed", "-o", "out",
                   "--time", str(seconds), "--", "./target"], ok=(0, 1))
        status = json.loads((folder / "out" / "status.json").read_text())
    return float((status["runs"] - status["findings"]) / status["seconds"])


def measure(layout: Layout, options: Namespace) -> int:
    core = selection.chosen_cores(options.core)[0]
    rows = []
    for form, flags in FORMS.items():
        speeds: dict[str, list[float]] = {bug: [] for bug in BUGS.values()}
        for bug in [*speeds] * options.trials:
            speeds[bug].append(_speed(layout, [*flags, f"-DBUG={bug}"], options.seconds, core))
        reference, *others = [median(each) for each in speeds.values()]
        rows.append([form, f"{reference:,.0f}",
                     *(f"{speed:,.0f} ({speed / reference:.0%})" for speed in others)])
    print(markdown.table(["target", *BUGS], rows), end="")
    return 0
