"""The bug benchmark's arithmetic, and which trials it keeps and repeats."""

from dataclasses import replace
from pathlib import Path

from bench.core.base.layout import Layout
from bench.studies.bugs import agreement, contestants, faults, report, scores, study, trials
from bench.studies.bugs.faults import Fault, Verdict
from bench.studies.bugs.programs import PROGRAMS
from bench.studies.bugs.scores import Score


def fault(letter: str) -> Fault:
    """Capitals are memory errors, and the others are UBSan's."""
    return Fault("heap-buffer-overflow" if letter.isupper() else "shift", letter, letter.isupper())


def score(program: str, fuzzer: str, kept: str, reported: str = "", number: int = 1,
          seconds: float = 1) -> Score:
    return Score(program, fuzzer, number, {fault(letter): seconds for letter in kept},
                 {fault(letter): seconds for letter in reported}, 100)


def test_first_trials_choose_the_peer_that_is_repeated() -> None:
    found = [score("p", "mirage", "ABCDE"), score("p", "afl-asan", "AB", seconds=0.5),
             score("p", "afl-asan", "ABCD", number=2), score("p", "afl-sand", "ABc", seconds=9),
             score("p", "afl", "ABc"), score("p", "honggfuzz", "Abcd")]
    assert [name for name in contestants.NAMES if study.is_repeated("p", name, found)] == [
        "mirage", "baseline", "afl"]
    assert scores.best_peer(found, "p", faults.distinct) == "honggfuzz"


def test_ratios_divide_sums_of_medians_and_name_the_worst_program() -> None:
    found = [*(score("p", "mirage", kept, "AB", number)
               for number, kept in enumerate(("ABCDEFGHI", "AB", "ABCDEf"), 1)),
             score("p", "afl", "A", seconds=30), score("p", "baseline", "ABC", "A"),
             score("q", "mirage", "A"), score("q", "honggfuzz", "Ab", seconds=10)]
    assert list(report.goals(found, "mirage", faults.distinct).values()) == [
        "2.33 (7 / 3)", "1.73 on 2 programs", "0.50 (1 / 2) on q; fewer on 1 of 2",
        "0.67 (2 / 3)", "0.00 (0 / 2) on q; fewer on 1 of 2",
        "2.00 (2 / 1)", "6.00 (6 / 1)", "2.00 (6 / 3)", "20.00 on 2 faults"]
    assert report.goals(found, "mirage", scores.fatal)[
        "kept, over the best peer's kept"] == "3.00 (6 / 2)"


def test_a_fault_has_a_time_only_if_most_trials_found_it() -> None:
    found = [score("p", "afl", "AB", seconds=2), score("p", "afl", "A", seconds=8),
             score("p", "afl", "")]
    assert scores.median_times(found, scores.fatal) == {fault("A"): 8}
    assert scores.time_ratios([score("p", "mirage", "AB", seconds=0)], found, scores.fatal) == [80]


def test_the_speed_under_asan_leaves_out_harnesses() -> None:
    found = [replace(score(program, fuzzer, ""), runs_per_second=speed)
             for program, ours in (("p", 400), ("q", 1600), ("harness", 1))
             for fuzzer, speed in (("mirage-asan", ours), ("afl-asan", 100))]
    assert list(report.other_goals(found, ["p", "q"]).values()) == [
        "-", "-", "8.00 on 2 programs; least 4.00 on p"]


def test_the_report_says_who_alone_found_a_fault() -> None:
    text = report.render([score("p", "mirage", "AB"), score("p", "baseline", "A"),
                          score("p", "afl", "BCD"), score("p", "honggfuzz", "D")], 300, [])
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    assert {row[2]: row[-1] for row in rows if "heap-buffer-overflow" in row} == {
        "A": "Mirage", "B": "", "C": "afl", "D": "the peers"}


def test_a_fault_takes_its_first_time_and_the_seeds_faults_do_not_count() -> None:
    verdicts = {name: Verdict(frozenset(map(fault, name))) for name in ("sA", "sAb")}
    assert trials.first_times([("sAb", 7, False), ("sA", 3, True)], verdicts,
                              Verdict(frozenset({fault("s")}))) == {fault("A"): 3, fault("b"): 7}


def test_afl_gives_the_time_in_an_inputs_name() -> None:
    assert contestants.afl_seconds("id:000003,sig:06,src:000001,time:4250,execs:9,op:havoc") == 4.25


def test_afl_logs_compares_with_the_binary_that_it_fuzzes(tmp_path: Path) -> None:
    everyone = contestants.everyone(Layout(tmp_path, tmp_path, tmp_path), None, [])
    for name in ("afl", "afl-asan", "afl-sand"):
        assert "AFL_LLVM_CMPLOG" in everyone[name].toolchains[0].env
    assert [name for name in contestants.PEERS if not everyone[name].can_fuzz(PROGRAMS["cjson"])
            ] == ["afl-sand"]


def test_a_new_build_of_mirage_keeps_only_the_peers_trials(tmp_path: Path) -> None:
    layout = Layout(tmp_path, tmp_path / "bin", tmp_path)
    layout.mirage_bin.mkdir()
    (layout.mirage_bin / "mirage-cc").touch()

    def series(name: str, any_build: bool = False) -> trials.Series:
        return trials.series(PROGRAMS["cjson"], contestants.everyone(layout, None, [])[name], 300,
                             any_build)

    (layout.mirage_bin / "mirage").write_text("old")
    for name in ("mirage", "afl"):
        (series(name).folder / "1").mkdir(parents=True)
        (series(name).folder / "1" / trials.RECORD).touch()
    (layout.mirage_bin / "mirage").write_text("new")
    assert [series("mirage").finished(), series("afl").finished()] == [[], [1]]
    assert series("mirage", any_build=True).finished() == [1]


def test_agreement_tells_a_memory_error_from_another_failure_and_from_silence() -> None:
    kinds = ("heap-buffer-overflow", "stack-overflow", agreement.NOTHING, "invalid-free")
    text = agreement.render([agreement.Agreement(
        "p", {fault("A"): {Path(kind): kind for kind in kinds}}, 9, [])])
    assert "| all | 4 | 2 (50.0%) | 3 (75.0%) | 1 | 0 | 9 | 0 |" in " ".join(text.split())
    assert "2 of 4" in text


def test_a_bad_index_that_ubsan_sees_at_the_same_line_is_no_false_report():
    verdict = Verdict(frozenset({Fault("out-of-bounds-index", "a.c:17", False),
                                 Fault("invalid-shift-base", "a.c:30", False)}))
    assert [agreement.is_confirmed(place, verdict)
            for place in ("f at a.c:17", "f at a.c:30", "f at ba.c:17")] == [True, False, False]
