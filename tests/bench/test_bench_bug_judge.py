"""The bug benchmark's judge: which faults it reads from the sanitizers' reports."""

from pathlib import Path

import pytest

from bench.core.base.layout import Layout
from bench.core.building import seeds
from bench.core.building.programs import Program
from bench.core.building.recipes import Recipe
from bench.studies.bugs import agreement, faults, judge
from bench.studies.bugs.faults import Fault, Verdict

SOURCE = r"""#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char *volatile block;
volatile int number = 2147483647;
static void leave(int signal) { _Exit(signal); }
static void recurse(void) { if (number) recurse(); number = 0; } // recursion
int main(int argc, char **argv) {
    signal(SIGSEGV, leave);
    block = malloc(4);
    FILE *file = fopen(argv[1], "r");
    for (int letter; (letter = getc(file)) != EOF;) {
        if (letter == 'u') number += argc; // sum
        if (letter == 'm') memset(block, 0, 3 + argc); // memset
        if (letter == 'f') free(block); // free
        if (letter == 'n') number = *(int *)(long)(argc - 2); // null
        if (letter == 'h') block = malloc(3UL << 30);
        if (letter == 'r') recurse();
        if (letter == 'k') raise(SIGXCPU);
        assert(letter != 'a'); // assert
    }
}
"""
PROGRAM = Program("letters", Recipe("letters", None, make=f"cat >letters.c <<'END'\n{SOURCE}END\n"
                                    "$CC $CFLAGS -o letters letters.c"),
                  seeds.literal(b""), "letters @@")


def fault(kind: str, comment: str, fatal: bool = True) -> Fault:
    line = SOURCE[:SOURCE.index(f"// {comment}\n")].count("\n") + 1
    return Fault(kind, f"letters.c:{line}", fatal)


SUM = fault("signed-integer-overflow", "sum", False)
NULL = {fault("null-pointer-use", "null", False), fault("SEGV", "null")}
EXPECTED = {
    "": Verdict(frozenset()),
    "u": Verdict(frozenset({SUM})),
    "um": Verdict(frozenset({SUM, fault("heap-buffer-overflow", "memset")})),
    "ff": Verdict(frozenset({fault("double-free", "free")})),
    "n": Verdict(frozenset(NULL)),
    "a": Verdict(frozenset({fault("ABRT", "assert")})),
    "r": Verdict(frozenset({fault("stack-overflow", "recursion")})),
    "h": Verdict(frozenset(), limited=True),
    "uk": Verdict(frozenset({SUM}), limited=True),
}


def test_real_reports_are_read_once_and_a_damaged_cache_is_mended(
        tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    layout = Layout(tmp_path / "work", tmp_path, tmp_path)
    expected = {}
    for text, verdict in EXPECTED.items():
        (tmp_path / "input").write_text(text)
        expected[judge.store(layout, PROGRAM, tmp_path / "input")] = verdict
    assert judge.verdicts(layout, PROGRAM, expected) == expected

    saved, = layout.work.glob("bugs/verdicts/*.jsonl")
    saved.write_text(saved.read_text()[:-5])
    assert judge.verdicts(layout, PROGRAM, expected) == expected

    monkeypatch.delattr(judge, "_replay")
    assert judge.verdicts(layout, PROGRAM, expected) == expected


def read(kind: str, stack: str) -> Fault | None:
    """Each letter of the stack is a frame, and the capitals are the program's own."""
    frames = "".join(f"frame {letter} 0x1\n" for letter in stack)
    log = (f"==1==ERROR: AddressSanitizer: {kind}\n{frames}\nallocated here:\nframe Z 0x1\n\n"
           f"SUMMARY: AddressSanitizer: {kind}\n")
    return faults.verdict(log, False, lambda module, _: [module] * module.isupper()).fatal


def test_the_place_is_the_first_own_frame_of_the_access_and_never_of_the_allocation() -> None:
    assert read("SEGV", "abCD") == Fault("SEGV", "C", True)
    assert read("SEGV", "ab") == Fault("SEGV", faults.UNKNOWN_PLACE, True)


def test_a_recursion_has_one_place_wherever_it_ends() -> None:
    assert {read("stack-overflow", stack) for stack in ("ACDCDCDC", "DCDCDCD", "xBDCDCDC")} == {
        Fault("stack-overflow", "C", True)}


def test_ubsan_does_not_count_again_at_the_line_of_a_crash() -> None:
    assert faults.distinct({SUM, *NULL}) == {SUM, fault("SEGV", "null")}


def test_an_error_without_a_stack_counts_only_if_it_is_the_first_of_its_kind() -> None:
    lost = {Fault(kind, faults.UNKNOWN_PLACE, True) for kind in ("SEGV", "BUS")}
    assert sorted(each.kind for each in faults.distinct(NULL | lost)) == ["BUS", "SEGV"]


def test_only_inputs_that_ran_to_their_end_can_show_a_false_report() -> None:
    failing, clean = agreement.split(EXPECTED)
    assert failing == {fault("heap-buffer-overflow", "memset"): ["um"],
                       fault("double-free", "free"): ["ff"]}
    assert clean == ["", "u"]
