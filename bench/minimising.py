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
from bench.checking import sanitized
from bench.files import inputs_in, scratch_folder, staged
from bench.layout import BENCH, Layout
from bench.process import Argv, Shell, fresh_log
from bench.programs import Program
from bench.toolchains import TOOLCHAINS, environment, mirage_command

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
ENV = {"AFL_QUIET": "1", "AFL_ALLOW_TMP": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
       "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1:symbolize=0:allocator_may_return_null=1"}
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


def _subject(layout: Layout, program: Program, jobs: int, sanitize: bool = False) -> Subject:
    commands = {}
    for tool in TOOLS:
        toolchain = sanitized(TOOLCHAINS[tool]) if sanitize else TOOLCHAINS[tool]
        if program.builds_with(toolchain):
            build.ensure(layout, toolchain, program.recipe, jobs)
            commands[tool] = program.argv(layout, toolchain.name)
    return Subject(program.name + ("-asan" if sanitize else ""), program.seed_folder(layout),
                   commands)


def _puzzle(layout: Layout, shell: Shell, name: str) -> Subject:
    seeds = shell.cwd / f"{name}-seeds"
    seeds.mkdir()
    (seeds / "seed").write_bytes(random.Random(name).randbytes(PUZZLE_SEED_BYTES))
    for tool in TOOLS:
        shell.run([environment(layout, TOOLCHAINS[tool])["CC"], "-O2", "-g", "-fsanitize=fuzzer",
                   BENCH.parent / "tests" / "puzzles" / f"{name}.c", "-o", f"{name}-{tool}"])
    return Subject(name, seeds, {tool: [str(shell.cwd / f"{name}-{tool}")] for tool in TOOLS})


def _campaign(layout: Layout, shell: Shell, name: str, subject: Subject, *flags: str) -> Path:
    """An output folder, which is kept so that later measurements have the same inputs."""
    out = layout.work / "campaigns" / name
    if not out.exists():
        with staged(out) as staging:
            shell.run([mirage_command(layout, "mirage"), "fuzz", "-j", "1", "--seed", "1", "-i",
                       subject.seeds, "-o", staging, *flags, "--", *subject.commands["mirage"]],
                      ok=(0, 1))
    return out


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
    subjects = [_subject(layout, program, options.jobs)]
    flags = ["--runs", str(options.runs)]
    if program.name in SANITIZED_PROGRAMS:
        subjects.append(_subject(layout, program, options.jobs, sanitize=True))
        flags += ["--check", subjects[1].commands["mirage"][0]]
    for crash in _crashes(_campaign(layout, shell, f"tmin-{program.name}", subjects[0], *flags)):
        for subject in subjects:
            if bug := _bug_of(layout, shell, subject, crash):
                yield _tmin_row(layout, shell, subject, bug, crash)


def _puzzle_rows(layout: Layout, shell: Shell, name: str) -> Iterator[list[str]]:
    subject = _puzzle(layout, shell, name)
    for crash in _crashes(_campaign(layout, shell, f"tmin-{name}", subject, "--runs",
                                    str(PUZZLE_RUNS), "--stop-on-bug")):
        if bug := _bug_of(layout, shell, subject, crash):
            yield _tmin_row(layout, shell, subject, bug, crash)


def measure_tmin(layout: Layout, options: Namespace) -> int:
    rows: list[list[str]] = []
    core = selection.chosen_cores(options.core)[0]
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


def _cmin_row(layout: Layout, shell: Shell, program: Program, options: Namespace) -> list[str]:
    subject = _subject(layout, program, options.jobs)
    build.ensure(layout, TOOLCHAINS["cov"], program.recipe, options.jobs)
    out = _campaign(layout, shell, f"cmin-{program.name}", subject, "--runs", str(options.runs))
    # afl-cmin links files if it can, and takes any path that starts with /dev/ for a device.
    corpus = shutil.copytree(out / "corpus", shell.cwd / program.name)
    starts: dict[str, Argv] = {"mirage": [mirage_command(layout, "mirage"), "cmin"],
                               "afl": ["afl-cmin"]}
    folders, times = [corpus], []
    for tool, start in starts.items():
        kept = shell.cwd / tool
        shutil.rmtree(kept, ignore_errors=True)
        times.append(timed(shell, [*start, "-t", "1000", "-i", corpus, "-o", tool, "--",
                                   *subject.commands[tool]]))
        if not inputs_in(kept):
            raise shell.failure(start, "kept nothing")
        folders.append(kept)
    branches = [coverage.measure(layout, program, inputs_in(folder), shell.log, shell.core).branches
                for folder in folders]
    return [program.name, *(f"{len(inputs_in(folder)):,}" for folder in folders),
            f"{len(branches[0]):,}",
            *(f"{len(branches[0] - kept):,}" for kept in branches[1:]),
            *(f"{seconds:.2f}" for seconds in times)]


def measure_cmin(layout: Layout, options: Namespace) -> int:
    core = selection.chosen_cores(options.core)[0]
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("cmin")), ENV, core)
        rows = [_cmin_row(layout, shell, program, options)
                for program in selection.chosen_programs(options.programs)]
    print(markdown.table(["program", "files", "Mirage keeps", "afl-cmin keeps", "branch outcomes",
                          "Mirage loses", "afl-cmin loses", "Mirage, CPU s", "afl-cmin, CPU s"],
                         rows))
    return 0
