"""Compares the CPU time of building with mirage-cc and with clang."""

from argparse import Namespace
from collections.abc import Sequence

from bench.core.base import markdown
from bench.core.base.layout import Layout
from bench.core.building import build
from bench.core.building.programs import recipes_of
from bench.core.building.recipes import Recipe
from bench.core.building.toolchains import TOOLCHAINS
from bench.core.running import selection


def measure(layout: Layout, recipes: Sequence[Recipe], jobs: int, rebuild: bool) -> str:
    rows = []
    for recipe in recipes:
        clang, mirage = (build.ensure(layout, TOOLCHAINS[name], recipe, jobs, rebuild).make_seconds
                         for name in ("clang", "mirage"))
        rows.append([recipe.name, f"{clang:.1f}", f"{mirage:.1f}", markdown.ratio(mirage / clang)])
    return markdown.table(["package", "clang CPU s", "mirage-cc CPU s", "ratio"], rows)


def run(layout: Layout, options: Namespace) -> int:
    recipes = recipes_of(selection.chosen_programs(options.programs))
    print(measure(layout, recipes, options.jobs, options.rebuild), end="")
    return 0
