"""What happens to a campaign's target, corpus and disk while nobody is watching."""
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from e2e.support.live_campaigns import (FIRST_SECRET, HARNESS, MAZE, SECOND_SECRET, assert_whole,
                                        contents, finish, name_of, status_of, wait_for)
from e2e.support.paths import ROOT


@pytest.fixture(scope="module")
def rebuilt(compile_target):
    return compile_target(MAZE, "-DREBUILT", *HARNESS)


def read_until(process, words):
    lines = []
    while not lines or words not in lines[-1]:
        lines.append(process.stdout.readline())
        assert lines[-1], lines
    return "".join(lines)


def test_a_rebuilt_target_resumes_from_the_inputs(fuzz, maze, rebuilt, tmp_path):
    shutil.copy(maze, tmp_path / "program")
    corpus = fuzz("--runs", 3000, "--", "./program", seeds=[FIRST_SECRET]).corpus
    shutil.copy(rebuilt, tmp_path / "program")
    campaign = fuzz("--runs", 100000, "--stop-on-bug")
    assert campaign.code == 1 and campaign.corpus >= corpus


def test_a_target_that_is_replaced_mid_run(start, maze, rebuilt, tmp_path):
    shutil.copy(maze, tmp_path / "program")
    (tmp_path / "seed").write_bytes(b"#")
    process = start("-j", 2, "-i", "seed", "--stop-on-bug", "--", "./program")
    wait_for(lambda: contents(tmp_path / "out/corpus"), process)
    corpus = contents(tmp_path / "out/corpus")
    shutil.copy(rebuilt, tmp_path / "new")
    (tmp_path / "new").rename(tmp_path / "program")
    output = process.communicate(timeout=200)[0]
    assert process.returncode == 1, output
    assert output.count("program has changed") == 1
    assert contents(tmp_path / "out/corpus") >= corpus
    assert_whole(tmp_path / "out")


def test_a_target_that_is_linked_slowly_is_waited_for(start, maze, rebuilt, tmp_path):
    program = Path(shutil.copy(maze, tmp_path / "program"))
    process = start("--stop-on-bug", "--", "./program")
    program.unlink()
    assert "No such file" in read_until(process, "Waiting for a build that runs")
    program.write_bytes(rebuilt.read_bytes()[:5000])
    program.chmod(0o755)
    runs = status_of(tmp_path / "out")["runs"]
    shutil.copy(rebuilt, tmp_path / "new")
    (tmp_path / "new").rename(program)
    assert process.wait(timeout=200) == 1
    assert status_of(tmp_path / "out")["runs"] > runs


def test_a_rebuilt_library_counts_too(start, compile_target, build_dir, tmp_path):
    shutil.copy(compile_target(MAZE, "-DHARNESS", "-shared", "-fPIC"), tmp_path / "libmaze.so")
    new = compile_target(MAZE, "-DHARNESS", "-DREBUILT", "-shared", "-fPIC")
    (tmp_path / "empty.c").write_text("int nothing;\n")
    subprocess.run([build_dir / "bin/mirage-cc", "-fsanitize=fuzzer", "empty.c", "-L.", "-lmaze",
                    f"-Wl,-rpath,{tmp_path}", "-o", "program"], cwd=tmp_path, check=True)
    process = start("--stop-on-bug", "--", "./program")
    Path(shutil.copy(new, tmp_path / "new")).rename(tmp_path / "libmaze.so")
    assert "libmaze.so has changed" in process.communicate(timeout=200)[0]
    assert process.returncode == 1


def test_a_signal_ends_the_wait_for_a_build(start, maze, tmp_path):
    program = Path(shutil.copy(maze, tmp_path / "program"))
    process = start("--", "./program")
    program.unlink()
    read_until(process, "Waiting for a build that runs")
    process.terminate()
    assert "No bugs found.\nNext, " in process.stdout.read()
    assert process.wait() == 0


