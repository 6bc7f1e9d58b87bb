"""Compares `mirage tmin` and `mirage cmin` with the peers' tools, on the same inputs."""

import json
import random
import resource
import shutil
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import build, coverage, markdown, selection
from bench.files import inputs_in, scratch_folder
from bench.layout import BENCH, Layout
from bench.process import Argv, Shell, fresh_log
from bench.programs import Program
from bench.toolchains import TOOLCHAINS, environment, mirage_command

# libFuzzer minimises only harnesses' crashes, and the benchmark's libraries have none to be found.
PUZZLES = ("magic_widths", "keywords_loop", "switch_cases", "length_field", "records", "sum_crc")
PUZZLE_SEED_BYTES = 1000
# libFuzzer has no end of its own. Its help suggests this many attempts for each step.
LIBFUZZER_RUNS = 10000
# The peers minimise no hangs in their usual mode.
LIMITED_KINDS = ("timeout", "out-of-memory", "disk-full")
AFL_ENV = {"AFL_QUIET": "1", "AFL_ALLOW_TMP": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}
TOOLS = ("mirage", "afl", "libfuzzer")


@dataclass(frozen=True)
class Subject:
    name: str
    seeds: Path
    # The target's command, by the tool that it was built for.
    commands: Mapping[str, Sequence[str]]


def timed(shell: Shell, argv: Argv) -> float:
    """Runs a command whatever its status, and returns its CPU seconds with its children's."""
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    shell.status(argv)
    return used() - before


def _subject(layout: Layout, program: Program, jobs: int) -> Subject:
    tools = [tool for tool in TOOLS if program.builds_with(TOOLCHAINS[tool])]
    for tool in tools:
        build.ensure(layout, TOOLCHAINS[tool], program.recipe, jobs)
    return Subject(program.name, program.seed_folder(layout),
                   {tool: program.argv(layout, tool) for tool in tools})


def _puzzle(layout: Layout, shell: Shell, name: str) -> Subject:
    seeds = shell.cwd / f"{name}-seeds"
    seeds.mkdir()
    (seeds / "seed").write_bytes(random.Random(name).randbytes(PUZZLE_SEED_BYTES))
    for tool in TOOLS:
        shell.run([environment(layout, TOOLCHAINS[tool])["CC"], "-O2", "-g", "-fsanitize=fuzzer",
                   BENCH.parent / "tests" / "puzzles" / f"{name}.c", "-o", f"{name}-{tool}"])
    return Subject(name, seeds, {tool: [str(shell.cwd / f"{name}-{tool}")] for tool in TOOLS})


def _fuzz(layout: Layout, shell: Shell, subject: Subject, runs: int, *flags: str) -> Path:
    out = shell.cwd / f"{subject.name}-out"
    shell.run([mirage_command(layout, "mirage"), "fuzz", "-j", "1", "--seed", "1", "--runs",
               str(runs), "-i", subject.seeds, "-o", out, *flags, "--", *subject.commands["mirage"]],
              ok=(0, 1))
    return out


def _crashes(out: Path) -> Iterator[tuple[str, Path]]:
    """Each bug's ID, and the input with which it was first found."""
    for folder in sorted(out.glob("bugs/*")):
        facts = json.loads((folder / "bug.json").read_text())
        if facts["state"] == "open" and facts["kind"] not in LIMITED_KINDS:
            original = folder / "original"
            yield folder.name, original if original.exists() else folder / "input"


def _tmin_command(layout: Layout, tool: str, target: Sequence[str], crash: Path, result: Path) -> Argv:
    if tool == "libfuzzer":
        return [*target, "-minimize_crash=1", "-seed=1", f"-runs={LIBFUZZER_RUNS}",
                f"-exact_artifact_path={result}", crash]
    start: Argv = ["afl-tmin"] if tool == "afl" else [mirage_command(layout, "mirage"), "tmin"]
    return [*start, "-i", crash, "-o", result, "--", *target]


def _bug_of(layout: Layout, shell: Shell, subject: Subject, path: Path) -> str | None:
    argv = [mirage_command(layout, "mirage"), "repro", "--json", path, "--", *subject.commands["mirage"]]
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


def measure_tmin(layout: Layout, options: Namespace) -> int:
    rows = []
    core = selection.chosen_cores(options.core)[0]
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("tmin")), AFL_ENV, core)
        real = [_subject(layout, program, options.jobs)
                for program in selection.chosen_programs(options.programs)]
        for subject in (*real, *(_puzzle(layout, shell, name) for name in PUZZLES)):
            out = _fuzz(layout, shell, subject, options.runs, *([] if subject in real else ["--stop-on-bug"]))
            rows += [_tmin_row(layout, shell, subject, *crash) for crash in _crashes(out)]
    print(markdown.table(["target", "bytes", "Mirage", "afl-tmin", "libFuzzer", "Mirage, CPU ms",
                          "afl-tmin, CPU ms", "libFuzzer, CPU ms"], rows))
    print("* no longer the same bug")
    return 0


def _cmin_row(layout: Layout, shell: Shell, program: Program, options: Namespace) -> list[str]:
    subject = _subject(layout, program, options.jobs)
    build.ensure(layout, TOOLCHAINS["cov"], program.recipe, options.jobs)
    corpus = _fuzz(layout, shell, subject, options.runs) / "corpus"
    starts: dict[str, Argv] = {"mirage": [mirage_command(layout, "mirage"), "cmin"], "afl": ["afl-cmin"]}
    folders, times = [corpus], []
    for tool, start in starts.items():
        kept = shell.cwd / tool
        shutil.rmtree(kept, ignore_errors=True)
        times.append(timed(shell, [*start, "-t", "1000", "-i", corpus, "-o", kept, "--", *subject.commands[tool]]))
        folders.append(kept)
    branches = [coverage.measure(layout, program, inputs_in(folder), shell.log, shell.core).branches
                for folder in folders]
    return [program.name, *(f"{len(inputs_in(folder)):,}" for folder in folders), f"{len(branches[0]):,}",
            *(f"{len(branches[0] - kept):,}" for kept in branches[1:]),
            *(f"{seconds:.2f}" for seconds in times)]


def measure_cmin(layout: Layout, options: Namespace) -> int:
    core = selection.chosen_cores(options.core)[0]
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("cmin")), AFL_ENV, core)
        rows = [_cmin_row(layout, shell, program, options)
                for program in selection.chosen_programs(options.programs)]
    print(markdown.table(["program", "files", "Mirage keeps", "afl-cmin keeps", "branch outcomes",
                          "Mirage loses", "afl-cmin loses", "Mirage, CPU s", "afl-cmin, CPU s"], rows))
    return 0
