"""A campaign that is killed, or whose machine loses power, loses nothing."""
import os
import random
import re
import signal
import subprocess

import pytest
from e2e.support.executor_driver import eventually, processes_of
from e2e.support.live_campaigns import CRASHING, HARNESS, MAZE, assert_whole, contents, status_of
from e2e.support.paths import TESTS


@pytest.fixture(scope="module")
def killer(tmp_path_factory):
    library = tmp_path_factory.mktemp("killer") / "killer.so"
    source = TESTS / "targets" / "killer.c"
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", library], check=True)
    return str(library)


def kept(out):
    return contents(out / "corpus") | contents(out / ".mirage" / "incoming")


@pytest.mark.parametrize("flags", [HARNESS, ()], ids=["harness", "main"])
def test_fifty_kills_at_seeded_moments(fuzz, compile_target, killer, flags):
    target = compile_target(MAZE, "-DFRAGILE", *flags)
    moments = random.Random(len(flags))
    kills, with_entries, with_bugs = 0, 0, 0
    for folder in range(100):
        arguments = ["-j", 1 + folder % 2, "--runs", 1500, "--", target]
        entries, bugs, edges = set(), set(), 0
        for _ in range(min(5, 50 - kills)):
            campaign = fuzz(*arguments, seeds=[b"A", b"!"], out=f"out-{folder}", env={
                "LD_PRELOAD": killer, "KILL_AT": str(round(2 ** moments.uniform(0, 7.5)))})
            assert campaign.code in (-signal.SIGKILL, 1), campaign.output
            kills += campaign.code < 0
            assert_whole(campaign.out)
            bugs |= set(re.findall(r"^New bug: (\S+) ", campaign.output, re.M))
            assert kept(campaign.out) >= entries
            assert {bug.name for bug in campaign.bugs} >= bugs
            entries, bugs = kept(campaign.out), {bug.name for bug in campaign.bugs}
            edges = max(edges, status_of(campaign.out).get("edges", 0))
            with_entries += campaign.code < 0 and bool(entries)
            with_bugs += campaign.code < 0 and bool(bugs)
        assert eventually(lambda: not processes_of(target))
        campaign = fuzz(*arguments, seeds=[b"A", b"!"], out=f"out-{folder}")
        assert campaign.code == 1, campaign.output
        assert campaign.corpus >= entries and campaign.status["edges"] >= edges
        assert campaign.status["corpus"] == len(campaign.corpus)
        assert {bug.name for bug in campaign.bugs} >= bugs
        if kills == 50:
            break
    assert kills == 50 and with_entries >= 10 and with_bugs >= 5


def test_a_crash_that_was_being_confirmed_is_not_lost(fuzz, compile_target, killer):
    target = compile_target(MAZE, *HARNESS)
    killed = fuzz("--runs", 0, "--", target, seeds=[CRASHING],
                  env={"LD_PRELOAD": killer, "KILL_BEFORE": "report.txt"})
    assert (killed.code, killed.bugs) == (-signal.SIGKILL, [])
    resumed = fuzz("--runs", 0, "--max-len", 4)
    assert resumed.code == 1 and len(resumed.bugs) == 1
    assert not list(resumed.out.glob("pending/*"))


def test_an_entry_that_was_torn_stays_out_of_the_corpus(fuzz, compile_target, killer):
    killed = fuzz("--runs", 0, "--", compile_target(MAZE, *HARNESS), seeds=[b"AAAA", b"BBBB"],
                  env={"LD_PRELOAD": killer, "KILL_BEFORE": "/corpus/"})
    torn, *whole = killed.out.glob(".mirage/incoming/*")
    torn.write_bytes(b"")
    expected = {path.read_bytes() for path in whole}
    assert fuzz("--runs", 0).corpus >= expected
    assert_whole(killed.out)


# The image holds only what the file system has handed to its device, so a copy of it is what a loss
# of power leaves. Flushing another file first commits every name to the journal, but no content.
POWER_LOSS = """
mount -o loop disk.img disk || exit 77
LD_PRELOAD=$KILLER "$@"
cp -r disk/out before
dd if=/dev/zero of=disk/other count=1 conv=fsync
cp disk.img crashed.img
mount -o loop crashed.img crashed
cp -r crashed/out out
"""


@pytest.mark.parametrize("moment", [{"KILL_BEFORE": "status.json"}, {"KILL_AT": "60"}, {}])
def test_a_loss_of_power(fuzz, mirage, compile_target, killer, tmp_path, moment):
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        pytest.skip("mounting a disk image needs root")
    target = compile_target(MAZE, "-DFRAGILE", *HARNESS)
    for name in "disk", "crashed":
        (tmp_path / name).mkdir()
    (tmp_path / "seed").write_bytes(b"!")
    subprocess.run(["mkfs.ext4", "-q", tmp_path / "disk.img", "8M"], check=True)
    command = [mirage, "fuzz", "-j1", "-s1", "-i", "seed", "-o", "disk/out", "-E3000", "--", target]
    result = subprocess.run(["unshare", "--mount", "sh", "-c", POWER_LOSS, "sh", *command],
                            cwd=tmp_path, env={**os.environ, "KILLER": killer, **moment})
    if result.returncode == 77:
        pytest.skip("no loop device")
    before, out = tmp_path / "before", tmp_path / "out"
    assert result.returncode == 0
    assert_whole(out)
    assert contents(out / "corpus") == contents(before / "corpus")
    assert moment or (contents(out / "corpus") and list(out.glob("bugs/*")))
    assert len(list(out.glob("bugs/*"))) == len(list(before.glob("bugs/*")))
    assert fuzz("--runs", 0, "-i", "seed", "--", target).code == 1
    assert_whole(out)
