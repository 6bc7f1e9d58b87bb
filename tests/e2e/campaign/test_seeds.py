"""Seeds as people have them."""
import os
import re
import shutil
import subprocess
import tempfile

import pytest
from e2e.support.live_campaigns import CRASHING, FIRST_SECRET, HANGING, HARNESS, MAZE, SECOND_SECRET
from e2e.support.paths import ROOT

pytestmark = pytest.mark.early


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.mark.parametrize("files", [None, {}, {"a": b"", "b": b""}], ids=["none", "folder", "empty"])
def test_it_fuzzes_from_nothing(fuzz, maze, tmp_path, files):
    (tmp_path / "in").mkdir()
    put(tmp_path / "in", files or {})
    campaign = fuzz(*([] if files is None else ["-i", "in"]), "--runs", 3000, "--", maze)
    assert campaign.code == 0 and len(campaign.corpus) > 10


def test_seeds_that_all_crash_or_hang_are_bugs_and_it_fuzzes_on(fuzz, maze):
    campaign = fuzz("--timeout", 100, "--runs", 3000, "--", maze, seeds=[CRASHING, HANGING])
    assert campaign.code == 1 and len(campaign.corpus) > 10
    kinds = [bug.name.rpartition("-")[0] for bug in campaign.bugs]
    assert kinds == ["segmentation-fault", "timeout"]


@pytest.mark.parametrize("flags", [HARNESS, ()], ids=["harness", "main"])
def test_a_seed_of_five_megabytes_is_fuzzed(fuzz, compile_target, flags):
    large = FIRST_SECRET + bytes(5_000_000)
    campaign = fuzz("--runs", 300, "--", compile_target(MAZE, *flags), seeds=[large])
    assert campaign.code == 0 and large in campaign.corpus and campaign.status["runs"] == 300


def test_seeds_past_the_memory_are_refused_unread(fuzz, maze, tmp_path):
    (tmp_path / "in").mkdir()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    for number in range(memory // 2 // 2**24 + 1):
        (tmp_path / "in" / str(number)).touch()
        os.truncate(tmp_path / "in" / str(number), 2**24)
    campaign = fuzz("-i", "in", "--", maze)
    assert campaign.code == 2 and "over half of the memory" in campaign.output


def test_a_hundred_thousand_seeds(fuzz, maze, tmp_path):
    """In memory if there is room, since a disk may take minutes to delete them."""
    place = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 1 << 30 else tmp_path
    with tempfile.TemporaryDirectory(dir=place) as folder:
        for number in range(100_000):
            seed = os.open(f"{folder}/{number}", os.O_WRONLY | os.O_CREAT)
            os.write(seed, {777: CRASHING, 99_999: FIRST_SECRET}.get(number, b"%d" % number))
            os.close(seed)
        campaign = fuzz("-i", folder, "--runs", 0, "--", maze)
    assert campaign.code == 1 and "100,000 seeds" in campaign.output
    assert campaign.status["seeds_run"] == 100_000
    assert FIRST_SECRET in campaign.corpus and len(campaign.corpus) < 50


def test_slow_seeds_show_their_progress(start, compile_target, tmp_path):
    put(tmp_path / "in", {str(number): b"z%d" % number for number in range(3000)})
    process = start("-i", "in", "--", compile_target("tests/targets/failures.c"))
    for line in process.stdout:
        if re.search(r"running the seeds: [1-9]\d* of 3,000$", line):
            return
    pytest.fail("no progress was shown")


def test_seeds_may_be_nested_linked_duplicated_and_oddly_named(fuzz, maze, tmp_path):
    put(tmp_path, {"a b/ü ber/-x\n": b"A", "a b/copy": b"A", "two/\udcff": b"B", "one file": b"C",
                   "else/where": b"D", "else/folder/f": b"E", "a b/.git/config": FIRST_SECRET})
    for name, destination in {"file": "../else/where", "folder": "../else/folder", "up": "../a b",
                              "self": "self", "here": ".", "broken": "nowhere"}.items():
        (tmp_path / "two" / name).symlink_to(destination)
    os.mkfifo(tmp_path / "two/pipe")
    campaign = fuzz("-i", "a b/", "-i", "two", "-i", "one file", "-i", "two", "-E", 0, "--", maze)
    assert "5 seeds" in campaign.output
    assert campaign.corpus >= {b"A", b"B", b"C", b"D", b"E"} and FIRST_SECRET not in campaign.corpus


def test_an_output_folder_gives_its_entries_and_bugs(fuzz, maze):
    first = fuzz("--runs", 0, "--", maze, seeds=[FIRST_SECRET, SECOND_SECRET, CRASHING], out="old")
    second = fuzz("-i", "old", "--runs", 0, "--", maze)
    assert f"{len(first.corpus) + 1} seeds" in second.output
    assert second.corpus == first.corpus and second.code == 1


def test_a_dash_resumes_only_a_campaign(fuzz, maze, tmp_path):
    refused = fuzz("-i", "-", "--runs", 0, "--", maze)
    assert refused.code == 2 and "out holds no campaign" in refused.output
    assert not (tmp_path / "out").exists()
    fuzz("--runs", 0, "--", maze, seeds=[FIRST_SECRET])
    assert "0 seeds, 1 entry resumed" in fuzz("-i", "-", "--runs", 0, "--", maze).output


def test_a_program_without_instrumented_code_is_refused(fuzz, build_dir, tmp_path):
    source = ROOT / MAZE
    subprocess.run(["gcc", "-c", source, "-o", tmp_path / "plain.o"], check=True)
    subprocess.run([build_dir / "bin/mirage-cc", "plain.o", "-o", "plain"], cwd=tmp_path,
                   check=True)
    campaign = fuzz("--runs", 1000, "--", "./plain")
    assert campaign.code == 2 and "./plain has no instrumented code" in campaign.output
