"""NAME.options, NAME.dict and NAME_seed_corpus.zip beside a harness."""
import json
import subprocess

import pytest
from e2e.support.filled_folders import run
from e2e.support.harness_folders import CRASH, WORDS, install, pack
from e2e.support.live_campaigns import MAZE


@pytest.fixture(name="words")
def words_fixture(compile_target):
    return compile_target(WORDS, "-fsanitize=fuzzer")


@pytest.fixture(name="sanitized")
def sanitized_fixture(compile_target):
    return compile_target(WORDS, "-fsanitize=address,fuzzer")


def test_the_seed_corpus_comes_in_addition_and_once(fuzz, words, tmp_path):
    harness = install(words, tmp_path / "bin/h", seeds=[CRASH, b"fine"])
    subprocess.run(["strip", harness], check=True)
    campaign = fuzz("--runs", 0, "-i", "bin/h_seed_corpus.zip", "--", harness, seeds=[b"mine"])
    assert campaign.code == 1 and campaign.status["seeds"] == 3
    assert campaign.output.count("using h_seed_corpus.zip: 2 files\n") == 1
    assert fuzz("--runs", 0, "--", harness, out="beside").code == 1
    assert fuzz("--runs", 0, "--no-companions", "--", harness, out="without").code == 0
    assert fuzz("--runs", 0, out="without").code == 0


def test_only_a_harness_has_companions(fuzz, compile_target, tmp_path):
    program = install(compile_target(MAZE), tmp_path / "program", options="nonsense")
    assert fuzz("--runs", 0, "--", program).code == 0


def test_a_harness_by_itself_reads_none(words, tmp_path):
    harness = install(words, tmp_path / "h", options="nonsense", seeds=[CRASH])
    (tmp_path / "corpus").mkdir()
    subprocess.run([harness, "-runs=0", "corpus"], cwd=tmp_path, check=True)


def test_repro_has_the_sanitizer_options_of_both_the_file_and_afl_target_env(
        fuzz, mirage, sanitized, tmp_path):
    harness = install(sanitized, tmp_path / "h", options="[asan]\nmax_allocation_size_mb=10")
    campaign = fuzz("--runs", 0, "--", harness, seeds=[b"fine", b"please allocate"],
                    env={"AFL_TARGET_ENV": "ASAN_OPTIONS=verbosity=0"})
    assert campaign.code == 1, campaign.output
    run(mirage, tmp_path, "repro", campaign.bugs[0], code=1)


def test_which_dictionary_counts(fuzz, words, tmp_path):
    harness = install(words, tmp_path / "bin/h")
    (tmp_path / "bin/h.dict").write_text('"please crash"\n')
    (tmp_path / "bin/shared.dict").write_text('"a"\n"b"\nbroken\n')
    (tmp_path / "mine.dict").write_text('"a"\n"b"\n"c"\n')

    def start(*flags):
        return fuzz("--runs", 0, *flags, "--", harness).output

    assert "using h.dict: 1 token" in start()
    mine = start("-x", "mine.dict")
    assert "3 tokens" in mine and "h.dict" not in mine
    install(words, harness, options="[libfuzzer]\ndict = shared.dict\n")
    named = start()
    assert "using shared.dict: 2 tokens" in named and "shared.dict:3:" in named
    install(words, harness, options="[libfuzzer]\ndict = absent.dict\n")
    missing = start()
    assert "'absent.dict' is missing" in missing and "using h.dict" in missing


def test_max_len_holds_and_cuts_the_seeds_unless_the_user_sets_it(fuzz, words, tmp_path):
    options = "\ufeff# ours\r\n[LibFuzzer]\r\n\r\n  Max_Len : random(4, 16) # or so\r\nmode=short"
    harness = install(words, tmp_path / "h", options, seeds=[bytes(range(100))])
    campaign = fuzz("--runs", 3000, "--", harness)
    assert campaign.code == 0 and bytes(range(16)) in campaign.corpus
    assert "using h.options: max_len=random(4, 16), mode=short" in campaign.output
    assert "1 seed is cut" in campaign.output
    assert fuzz("--runs", 3000).code == 0
    assert json.loads((campaign.out / "target.json").read_text())["command"][1:] == ["-mode=short"]
    assert fuzz("--runs", 0, "--max-len", 100).code == 1
    install(words, harness, "[libfuzzer]\n")
    assert fuzz("--runs", 0).code == 1  # the bug keeps the flags with which it showed
    assert json.loads((campaign.out / "target.json").read_text())["command"][1:] == []


