"""A folder that this user did not make on this machine runs nothing that it names."""
import json
import os
import shutil
import subprocess
import time

import pytest
from e2e.support.live_campaigns import CRASHING

REFUSAL = "give the target after --"


@pytest.fixture
def made(fuzz, maze, tmp_path):
    """A folder with a bug, whose command leaves the file ran/mark whenever it is started."""
    (tmp_path / "ran").mkdir()
    script = tmp_path / "start"
    script.write_text(f"#!/bin/sh\n: >{tmp_path}/ran/mark\nexec {maze} \"$@\"\n")
    script.chmod(0o755)
    campaign = fuzz("--runs", 300, "--allow-write", "ran", "--", "./start", seeds=[CRASHING, b"a"])
    assert campaign.code == 1, campaign.output
    return campaign.out


@pytest.fixture
def attempt(mirage, tmp_path):
    """Returns whether a command started the target, and its result."""

    def run(*words, inside=(), **env):
        (tmp_path / "ran/mark").unlink(missing_ok=True)
        result = subprocess.run([*inside, mirage, *map(str, words)], cwd=tmp_path, text=True,
                                env={**os.environ, **env}, stdin=subprocess.DEVNULL,
                                capture_output=True, timeout=300)
        return (tmp_path / "ran/mark").exists(), result

    return run


@pytest.fixture
def is_trusted(attempt):
    def check(out, command="cov", **options):
        words = ["cov", out] if command == "cov" else ["fuzz", "-j", 1, "--runs", 0, "-o", out]
        ran, result = attempt(*words, **options)
        assert ran or (result.returncode == 2 and REFUSAL in result.stderr), result.stderr
        return ran

    return check


def edit(out, **changes):
    path = out / "target.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def test_no_command_runs_what_a_copy_names(made, attempt, tmp_path):
    copy = shutil.copytree(made, tmp_path / "copy")
    (bug,) = copy.glob("bugs/*")
    for words in (["fuzz", "--runs", 0, "-o", copy], ["repro", bug], ["tmin", bug, "-o", "small"],
                  ["cmin", copy, "-o", "few"], ["cov", copy], ["stuck", copy]):
        ran, result = attempt(*words)
        assert (ran, result.returncode) == (False, 2), words
        assert REFUSAL in result.stderr and "command: ./start\n" in result.stderr
        assert f"options: --allow-write {tmp_path}/ran\n" in result.stderr
    ran, result = attempt("report", copy)
    assert (ran, result.returncode) == (False, 0) and REFUSAL in result.stdout
    assert bug.name in (copy / "report.html").read_text()


def test_a_folder_becomes_the_users_own_with_a_target(made, attempt, is_trusted, maze, tmp_path):
    assert is_trusted(made.rename(tmp_path / "moved"), "fuzz")
    edit(tmp_path / "moved", check=str(tmp_path / "start"))
    assert not is_trusted("moved")
    ran, result = attempt("fuzz", "-j", 1, "--runs", 0, "-o", "moved", "--", maze)
    assert (ran, result.returncode) == (False, 1)
    assert attempt("cov", "moved")[1].returncode == 0


def test_any_edit_breaks_the_seal(made, is_trusted):
    original = (made / "target.json").read_text()
    for change in ({"command": ["./start", "x"]}, {"allow_network": True}, {"folder": "/"},
                   {"mutators": ["/m.so"]}, {"seal": None}, {"seal": ""}):
        edit(made, **change)
        assert not is_trusted(made), change
        (made / "target.json").write_text(original)
    edit(made)
    assert is_trusted(made)
    (made / "target.json").write_text(original.replace('"seal"', '"other"'))
    assert not is_trusted(made)


def test_the_remembered_command_is_shown_as_text(made, attempt):
    edit(made, command=["sh", "-c", "\x1b[2J\nrm $x" + "y" * 5000], check="/its/check")
    message = attempt("cov", made)[1].stderr
    assert "command: sh -c $'\\x1b[2J\\x0arm $xyyy" in message and "\x1b" not in message
    assert "(and more)\n  options: --check /its/check" in message


def test_another_secret_or_machine_does_not_fit(made, is_trusted, tmp_path):
    assert not is_trusted(made, XDG_STATE_HOME=str(tmp_path / "state"))

    def on_machine(name):
        (tmp_path / "id").write_text(name)
        mount = 'mount --bind id /etc/machine-id && exec "$@"'
        return is_trusted(made, inside=["unshare", "--map-current-user", "--keep-caps", "--mount",
                                        "sh", "-c", mount, "-"])

    with open("/etc/machine-id") as own:
        assert on_machine(own.read()) and not on_machine("1" * 32 + "\n")


def write_without_seal(out):
    """Does to the folder what a resume by release 0.1.0 does."""
    (out / ".mirage/findings").mkdir(exist_ok=True)
    for name, change in (("target.json", lambda keys: keys.pop("seal")),
                         ("status.json", lambda keys: keys.update(updated=int(time.time() - 0.1)))):
        keys = json.loads((out / name).read_text())
        change(keys)
        time.sleep(0.03)  # the kernel's times advance in ticks
        (out / ".mirage/draft").write_text(json.dumps(keys))
        (out / ".mirage/draft").rename(out / name)


def test_a_folder_without_a_seal_is_trusted_only_where_it_was_written(made, is_trusted, tmp_path):
    if subprocess.check_output(["stat", "--format=%W", made]).strip() == b"0":
        pytest.skip("this file system keeps no times of birth")
    write_without_seal(made)
    subprocess.run("""cp -r out plain; cp -a out same
        mkdir untarred; tar c -C out . | tar x -C untarred
        git init -q --bare repo; mkdir checkout; export GIT_DIR=repo
        git --work-tree=out add -A; git --work-tree=checkout checkout-index -a""",
                   shell=True, check=True, cwd=tmp_path)
    for copy in ("plain", "same", "untarred", "checkout"):
        assert not is_trusted(copy, "fuzz"), copy
    assert is_trusted(made) and is_trusted(made, "fuzz")
    assert "seal" in json.loads((made / "target.json").read_text())
    write_without_seal(made)
    edit(made)
    assert not is_trusted(made)
