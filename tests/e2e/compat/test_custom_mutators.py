"""libFuzzer's custom mutators and AFL++'s, on a target whose envelope only they can make."""
import re
import subprocess

import pytest
from e2e.support.paths import TESTS

TARGETS = TESTS / "targets/dropin"
RUNS = 60000


@pytest.fixture(scope="module")
def sealed(compile_target):
    return lambda *flags: compile_target(TARGETS / "sealed.c", "-fsanitize=fuzzer", *flags)


@pytest.fixture
def library(tmp_path):
    def build(*flags):
        path = tmp_path / f"mutator{''.join(flags)}.so"
        subprocess.run(["clang-19", "-shared", "-fPIC", TARGETS / "mutator.c", *flags, "-o", path],
                       check=True)
        return path

    return build


def reproduces(target, campaign):
    assert len(campaign.bugs) == 1, campaign.output
    done = subprocess.run([target, campaign.bugs[0] / "input"], capture_output=True)
    return done.returncode == 77


def test_the_envelope_holds_without_a_mutator(fuzz, sealed):
    campaign = fuzz("--runs", RUNS, "--without", "custom", "--", sealed("-DMUTATOR"), seeds=[b"X"])
    assert campaign.code == 0 and campaign.status["stages"]["custom"]["runs"] == 0


@pytest.mark.parametrize("flags, seeds", [
    (["-DMUTATOR"], []),
    (["-DMUTATOR", "-fsanitize=address"], []),
    (["-DMUTATOR", "-fsanitize=memory"], []),
    (["-DMUTATOR", "-DWORD"], []),  # LLVMFuzzerMutate has the tokens that the target waits for
    (["-DMUTATOR", "-DTABLE"], []),  # also those that are no constants
    (["-DCROSS_OVER"], [b"X"]),
])
def test_a_harness_brings_its_own(fuzz, sealed, flags, seeds):
    campaign = fuzz("--runs", 10 * RUNS, "--stop-on-bug", "--", sealed(*flags), seeds=seeds)
    assert reproduces(sealed(*flags), campaign)


def test_a_campaign_with_a_custom_mutator_repeats(fuzz, sealed):
    first, second = (fuzz("--runs", 5000, "--", sealed("-DMUTATOR"), out=out) for out in "ab")
    assert first.corpus == second.corpus and first.status["stages"]["custom"]["finds"]


def test_a_harness_whose_mutator_always_crashes_is_not_blamed(fuzz, sealed):
    campaign = fuzz("--runs", RUNS, "--", sealed("-DMUTATOR", "-DBROKEN"))
    assert campaign.code == 2 and "custom mutator keeps crashing" in campaign.output
    assert not campaign.bugs


@pytest.mark.parametrize("part", ["-DFUZZ", "-DHAVOC"])
def test_a_library_mutates_and_is_remembered(fuzz, sealed, library, part):
    assert fuzz("--runs", 0, "--mutator", library(part).name, "--", sealed()).code == 0
    assert reproduces(sealed(), fuzz("--runs", RUNS, "--stop-on-bug"))


def test_a_bug_has_the_post_processed_input_and_the_corpus_the_original(fuzz, sealed, library):
    campaign = fuzz("--runs", 10 * RUNS, "--stop-on-bug", "--", sealed(), seeds=[b"dX", b"Xa"],
                    env={"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("-DPOST_PROCESS"))})
    assert reproduces(sealed(), campaign)
    assert b"Xa" in campaign.corpus and not any(entry[:1] == b"d" for entry in campaign.corpus)


def test_the_companions_are_called(fuzz, sealed, library, tmp_path):
    log = tmp_path / "calls"
    log.touch()
    campaign = fuzz("--runs", 60, "--allow-write", log, "--", sealed("-DWORD"), seeds=[b"abcdef"],
                    env={"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("-DFUZZ", "-DCOMPANIONS")),
                         "AFL_CUSTOM_MUTATOR_ONLY": "1", "CALLS": log.name})
    calls = ";".join(log.read_text().splitlines()) + ";"
    turn = "(trim (kept|refused);)?(new entry;)?get;count;(fuzz alone;){3}"
    assert re.fullmatch(f"init;deinit;init;({turn})+deinit;", calls), campaign.output + calls
    assert "trim kept" in calls and "new entry" in calls
    stages = campaign.status["stages"]
    assert {name for name in stages if stages[name]["runs"]} == {"seeds", "trim", "custom"}


def test_a_lone_mutator_goes_on_though_all_its_mutants_fail(fuzz, compile_target, library):
    target = compile_target("tests/targets/frequent_bug.c", "-DBUG=abort()", "-DHARNESS",
                            "-fsanitize=fuzzer")
    campaign = fuzz("--runs", 3000, "--", target, seeds=[b"abcd"],
                    env={"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("-DCONSTANT")),
                         "AFL_CUSTOM_MUTATOR_ONLY": "1"})
    assert (campaign.code, campaign.status["runs"]) == (1, 3000), campaign.output


def test_a_library_that_crashes_on_one_entry_still_serves(fuzz, sealed, library):
    campaign = fuzz("--runs", RUNS, "--stop-on-bug", "--mutator", library("-DFUZZ", "-DFRAIL=0"),
                    "--", sealed(), seeds=[b"k", b"other"])
    assert reproduces(sealed(), campaign)


@pytest.mark.parametrize("flags, words", [
    (None, "missing.so: cannot open"),
    ([], "has neither afl_custom_fuzz nor afl_custom_post_process"),
    (["-DFUZZ", "-DSEND"], "afl_custom_fuzz_send, which Mirage does not support"),
    (["-DFUZZ", "-DFRAIL=1"], "library keeps crashing"),
])
def test_a_useless_library_is_refused(fuzz, sealed, library, flags, words):
    path = "./missing.so" if flags is None else library(*flags)
    campaign = fuzz("--runs", RUNS, "--mutator", path, "--", sealed())
    assert campaign.code == 2 and words in campaign.output, campaign.output
    assert campaign.out.exists() == ("crashing" in words)
