"""Failures that one input in a fresh process does not show."""
import shutil

import pytest
from e2e.support.verdicts import (ASAN, HARNESS, TARGETS, by_hand, only_bug, plain_build, replay,
                                  states)

JOURNAL = (TARGETS / "journal.c", HARNESS, ASAN)


@pytest.fixture
def journal_bug(fuzz, compile_target, tmp_path):
    shutil.copy(compile_target(*JOURNAL), tmp_path / "journal")
    seeds = [b"a", b"C", b"b", b"W", b"c"]
    return only_bug(fuzz("--runs", 5000, "--stop-on-bug", "--", "./journal", seeds=seeds))


def test_a_crash_is_kept_with_the_fewest_earlier_inputs_that_it_needs(journal_bug, tmp_path):
    assert "heap-use-after-free" in (journal_bug / "report.txt").read_text()
    earlier = sorted(journal_bug.glob("sequence/*"))
    assert [path.read_bytes()[:1] for path in earlier] == [b"C"]
    plain = plain_build(tmp_path, "journal.c", HARNESS, ASAN)
    assert not replay(plain, journal_bug / "input").failed
    assert "heap-use-after-free" in replay(plain, *earlier, journal_bug / "input").errors


def test_a_sequence_is_replayed_until_its_bug_is_fixed(journal_bug, fuzz, compile_target, mirage,
                                                       tmp_path):
    assert by_hand(mirage, "repro", journal_bug.name, folder=tmp_path).code == 1
    again = fuzz("--runs", 0, "--", "./journal")
    assert (again.code, states(again)) == (1, {journal_bug.name: "open"}), again.output

    shutil.copy(compile_target(*JOURNAL, "-DFIXED"), tmp_path / "journal")
    assert by_hand(mirage, "repro", journal_bug.name, folder=tmp_path).code == 0
    fixed = fuzz("--runs", 0, "--", "./journal")
    assert (fixed.code, states(fixed)) == (0, {journal_bug.name: "gone"}), fixed.output


@pytest.mark.parametrize("shape", [(), (HARNESS, "-DHARNESS")], ids=["main", "harness"])
@pytest.mark.parametrize("seeds, runs", [([b"fine", b"Once"], 0), ([b"fine"], 5000)],
                         ids=["seed", "mutant"])
def test_a_crash_that_cannot_be_repeated_keeps_its_input_and_report(fuzz, compile_target, tmp_path,
                                                                    shape, seeds, runs):
    count = tmp_path / "count"
    count.touch()
    campaign = fuzz("--runs", runs, "--stop-on-bug", "--allow-write", count, "--",
                    compile_target(TARGETS / "fails_once.c", ASAN, *shape), seeds=seeds,
                    env={"COUNT_FILE": str(count)})
    assert count.read_text(), "the crash never happened"
    bug = only_bug(campaign)
    assert (bug / "input").read_bytes().startswith(b"O")
    report = (bug / "report.txt").read_text()
    assert "AddressSanitizer: heap-buffer-overflow" in report and "WRITE of size 1" in report


def test_a_hang_that_cannot_be_repeated_keeps_its_input(fuzz, compile_target, tmp_path):
    (tmp_path / "once").mkdir()
    (tmp_path / "once/file").touch()
    source = tmp_path / "once.c"
    source.write_text("#include <stdio.h>\n#include <unistd.h>\n"
                      "int main(int count, char **words) {\n"
                      " if (getchar() == '!' && remove(words[1]) == 0) pause();\n}\n")
    seeds = [b"%d" % number for number in range(30)] + [b"! no trial run takes this"]
    bug = only_bug(fuzz("--runs", 0, "--timeout", 1000, "--allow-write", "once", "--",
                        compile_target(source), tmp_path / "once/file", seeds=seeds))
    assert bug.name.startswith("timeout-") and (bug / "input").read_bytes() == seeds[-1]