def test_entries_that_were_removed_added_or_damaged(fuzz, maze, tmp_path):
    first = fuzz("--runs", 2000, "--", maze, seeds=[FIRST_SECRET])
    corpus = tmp_path / "out/corpus"
    (corpus / name_of(FIRST_SECRET)).write_bytes(SECOND_SECRET)
    removed, emptied, *_ = (path for path in sorted(corpus.iterdir()) if path.stat().st_size < 9)
    removed.unlink()
    emptied.write_bytes(b"")
    (corpus / "by hand").mkdir()
    (corpus / "by hand/é").write_bytes(b"PQRS")
    (corpus / "broken").symlink_to("nowhere")
    os.mkfifo(corpus / "pipe")
    (corpus / "huge").write_bytes(b"")
    os.truncate(corpus / "huge", 1 << 30)
    inputs = [path for path in corpus.rglob("*") if path.is_file() and path.name != "huge"]
    expected = fuzz("--runs", 0, "--", maze, out="other",
                    seeds=[FIRST_SECRET, *(path.read_bytes() for path in inputs)]).status["edges"]
    second = fuzz("--runs", 0, seeds=[FIRST_SECRET])
    assert second.code == 0 and "huge is left out" in second.output
    assert first.status["edges"] == expected
    for secret in FIRST_SECRET, SECOND_SECRET:
        assert (corpus / name_of(secret)).read_bytes() == secret


@pytest.mark.parametrize("name", ["status.json", "history.csv", "plot_data", "phantom.bin"])
def test_a_damaged_record_is_no_obstacle(fuzz, maze, name):
    first = fuzz("--runs", 1000, "--", maze)
    edges = first.status["edges"]
    (first.out / name).write_bytes(b"\0\xff{[1," * 99)
    assert fuzz("--runs", 0).status["edges"] == edges


def test_a_damaged_target_file_is_named_and_then_replaced(fuzz, maze):
    first = fuzz("--runs", 0, "--", maze)
    (first.out / "target.json").write_text('{\n"format": 1,\n}')
    refused = fuzz("--runs", 0)
    assert refused.code == 2 and "out/target.json:3: " in refused.output
    assert fuzz("--runs", 0, "--", maze).code == fuzz("--runs", 0).code == 0


def test_a_target_that_gathers_memory_is_pointed_out_once(fuzz, compile_target):
    campaign = fuzz("--memory", 64, "--runs", 4000, "--without", "phantom,taint", "--",
                    compile_target(MAZE, "-DLEAKY", *HARNESS))
    assert campaign.code == 1 and campaign.status["memory_restarts"] > 0
    assert campaign.output.count("New bug: memory-growth") == 1


def test_entries_that_are_added_or_removed_mid_run(start, maze, tmp_path):
    process = start("--", maze)
    corpus = tmp_path / "out/corpus"
    corpus.rename(tmp_path / "taken away")
    corpus.mkdir(exist_ok=True)
    (corpus / "by hand").write_bytes(FIRST_SECRET)
    wait_for((corpus / name_of(FIRST_SECRET)).exists, process)
    assert "No bugs found.\nNext, " in finish(process)


def test_a_low_limit_on_descriptors_is_raised(background, mirage, maze):
    process = background("prlimit", "--nofile=64:", mirage, "fuzz", "-j8", "-E80", "--", maze)
    assert "No bugs found.\nNext, " in process.communicate(timeout=200)[0]
    assert process.returncode == 0


def test_a_limit_on_the_size_of_files(start, maze, tmp_path):
    process = start("--", maze)
    wait_for(lambda: contents(tmp_path / "out/corpus"), process)
    saved = contents(tmp_path / "out/corpus")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2, 2))
    output = process.communicate(timeout=200)[0]
    assert process.returncode == 2 and "File too large" in output
    assert contents(tmp_path / "out/corpus") >= saved
    assert_whole(tmp_path / "out")


