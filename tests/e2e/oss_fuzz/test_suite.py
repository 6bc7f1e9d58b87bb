"""mirage fuzz DIR, and the commands that read its output folder."""
import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
from e2e.support.filled_folders import facts, run
from e2e.support.harness_folders import CRASH, WORDS, install
from e2e.support.live_campaigns import GENTLE, contents, finish, status_of, wait_for


@pytest.fixture(name="words")
def words_fixture(compile_target):
    return compile_target(WORDS, "-fsanitize=fuzzer")


@pytest.fixture(name="folder")
def folder_fixture(words, tmp_path):
    """Has two harnesses without bugs."""
    for name in "ab":
        install(words, tmp_path / "bin" / name)
    return tmp_path / "bin"


def members(out):
    return {row["name"]: row for row in status_of(out).get("harnesses", [])}


def runs_of(out):
    return {path.name: status_of(path).get("runs", 0) for path in out.glob("harnesses/*")}


def test_harnesses_are_told_from_other_files(fuzz, mirage, words, folder, compile_target):
    subprocess.run(["strip", "-o", folder / "fuzz-1.2", words], check=True)
    subprocess.run(["objcopy", "--only-keep-debug", words, folder / "a.debug"], check=True)
    shutil.copy(compile_target("tests/targets/maze.c"), folder / "tool")
    shutil.copy(mirage, folder)
    install(words, folder / "lib/deeper")
    install(words, folder / "libwords.so.1")
    for name in ("build.sh", "wrapped"):
        (folder / name).write_text('#!/bin/sh\n# LLVMFuzzerTestOneInput\nexec "${0%/*}/a" "$@"\n')
        (folder / name).chmod(0o755)
    (folder / "NOTES").write_text("LLVMFuzzerTestOneInput")
    os.mkfifo(folder / "pipe")
    campaign = fuzz("bin", "--runs", 0)
    assert campaign.code == 0 and list(members(campaign.out)) == ["a", "b", "fuzz-1.2", "wrapped"]
    assert "left out: a.debug, mirage, tool\n" in campaign.output


def test_runs_go_by_yield_repeat_and_resume(fuzz, maze, folder):
    shutil.copy(maze, folder / "maze")
    first, again = (fuzz(*GENTLE, "--runs", 90000, "bin", out=out) for out in ("out", "again"))
    runs = runs_of(first.out)
    assert first.code == 0 and first.status["runs"] == sum(runs.values()) == 90000
    assert runs["maze"] > 1.5 * runs["a"] > 0 and runs == runs_of(again.out)
    corpus = contents(first.out / "harnesses/maze/corpus")
    assert corpus == contents(again.out / "harnesses/maze/corpus")
    resumed = fuzz("-j", 4, "--runs", 3000, "--max-len", 5000)
    assert resumed.code == 0 and resumed.status["runs"] >= 93000
    assert contents(first.out / "harnesses/maze/corpus") >= corpus
    assert fuzz("--runs", 0).code == 0
    assert json.loads((first.out / "harnesses/a/target.json").read_text())["max_len"] == 5000


def test_a_harness_that_cannot_start_hides_nothing_and_does_not_pass(fuzz, mirage, words, folder):
    install(words, folder / "a_unready")
    install(words, folder / "not_executable").chmod(0o644)
    install(words, folder / "bad_options", options="nonsense")
    shutil.copy("/bin/true", folder / "plain_fuzzer")
    campaign = fuzz("--runs", 600, "bin")
    assert campaign.code == 2 and "4 of 6 harnesses could not be fuzzed" in campaign.output
    assert [name for name, row in members(campaign.out).items() if not row["problem"]] == ["a", "b"]
    assert all(runs_of(campaign.out).values())
    for command in ("status", "bugs", "report"):
        assert "bad_options could not be fuzzed: " in run(mirage, folder.parent, command, "out")
    install(words, folder / "b", seeds=[CRASH])
    campaign = fuzz("--runs", 0)
    assert campaign.code == 1 and "4 of 6 harnesses could not be fuzzed" in campaign.output


def test_a_harness_that_has_gone_is_missed(fuzz, folder):
    assert fuzz("--runs", 0, "bin").code == 0
    (folder / "b").unlink()
    campaign = fuzz("--runs", 0)
    assert campaign.code == 2 and "remove out/harnesses/b" in campaign.output
    shutil.rmtree(campaign.out / "harnesses/b")
    assert fuzz("--runs", 0).code == 0


