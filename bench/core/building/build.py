"""Builds one recipe with one toolchain, repeating only the steps that are out of date."""

import json
import shutil
import sys
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from bench.core.base.files import locked
from bench.core.base.layout import HARNESSES, Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import sources, toolchains
from bench.core.building.recipes import Recipe
from bench.core.building.toolchains import Toolchain

STAMP = "bench-stamp.json"
COMPILED_SUFFIXES = {".o", ".lo", ".a", ".la"}


@dataclass(frozen=True)
class Stamp:
    """What a finished build was made from, and the CPU seconds of its make step."""

    configured: str
    compiled: str
    make_seconds: float


def ensure(layout: Layout, toolchain: Toolchain, recipe: Recipe, jobs: int = 1,
           rebuild: bool = False) -> Stamp:
    """Brings the build up to date. After a change of compiler, configure's answers are kept."""
    folder = layout.build(toolchain.name, recipe.name)
    env = toolchains.environment(layout, toolchain)
    configured = hash_of(env, recipe.configure.split())
    compiled = hash_of(recipe.make.split(), recipe.harness.split(),
                       toolchains.digest(HARNESSES / name for name in recipe.own_files),
                       toolchains.compiler_digest(layout, toolchain))
    with locked(folder):
        old = None if rebuild else _read_stamp(folder)
        if old and (old.configured, old.compiled) == (configured, compiled):
            return old

        print(f"building {recipe.name} with {toolchain.name}", file=sys.stderr, flush=True)
        env |= {"HARNESSES": str(HARNESSES), "MAKEFLAGS": f"-j{jobs}"}
        if recipe.package:
            env["SRC"] = str(sources.fetch(layout, recipe.package))
        shell = Shell(folder, fresh_log(layout.log(f"build-{toolchain.name}-{recipe.name}")), env,
                      wrapper=toolchain.command_start(layout))
        if old and old.configured == configured:
            _remove_compiled(folder)
        else:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            shell.script(recipe.configure)
        stamp = Stamp(configured, compiled, shell.script(recipe.make))
        if recipe.harness:
            shell.script(f"{toolchain.build_engine}\n{recipe.harness}")
        (folder / STAMP).write_text(json.dumps(asdict(stamp)))
        return stamp


def hash_of(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def _read_stamp(folder: Path) -> Stamp | None:
    try:
        return Stamp(**json.loads((folder / STAMP).read_text()))
    except (FileNotFoundError, ValueError):
        return None


def _remove_compiled(folder: Path) -> None:
    (folder / STAMP).unlink()
    for path in folder.rglob("*"):
        if path.suffix in COMPILED_SUFFIXES and not path.is_dir():
            path.unlink()
