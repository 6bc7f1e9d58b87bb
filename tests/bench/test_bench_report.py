"""Results: how they are kept, compared and printed."""

from dataclasses import replace
from pathlib import Path

import pytest

from bench.core.base.files import staged
from bench.core.judging import report
from bench.core.running import results
from bench.core.running.lcov import Branch
from bench.core.running.results import Result
from bench.studies import gaps


def result(program: str, fuzzer: str, branches: int, number: int = 1) -> Result:
    return Result(program, fuzzer, number, seconds=10, runs=1000, corpus=5, findings=0,
                  branches=branches, seed_branches=1)


def cells(table: str) -> dict[str, list[str]]:
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    return {row[0]: row[1:] for row in rows if row}


def test_the_best_peer_is_chosen_by_median_and_is_never_mirage() -> None:
    samples = {"mirage": [150], "mirage-plain": [900], "afl": [10, 20, 500], "libfuzzer": [100]}
    assert report.against_best_peer(samples, "mirage") == 1.5


def test_there_is_no_ratio_without_both_sides() -> None:
    assert report.against_best_peer({"mirage": [1]}, "mirage") is None
    assert report.against_best_peer({"afl": [1]}, "mirage") is None


def test_a_total_loss_is_not_left_out_of_the_mean() -> None:
    assert report.mean_ratio([4.0, 0.0]) == 0
    assert report.mean_ratio([4.0, None, 1.0]) == pytest.approx(2)


def test_comparison_has_medians_ranges_ratios_and_means() -> None:
    trials = [result("jhead", "mirage", count) for count in (300, 1500, 400)]
    trials += [result("jhead", "afl", 100), result("pcre2", "mirage", 50),
               result("pcre2", "afl", 25), result("pcre2", "libfuzzer", 50)]
    table = cells(report.comparison(trials, lambda each: each.branches))
    assert table["program"] == ["mirage", "afl", "libfuzzer", "mirage / best peer"]
    assert table["jhead"] == ["400 (300-1,500)", "100", "-", "4.00"]
    means = [table[f"geometric mean, {group}"][-1] for group in ("commands", "harnesses", "all")]
    assert means == ["4.00", "1.00", "2.00"]


def test_stages_show_share_of_time_and_finds() -> None:
    status = {"stages": {"havoc": {"runs": 9, "seconds": 7.5, "finds": 12},
                         "phantom": {"runs": 0, "seconds": 0, "finds": 0}}}
    trials = [replace(result("nm", "mirage", 1), status=status), result("nm", "afl", 1)]
    assert cells(report.stages(trials))["nm"] == ["mirage", "75%, 12", "-", "0%"]


def test_report_tells_when_builds_of_mirage_are_mixed() -> None:
    old, new = (replace(result("nm", "mirage", 1), version=version) for version in "ab")
    assert "mix 2 builds" in report.render([old, new])
    assert "mix" not in report.render([new, new, result("nm", "afl", 1)])


def test_results_are_saved_loaded_and_discarded(tmp_path: Path) -> None:
    branches = {Branch("a.c", "f", 3, 1)}
    ours, theirs = result("nm", "mirage", 1), result("nm", "afl", 1)
    for each in (ours, theirs):
        with staged(results.trial_folder(tmp_path, "nm", each.fuzzer, 1)) as folder:
            results.save(folder, each, branches)
            assert each not in results.load(tmp_path)
    assert results.load(tmp_path) == [theirs, ours]
    assert results.load_branches(tmp_path, ours) == branches
    results.discard(tmp_path, [ours])
    assert results.load(tmp_path) == [theirs]


def test_an_interrupted_trial_leaves_nothing(tmp_path: Path) -> None:
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "1") as folder:
        results.save(folder, result("nm", "afl", 1), [])
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_gaps_are_grouped_by_function_largest_first() -> None:
    shared, lucky = Branch("a.c", "f", 1, 0), Branch("a.c", "f", 2, 0)
    deep = {Branch("b.c", "g", 7, 0), Branch("b.c", "g", 9, 1)}
    peer, ours = [{shared, lucky, *deep}, {shared, *deep}], [set[Branch](), {shared}]
    assert gaps.missed(peer, ours, min_trials=2) == deep
    rows = list(cells(gaps.render(gaps.missed(peer, ours), ours, limit=5)).items())[2:]
    assert rows == [("2", ["b.c", "g", "no", "7 9"]), ("1", ["a.c", "f", "yes", "2"])]
