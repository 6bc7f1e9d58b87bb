"""Runs libraries' own test suites on builds by mirage-cc, in each variant."""

import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bench.core.base import markdown
from bench.core.base.files import locked
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.recipes import CONFIGURE, Recipe
from bench.core.building.toolchains import TOOLCHAINS, Toolchain
from bench.core.running import selection

VARIANTS = ("source", "checked", "phantom", "taint")

LIBRARIES = (
    # pcre2grep flushes its output only after forking a callout, so that test fails at random.
    ("pcre2", "pcre2", "--disable-pcre2grep-callout-fork"),
    ("libpng", "libpng1.6", ""),
)

# With TESTS empty, `make check` only builds the test programs.
SUITES = {
    f"{name}-{linkage}": Recipe(f"suite-{name}-{linkage}", package,
                                configure=f"{CONFIGURE} --disable-{other} {flags}",
                                make="make\nmake check TESTS=")
    for name, package, flags in LIBRARIES
    for linkage, other in (("static", "shared"), ("shared", "static"))
}


@dataclass(frozen=True)
class Verdict:
    status: int
    passed: int
    skipped: int
    failed: int

    @property
    def ok(self) -> bool:
        return self.status == 0 and self.passed > 0 and self.failed == 0


def verdict(status: int, log: str) -> Verdict:
    """Reads the totals with which Automake ends `make check`."""
    totals: Counter[str] = Counter()
    for kind, count in re.findall(r"^# ([A-Z]+): +(\d+)$", log, re.MULTILINE):
        totals[kind] += int(count)
    return Verdict(status, totals["PASS"] + totals["XFAIL"], totals["SKIP"],
                   totals["FAIL"] + totals["XPASS"] + totals["ERROR"])


def check(layout: Layout, toolchain: Toolchain, names: Sequence[str], variants: Sequence[str],
          jobs: int) -> tuple[str, bool]:
    """Returns a table, and whether every suite passed."""
    verdicts = {(name, variant): _run(layout, toolchain, SUITES[name], variant, jobs)
                for name in names for variant in variants}
    rows = [[*key, str(each.passed), str(each.skipped), str(each.failed),
             "pass" if each.ok else "FAIL"] for key, each in verdicts.items()]
    return (markdown.table(["suite", "variant", "passed", "skipped", "failed", "result"], rows),
            all(each.ok for each in verdicts.values()))


def _run(layout: Layout, toolchain: Toolchain, recipe: Recipe, variant: str, jobs: int) -> Verdict:
    build.ensure(layout, toolchain, recipe, jobs)
    folder = layout.build(toolchain.name, recipe.name)
    log = fresh_log(layout.log(f"{recipe.name}-{toolchain.name}-{variant}"))
    print(f"running {recipe.name} as {variant}: see {log}", file=sys.stderr, flush=True)
    # The source variant is what a program runs when nothing is forced.
    force = ["-u", "MIRAGE_VARIANT"] if variant == "source" else [f"MIRAGE_VARIANT={variant}"]
    with locked(folder):
        status = Shell(folder, log).status(["env", *force, "make", f"-j{jobs}", "check"])
    return verdict(status, log.read_text(errors="replace"))


def run(layout: Layout, options: Namespace) -> int:
    table, passed = check(
        layout, TOOLCHAINS[options.toolchain], selection.names(options.suites, SUITES),
        selection.names(options.variants, VARIANTS), options.jobs)
    print(table, end="")
    return 0 if passed else 1
