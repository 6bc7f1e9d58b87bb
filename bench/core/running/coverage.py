"""Measures a corpus by replaying it through the llvm-cov build."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.core.base.files import locked, scratch_folder, staged
from bench.core.base.layout import BENCH, SUPPORT, Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building.programs import Program
from bench.core.building.toolchains import digest
from bench.core.running import lcov
from bench.core.running.lcov import Branch

FORK_MAIN = SUPPORT / "fork_main.c"


@dataclass(frozen=True)
class Coverage:
    branches: set[Branch]
    # Inputs that crashed or hung. What they reached until then counts.
    failed_inputs: int
    lines: int
    # llvm-cov's export, in lcov's format.
    tracefile: str


def measure(layout: Layout, program: Program, inputs: Sequence[Path], log: Path,
            core: int | None = None) -> Coverage:
    argv = program.argv(layout, "cov") + (["@@"] if program.is_harness else [])
    with scratch_folder(layout.scratch) as folder:
        (folder / "list").write_text("".join(f"{path}\n" for path in inputs))
        (folder / "cwd").mkdir()
        shell = Shell(folder / "cwd", log, core=core)
        failed = shell.output([
            "env", f"LD_PRELOAD={_fork_main_library(layout)}", f"BENCH_LIST={folder}/list",
            f"BENCH_INPUT={folder}/input", f"LLVM_PROFILE_FILE={folder}/%craw",
            *(word.replace("@@", f"{folder}/input") for word in argv)])
        shell.run(["llvm-profdata-19", "merge", "--sparse", "--num-threads=1", folder / "raw",
                   "-o", folder / "profile"])
        export = shell.output(["llvm-cov-19", "export", "--format=lcov", "--num-threads=1",
                               f"--instr-profile={folder}/profile", argv[0]])
        branches = _demangled(shell, lcov.covered_branches(export, _roots(layout, program)))
    return Coverage(branches, int(failed), lcov.covered_lines(export), export)


def _demangled(shell: Shell, branches: set[Branch]) -> set[Branch]:
    mangled = sorted({branch.function for branch in branches if branch.function.startswith("_Z")})
    if not mangled:
        return branches
    readable = shell.output(["llvm-cxxfilt-19", "--no-params", *mangled]).splitlines()
    names = dict(zip(mangled, readable, strict=True))
    return {branch._replace(function=names.get(branch.function, branch.function))
            for branch in branches}


def _roots(layout: Layout, program: Program) -> list[str]:
    package = program.recipe.package
    source = [layout.source(package)] if package else []
    return [str(root) for root in (*source, layout.build("cov", program.recipe.name), BENCH)]


def _fork_main_library(layout: Layout) -> Path:
    folder = layout.build("cov", f"fork-main-{digest([FORK_MAIN])}")
    with locked(folder):
        if not folder.exists():
            with staged(folder) as staging:
                Shell(staging, fresh_log(layout.log("build-fork-main"))).run(
                    ["clang-19", "-O2", "-shared", "-fPIC", FORK_MAIN, "-o", "fork_main.so"])
    return folder / "fork_main.so"