def test_the_commands_read_all_harnesses(fuzz, mirage, words, folder, tmp_path):
    install(words, folder / "b", seeds=[CRASH, b"fine"])
    campaign = fuzz("--runs", 0, "bin")
    assert campaign.code == 1 and "New bug of b: " in campaign.output
    status = facts(mirage, tmp_path, "status", "out")
    [bug] = status["bug_list"]
    assert (status["state"], status["bugs_open"], bug["harness"]) == ("stopped", 1, "b")
    assert status["edges"] == sum(row["edges"] for row in status["harnesses"]) > 0
    listing = subprocess.run([mirage, "bugs", "--json", "out"], cwd=tmp_path, capture_output=True)
    assert listing.returncode == 1 and json.loads(listing.stdout)["bugs"][0]["harness"] == "b"
    assert "No other bugs" in run(mirage, tmp_path, "bugs", "--ignore-bug", bug["id"], "out")
    run(mirage, tmp_path, "repro", bug["id"], code=1)
    coverage = facts(mirage, tmp_path, "cov", "--lcov", "all.info", "out")["harnesses"]
    assert [row["name"] for row in coverage if row["lines"]["covered"]] == ["a", "b"]
    assert (tmp_path / "all.info").read_text().count("words.c") == 2
    assert "Harness b\n" in run(mirage, tmp_path, "stuck", "out")
    report = facts(mirage, tmp_path, "report", "out")
    assert [bool(row["stuck"]["sites"]) for row in report["harnesses"]] == [True, True]
    assert "one harness" in run(mirage, tmp_path, "cmin", "out", "-o", "small", code=2)
    assert "harnesses/NAME" in run(mirage, tmp_path, "cov", "out", "--", words, code=2)
    ignoring = fuzz("--runs", 0, "--ignore-bug", bug["id"])
    assert ignoring.code == 0 and "matches no bug" not in ignoring.output


def test_a_harness_s_name_stays_text(fuzz, mirage, folder, tmp_path):
    (folder / "b").rename(folder / "b \udcff\033[31m")
    campaign = fuzz("--runs", 0, folder)
    assert campaign.code == 0 and "\033" not in campaign.output
    rows = facts(mirage, tmp_path, "status", "out")["harnesses"]
    assert [row["name"] for row in rows] == ["a", r"b \xff\x1b[31m"]


def test_seeds_may_have_a_folder_for_each_harness(fuzz, folder, tmp_path):
    for name, seed in (("a", b"fine"), ("b", CRASH)):
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / "seed").write_bytes(seed)
    for seeds, out in (("in", "out"), ("out", "second")):
        campaign = fuzz("--runs", 0, "-i", seeds, folder, out=out)
        assert [bug.parts[-3] for bug in campaign.out.glob("harnesses/*/bugs/*")] == ["b"]


def test_a_bug_that_a_later_turn_does_not_see_stays_until_the_next_start(fuzz, words, folder):
    install(words, folder / "a", seeds=[b"please crash for now"])
    env = {"UNTIL": str(folder.parent / "out/harnesses/b")}
    campaign = fuzz(*GENTLE, "--runs", 31000, folder, env=env)
    assert campaign.code == 1 and runs_of(campaign.out)["a"] > 10000
    last_turn = status_of(campaign.out / "harnesses/a")
    assert last_turn["bugs_open"] == 1 and last_turn["seeds"] <= last_turn["corpus"]
    assert fuzz("--runs", 0, env=env).code == 0


def test_the_first_bug_stops_all(fuzz, words, folder):
    install(words, folder / "b", seeds=[CRASH])
    campaign = fuzz("-j", 2, "--stop-on-bug", "bin")
    assert campaign.code == 1 and "could not be fuzzed" not in campaign.output


def test_afl_exit_on_time_counts_for_all(fuzz, folder):
    campaign = fuzz("-j", 2, *GENTLE, folder, env={"AFL_EXIT_ON_TIME": "1"})
    assert campaign.code == 0 and all(runs_of(campaign.out).values())


def test_afl_s_variables_reach_every_harness_and_are_remembered(fuzz, mirage, words, folder):
    install(words, folder / "b", seeds=[b"please look"])
    assert fuzz("--runs", 0, "bin", out="plain").code == 0
    env = {"AFL_BENCH_JUST_ONE": "1", "AFL_TARGET_ENV": "OTHER=1"}
    assert fuzz("-j", 2, "bin", env=env).code == 1
    shutil.rmtree(folder.parent / "out/harnesses")
    refused = fuzz("--runs", 0, env={"AFL_PRELOAD": "./missing.so"})
    assert refused.code == 2 and refused.output.count("cannot be preloaded") == 1
    [bug] = fuzz("--runs", 0).out.glob("harnesses/*/bugs/*")
    run(mirage, folder.parent, "repro", bug, code=1)


