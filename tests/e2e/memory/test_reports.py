"""What a campaign makes of the memory errors that an ordinary build shows."""
import json
import subprocess

import pytest
from e2e.support.paths import ROOT
from e2e.support.verdicts import facts, only_bug

TARGETS = ROOT / "tests/targets/memory"


@pytest.fixture(name="errors")
def errors_fixture(compile_target):
    return compile_target(TARGETS / "errors.c", "-w", "-D_GNU_SOURCE")


def functions(stack):
    return [call["function"] for call in stack if call["own"]]


def test_a_report_names_the_access_the_block_and_its_history(fuzz, errors):
    bug = only_bug(fuzz("--runs", 0, "--", errors, seeds=[b"fine", b"after_free"]))
    found = facts(bug)
    assert (found["kind"], found["access"], found["state"], found["by_checks"]) == (
        "heap-use-after-free", "read", "open", True)
    assert found["memory_error"] == "read of 1 byte, at offset 3 of the 40-byte freed heap block"
    assert found["place"].startswith("after_free at errors.c:")
    assert functions(found["allocated"])[:3] == ["block", "freed", "after_free"]
    assert functions(found["freed"])[:2] == ["freed", "after_free"]
    report = (bug / "report.txt").read_text()
    assert all(part in report for part in (found["memory_error"], "\nFreed:\n", "\nAllocated:\n"))
    pasted = subprocess.run(found["command"], shell=True, capture_output=True, text=True)
    assert pasted.returncode != 0 and found["memory_error"] in pasted.stderr


@pytest.mark.parametrize("case, ending, line", [
    ("global_write", "the 40-byte global 'table'", None),
    ("stack_of_caller", "the 10-byte stack variable 'name'", "char name[10];")])
def test_repro_names_a_variable(mirage, errors, tmp_path, case, ending, line):
    (tmp_path / "input").write_text(case)
    result = subprocess.run([mirage, "repro", "--json", "input", "--", errors], cwd=tmp_path,
                            capture_output=True, text=True)
    bug = json.loads(result.stdout)["bug"]
    assert result.returncode == 1 and bug["memory_error"].endswith(ending)
    lines = (TARGETS / "errors.c").read_text().splitlines()
    assert [lines[call["line"] - 1].strip() for call in bug["allocated"]] == [line] * bool(line)


def test_bugs_are_ranked_writes_before_reads_before_the_rest(fuzz, mirage, errors):
    seeds = [b"fine", b"free_twice", b"heap_read", b"global_zeroed", b"stack_write", b"heap_write"]
    campaign = fuzz("--runs", 0, "--", errors, seeds=seeds)
    listed = subprocess.run([mirage, "bugs", "--json", campaign.out], capture_output=True).stdout
    assert [bug["access"] for bug in json.loads(listed)["bugs"]] == [
        "write", "write", "read", "read", None]


def test_without_checks_a_silent_error_is_neither_found_nor_closed(fuzz, errors):
    seeds = [b"fine", b"heap_read"]
    assert fuzz("--runs", 0, "--without", "checks", "--", errors, seeds=seeds, out="off").code == 0
    fuzz("--runs", 0, "--", errors, seeds=seeds)
    unchecked = fuzz("--runs", 0, "--without", "checks", "--", errors)
    assert facts(only_bug(unchecked))["state"] == "open"


def test_a_crash_keeps_its_id_when_the_checks_explain_it(fuzz, errors):
    seeds = [b"fine", b"heap_very_far"]
    before = facts(only_bug(fuzz("--runs", 0, "--without", "checks", "--", errors, seeds=seeds)))
    after = facts(only_bug(fuzz("--runs", 0, "--", errors)))
    assert (before["by_checks"], after["by_checks"], after["id"]) == (False, True, before["id"])


def test_only_the_programs_own_frames_decide_about_the_stack(fuzz, compile_target):
    target = compile_target(TARGETS / "stack_depth.c")
    fits = fuzz("--runs", 0, "--", target, seeds=[b"\x01", b"\x01!"])
    assert (fits.code, fits.status["corpus"]) == (0, 2)
    bug = only_bug(fuzz("--runs", 0, "--", target, seeds=[b"\x01", b"\x02"], out="deep"))
    assert facts(bug)["kind"] == "stack-overflow"


def states(campaign):
    return {facts(bug)["place"].split()[0]: facts(bug)["state"] for bug in campaign.bugs}


def test_a_harmless_error_hides_no_crash_behind_it(fuzz, compile_target):
    campaign = fuzz("--runs", 0, "--", compile_target(TARGETS / "masked.c"), seeds=[b"\x01\x03"])
    assert states(campaign) == {"read_always": "open", "crash_seldom": "open"}


def test_the_search_goes_past_an_ignored_error(fuzz, compile_target, mirage):
    target = compile_target(TARGETS / "masked.c")
    first = only_bug(fuzz("--runs", 0, "--", target, seeds=[b"seed"]))
    campaign = fuzz("--runs", 20000, "--ignore-bug", first.name, "--", target, seeds=[b"seed"])
    assert states(campaign) == {
        "read_always": "ignored", "write_seldom": "open", "crash_seldom": "open"}
    for bug in campaign.bugs:
        again = subprocess.run([mirage, "repro", "--json", bug], capture_output=True).stdout
        assert json.loads(again)["bug"]["id"] == bug.name


def test_a_harness_run_as_libfuzzer_describes_the_error(compile_target, tmp_path):
    harness = compile_target(TARGETS / "errors.c", "-w", "-DHARNESS", "-fsanitize=fuzzer")
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/seed").write_text("after_free")
    result = subprocess.run([harness, "-runs=1", "corpus"], cwd=tmp_path, capture_output=True,
                            text=True)
    assert result.returncode != 0 and list(tmp_path.glob("crash-*"))
    for part in ("heap-use-after-free: read of 1 byte, at offset 3", "freed here:",
                 "MIRAGE_VARIANT=checked", "SUMMARY: libFuzzer: heap-use-after-free"):
        assert part in result.stderr
