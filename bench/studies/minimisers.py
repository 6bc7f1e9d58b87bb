"""What the studies of `tmin` and `cmin` share: builds for each tool, and kept campaigns."""

import resource
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.core.base.files import staged
from bench.core.base.layout import Layout
from bench.core.base.process import Argv, Shell
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS, mirage_command, sanitized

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


def subject_of(layout: Layout, program: Program, jobs: int, sanitize: bool = False) -> Subject:
    commands = {}
    for tool in TOOLS:
        toolchain = sanitized(TOOLCHAINS[tool]) if sanitize else TOOLCHAINS[tool]
        if program.builds_with(toolchain):
            build.ensure(layout, toolchain, program.recipe, jobs)
            commands[tool] = program.argv(layout, toolchain.name)
    return Subject(program.name + ("-asan" if sanitize else ""), program.seed_folder(layout),
                   commands)


def kept_campaign(layout: Layout, shell: Shell, name: str, subject: Subject, *flags: str) -> Path:
    """An output folder, which is kept so that later measurements have the same inputs."""
    out = layout.work / "campaigns" / name
    if not out.exists():
        with staged(out) as staging:
            shell.run([mirage_command(layout, "mirage"), "fuzz", "-j", "1", "--seed", "1", "-i",
                       subject.seeds, "-o", staging, *flags, "--", *subject.commands["mirage"]],
                      ok=(0, 1))
    return out