@pytest.mark.parametrize("name, value", [("LD_LIBRARY_PATH", "lib"),
                                         ("AFL_TARGET_ENV", "LD_LIBRARY_PATH=lib")])
def test_a_relative_library_path_counts_from_the_user_s_folder(
        fuzz, mirage, compile_target, tmp_path, monkeypatch, name, value):
    library = compile_target(WORDS, "-shared", "-fPIC", "-Wl,-soname,libwords.so")
    install(library, tmp_path / "lib/libwords.so")
    harness = compile_target("tests/targets/dropin/fixed_clock.c", "-fsanitize=fuzzer", library)
    install(harness, tmp_path / "bin/a", seeds=[CRASH])
    monkeypatch.setenv(name, value)
    campaign = fuzz("--runs", 0, "bin")
    assert campaign.code == 1, campaign.output
    run(mirage, tmp_path, "repro", *campaign.out.glob("harnesses/a/bugs/*"), code=1)


def test_each_harness_is_checked_by_its_own_sanitized_build(fuzz, compile_target, folder):
    sanitized = compile_target(WORDS, "-fsanitize=address,fuzzer")
    install(sanitized, folder.parent / "asan/b")
    campaign = fuzz("-j", 2, "--runs", 0, "--check", "asan", "bin", seeds=[b"please leak"])
    assert campaign.code == 1 and "asan/a" in members(campaign.out)["a"]["problem"]
    [bug] = campaign.out.glob("harnesses/b/bugs/memory-leak-*")
    assert "asan/b" in (bug / "report.txt").read_text()


def test_time_that_is_too_short_does_not_pass(fuzz, folder):
    campaign = fuzz("--time", "1ms", folder)
    assert campaign.code == 2 and "ran out before its turn" in campaign.output


def test_one_core_takes_turns_until_ctrl_c(background, mirage, fuzz, folder, tmp_path):
    screen, terminal = pty.openpty()
    process = background(mirage, "fuzz", "-j", 1, "-o", "out", *GENTLE, folder, stdout=terminal,
                         start_new_session=True, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while members(tmp_path / "out").get("b", {}).get("state") != "running":
        shown += os.read(screen, 65536)
    assert members(tmp_path / "out")["a"]["state"] == "idle"
    assert facts(mirage, tmp_path, "status", "out")["state"] == "running"
    assert "in use" in fuzz(folder).output
    os.killpg(process.pid, signal.SIGINT)
    with pytest.raises(OSError):
        while True:
            shown += os.read(screen, 65536)
    os.close(screen)
    assert process.wait() == 0 and b"1 worker" in shown and b"No bugs found" in shown
    assert not status_of(tmp_path / "out")["running"]


def test_a_kill_ends_every_turn_and_a_rebuilt_harness_gets_one(start, mirage, words, folder):
    out = folder.parent / "out"
    (folder / "b").unlink()
    shutil.copy("/bin/true", folder / "a_fuzzer")
    process = start("-j", 2, folder)
    wait_for(lambda: members(out)["a_fuzzer"]["state"] == "failed", process)
    install(words, folder / "new").rename(folder / "a_fuzzer")
    wait_for(lambda: runs_of(out).get("a_fuzzer"), process)
    process.kill()
    wait_for(lambda: all(facts(mirage, out, "status", name)["state"] != "running"
                         for name in (".", "harnesses/a", "harnesses/a_fuzzer")))
    process = start(folder)
    wait_for(lambda: status_of(out)["workers"] == 1, process)
    assert "No bugs found" in finish(process) and process.returncode == 0


@pytest.mark.parametrize("flags, message", [
    (["empty"], "has no harness"), (["bin", "more"], "takes none"),
    (["--sync", ".", "bin"], "for one target"), (["-i", "absent", "bin"], "cannot read absent"),
    (["--check", "bin/a", "bin"], "is no folder"), (["-i", "pipe", "bin"], "is a pipe")])
def test_wrong_usage_makes_no_folder(fuzz, folder, flags, message):
    (folder.parent / "empty").mkdir()
    os.mkfifo(folder.parent / "pipe")
    campaign = fuzz(*flags)
    assert campaign.code == 2 and message in campaign.output and not campaign.out.exists()


def test_folders_of_the_other_kind_or_from_elsewhere_are_refused(fuzz, folder, tmp_path):
    assert fuzz("--runs", 0, folder).code == fuzz("--runs", 0, "bin/a", out="one").code == 0
    assert "holds a folder of harnesses" in fuzz("bin/a").output
    assert "campaign of one target" in fuzz(folder, out="one").output
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert "was not made by you" in fuzz(out="copy").output
    assert fuzz("--runs", 0, folder, out="copy").code == 0