def test_the_timeout_is_in_seconds_and_yields_to_the_flag(mirage, words, tmp_path):
    harness = install(words, tmp_path / "h", "[libfuzzer]\ntimeout = 60\n")
    (tmp_path / "slow").write_bytes(b"please sleep")
    assert "shows no bug" in run(mirage, tmp_path, "repro", "slow", "--", harness)
    run(mirage, tmp_path, "repro", "-t", 50, "slow", "--", harness, code=1)


@pytest.mark.parametrize("options", ["[libfuzzer]\ndetect_leaks=0", "[asan]\ndetect_leaks = 0"])
def test_leaks_can_be_turned_off_and_on_again(fuzz, sanitized, tmp_path, options):
    harness = install(sanitized, tmp_path / "h", options, seeds=[b"please leak"])
    assert fuzz("--runs", 0, "--", harness).code == 0
    assert fuzz("--runs", 0, env={"ASAN_OPTIONS": "detect_leaks=1"}).code == 1


@pytest.mark.parametrize("options", [
    "[libfuzzer]\nmalloc_limit_mb=32", "[libfuzzer]\nrss_limit_mb=36",
    "[asan]\nmax_allocation_size_mb=32\nallocator_may_return_null=0"])
def test_every_command_gives_the_verdict_of_the_options(fuzz, mirage, sanitized, tmp_path, options):
    harness = install(sanitized, tmp_path / "h", options, seeds=[b"please allocate"])
    [bug] = fuzz("--runs", 0, "--", harness).bugs
    run(mirage, tmp_path, "repro", bug, code=1)
    run(mirage, tmp_path, "tmin", bug, "--runs", 1, "-o", "small")
    run(mirage, tmp_path, "repro", "small", "--", harness, code=1)
    run(mirage, tmp_path, "repro", "--no-companions", "small", "--", harness)
    assert fuzz("--runs", 0).code == 1


def test_only_ascii_holds_and_its_bugs_fail_by_hand(fuzz, words, tmp_path):
    harness = install(words, tmp_path / "h", "[libfuzzer]\nonly_ascii=1\nmode=ascii\n")
    assert fuzz("--runs", 2000, "--", harness).code == 0
    [bug] = fuzz("--runs", 0, seeds=[bytes(byte | 128 for byte in CRASH)]).bugs
    assert (bug / "input").read_bytes() == CRASH


def test_the_environment_takes_only_what_clusterfuzz_allows(fuzz, words, tmp_path):
    options = "[env]\nOTHER=1\n[libfuzzer]\nruns=5\nlen_control=0\n[afl]\nn=1\n"
    harness = install(words, tmp_path / "h", options, seeds=[b"please look"])
    campaign = fuzz("--runs", 0, "--", harness)
    assert campaign.code == 0 and "ignored in h.options: [env] other=1, runs=5\n" in campaign.output
    install(words, harness, "[env]\nGODEBUG=1\n")
    assert fuzz("--runs", 0).code == 1


@pytest.mark.parametrize("options, message", [
    ("max_len=1", "h.options:1: max_len is in no section"),
    ("[libfuzzer]\n\nmax_len=many", "h.options:3: max_len takes a whole number"),
    ("[libfuzzer]\ntimeout=", "h.options:2: timeout takes a whole number"),
    ("[libfuzzer\n", "h.options:1: write [section]"),
    ("[\0l\0", "UTF-16"), ("#" * 70000, "over 65536 bytes")], ids=range(6))
def test_bad_options_are_refused(fuzz, words, tmp_path, options, message):
    campaign = fuzz("--", install(words, tmp_path / "h", options))
    assert campaign.code == 2 and message in campaign.output and not campaign.out.exists()


def test_a_damaged_seed_corpus_is_refused(fuzz, words, tmp_path):
    pack(tmp_path / "h_seed_corpus.zip", CRASH)
    with open(tmp_path / "h_seed_corpus.zip", "r+b") as archive:
        archive.truncate(60)
    campaign = fuzz("--", install(words, tmp_path / "h"))
    assert campaign.code == 2 and "h_seed_corpus.zip is damaged" in campaign.output
