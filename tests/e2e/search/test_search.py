"""Each way of searching solves a puzzle that the fuzzer does not solve without it."""
import pytest

LETTERS = b"a" * 64
LARGE = b"a" * 4096
NESTED_FRAMES = b"\x10\0\x0a\0\x04\0bodyEND!END!END!"
SOLVERS = ["operands", "arithmetic", "sweep", "tokens", "lengths", "checksums", "tables"]


@pytest.fixture(name="solve")
def solve_fixture(compile_target, fuzz, pytestconfig):
    def solve(name, runs, *flags, seed=LETTERS, level="-O2", out="out"):
        source = pytestconfig.rootpath / "tests" / "puzzles" / f"{name}.c"
        harness = ["-fsanitize=fuzzer"] if "LLVMFuzzer" in source.read_text() else []
        campaign = fuzz("--runs", runs, "--stop-on-bug", *flags, "--",
                        compile_target(source, level, *harness), seeds=[seed], out=out)
        assert campaign.code in (0, 1), campaign.output
        return campaign

    return solve


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name, seed, runs", [
    ("nest_figure1", LARGE, 60_000), ("nest_words", LETTERS, 400_000),
    ("nest_moved", LETTERS, 600_000),
], ids=["figure1", "words", "moved"])
def test_transplants_solve_nests(solve, name, seed, runs, level):
    paper = solve(name, runs, "--without", "solver", "--phantom-share", 50, seed=seed, level=level)
    assert paper.code == 1
    assert paper.status["transplants_won"] > 0
    assert solve(name, runs, "--without", "solver,phantom,taint", seed=seed, level=level,
                 out="plain").code == 0


@pytest.mark.parametrize("stage, helpers, name, seed, runs", [
    ("operands", [], "nest_words", LETTERS, 100_000),
    ("arithmetic", [], "arithmetic_linear", LETTERS, 100_000),
    ("sweep", [], "stage_sweep", LARGE, 200_000),
    ("tokens", [], "stage_tokens", LETTERS, 200_000),
    ("lengths", [], "stage_lengths", NESTED_FRAMES, 1_000_000),
    ("checksums", ["operands", "arithmetic"], "sum_crc", LETTERS, 200_000),
    ("tables", [], "stage_tables", b"a" * 8, 2_000_000),
], ids=SOLVERS)
def test_each_solver_has_its_puzzle(solve, stage, helpers, name, seed, runs):
    others = ["phantom", *(other for other in SOLVERS if other not in [stage, *helpers])]
    assert solve(name, runs, "--without", ",".join(others), seed=seed).code == 1
    assert solve(name, runs, "--without", ",".join([*others, stage]), seed=seed,
                 out="without").code == 0


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_count_is_climbed(solve, level):
    assert solve("stage_climb", 500_000, level=level).code == 1


@pytest.mark.parametrize("name, stage", [("stage_chains", "chains"), ("nest_calls", "phantom")])
def test_checks_in_other_calls_are_not_passed_by_chance(solve, name, stage):
    assert solve(name, 100_000, "--without", stage).code == 0


def test_a_count_is_not_met_by_chance(solve):
    assert solve("stage_climb", 500_000, "--without", "climb,state,hazards").code == 0


def test_crashing_inputs_lead_to_the_bugs_beside_theirs(compile_target, fuzz):
    target = compile_target("tests/puzzles/stage_crashes.c", "-fsanitize=fuzzer")

    def bugs(without, out):
        return len(fuzz("--seed", 1, "--runs", 100_000, "--without", without, "--", target,
                        seeds=[LETTERS], out=out).bugs)
    assert bugs("phantom,tokens", "with") == 7
    assert bugs("phantom,tokens,crashes", "without") < 7


def test_a_crash_behind_a_forced_checksum_is_no_bug(compile_target, fuzz):
    target = compile_target("tests/targets/forced_crash.c", "-fsanitize=fuzzer")
    campaign = fuzz("--runs", 30_000, "--", target, seeds=[LETTERS])
    assert campaign.status["stages"]["checksums"]["runs"] > 0
    assert (campaign.code, campaign.status["findings"]) == (0, 0)


@pytest.mark.parametrize("flags, kind", [
    (["-DHANG", "-fsanitize=fuzzer"], "timeout"),
    (["-fsanitize=fuzzer,address"], "heap-buffer-overflow"),
])
def test_bugs_that_do_not_crash_the_phantom_are_found_behind_a_checksum(compile_target, fuzz,
                                                                        flags, kind):
    target = compile_target("tests/targets/sealed_bugs.c", *flags)
    campaign = fuzz("--runs", 100_000, "--stop-on-bug", "--", target, seeds=[LETTERS])
    assert [bug.name.rpartition("-")[0] for bug in campaign.bugs] == [kind]


def test_a_campaign_with_nothing_left_to_run_ends(compile_target, fuzz):
    target = compile_target("tests/targets/forced_crash.c", "-fsanitize=fuzzer")
    campaign = fuzz("--runs", 10**9, "--without", "havoc,phantom,chains,tokens,checksums,lengths",
                    "--", target, seeds=[LETTERS])
    assert campaign.code == 2 and "no stage has anything left" in campaign.output


@pytest.mark.parametrize("without, idle, busy", [
    ("phantom", {"phantom", "transplant", "climb"}, {"havoc", "taint", "operands"}),
    ("taint", {"taint", "operands", "arithmetic", "sweep"}, {"phantom", "tokens"}),
    ("solver", {"operands", "arithmetic", "sweep", "tokens"}, {"phantom", "transplant", "taint"}),
    ("solver,taint", {"taint", "operands"}, {"phantom", "transplant"}),
    ("havoc", {"havoc"}, {"taint", "phantom"}),
])
def test_without_turns_off_what_it_names(solve, without, idle, busy):
    share = [] if without == "phantom" else ["--phantom-share", 50]
    status = solve("nest_words", 500_000, "--without", without, *share).status
    ran = {name for name, stage in status["stages"].items() if stage["runs"]}
    assert busy <= ran and not idle & ran
    assert (status["taint_runs"] == 0) == ("taint" in without)


def test_the_phantoms_share_can_be_fixed(solve):
    def share(percent):
        status = solve("sum_library", 300_000, "--without", "solver", "--phantom-share", percent,
                       out=f"out{percent}").status
        return status["stages"]["phantom"]["runs"] / status["runs"]

    assert share(0) == 0
    assert 0.4 < share(50) < 0.6


def test_a_word_is_offered_to_a_string_that_is_empty(solve):
    campaign = solve("keywords_libc", 100, seed=b"PROPFIND /private/")
    assert b"PROPFIND /private/?token=" in campaign.corpus


def test_a_resume_remembers_that_the_timeout_is_a_ceiling(fuzz, compile_target):
    target = compile_target("tests/targets/frequent_bug.c")
    assert fuzz("--runs", 0, "-t", "5000+", "--", target).status["timeout_ms"] < 5000
    assert fuzz("--runs", 0).status["timeout_ms"] < 5000
    assert fuzz("--runs", 0, "-t", 5000).status["timeout_ms"] == 5000
