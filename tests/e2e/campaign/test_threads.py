"""Campaigns of several workers, with the fuzzer itself under ThreadSanitizer."""
import subprocess

import pytest

TARGET = "tests/targets/frequent_bug.c"
HARNESS = ("-fsanitize=fuzzer", "-DHARNESS")
CRASH = "-DBUG=abort()"
SEEDS = [b"a" * 64, b"axaa", b"aaab", b"\x80bug"]


@pytest.fixture(name="mirage")
def mirage_fixture(build_dir):
    """Takes the place of the plain command in the `fuzz` fixture."""
    return build_dir / "tools" / "mirage-tsan"


def assert_no_race(campaign):
    assert "ThreadSanitizer" not in campaign.output, campaign.output
    assert campaign.status["workers"] == 3


def test_the_fuzzer_is_instrumented(mirage):
    result = subprocess.run([mirage, "--version"], env={"TSAN_OPTIONS": "help=1"},
                            capture_output=True, text=True, check=True)
    assert "ThreadSanitizer" in result.stderr


@pytest.mark.parametrize("flags", [(), HARNESS], ids=["command", "harness"])
def test_workers_share_entries_and_triage(fuzz, compile_target, flags):
    target = compile_target(TARGET, CRASH, *flags)
    for _ in ("start", "resume"):
        campaign = fuzz("-j", 3, "--runs", 6000, "--", target, seeds=SEEDS)
        assert_no_race(campaign)
        assert campaign.code == 1 and campaign.status["corpus"] > len(SEEDS), campaign.output


def test_workers_share_the_check_build(fuzz, compile_target):
    target = compile_target(TARGET, *HARNESS)
    check = compile_target(TARGET, CRASH, *HARNESS, "-fsanitize=address")
    campaign = fuzz("-j", 3, "--runs", 6000, "--check", check, "--", target, seeds=SEEDS)
    assert_no_race(campaign)
    assert campaign.code == 1 and campaign.status["check_runs"] > 0, campaign.output


def test_workers_are_interrupted_in_hangs(fuzz, compile_target):
    target = compile_target(TARGET, "-DBUG=pause()", *HARNESS)
    assert_no_race(fuzz("-j", 3, "--time", 3, "-t", 50, "--", target, seeds=SEEDS))
