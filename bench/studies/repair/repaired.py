"""A build by one of AFL++'s compilers, with its two repaired forms."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.core.base.files import inputs_in, locked, scratch_folder, staged
from bench.core.base.layout import Layout
from bench.core.base.process import Argv, Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import TOOLCHAINS, mirage_command
from bench.core.running.campaigns import AFL_ENVIRONMENT
from bench.core.running.trial import keep

KINDS = ("afl-gcc", "afl-classic", "afl-pcguard", "afl-lto")
MODES: dict[str, list[str]] = {"full": [], "minimal": ["--minimal"]}
CORPUS_KIND = "afl-classic"
CORPUS_RUNS = 4000


@dataclass(frozen=True)
class Repair:
    binary: Path
    # What `mirage repair --json` printed.
    facts: dict[str, Any]
    cpu_seconds: float
    # Never less than the benchmark itself holds, since a child inherits that mark.
    megabytes: float


@dataclass(frozen=True)
class Subject:
    layout: Layout
    program: Program
    kind: str
    # Its folder is a scratch folder.
    shell: Shell
    original: Path
    repairs: dict[str, Repair]

    @property
    def binaries(self) -> dict[str, Path]:
        return {"original": self.original,
                **{mode: repair.binary for mode, repair in self.repairs.items()}}

    @property
    def is_fuzzable(self) -> bool:
        """afl-gcc's fork server starts at the first probe, when a harness has read its file."""
        return not (self.program.is_harness and self.kind == "afl-gcc")

    def arguments(self, fuzzed: bool) -> list[str]:
        """A harness takes a file, unless afl-fuzz runs it in persistent mode."""
        takes_file = self.program.is_harness and not fuzzed
        return self.program.argv(self.layout, self.kind)[1:] + ["@@"] * takes_file

    def afl_fuzz(self, binary: Path, out: Path, flags: list[str],
                 env: tuple[str, ...] = ()) -> list[str | Path]:
        seeds = shutil.copytree(self.program.seed_folder(self.layout), out / "seeds")
        return ["env", *AFL_ENVIRONMENT, *env, "afl-fuzz", "-i", seeds, "-o", out, "-t", "3000",
                *flags, "--", binary, *self.arguments(fuzzed=True)]

    def corpus(self, limit: int) -> list[Path]:
        """An even sample of the program's corpus, which AFL++ makes unless one is there."""
        folder = self.layout.fixed_corpus(f"{self.program.name}-repair")
        with locked(folder):
            if not folder.exists():
                out = self.shell.cwd / "corpus"
                build.ensure(self.layout, TOOLCHAINS[CORPUS_KIND], self.program.recipe)
                binary = Path(self.program.argv(self.layout, CORPUS_KIND)[0])
                flags = ["-s", "1", "-E", str(CORPUS_RUNS)]
                self.shell.run(self.afl_fuzz(binary, out, flags))
                with staged(folder) as staging:
                    keep(inputs_in(out / "default" / "queue"), staging)
        inputs = inputs_in(folder)
        count = min(limit, len(inputs))
        return [inputs[index * len(inputs) // count] for index in range(count)]


def repair(layout: Layout, shell: Shell, binary: Path, output: Path, mode: str) -> Repair | None:
    """Returns None for a file that cannot be repaired, such as one without probes."""
    argv: Argv = [mirage_command(layout, "mirage"), "repair", binary, "-o", output, "--json"]
    with shell.start([*argv, *MODES[mode]], capture=True) as child:
        assert child.stdout
        text = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 2):
        raise shell.failure(argv, f"ended with status {child.returncode}")
    if child.returncode:
        return None
    return Repair(output, json.loads(text), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextmanager
def prepared(layout: Layout, program: Program, kind: str, core: int) -> Iterator[Subject]:
    build.ensure(layout, TOOLCHAINS[kind], program.recipe)
    built = Path(program.argv(layout, kind)[0])
    with scratch_folder(layout.scratch) as scratch:
        shell = Shell(scratch, fresh_log(layout.log(f"repair-{kind}-{program.name}")), core=core)
        # All three lie on one file system, since that decides what a page fault costs.
        original = Path(shutil.copy(built, scratch / "original"))
        repairs = {}
        for mode in MODES:
            result = repair(layout, shell, original, scratch / mode, mode)
            if not result:
                raise shell.failure(["mirage"], f"could not repair {built}")
            repairs[mode] = result
        yield Subject(layout, program, kind, shell, original, repairs)
