"""A target changes no real file and uses no TCP, unless flags say otherwise."""
import os
import shutil
import socket
import subprocess

import pytest
from e2e.support.executor_driver import TARGETS, statuses
from e2e.support.executor_driver import execute_fixture, unruly_fixture  # noqa: F401
from e2e.support.restricted_systems import (ELSEWHERE, hide_landlock, needs, needs_mounts,
                                            with_folder_elsewhere)


@pytest.fixture(name="picky")
def picky_fixture(compile_target):
    return compile_target(TARGETS + "picky.c")


@pytest.fixture(name="listener")
def listener_fixture():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def everywhere(driver, words):
    """The statuses in all variants and in fresh runs."""
    found = [driver.fresh(word)["status"] for word in words]
    for variant in ["source", "phantom", "taint"]:
        found += statuses(driver.run(words, do=variant))
    return set(found)


@needs(3)
@needs_mounts
def test_the_users_files_are_safe(unruly, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("thesis")
    words = [f"write {ELSEWHERE}/precious", f"destroy {ELSEWHERE}/precious",
             f"write {ELSEWHERE}/new", f"mkdir {ELSEWHERE}/folder", "behave"]
    assert everywhere(unruly(preexec_fn=with_folder_elsewhere(tmp_path)), words) == {"ok"}
    unruly().run([word.replace(str(ELSEWHERE), str(tmp_path)) for word in words])
    assert os.listdir(tmp_path) == ["precious"] and precious.read_text() == "thesis"
    assert statuses(unruly().run(["write new", "mkdir folder"])) == ["crash"] * 2


@needs(4)
def test_tcp_is_denied(unruly, listener):
    assert everywhere(unruly(), [f"connect {listener.getsockname()[1]}"]) == {"ok"}
    with pytest.raises(BlockingIOError):
        listener.accept()


@needs(6)
def test_other_programs_get_no_signal(unruly):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert statuses(unruly().run([f"signal {bystander.pid}"])) == ["ok"]
    assert bystander.returncode == 0


@needs(4)
def test_denied_tcp_is_explained_and_can_be_allowed(fuzz, unruly, listener):
    orders = {"ORDERS": f"connect {listener.getsockname()[1]}"}
    rest = ["--runs", 2, "--stop-on-bug", *unruly.flags, "--", unruly.target]
    denied = fuzz(*rest, env=orders)
    assert denied.code == 0 and denied.output.count("--allow-network") == 1
    allowed = fuzz("--allow-network", *rest, env=orders)
    assert allowed.code == 1 and "kept from" not in allowed.output
    listener.accept()[0].close()


@needs_mounts
@pytest.mark.parametrize("exists", [True, False])
def test_an_output_is_discarded_unless_it_is_allowed(fuzz, picky, tmp_path, exists):
    output = tmp_path.resolve() / "results" / "output"
    output.parent.mkdir()
    if exists:
        output.write_text("old")
    rest = ["--runs", 20, "-e", "pic", "--", picky, "@@", "results/output" if exists else output]
    private = fuzz(*rest, seeds=[b"!", b"a"])
    assert private.code == 1 and "kept from" not in private.output
    assert output.read_text() == "old" if exists else not output.exists()
    allowed = fuzz("--allow-write", output if exists else output.parent, *rest, seeds=[b"!"])
    assert allowed.code == 1 and output.read_text() != "old"


@needs(3)
@needs_mounts
def test_a_file_that_is_written_and_replaced_earns_one_warning(mirage, compile_target, tmp_path):
    (tmp_path / "output").touch()
    done = subprocess.run([mirage, "fuzz", "-j1", "--runs", "2", "--",
                           compile_target(TARGETS + "unruly.c", "-w")], cwd=tmp_path, text=True,
                          env={**os.environ, "ORDERS": f"destroy {ELSEWHERE}/output"},
                          preexec_fn=with_folder_elsewhere(tmp_path, namespaces=False),
                          capture_output=True)
    assert done.returncode == 0 and done.stderr.count("kept from") == 1
    assert f"--allow-write {ELSEWHERE}," in done.stderr


def test_a_relative_output_needs_no_flag(fuzz, picky, tmp_path):
    campaign = fuzz("--runs", 20, "-e", ".pic", "--", picky, "@@", "tmp", seeds=[b"!", b"a"])
    assert campaign.code == 1 and "kept from" not in campaign.output
    assert not (tmp_path / "tmp").exists()


def test_what_is_permitted_earns_no_warning(fuzz, unruly):
    campaign = fuzz("--runs", 20, *unruly.flags, "--", unruly.target, env={"ORDERS": "behave"})
    assert campaign.code == 0 and "kept from" not in campaign.output


@pytest.mark.parametrize("flag", ["-static", "-fsanitize=memory", "-D_FILE_OFFSET_BITS=64"])
def test_tmpfile_works_with_and_without_a_fuzzer(execute, compile_target, tmp_path, flag):
    target = compile_target(TARGETS + "unruly.c", "-w", flag)
    assert statuses(execute(target).run(["behave"] * 2)) == ["ok"] * 2
    subprocess.run([target], input=b"behave", cwd=tmp_path, env={"TMPDIR": "."},
                   stdout=subprocess.DEVNULL, check=True)


def test_a_working_folder_is_written_and_never_cleared(fuzz, picky, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/notes").write_text("mine")
    campaign = fuzz("--runs", 5, "--work-folder", "work", "-e", "pic", "--", picky, "@@", "tmp")
    assert campaign.code == 0 and sorted(os.listdir(tmp_path / "work")) == ["notes", "tmp"]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("name", ["fixed.pic", "./deep/er/fixed.pic", "{}/fixed.pic"])
def test_a_fixed_input_file(fuzz, picky, tmp_path, name, workers):
    (tmp_path / "fixed.pic").write_text("mine")
    name = name.format(tmp_path)
    campaign = fuzz("--runs", 20000, "--stop-on-bug", "-j", workers, "-f", name, "--", picky, name,
                    seeds=[b"a"])
    assert campaign.code == 1 and (campaign.bugs[0] / "input").read_bytes()[:1] == b"!"
    assert name.startswith("/") or (tmp_path / "fixed.pic").read_text() == "mine"


@pytest.mark.parametrize("flags, message", [
    (["--allow-write", "missing"], "does not exist"), (["--work-folder", "missing"], "no such"),
    (["-e", "a/b"], "no slash"), (["-f", "../input"], "absolute path"),
    (["-f", "/dev/null"], "not a regular file")], ids=str)
def test_wrong_surroundings_are_refused(fuzz, picky, flags, message):
    campaign = fuzz("--runs", 5, *flags, "--", picky, "@@")
    assert campaign.code == 2 and flags[0] in campaign.output and message in campaign.output


@needs_mounts
@pytest.mark.parametrize("command", [["repro", "inputs/one"], ["cmin", "inputs", "-o", "kept"],
                                     ["tmin", "inputs/one", "-o", "small"], ["cov", "out"]],
                         ids=lambda command: command[0])
def test_other_commands_are_contained(mirage, fuzz, picky, tmp_path, command):
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs/one").write_text("a")
    target = ["-e", "pic", "--", picky, "@@", tmp_path / "output"]
    if command[0] == "cov":
        fuzz("--runs", 5, *target)
        target = []

    def run(*flags):
        shutil.rmtree(tmp_path / "kept", ignore_errors=True)
        subprocess.run([mirage, *command, *flags, *target], cwd=tmp_path, capture_output=True)
        return (tmp_path / "output").exists()
    assert not run() and run("--allow-write", tmp_path)


def test_a_sanitizer_still_finds_names(execute, compile_target):
    driver = execute(compile_target(TARGETS + "harness.c", "-fsanitize=fuzzer,address"))
    assert "actions.h:" in driver.fresh("overflow")["errors"]


def test_a_system_without_landlock_is_named_once(mirage, picky, tmp_path):
    done = subprocess.run([mirage, "fuzz", "-j", "2", "--runs", "50", "-e", "pic", "--", picky,
                           "@@"], cwd=tmp_path, capture_output=True, text=True,
                          preexec_fn=hide_landlock)
    assert done.returncode in (0, 1) and done.stderr.count("no Landlock") == 1
