"""A campaign's workers, limits, seeds and output folder."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def target(compile_target):
    return compile_target("tests/targets/tokens.c", "-fsanitize=fuzzer")


def test_status_has_the_promised_keys(fuzz, target):
    campaign = fuzz("--runs", 20000, "--", target)
    status = campaign.status
    assert campaign.code == 0, campaign.output
    assert (status["format"], status["executor"], status["running"]) == (1, "in-process", False)
    assert (status["runs"], status["bugs"], status["seed"]) == (20000, 0, 1)
    assert status["runs_per_second"] == pytest.approx(20000 / status["seconds"])
    assert 1 < status["edges"] <= status["edges_total"]
    assert status["corpus"] == len(campaign.corpus) > 5
    assert sum(stage["runs"] for stage in status["stages"].values()) == 20000
    for name in "havoc", "phantom", "transplant":
        assert {"runs", "seconds", "finds"} <= status["stages"][name].keys()


@pytest.mark.parametrize("workers", [2, 3, 7])
def test_runs_are_shared_out_exactly(fuzz, target, workers):
    status = fuzz("-j", workers, "--runs", 30011, "--", target).status
    assert (status["runs"], status["workers"]) == (30011, workers)


def test_workers_run_each_others_finds(fuzz, target):
    flags = ["--runs", 400000, "--", target]
    alone = fuzz(*flags, seeds=[b"a"], out="alone").status["stages"]["seeds"]["runs"]
    shared = fuzz("-j", 2, *flags, seeds=[b"a"], out="shared").status["stages"]["seeds"]["runs"]
    assert shared > 2 * alone + 5


def test_a_seed_repeats_a_campaign(fuzz, target):
    def outcome(out, seed):
        campaign = fuzz("--seed", seed, "--runs", 50000, "--", target, out=out)
        return campaign.corpus, {name: (stage["runs"], stage["finds"])
                                 for name, stage in campaign.status["stages"].items()}

    assert outcome("first", 1) == outcome("second", 1) != outcome("other", 2)


def test_time_ends_a_campaign(fuzz, target):
    campaign = fuzz("--time", "300ms", "--", target)
    assert campaign.code == 0
    assert campaign.status["seconds"] >= 0.3


def test_without_turns_stages_off(fuzz, target):
    campaign = fuzz("--without", "solver,phantom", "--without=taint,trim", "--runs", 20000, "--",
                    target)
    used = {name for name, stage in campaign.status["stages"].items() if stage["runs"]}
    assert used - {"seeds"} == {"havoc"}


def test_a_resume_needs_no_target_and_counts_on(fuzz, mirage, target, tmp_path):
    (tmp_path / "program").symlink_to(target)
    first = fuzz("--runs", 20000, "--timeout", 777, "--", "./program")
    before, corpus = first.status, first.corpus
    subprocess.run([mirage, "fuzz", "-o", first.out, "-j", "1", "--runs", "5000"], cwd="/",
                   check=True, timeout=300)
    after = first.status
    assert (after["runs"], after["timeout_ms"]) == (25000, 777)
    assert after["seconds"] > before["seconds"]
    assert after["edges"] >= before["edges"]
    assert after["stages"]["havoc"]["runs"] >= before["stages"]["havoc"]["runs"]
    assert first.corpus >= corpus


def test_inputs_alone_restore_the_coverage(fuzz, target):
    first = fuzz("--runs", 20000, "--", target)
    edges = first.status["edges"]
    (first.out / "status.json").write_text("{ damaged")
    (first.out / "target.json").unlink()
    second = fuzz("--runs", 0, "--", target)
    assert (second.code, second.status["edges"]) == (0, edges)


def test_seeds_are_found_wherever_they_lie(fuzz, target, tmp_path):
    (tmp_path / "in put" / "deep").mkdir(parents=True)
    for name, content in {"é 1": b"((1))", "deep/2": b"a b", "deep/copy": b"a b", "0": b""}.items():
        (tmp_path / "in put" / name).write_bytes(content)
    campaign = fuzz("-i", "in put", "--runs", 0, "--", target, seeds=[b"(((a"])
    assert "4 seeds" in campaign.output
    assert campaign.corpus >= {b"((1))", b"a b", b"(((a"}


def test_a_seed_past_max_len_is_named_and_never_cut(fuzz, target):
    campaign = fuzz("--max-len", 8, "--runs", 20000, "--", target, seeds=[b"ok", b"(too long)"])
    assert "seed-1 is left out: it has over 8 bytes" in campaign.output
    assert b"(too lon" not in campaign.corpus
    assert max(map(len, campaign.corpus)) <= 8


def test_max_len_follows_the_largest_seed_up_to_the_limit(fuzz, target):
    large = b"(" * 5_000_000
    campaign = fuzz("--runs", 0, "--", target, seeds=[large, b"1" * (2**24 + 1)])
    assert "seed-1 is left out: it has over 16777216 bytes" in campaign.output
    assert max(campaign.corpus, key=len) == large


def test_a_dictionary_supplies_what_nothing_else_finds(fuzz, compile_target, tmp_path):
    locked = compile_target("tests/targets/tokens.c", "-fsanitize=fuzzer", "-DPASSWORD")
    (tmp_path / "words.dict").write_bytes(b'\xef\xbb\xbf# words\r\nword = "se\\r\\nsame"\r\n')
    flags = ["--runs", 100000, "--stop-on-bug", "--", locked]
    assert fuzz(*flags, out="plain").code == 0
    assert fuzz("-x", "words.dict", *flags).code == 1


def undo_nohup():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def running(mirage, target, tmp_path):
    """Starts a campaign without a limit, and waits until it has written its status."""
    processes = []

    def start(*flags):
        process = subprocess.Popen([mirage, "fuzz", "-o", "out", *flags, "--", target],
                                   cwd=tmp_path, stdout=subprocess.PIPE, text=True,
                                   preexec_fn=undo_nohup)
        processes.append(process)
        while not (tmp_path / "out" / "status.json").exists():
            assert process.poll() is None
            time.sleep(0.01)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_it_with_a_summary(running, tmp_path, number):
    process = running("-j", "2")
    process.send_signal(number)
    assert "No bugs found.\nNext, " in process.communicate(timeout=60)[0]
    assert process.returncode == 0
    assert '"running": false' in (tmp_path / "out" / "status.json").read_text()


def test_a_closed_pipe_ends_it(running):
    process = running("-j", "1")
    process.stdout.close()
    assert process.wait(timeout=60) == 0


def test_a_folder_in_use_is_refused_until_its_owner_dies(running, fuzz, target):
    process = running("-j", "1")
    refused = fuzz("--runs", 0, "--", target)
    assert refused.code == 2
    assert "out is in use" in refused.output
    process.kill()
    process.wait()
    assert fuzz("--runs", 0).code == 0


def test_each_worker_is_pinned_to_its_own_core(running):
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("one core")
    process = running("-j", "2")

    def pinned():
        threads = Path(f"/proc/{process.pid}/task").iterdir()
        masks = (os.sched_getaffinity(int(thread.name)) for thread in threads)
        return {min(mask) for mask in masks if len(mask) == 1}

    deadline = time.monotonic() + 60
    while len(pinned()) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(pinned() & allowed) == 2


def test_hanging_seeds_do_not_hold_up_the_end(fuzz, compile_target):
    """One is followed to its end, since the verdict needs that. The others stay unrun."""
    seeds = [b"h%d" % number for number in range(10)]
    campaign = fuzz("--time", 1, "--timeout", 2000, "--",
                    compile_target("tests/targets/failures.c"), seeds=seeds)
    assert campaign.code == 1 and not campaign.status["seeded"]
