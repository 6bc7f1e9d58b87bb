"""Compares the CPU time of building with mirage-cc and with clang."""

from collections.abc import Sequence

from bench import build, markdown
from bench.layout import Layout
from bench.recipes import Recipe
from bench.toolchains import TOOLCHAINS


def measure(layout: Layout, recipes: Sequence[Recipe], jobs: int, rebuild: bool) -> str:
    rows = []
    for recipe in recipes:
        clang, mirage = (build.ensure(layout, TOOLCHAINS[name], recipe, jobs, rebuild).make_seconds
                         for name in ("clang", "mirage"))
        rows.append([recipe.name, f"{clang:.1f}", f"{mirage:.1f}", markdown.ratio(mirage / clang)])
    return markdown.table(["package", "clang CPU s", "mirage-cc CPU s", "ratio"], rows)
