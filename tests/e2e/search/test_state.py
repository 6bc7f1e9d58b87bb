"""The state stage gets through mazes and protocols, with annotations and without."""
import os
import subprocess

import pytest
from e2e.support.paths import TESTS

LETTERS = b"A" * 64
ANNOTATED = TESTS / "targets/state/annotated.c"
HARNESS = "-fsanitize=fuzzer"
# The budget is over ten times what most seeds need. These stages only use up runs.
RUNS = 8_000_000
FOCUSED = ("--without", "climb,chains,hazards,inflate,phrases")


def aborted(campaign):
    return [bug.name.split("-")[0] for bug in campaign.bugs] == ["abort"]


@pytest.mark.parametrize("name, level", [
    ("maze", "-O0"), ("maze", "-O2"), ("protocol", "-O2"), ("sorted", "-O2"), ("brackets", "-O0"),
    ("counts", "-O2"), ("towers", "-O2"), ("handlers", "-O2"), ("dungeon", "-O2")])
def test_a_puzzle_of_state_is_solved(compile_target, fuzz, name, level):
    target = compile_target(f"tests/puzzles/state_{name}.c", level, HARNESS)
    campaign = fuzz("--runs", RUNS, "--stop-on-bug", *FOCUSED, "--", target, seeds=[LETTERS])
    assert aborted(campaign), campaign.output
    assert len(campaign.corpus) < 200


def test_a_maze_needs_the_stage(compile_target, fuzz):
    target = compile_target("tests/puzzles/state_maze.c", "-O2", HARNESS)
    campaign = fuzz("--runs", 300_000, "--without", "state", "--", target, seeds=[LETTERS])
    assert campaign.code == 0 and campaign.status["stages"]["state"]["runs"] == 0


def compile_annotated(build_dir, *arguments):
    subprocess.run([build_dir / "bin/mirage-cc", "-Wall", "-Wextra", "-pedantic", "-Werror",
                    *arguments], env={**os.environ, "AFL_LLVM_IJON": "1"}, check=True)


@pytest.fixture(scope="module")
def annotated(build_dir, tmp_path_factory):
    binary = tmp_path_factory.mktemp("annotated") / "annotated"
    compile_annotated(build_dir, "-O2", "-g", HARNESS, ANNOTATED, "-o", binary)
    return binary


@pytest.mark.parametrize("macro", "abcdefghijklmnop")
def test_each_macro_guides_the_search(fuzz, annotated, macro):
    campaign = fuzz("--runs", RUNS, "--stop-on-bug", "--", annotated, seeds=[LETTERS],
                    env={"MACRO": macro})
    assert aborted(campaign), campaign.output


def test_the_word_is_not_found_without_a_macro(fuzz, annotated):
    assert fuzz("--runs", 300_000, "--", annotated, seeds=[LETTERS], env={"MACRO": "-"}).code == 0


@pytest.mark.parametrize("flags", [["-std=gnu89", "-Wno-pedantic"], ["-xc++", "-std=c++17"]],
                         ids=str)
def test_the_macros_link_into_a_library_in_any_language(build_dir, tmp_path, flags):
    compile_annotated(build_dir, *flags, "-shared", "-fPIC", "-Wl,-z,defs", ANNOTATED, "-o",
                      tmp_path / "library.so")
    assert (tmp_path / "library.so").exists()


def test_extra_counters_are_cleared_and_guide_the_search(compile_target, fuzz):
    target = compile_target("tests/targets/state/extra_counters.c", HARNESS)
    campaign = fuzz("--runs", RUNS, "--stop-on-bug", "--", target, seeds=[LETTERS])
    assert aborted(campaign), campaign.output
