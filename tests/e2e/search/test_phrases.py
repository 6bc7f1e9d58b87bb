"""The phrases stage learns a language from one seed, and keeps away from other data."""
import pytest

PUZZLE = "tests/puzzles/stage_phrases.c"
SEED = b'show(1, "two"); show(show(3));'


@pytest.mark.parametrize("link", ["-pie", "-no-pie"])
def test_calls_of_names_that_no_compare_shows_are_nested(compile_target, fuzz, link):
    target = compile_target(PUZZLE, "-O1", link, "-fsanitize=fuzzer")
    campaign = fuzz("--seed", 1, "--runs", 5_000_000, "--stop-on-bug", "--", target, seeds=[SEED])
    assert campaign.code == 1, campaign.output


def test_they_are_not_without_it(compile_target, fuzz):
    target = compile_target(PUZZLE, "-O1", "-pie", "-fsanitize=fuzzer")
    campaign = fuzz("--seed", 1, "--runs", 300_000, "--without", "phrases", "--", target,
                    seeds=[SEED])
    assert campaign.code == 0, campaign.output


def test_binary_inputs_get_no_runs(compile_target, fuzz):
    target = compile_target("tests/puzzles/stage_lengths.c", "-O2", "-fsanitize=fuzzer")
    campaign = fuzz("--seed", 1, "--runs", 20_000, "--", target,
                    seeds=[b"\x10\0\x0a\0\x04\0bodyEND!END!END!"])
    assert campaign.status["stages"]["phrases"]["runs"] == 0


def test_a_statement_is_found_one_keyword_at_a_time(compile_target, fuzz):
    target = compile_target("tests/puzzles/stage_phrases_walk.c", "-O1", "-fsanitize=fuzzer")
    campaign = fuzz("--seed", 1, "--runs", 8_000_000, "--stop-on-bug", "--", target,
                    seeds=[b"show 1;show 2;"])
    assert campaign.code == 1, campaign.output