@pytest.fixture
def on_small_disk(mirage, compile_target, tmp_path):
    """Runs a script in which disk/ is a small file system, and `fuzz` writes to disk/out."""
    private = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    (tmp_path / "disk").mkdir()
    (tmp_path / "seed").write_bytes(b"A")
    (tmp_path / "crash").write_bytes(b"!")

    def run(script):
        prelude = """
            mount -t tmpfs -o size=2m none disk || exit 77
            fuzz() { "$MIRAGE" fuzz -j 1 -s 1 -o disk/out "$@" -- "$TARGET"; echo "status $?"; }
            fill() { cat /dev/zero >disk/ballast 2>/dev/null; }
        """
        result = subprocess.run([*private, "sh", "-c", prelude + script], cwd=tmp_path, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300, env={
                                    **os.environ, "MIRAGE": str(mirage),
                                    "TARGET": str(compile_target(MAZE, "-DFRAGILE", *HARNESS))})
        if result.returncode == 77 or result.stdout.startswith("unshare:"):
            pytest.skip(result.stdout)
        lines = result.stdout.splitlines()
        return [line for line in lines if line.startswith(("mirage: cannot", "status"))]

    return run


@pytest.mark.parametrize("room, flags", [(0, ""), (4, "-i crash -E 0"), (16, ""), (60, "")])
def test_a_full_disk(on_small_disk, tmp_path, room, flags):
    first, message, stopped, resumed = on_small_disk(f"""
        fuzz -i seed -E 0; cp -r disk/out before
        fill; truncate -s -{room}K disk/ballast
        fuzz {flags}; cp -r disk/out after
        rm disk/ballast; fuzz -i crash -E 0""")
    assert (first, stopped, resumed) == ("status 0", "status 2", "status 1")
    assert "disk/out/" in message and "No space left on device" in message
    assert contents(tmp_path / "after/corpus") >= contents(tmp_path / "before/corpus") != set()
    assert_whole(tmp_path / "after")


@pytest.mark.parametrize("before", ["true", "fuzz -i seed -E 0"])
def test_a_read_only_disk(on_small_disk, before):
    *_, message, status = on_small_disk(f"{before}; mount -o remount,ro disk; fuzz")
    assert status == "status 2"
    assert "disk/out" in message and "Read-only file system" in message


def test_a_folder_of_format_1_opens_whole(fuzz, compile_target, mirage, tmp_path):
    """Release 0.1.0 (commit bf67315) wrote it, fuzzing its example with a dictionary."""
    out = Path(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "out"))
    old, corpus, (bug,) = status_of(out), contents(out / "corpus"), out.glob("bugs/*")
    saved, original = json.loads((bug / "bug.json").read_text()), (bug / "original").read_bytes()
    history = (out / "history.csv").read_text()
    shutil.copy(compile_target("tests/targets/bundle.c"), tmp_path / "bundle")
    (tmp_path / "bundle.dict").write_text('"LINK"\n')

    def read(command):
        result = subprocess.run([mirage, command, "--json", out], cwd=tmp_path, text=True,
                                capture_output=True)
        assert result.returncode in (0, 1), result.stderr
        return json.dumps(json.loads(result.stdout))

    assert f'"runs": {old["runs"]},' in read("status") and bug.name in read("bugs")
    assert "command: ./bundle @@" in fuzz("--runs", 0).output
    campaign = fuzz("--runs", 0, "-x", "bundle.dict", "--timeout", 5000, "--", "./bundle", "@@")
    new = campaign.status
    assert campaign.code == 1 and f"{len(corpus)} entries resumed" in campaign.output
    assert campaign.corpus == corpus and campaign.bugs == [bug]
    assert (new["format"], new["corpus"], new["bugs_gone"]) == (1, old["corpus"], 0)
    assert new["timeout_ms"] == 5000 and new["edges"] >= 0.9 * old["edges"]
    assert new["runs"] > old["runs"] and new["seconds"] > old["seconds"]
    assert new["stages"]["havoc"]["runs"] == old["stages"]["havoc"]["runs"]
    assert old.keys() <= new.keys()
    facts = json.loads((bug / "bug.json").read_text())
    assert (facts["id"], facts["state"], facts["found"]) == (bug.name, "open", saved["found"])
    assert facts["fingerprint"]["signature"] and (bug / "original").read_bytes() == original
    assert (out / "history.csv").read_text().startswith(history)
