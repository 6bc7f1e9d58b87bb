"""Leaks, growing memory and damage to the heap are found, and are confirmed."""
from e2e.support.verdicts import ASAN, HARNESS, TARGETS, facts, only_bug, plain_build, replay


def test_a_small_overflow_that_always_aborts_is_an_open_bug(fuzz, compile_target, tmp_path):
    target = compile_target(TARGETS / "small_overflow.c", "-O0")
    bug = only_bug(fuzz("--runs", 0, "--", target, "@@", seeds=[b"a name", b"A" * 48]))
    assert facts(bug)["state"] == "open"
    assert replay(plain_build(tmp_path, "small_overflow.c", "-O0"), bug / "input").failed


def test_the_targets_own_suppressions_hide_no_other_leak(fuzz, compile_target, tmp_path):
    flags = ("-O0", HARNESS, ASAN)
    target = compile_target(TARGETS / "suppressed_leaks.c", *flags)
    bug = only_bug(fuzz("--runs", 0, "--", target, seeds=[b"fine", b"Leak"]))
    assert facts(bug)["place"].startswith("read_label ")
    plain = plain_build(tmp_path, "suppressed_leaks.c", *flags)
    assert "read_label" in replay(plain, bug / "input").errors


def test_a_leak_without_an_edge_of_its_own_is_found(fuzz, compile_target, tmp_path):
    flags = ("-O1", HARNESS, ASAN)
    target = compile_target(TARGETS / "branchless_leak.c", *flags)
    bug = only_bug(fuzz("--runs", 500000, "--stop-on-bug", "--", target, seeds=[b"hello"]))
    plain = plain_build(tmp_path, "branchless_leak.c", *flags)
    assert "detected memory leaks" in replay(plain, bug / "input").errors


def test_a_main_that_always_leaks_hides_no_rare_leak(fuzz, compile_target):
    target = compile_target(TARGETS / "branchless_leak_main.c", "-O1", ASAN)
    campaign = fuzz("--runs", 20000, "--", target, seeds=[b"hello"])
    assert campaign.status["executor"] == "snapshot"
    assert sorted(facts(bug)["place"].split()[0] for bug in campaign.bugs) == [
        "make_rare", "make_usual"]


def test_check_sees_new_finds_while_thousands_of_seeds_wait(fuzz, compile_target, tmp_path):
    """Bound by time, because a campaign that --runs ends may work off the backlog afterwards."""
    (tmp_path / "seeds").mkdir()
    for index in range(5000):
        (tmp_path / "seeds" / str(index)).write_text(f"record {index}\n")
    source = TARGETS / "quiet_overread.c"
    campaign = fuzz("-i", "seeds", "--time", 10, "--stop-on-bug", "--check",
                    compile_target(source, HARNESS, ASAN), "--", compile_target(source, HARNESS))
    bug = only_bug(campaign)
    assert (facts(bug)["kind"], (bug / "input").read_bytes()) == ("heap-buffer-overflow", b"PEEK")


def test_memory_that_grows_over_many_runs_is_a_bug(fuzz, compile_target):
    campaign = fuzz("--runs", 600000, "--memory", 50, "--stop-on-bug", "--",
                    compile_target(TARGETS / "growing.c", HARNESS), seeds=[b"hello"])
    assert facts(only_bug(campaign))["kind"] == "memory-growth"
