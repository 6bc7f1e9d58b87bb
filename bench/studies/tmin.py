"""Compares `mirage tmin` with afl-tmin and libFuzzer, on the same crashes."""

import json
import random
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.core.base import markdown
from bench.core.base.files import scratch_folder
from bench.core.base.layout import BENCH, Layout
from bench.core.base.process import Argv, Shell, fresh_log
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS, environment, mirage_command
from bench.core.running import selection
from bench.studies.minimisers import ENV, TOOLS, Subject, kept_campaign, subject_of, timed

# libFuzzer minimises only harnesses' crashes, and the benchmark's libraries have none to be found.
PUZZLES = ("magic_widths", "keywords_loop", "switch_cases", "length_field", "records", "sum_crc")
PUZZLE_SEED_BYTES = 1000
PUZZLE_RUNS = 300000
# libFuzzer has no end of its own. Its help suggests this many attempts for each step.
LIBFUZZER_RUNS = 10000
# Their crashes are minimised with AddressSanitizer too, where every run needs a fork.
SANITIZED_PROGRAMS = ("jhead", "catdoc")
# The peers minimise no hangs in their usual mode.
LIMITED_KINDS = ("timeout", "out-of-memory", "disk-full")


def _puzzle(layout: Layout, shell: Shell, name: str) -> Subject:
    seeds = shell.cwd / f"{name}-seeds"
    seeds.mkdir()
    (seeds / "seed").write_bytes(random.Random(name).randbytes(PUZZLE_SEED_BYTES))
    for tool in TOOLS:
        shell.run([environment(layout, TOOLCHAINS[tool])["CC"], "-O2", "-g", "-fsanitize=fuzzer",
                   BENCH.parent / "tests" / "puzzles" / f"{name}.c", "-o", f"{name}-{tool}"])
    return Subject(name, seeds, {tool: [str(shell.cwd / f"{name}-{tool}")] for tool in TOOLS})


def _crashes(out: Path) -> Iterator[Path]:
    """The input with which each bug was first found."""
    for folder in sorted(out.glob("bugs/*")):
        facts = json.loads((folder / "bug.json").read_text())
        if facts["state"] == "open" and facts["kind"] not in LIMITED_KINDS:
            original = folder / "original"
            yield original if original.exists() else folder / "input"


def _tmin_command(layout: Layout, tool: str, target: Sequence[str], crash: Path,
                  result: Path) -> Argv:
    if tool == "libfuzzer":
        return [*target, "-minimize_crash=1", "-seed=1", f"-runs={LIBFUZZER_RUNS}",
                f"-exact_artifact_path={result}", crash]
    start: Argv = ["afl-tmin"] if tool == "afl" else [mirage_command(layout, "mirage"), "tmin"]
    return [*start, "-i", crash, "-o", result, "--", *target]


def _bug_of(layout: Layout, shell: Shell, subject: Subject, path: Path) -> str | None:
    argv: Argv = [mirage_command(layout, "mirage"), "repro", "--json", path, "--",
                  *subject.commands["mirage"]]
    with shell.start(argv, capture=True) as child:
        bug = json.loads(child.communicate()[0])["bug"]
    return str(bug["id"]) if bug else None


def _tmin_row(layout: Layout, shell: Shell, subject: Subject, bug: str, crash: Path) -> list[str]:
    sizes, times = [], []
    for tool in TOOLS:
        if tool not in subject.commands:
            sizes.append(markdown.MISSING)
            times.append(markdown.MISSING)
            continue
        result = shell.cwd / "result"
        result.unlink(missing_ok=True)
        seconds = timed(shell, _tmin_command(layout, tool, subject.commands[tool], crash, result))
        # libFuzzer writes nothing if it gains nothing.
        result = result if result.exists() else crash
        mark = "" if _bug_of(layout, shell, subject, result) == bug else " *"
        sizes.append(f"{result.stat().st_size:,}{mark}")
        times.append(f"{seconds * 1000:,.0f}")
    return [subject.name, f"{crash.stat().st_size:,}", *sizes, *times]


def _real_rows(layout: Layout, shell: Shell, program: Program,
               options: Namespace) -> Iterator[list[str]]:
    subjects = [subject_of(layout, program, options.jobs)]
    flags = ["--runs", str(options.runs)]
    if program.name in SANITIZED_PROGRAMS:
        subjects.append(subject_of(layout, program, options.jobs, sanitize=True))
        flags += ["--check", subjects[1].commands["mirage"][0]]
    out = kept_campaign(layout, shell, f"tmin-{program.name}", subjects[0], *flags)
    for crash in _crashes(out):
        for subject in subjects:
            if bug := _bug_of(layout, shell, subject, crash):
                yield _tmin_row(layout, shell, subject, bug, crash)


def _puzzle_rows(layout: Layout, shell: Shell, name: str) -> Iterator[list[str]]:
    subject = _puzzle(layout, shell, name)
    for crash in _crashes(kept_campaign(layout, shell, f"tmin-{name}", subject, "--runs",
                                        str(PUZZLE_RUNS), "--stop-on-bug")):
        if bug := _bug_of(layout, shell, subject, crash):
            yield _tmin_row(layout, shell, subject, bug, crash)


def run(layout: Layout, options: Namespace) -> int:
    rows: list[list[str]] = []
    core = selection.chosen_core(options.core)
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("tmin")), ENV, core)
        for program in selection.chosen_programs(options.programs):
            rows += _real_rows(layout, shell, program, options)
        for name in PUZZLES:
            rows += _puzzle_rows(layout, shell, name)
    print(markdown.table(["target", "bytes", "Mirage", "afl-tmin", "libFuzzer", "Mirage, CPU ms",
                          "afl-tmin, CPU ms", "libFuzzer, CPU ms"], rows))
    print("* no longer the same bug")
    return 0
