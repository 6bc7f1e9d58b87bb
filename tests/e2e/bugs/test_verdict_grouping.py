"""Different faults are different bugs, and one fault is one bug."""
import json
import shutil
import subprocess

import pytest
from e2e.support.verdicts import (ASAN, HARNESS, TARGETS, by_hand, inputs, only_bug, plain_build,
                                  replay, states)

FAULTS = TARGETS / "faults.c"


@pytest.mark.parametrize("name, flags, first, second", [
    pytest.param("faults.c", (ASAN,), b"G", b"P", id="a read and a write"),
    pytest.param("faults.c", ("-fsanitize=undefined", "-fno-sanitize-recover=all"), b"M", b"S",
                 id="two checks of UBSan"),
    pytest.param("two_exceptions.cpp", (), b"I", b"N", id="two types of exception"),
    pytest.param("faults.c", (), b"H", b"T", id="two callers of a panic function"),
    pytest.param("faults.c", ("-static",), b"N", b"V", id="two aborts in a static program"),
    pytest.param("faults.c", (), b"1", b"2", id="two lines of one function"),
])
def test_two_faults_are_two_bugs(fuzz, compile_target, name, flags, first, second):
    campaign = fuzz("--runs", 0, "--", compile_target(TARGETS / name, *flags), "@@",
                    seeds=[b"fine", first, second])
    assert (campaign.code, inputs(campaign)) == (1, [first, second]), campaign.output


def places(campaign):
    """The function of each bug, by its input."""
    return {(bug / "input").read_bytes():
            json.loads((bug / "bug.json").read_text())["place"].split(" at ")[0].split("(")[0]
            for bug in campaign.bugs}


@pytest.mark.parametrize("flags", ["-O0", "-O2 -static"])
def test_each_line_that_calls_a_helper_is_a_bug(fuzz, compile_target, flags):
    target = compile_target(TARGETS / "helpers.c", *flags.split())
    campaign = fuzz("--runs", 0, "--", target, seeds=[bytes([tag]) for tag in b".abcdefghxy"])
    found = places(campaign)
    assert [found.pop(tag) for tag in (b"x", b"y") if tag in found] == ["check_version"]
    assert found == {**{bytes([tag]): "parse" for tag in b"abcdef"}, b"g": "insist", b"h": "insist"}


@pytest.mark.parametrize("flags", ["-O0 -g0", "-O0 -g0 -stdlib=libc++",
                                   "-O2 -stdlib=libc++ -static-libstdc++",
                                   "-O0 -stdlib=libc++ -static -s"])
def test_what_the_cxx_library_throws_is_a_bug_of_its_caller(fuzz, compile_target, flags):
    target = compile_target(TARGETS / "library_throws.cpp", *flags.split())
    campaign = fuzz("--runs", 0, "--", target, seeds=[b"fine", b"1", b"H", b"T", b"N"])
    assert inputs(campaign) == [b"H", b"N", b"T"], campaign.output
    assert all(bug.name.startswith("uncaught-exception-") for bug in campaign.bugs)
    if "-s" not in flags.split():
        assert places(campaign) == {b"H": "read_header", b"T": "read_table", b"N": "main"}


def test_an_exception_that_a_harness_keeps_with_libcxx_is_no_bug(fuzz, compile_target):
    target = compile_target(TARGETS / "library_throws.cpp", "-DHARNESS", HARNESS, "-stdlib=libc++")
    campaign = fuzz("--runs", 200, "--", target, seeds=[b"1", b"a word"])
    assert (campaign.code, campaign.bugs) == (0, []), campaign.output


def test_one_stack_smash_is_one_bug(fuzz, compile_target, tmp_path):
    seeds = [b"a name", *(b"A" * size for size in range(17, 64, 3))]
    target = compile_target(TARGETS / "stack_smash.c", "-O0")
    bug = only_bug(fuzz("--runs", 5000, "--", target, "@@", seeds=seeds))
    plain = plain_build(tmp_path, "stack_smash.c", "-O0")
    # A partly overwritten address may point anywhere, also into a loop.
    assert any(by_hand(plain, bug / "input", folder=tmp_path, seconds=2).failed for _ in range(20))


def test_a_probe_may_stand_where_an_array_ends_its_life(compile_target, tmp_path):
    (tmp_path / "ends.c").write_text(
        "#include <stdio.h>\nint main(void) {\n char text[8];\n"
        " return fread(text, 1, 8, stdin) > 3;\n}\n")
    program = compile_target(tmp_path / "ends.c", "-O2")
    assert subprocess.run([program], input=b"four").returncode == 1


def test_one_heap_overflow_with_many_symptoms_is_one_bug(fuzz, compile_target, tmp_path):
    seeds = [b"a name", *(b"A" * size for size in (32, 40, 48, 56))]
    target = compile_target(TARGETS / "many_symptoms.c", "-O0")
    bug = only_bug(fuzz("--runs", 2000, "--", target, "@@", seeds=seeds))
    assert replay(plain_build(tmp_path, "many_symptoms.c", "-O0"), bug / "input").failed


def test_a_rare_bug_behind_a_frequent_one_is_found(fuzz, compile_target, tmp_path):
    target = compile_target(TARGETS / "rare_behind_frequent.c", "-O1", HARNESS)
    campaign = fuzz("--runs", 50000, "--", target, seeds=[b"some plain text"])
    plain = plain_build(tmp_path, "rare_behind_frequent.c", "-O1", HARNESS)
    errors = [replay(plain, bug / "input").errors for bug in campaign.bugs]
    assert sorted(("rare bug" in text, "frequent bug" in text) for text in errors) == [
        (False, True), (True, False)], campaign.output


def test_a_bug_stays_open_through_the_inputs_of_its_other_stacks(fuzz, compile_target, tmp_path):
    def run(*fixes, seeds=()):
        shutil.copy(compile_target(FAULTS, *fixes), tmp_path / "faults")
        return fuzz("--runs", 0, "--", "./faults", "@@", seeds=seeds)

    bug = only_bug(run(seeds=[b"fine", b"A", b"B"]))
    own = (bug / "input").read_text()
    assert sorted([own, *(path.read_text() for path in bug.glob("others/*"))]) == ["A", "B"]
    partly = run(f"-DFIXED_PATH_{own}")
    assert (partly.code, states(partly)) == (1, {bug.name: "open"}), partly.output
    fixed = run("-DFIXED_PATH_A", "-DFIXED_PATH_B")
    assert (fixed.code, states(fixed)) == (0, {bug.name: "gone"}), fixed.output
