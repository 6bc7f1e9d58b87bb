"""When a bug stops failing a campaign: once it is fixed or ignored, and at no other time."""
import json
import shutil
import subprocess

import pytest
from e2e.support.verdicts import TARGETS, by_hand, facts, only_bug, states


@pytest.fixture
def run(fuzz, compile_target, tmp_path):
    """Builds ./faults with some of its faults fixed, and runs the seeds and the known bugs."""

    def run_faults(*options, fixes=(), arguments=(), **more):
        shutil.copy(compile_target(TARGETS / "faults.c", *fixes), tmp_path / "faults")
        return fuzz("--runs", 0, *options, "--", "./faults", *arguments, "@@", **more)

    return run_faults


def open_inputs(campaign):
    return [(bug / "input").read_bytes() for bug in campaign.bugs if facts(bug)["state"] == "open"]


def test_other_arguments_close_a_bug_only_once_it_is_fixed(run):
    bug = only_bug(run(arguments=["--convert"], seeds=[b"fine", b"X"]))
    other = run(arguments=["--info"])
    assert states(other) == {bug.name: "open"}, other.output
    assert "--convert" in facts(bug)["command"]
    fixed = run(arguments=["--info"], fixes=["-DFIXED_CONVERT"])
    assert (fixed.code, states(fixed)) == (0, {bug.name: "gone"}), fixed.output


@pytest.mark.parametrize("out", ["out", "fresh"])
@pytest.mark.parametrize("fixes", [[], ["-DFIXED_FIRST_LINE"]], ids=["still there", "fixed"])
def test_an_ignored_bug_does_not_cover_a_new_one_in_its_function(run, out, fixes):
    seeds = [b"fine", b"1", b"2"]
    known = only_bug(run(fixes=["-DFIXED_SECOND_LINE"], seeds=seeds)).name
    campaign = run("--ignore-bug", known, fixes=fixes, seeds=seeds, out=out)
    assert (campaign.code, open_inputs(campaign)) == (1, [b"2"]), campaign.output


@pytest.mark.parametrize("ending", ["", "\r"], ids=["bare", "carriage return"])
def test_an_ignored_id_holds_in_a_fresh_folder(run, ending):
    known = only_bug(run(seeds=[b"fine", b"1"])).name
    campaign = run("--ignore-bug", known + ending, seeds=[b"fine", b"1"], out="fresh")
    assert (campaign.code, states(campaign)) == (0, {known: "ignored"}), campaign.output


def test_a_kind_can_be_ignored_and_covers_no_other(run):
    options = ("--timeout", 200, "--ignore-bug", "timeout")
    hang = run(*options, seeds=[b"fine", b"W"])
    assert (hang.code, list(states(hang).values())) == (0, ["ignored"]), hang.output
    crash = run(*options, seeds=[b"N"])
    assert (crash.code, open_inputs(crash)) == (1, [b"N"]), crash.output


@pytest.mark.parametrize("command", [("fuzz", "-j", 1, "--runs", 0, "-o", "out"), ("bugs", "out")],
                         ids=["fuzz", "bugs"])
def test_an_id_or_kind_that_matches_nothing_is_named(run, mirage, tmp_path, command):
    known = only_bug(run(seeds=[b"fine", b"N"])).name
    result = by_hand(mirage, *command, "--ignore-bug", known, "--ignore-bug", "trap-0123456789",
                     "--ignore-bug", "memory-leak", folder=tmp_path)
    assert result.code == 0, result.errors
    assert "trap-0123456789" in result.errors and "memory-leak" in result.errors
    warnings = [line for line in result.errors.splitlines() if "--ignore-bug" in line]
    assert not any(known in line for line in warnings)


def test_a_bug_that_has_lost_its_input_is_still_listed(run, mirage):
    campaign = run(seeds=[b"fine", b"N"])
    bug = only_bug(campaign)
    (bug / "input").unlink()
    text, data = (subprocess.run([mirage, "bugs", campaign.out, *more], capture_output=True,
                                 text=True) for more in ([], ["--json"]))
    assert bug.name in text.stdout and text.returncode != 0
    assert [listed["id"] for listed in json.loads(data.stdout)["bugs"]] == [bug.name]


@pytest.mark.parametrize("flags", [(), ("-fsanitize=memory",)], ids=["plain", "memory"])
@pytest.mark.parametrize("format_1", [False, True], ids=["new", "format 1"])
def test_a_build_without_its_sanitizer_closes_no_bug(run, flags, format_1):
    bug = only_bug(run(fixes=["-fsanitize=address"], seeds=[b"fine", b"G"]))
    if format_1:
        known = {key: facts(bug)[key] for key in ("kind", "place", "tries", "reproduced")}
        (bug / "bug.json").write_text(json.dumps(known))
    assert states(run(fixes=flags))[bug.name] == "open"


def test_ignored_undefined_behaviour_hides_no_later_crash(fuzz, compile_target, tmp_path):
    source = tmp_path / "both.c"
    source.write_text("#include <stdio.h>\n#include <stdlib.h>\nvolatile int big = 2147483647;\n"
                      "int main(void) {\n if (getchar() != '!') return 0;\n big += 1;\n"
                      " abort();\n}\n")
    campaign = fuzz("--runs", 0, "--check", compile_target(source, "-fsanitize=undefined"),
                    "--ignore-bug", "undefined-behavior", "--", compile_target(source),
                    seeds=[b".", b"!"])
    assert (campaign.code, open_inputs(campaign)) == (1, [b"!"]), campaign.output


def test_an_assertion_after_a_harmless_overrun_is_its_own_bug(fuzz, compile_target, tmp_path):
    source = tmp_path / "overrun.c"
    source.write_text("#include <assert.h>\n#include <stdio.h>\n"
                      "static int first(void) {\n char text[17]; volatile size_t size = 18;\n"
                      " return fread(text, 1, size, stdin) ? text[0] : 0;\n}\n"
                      "int main(void) { assert(first() != '!'); }\n")
    campaign = fuzz("--runs", 0, "--", compile_target(source, "-O0"), seeds=[b".", b"!" * 18])
    assert sorted(facts(bug)["kind"] for bug in campaign.bugs) == [
        "assertion", "stack-buffer-overflow"]
