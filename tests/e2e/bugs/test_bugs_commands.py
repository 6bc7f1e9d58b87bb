"""mirage bugs, repro, tmin and cmin."""
import json
import subprocess

import pytest

SOURCE = "tests/targets/triage.c"
HARNESS = ("-DHARNESS", "-fsanitize=fuzzer")
INPUT_WAYS = pytest.mark.parametrize("flags, arguments", [((), ["@@"]), ((), []), (HARNESS, [])],
                                     ids=["file", "stdin", "harness"])


@pytest.fixture
def run(mirage, tmp_path):
    def run(*arguments, **more):
        return subprocess.run([mirage, *map(str, arguments)], cwd=tmp_path, timeout=300, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, **more)

    return run


@pytest.fixture
def bug(fuzz, compile_target):
    """The folder of a campaign's one bug."""
    return fuzz("--runs", 0, "--", compile_target(SOURCE), "@@", seeds=[b".", b"n needle"]).bugs[0]


def test_bugs_lists_what_the_campaign_last_saw(run, bug):
    listed = run("bugs", "out")
    assert listed.returncode == 1
    assert f"{bug.name} in crash_on_needle at triage.c:" in listed.stdout
    assert "6 bytes, minimised; reproduces in " in listed.stdout
    facts = json.loads(run("bugs", "--json", "out").stdout)
    (only,) = facts["bugs"]
    assert (facts["open"], only["id"], only["input"]) == (1, bug.name, str(bug / "input"))
    assert [call["function"] for call in only["stack"]][:2] == ["crash_on_needle", "find_needle"]
    assert run("bugs", "out", "--ignore-bug", bug.name).returncode == 0

    (bug / "input").write_bytes(b"mended")
    (bug / "original").unlink()
    assert run("fuzz", "-o", "out", "-j", 1, "--runs", 0).returncode == 0
    gone = run("bugs", "out")
    assert gone.returncode == 0 and "1 bug no longer reproduces" in gone.stdout


def test_repro_takes_an_id_a_folder_or_a_file_and_finds_the_target(run, bug):
    for word in (bug.name, bug, bug / "original"):
        result = run("repro", word)
        assert result.returncode == 1, result.stderr
        assert result.stdout.startswith(f"Bug:    {bug.name}\nKind:   segmentation-fault")
    facts = json.loads(run("repro", "--json", bug.name).stdout)
    assert facts["reproduced"] and facts["bug"]["id"] == bug.name

    entry = next((bug.parent.parent / "corpus").iterdir())
    harmless = run("repro", entry)
    assert harmless.returncode == 0 and "shows no bug" in harmless.stdout
    assert json.loads(run("repro", "--json", entry).stdout)["bug"] is None
    (bug / "input").write_bytes(b"n!")
    assert f"no longer shows {bug.name}, but another" in run("repro", bug).stdout


def test_only_a_campaigns_own_files_name_its_target(run, bug):
    stray = bug.parent.parent / "stray"
    stray.write_bytes(b"needle")
    result = run("repro", stray)
    assert result.returncode == 2 and "no target is given" in result.stderr


@INPUT_WAYS
def test_gdb_stops_at_the_bug(run, compile_target, tmp_path, flags, arguments):
    (tmp_path / "it's $x").write_bytes(b"needle")
    result = run("repro", "--gdb", "-e", "a '$b", "it's $x", "--", compile_target(SOURCE, *flags),
                 *arguments)
    assert result.returncode == 0, result.stderr
    assert "SIGSEGV" in result.stdout and "crash_on_needle" in result.stdout


@INPUT_WAYS
def test_tmin_does_not_slip_to_a_smaller_bug(run, compile_target, tmp_path, flags, arguments):
    (tmp_path / "big").write_bytes(b"n!" + b"hay " * 5000 + b"needle" + bytes(range(256)) * 50)
    result = run("tmin", "--json", "big", "-o", "small", "--", compile_target(SOURCE, *flags),
                 *arguments)
    facts = json.loads(result.stdout)
    assert (result.returncode, (tmp_path / "small").read_bytes()) == (0, b"needle")
    assert (facts["size"], facts["original_size"], facts["finished"]) == (6, 32808, True)
    assert facts["runs"] < 2000


def test_tmin_keeps_what_it_has_when_it_is_stopped(run, bug, tmp_path):
    (bug / "input").write_bytes(b"needle" + b"." * 1000)
    result = run("tmin", "--runs", 3, bug.name, "-o", "small")
    assert result.returncode == 0 and "Stopped early" in result.stdout
    assert 6 < (tmp_path / "small").stat().st_size < 1006
    assert (tmp_path / "small").read_bytes().startswith(b"needle")


def test_tmin_does_not_take_a_slow_input_for_a_hang(run, compile_target, tmp_path):
    # With a tenth of a second for each byte, fewer than 10 end within the second that makes a hang.
    (tmp_path / "big").write_bytes(b"z" * 40)
    run("tmin", "-t", 100, "big", "-o", "small", "--runs", 6, "--", compile_target(SOURCE))
    assert len((tmp_path / "small").read_bytes()) >= 9


def test_cmin_keeps_all_coverage_in_the_fewest_and_smallest_files(run, fuzz, compile_target,
                                                                  tmp_path):
    files = {"a/same": b"n", "b/same": b"R", "a/long": b"R..", "a/deep/x": b"p", "a/y": b"pp",
             "b/crash\033": b"needle"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    target = compile_target(SOURCE)
    facts = json.loads(run("cmin", "--json", "a", "b", "-o", "few", "--", target).stdout)
    assert sorted(path.read_bytes() for path in (tmp_path / "few").iterdir()) == [b"R", b"n", b"p"]
    assert (facts["files"], facts["files_kept"], facts["bytes_kept"]) == (6, 3, 3)
    assert facts["left_out"] == [{"path": r"b/crash\x1b", "reason": "crash"}]
    edges = [fuzz("--runs", 0, "--without", "checks", *inputs, "--", target,
                  out=out).status["edges"]
             for out, inputs in (("all", ["-i", "a", "-i", "b"]), ("kept", ["-i", "few"]))]
    assert edges[0] == edges[1]
    remembered = run("cmin", "all/corpus", "-o", "again")
    assert remembered.returncode == 0 and remembered.stdout.startswith("Kept 3 of ")


@pytest.mark.parametrize("words, cause", [
    ("bugs nowhere", "nowhere does not exist"),
    ("repro", "no input is given"),
    ("repro abort-0123456789", "no file, and no bug"),
    ("repro full -- TARGET", "a folder, but not a bug's"),
    ("repro full/fine --gdb --json -- TARGET", "contradicts"),
    ("tmin full/fine -- TARGET", "-o FILE is missing"),
    ("tmin full/fine -o small -- TARGET", "shows no bug"),
    ("tmin full/crash -o full -- TARGET", "no plain file"),
    ("tmin full/crash -o nowhere/small -- TARGET", "cannot write nowhere/small"),
    ("cmin -o few -- TARGET", "no inputs are given"),
    ("cmin full -o full -- TARGET", "full is not empty"),
    ("cmin nowhere -o few -- TARGET", "nowhere"),
    ("cmin full/crash -o few -- TARGET", "no input ran to its end"),
])
def test_mistakes_are_named_and_change_nothing(run, compile_target, tmp_path, words, cause):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/fine").write_bytes(b".")
    (tmp_path / "full/crash").write_bytes(b"needle")
    result = run(*(compile_target(SOURCE) if word == "TARGET" else word for word in words.split()))
    assert result.returncode == 2 and cause in result.stderr, result.stderr
    assert len(list(tmp_path.rglob("*"))) == 3
