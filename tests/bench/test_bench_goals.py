"""The table of goals, and the peers that it is measured against."""

import sys
from pathlib import Path

import pytest

from bench import cli
from bench.core.base.process import Shell
from bench.core.judging import goals
from bench.core.judging.significance import overall_p
from bench.core.running import campaigns, optional_peers, results, timeline
from bench.core.running.results import Result

NOTHING = goals.Study([], 60)


def result(program: str, fuzzer: str, *curve: tuple[float, int]) -> Result:
    return Result(program, fuzzer, 1, seconds=10, runs=1, corpus=1, findings=0,
                  branches=curve[-1][1], seed_branches=1, curve=list(map(list, curve)))


def finals(program: str, **counts: int) -> list[Result]:
    return [result(program, fuzzer, (300, count)) for fuzzer, count in counts.items()]


def test_each_group_has_its_own_lead_and_the_worst_is_of_all() -> None:
    trials = [*finals("nm", mirage=800, afl=100), *finals("jhead", mirage=100, afl=200),
              *finals("pcre2", mirage=130, afl=50, libfuzzer=100),
              *finals("bison", mirage=104, honggfuzz=100)]
    judged = goals.judge(goals.Study(trials, 300), NOTHING, NOTHING)
    assert [(goal.measured, goal.is_met) for goal in judged[1:5]] == [
        ("1.30, on 1 program", False), ("1.04, on 1 program", False),
        ("0.50 on jhead, 1.04 on bison", False), ("", False)]
    assert judged[0].measured == "2.00, on 2 programs"


def test_a_gain_of_the_phantom_must_be_significant_too() -> None:
    def phantom_goal(trials: int) -> goals.Goal:
        found = [result("nm", fuzzer, (60, count + number)) for number in range(trials)
                 for fuzzer, count in ((goals.MIRAGE, 120), (goals.NO_PHANTOM, 100))]
        return goals.judge(NOTHING, NOTHING, goals.Study(found, 60))[5]

    assert [phantom_goal(trials).is_met for trials in (2, 5)] == [False, True]


def test_wins_and_losses_on_different_programs_cancel() -> None:
    win, loss = ([3, 4, 5], [0, 1, 2]), ([0, 1, 2], [3, 4, 5])
    assert overall_p([win, loss]) == 1
    assert overall_p([win, win]) < 0.05 < overall_p([win])


def test_a_program_on_which_mirage_never_catches_up_fails_the_goal() -> None:
    trials = [result("nm", "mirage", (0, 1), (20, 99), (180, 100), (3600, 500)),
              result("nm", "afl", (3600, 100))]
    goal = goals.judge(NOTHING, goals.Study(trials, 3600), NOTHING)[6]
    assert (goal.measured, goal.is_met) == ("within 180 s; on nm within 180 s", True)
    goal = goals.judge(NOTHING, goals.Study(trials + finals("jq", mirage=9, afl=10), 3600),
                       NOTHING)[6]
    assert (goal.measured, goal.is_met) == ("never; on jq never", False)
    assert goals.CATCH_UP_SECONDS in timeline.moments(3600)


def test_the_hour_counts_only_the_best_peer_of_the_short_trials(
        tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    for seconds, trials in ((300, finals("pcre2", mirage=9, afl=5, libfuzzer=6)),
                            (3600, finals("pcre2", mirage=30, afl=20, libfuzzer=10))):
        for each in trials:
            folder = results.trial_folder(tmp_path / "trials" / f"{seconds}s", each.program,
                                          each.fuzzer, 1)
            folder.mkdir(parents=True)
            results.save(folder, each, [])
    for flags, lead in (([], "3.00"), (["--every-peer"], "1.50")):
        assert cli.main(["goals", "--only-report", "--work", str(tmp_path), *flags]) == 0
        (row,) = (line for line in capsys.readouterr().out.splitlines()
                  if "over the best peer after 3600 s" in line)
        assert f"{lead}, on 1 program" in row


def test_a_missing_root_is_one_message(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    assert cli.main(["build", "-t", "sid-afl", "--work", str(tmp_path)]) == 2
    assert "peers/sid is missing" in capsys.readouterr().err


def test_libafl_is_named_or_found(tmp_path: Path) -> None:
    library = tmp_path.resolve() / "libFuzzer.a"
    assert optional_peers.find_libafl({"LIBRARY_PATH": str(tmp_path)}) is None
    assert optional_peers.find_libafl({"BENCH_LIBAFL": str(library)}) == library
    library.touch()
    assert optional_peers.find_libafl({"LIBRARY_PATH": f"/nowhere::{tmp_path}"}) == library


def test_libafl_gives_its_last_count_of_runs_and_its_entries(tmp_path: Path) -> None:
    script = ("import sys; print('corpus: 1, executions: 7,', 'corpus: 2, executions: 90,');"
              "[open(f'{sys.argv[-2]}/{name}', 'w') for name in ('entry', '.entry.metadata')]")
    (tmp_path / "seeds").mkdir()
    outcome = campaigns.run_libafl(campaigns.Campaign(
        Shell(tmp_path, tmp_path / "log"), [sys.executable, "-c", script], tmp_path / "seeds",
        tmp_path / "out", 600))
    assert (outcome.runs, [path.name for path in outcome.corpus]) == (90, ["entry"])
