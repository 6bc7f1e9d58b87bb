"""Coverage over time, significance, and what only one fuzzer found."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.core.judging import plots, report, unique_finds
from bench.core.judging.significance import contrast
from bench.core.running import campaigns
from bench.core.running.results import Result
from bench.core.running.timeline import Timeline


def result(fuzzer: str, branches: int, program: str = "nm") -> Result:
    return Result(program, fuzzer, 1, seconds=10, runs=1000, corpus=5, findings=0,
                  branches=branches, seed_branches=1, curve=[[0, 1], [10, branches]])


def test_five_wins_of_five_are_significant() -> None:
    test = contrast([6, 7, 8, 9, 10], [1, 2, 3, 4, 5])
    # Two of the 252 ways to choose five of ten are as extreme.
    assert (test.u, test.p, test.a12) == (25, pytest.approx(2 / 252), 1)


def test_a_tie_counts_half_and_a_loss_shows() -> None:
    assert contrast([1, 2], [2, 3]).a12 == 0.125


def test_significance_is_against_the_best_peer() -> None:
    trials = [result(name, count) for name, counts in
              {"mirage": (5, 6), "afl": (1, 2), "libfuzzer": (7, 8)}.items() for count in counts]
    row = report.significance(trials).splitlines()[2]
    assert row.replace(" ", "") == "|nm|libfuzzer|0|0.333|0.00|"


def test_ablations_compare_pairs() -> None:
    table = report.ablations([result("mirage", 90), result("mirage-no-phantom", 100)])
    header, _, row = (line.split("|") for line in table.split("\n\n")[1].splitlines()[:3])
    cells = {name.strip(): value.strip() for name, value in zip(header, row)}
    assert (cells["mirage / no-phantom"], cells["paper / plain"]) == ("0.90", "-")


def test_the_timeline_keeps_an_entry_that_the_fuzzer_deletes(tmp_path: Path) -> None:
    corpus = tmp_path / "corpus"
    timeline = Timeline(corpus, tmp_path / "steps")
    timeline.note(1)
    (corpus / ".state").mkdir(parents=True)
    (corpus / "long").write_text("long")
    (corpus / "kept").write_text("kept")
    timeline.note(2)
    (corpus / "long").unlink()
    (corpus / "short").write_text("short")
    timeline.note(3)
    assert [(second, {path.read_text() for path in paths}) for second, paths in timeline.steps] == [
        (1, set()), (2, {"long", "kept"}), (3, {"short"})]


def test_the_band_is_least_median_and_most_of_the_trials_with_curves() -> None:
    trials = [*(result("afl", count) for count in (9, 2, 4)), replace(result("afl", 99), curve=[])]
    assert plots.band(trials) == [(0, 1, 1, 1), (10, 2, 4, 9)]


def test_the_plot_names_programs_and_fuzzers(tmp_path: Path) -> None:
    plots.draw([result("mirage", 5), result("afl", 3, "pcre2")], tmp_path / "plot.svg")
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()}
    assert {"nm", "pcre2", "mirage", "afl"} <= texts


def test_unique_is_what_no_other_has() -> None:
    assert unique_finds.unique({"a": {1, 2, 3}, "b": {2}, "c": {3, 4}}, "a") == {1}


def test_honggfuzz_runs() -> None:
    assert campaigns.honggfuzz_runs("Sz:4\nSummary iterations:9120 time:3 speed:3040\n") == 9120
