"""The installation of missing packages, with stand-ins for the system's commands."""
import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "packages.sh"


@pytest.fixture
def packages(tmp_path):
    """Runs the script as `user` on a system that lacks `missing`. Returns all that was printed."""

    def run(action, user, missing):
        commands = {
            "id": f"echo {user}",
            "dpkg-query": f"case $4 in {missing}) exit 1;; esac; echo installed",
            "sudo": 'echo "ran sudo"; exec "$@"',
            "apt-get": 'echo "ran apt-get $*"',
        }
        for name, body in commands.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        return subprocess.check_output([SCRIPT, action, "build", "test"], stderr=subprocess.STDOUT,
                                       env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}, text=True)

    return run


@pytest.mark.parametrize("user", [0, 1000])
def test_what_is_missing_is_named_and_installed(packages, user):
    output = packages("install", user, "cmake|python3-pytest")
    assert output.startswith("Installing missing packages: cmake python3-pytest\n")
    assert output.endswith("--no-install-recommends cmake python3-pytest\n")
    assert ("ran sudo" in output) == (user != 0)


def test_nothing_is_done_when_nothing_is_missing(packages):
    assert packages("install", 1000, "nothing") == ""


def test_a_check_installs_nothing(packages):
    output = packages("check", 0, "cmake")
    assert "cmake" in output and "ran" not in output
