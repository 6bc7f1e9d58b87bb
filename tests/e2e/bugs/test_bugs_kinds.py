"""Leaks, sanitizers, hangs and flaky bugs, --check, and the regression test."""
import json
import re
import subprocess

import pytest

SOURCE = "tests/targets/triage.c"
HARNESS = ("-DHARNESS", "-fsanitize=fuzzer")
UNCHECKED = ("--without", "checks")
ASAN = "-fsanitize=address"
SHAPES = pytest.mark.parametrize("shape", [(), HARNESS], ids=["main", "harness"])


def facts(campaign):
    """Each bug's bug.json, by the function in which it is."""
    found = [json.loads((bug / "bug.json").read_text()) for bug in campaign.bugs]
    by_function = {bug["place"].split()[0]: bug for bug in found}
    assert len(by_function) == len(found), campaign.output
    return by_function


def kinds(campaign):
    return {function: bug["kind"] for function, bug in facts(campaign).items()}


def file_of(campaign, function, name):
    return (campaign.out / "bugs" / facts(campaign)[function]["id"] / name).read_bytes()


@SHAPES
def test_inputs_are_minimised_and_stay_the_same_bug(fuzz, compile_target, shape):
    needle = b"n!" + bytes(range(128, 256)) * 9 + b"needle" + b"hay" * 300
    record = b"R\x01\x2c\xc8" + b"\xee" * 199 + b"X" + b"\xee" * 99 + b"END"
    campaign = fuzz("--runs", 0, "--", compile_target(SOURCE, *shape), seeds=[needle, record])
    assert file_of(campaign, "crash_on_needle", "input") == b"needle"
    assert file_of(campaign, "crash_on_needle", "original") == needle
    assert file_of(campaign, "crash_in_record", "input") == b"R\x00\x02\x01XEND"
    assert b"Input:  8 bytes\n" in file_of(campaign, "crash_in_record", "report.txt")
    for bug in facts(campaign).values():
        assert (bug["minimised"], bug["state"], bug["reproduced"]) == (True, "open", bug["tries"])
        assert bug["tries"] >= 3


@SHAPES
def test_each_leak_is_a_bug_of_its_own_and_can_be_gone(fuzz, compile_target, shape):
    campaign = fuzz("--runs", 0, "--", compile_target(SOURCE, ASAN, *shape), seeds=[b".", b"Long"])
    assert kinds(campaign) == {"leak_one": "memory-leak", "leak_other": "memory-leak"}
    assert file_of(campaign, "leak_other", "input") == b"L"
    report = file_of(campaign, "leak_other", "report.txt").decode()
    assert "Direct leak of 7 byte(s)" in report and " @(" not in report
    if not shape:
        fixed = fuzz("--runs", 0, "--", compile_target(SOURCE, ASAN, "-DFIXED"))
        states = {function: bug["state"] for function, bug in facts(fixed).items()}
        assert (fixed.code, states) == (1, {"leak_one": "gone", "leak_other": "open"})


def test_the_users_options_and_suppressions_count(fuzz, compile_target, tmp_path):
    target = compile_target(SOURCE, ASAN)
    off = fuzz("--runs", 0, "--", target, seeds=[b"L"], out="off",
               env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (off.code, off.bugs) == (0, [])
    (tmp_path / "known.supp").write_text("leak:leak_one\n")
    some = fuzz("--runs", 0, "--", target, seeds=[b"L"],
                env={"LSAN_OPTIONS": "suppressions=known.supp"})
    assert kinds(some) == {"leak_other": "memory-leak"}
    assert "LSAN_OPTIONS=suppressions=known.supp " in facts(some)["leak_other"]["command"]


@SHAPES
@pytest.mark.parametrize("sanitizer, seed, function, kind", [
    ("memory", b"u", "use_uninitialised", "use-of-uninitialized-value"),
    ("undefined", b"i", "dispatch", "undefined-behavior"),
])
def test_a_sanitizers_bug_fails_the_pasted_command_too(fuzz, compile_target, shape, sanitizer, seed,
                                                       function, kind):
    target = compile_target(SOURCE, f"-fsanitize={sanitizer}", *shape)
    campaign = fuzz("--runs", 0, "--", target, seeds=[b".", seed])
    assert kinds(campaign) == {function: kind}
    pasted = subprocess.run(["bash", "-c", facts(campaign)[function]["command"]],
                            capture_output=True, text=True)
    assert pasted.returncode != 0 and "SUMMARY" in pasted.stderr


def test_an_overflow_of_the_stack_is_told_from_an_overrun(fuzz, compile_target):
    campaign = fuzz("--runs", 0, *UNCHECKED, "--", compile_target(SOURCE),
                    seeds=[b".", b"F", b"T"])
    assert kinds(campaign) == {"take_huge_frame": "stack-overflow",
                               "run_off_the_stack": "segmentation-fault"}


def test_every_hanging_seed_is_placed_in_its_loop(fuzz, compile_target):
    campaign = fuzz("--runs", 0, "--timeout", 50, "--", compile_target(SOURCE),
                    seeds=[b".", b"h", b"wait"])
    assert kinds(campaign) == {"loop_over_steps": "timeout", "sleep_for_ever": "timeout"}
    assert file_of(campaign, "sleep_for_ever", "input") == b"w"


def test_a_flaky_bug_is_marked_and_is_not_taken_for_gone(fuzz, compile_target, tmp_path):
    def run(*arguments, **more):
        return fuzz("--runs", 0, *arguments, env={"COUNT_FILE": str(tmp_path / "count")}, **more)

    (tmp_path / "count").touch()
    campaign = run("--allow-write", "count", "--", compile_target(SOURCE, *HARNESS),
                   seeds=[b".", b"flaky", b"flakier"])
    bug = facts(campaign)["fail_by_turns"]
    assert (campaign.code, bug["state"], bug["input_size"]) == (1, "flaky", 1)
    assert 0 < bug["reproduced"] < bug["tries"]
    assert f"(flaky: {bug['reproduced']} of {bug['tries']} runs)" in campaign.output
    (tmp_path / "count").write_text(".")
    assert facts(run())["fail_by_turns"]["state"] == "flaky"


def test_a_signal_from_outside_leaves_no_bug(fuzz, compile_target, tmp_path):
    (tmp_path / "once").mkdir()
    (tmp_path / "once/file").touch()
    campaign = fuzz("--runs", 0, "--allow-write", "once", "--", compile_target(SOURCE, *HARNESS),
                    seeds=[b".", b"kill"], env={"ONCE": str(tmp_path / "once/file")})
    assert (campaign.code, campaign.bugs, campaign.status["findings"]) == (0, [], 1)


@SHAPES
def test_check_finds_what_the_fast_build_survives(fuzz, compile_target, mirage, shape):
    fast, sanitized = compile_target(SOURCE, *shape), compile_target(SOURCE, ASAN, *shape)
    seeds = [b".", b"past the end", b"nneedle"]
    plain = fuzz("--runs", 0, *UNCHECKED, "--", fast, seeds=seeds, out="plain")
    assert set(kinds(plain)) == {"crash_on_needle"}
    campaign = fuzz("--runs", 0, *UNCHECKED, "--check", sanitized, "--", fast, seeds=seeds)
    assert kinds(campaign) == {"read_past": "heap-buffer-overflow",
                               "crash_on_needle": "segmentation-fault"}
    bug = facts(campaign)["read_past"]
    assert bug["checked"] and str(sanitized) in bug["command"] and bug["input_size"] == 1
    again = subprocess.run([mirage, "repro", campaign.out / "bugs" / bug["id"]],
                           capture_output=True)
    assert again.returncode == 1
    # The fast build alone cannot say that it is gone.
    assert facts(fuzz("--runs", 0, *UNCHECKED, "--", fast))["read_past"]["state"] == "open"


def test_check_sees_runs_that_cover_nothing_new(fuzz, compile_target):
    source = "tests/targets/branchless_overread.c"
    campaign = fuzz("--stop-on-bug", "--time", 120, "--check",
                    compile_target(source, ASAN, *HARNESS),
                    "--", compile_target(source, *HARNESS), seeds=[b"\0"])
    assert kinds(campaign) == {"LLVMFuzzerTestOneInput": "global-buffer-overflow"}
    assert all(entry[:1] < b"\x10" for entry in campaign.corpus)


def test_a_check_that_cannot_run_is_refused_first(fuzz, compile_target):
    campaign = fuzz("--runs", 0, "--check", "missing", "--", compile_target(SOURCE))
    assert campaign.code == 2 and "missing" in campaign.output and not campaign.out.exists()


def test_a_slow_leak_is_one_bug_of_its_own_kind(fuzz, compile_target):
    seeds = [b"g%d" % number for number in range(3000)]
    folder = fuzz("--runs", 0, "--", compile_target(SOURCE, *HARNESS), seeds=[b"."]).out
    for index, seed in enumerate(seeds):
        (folder / "corpus" / str(index)).write_bytes(seed)
    campaign = fuzz("--runs", 0, "--memory", 32)
    assert (campaign.code, [bug.name[:-11] for bug in campaign.bugs]) == (1, ["memory-growth"])
    assert campaign.status["runs"] > len(seeds)


def test_a_bug_that_is_hit_constantly_is_rationed(fuzz, compile_target):
    # One mutant in nine would abort.
    target = compile_target("tests/targets/frequent_bug.c", "-DBUG=abort()", *HARNESS)
    campaign = fuzz("--runs", 100000, "--", target, seeds=[b"abcdefghijklmnopqrstuvwxyz012345"])
    assert kinds(campaign) == {"parse": "abort"}
    assert campaign.status["findings"] < 2500


def test_a_sweep_gives_up_on_a_byte_that_breaks_a_limit(fuzz, compile_target):
    target = compile_target("tests/targets/greedy_byte.c", *HARNESS)
    campaign = fuzz("--runs", 2000, "--memory", 16, "--without", "trim,phantom,operands,arithmetic",
                    "--", target, seeds=[b"a" * 4096])
    assert 0 < campaign.status["stages"]["sweep"]["runs"] < 100


def test_a_regression_test_fails_until_each_bug_is_ignored(fuzz, compile_target):
    first = fuzz("--runs", 0, "--", compile_target(SOURCE), seeds=[b".", b"needle", b"n!"])
    needle, decoy = (facts(first)[name]["id"] for name in ("crash_on_needle", "crash_on_decoy"))
    assert fuzz("--runs", 0, "--ignore-bug", needle).code == 1
    both = fuzz("--runs", 0, "--stop-on-bug", "--ignore-bug", needle,
                "--ignore-bug", f"out/bugs/{decoy}/")
    assert both.code == 0 and "2 bugs are ignored" in both.output
    assert (both.corpus, both.status["seeded"]) == (first.corpus, True)
    assert fuzz("--runs", 0).code == 1
    new = fuzz("--runs", 0, "--ignore-bug", needle, "--", compile_target(SOURCE),
               seeds=[b".", b"needle"], out="new")
    assert (new.code, facts(new)["crash_on_needle"]["state"]) == (0, "ignored")


@pytest.mark.parametrize("source, flags, name, place, seed", [
    ("tests/targets/failures.c", (), "segmentation-fault-0fdddee48f", "read_null", b"r"),
    (SOURCE, (ASAN,), "memory-leak-0123456789", None, b"l"),
], ids=["release 0.1.0", "bug.json is lost"])
def test_bugs_without_a_signature_keep_their_folders(fuzz, compile_target, tmp_path, source, flags,
                                                     name, place, seed):
    folder = tmp_path / "out" / "bugs" / name
    folder.mkdir(parents=True)
    (folder / "input").write_bytes(seed + b" and more")
    if place:
        (folder / "bug.json").write_text(json.dumps({"kind": name[:-11], "place": place}))
    for _ in range(2):
        campaign = fuzz("--runs", 0, "--", compile_target(source, *flags), seeds=[b".", seed * 2])
        assert (campaign.code, campaign.bugs) == (1, [folder]), campaign.output
    assert (folder / "input").read_bytes() == seed
    assert re.match(rf"Bug: +{name}\n", (folder / "report.txt").read_text())


def test_a_stripped_targets_bug_keeps_its_folder_when_it_moves(fuzz, compile_target):
    first = fuzz("--runs", 0, "--", compile_target(SOURCE, "-s"), seeds=[b".", b"needle"]).bugs
    moved = fuzz("--runs", 0, "--", compile_target(SOURCE, "-s", "-O0"), seeds=[b"nneedle"])
    assert (moved.code, moved.bugs, len(first)) == (1, first, 1)
