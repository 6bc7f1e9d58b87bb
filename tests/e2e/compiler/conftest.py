"""Fixtures for the tests that build tests/targets/project in many ways."""
import os
import shutil
import subprocess

import pytest
from e2e.support.project_builds import PROJECT


@pytest.fixture(name="shell")
def shell_fixture(build_dir, tmp_path):
    """Runs a script in a copy of the project, and returns all that it printed."""
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    env = {**os.environ, "PATH": f"{build_dir / 'bin'}:{os.environ['PATH']}", "CC": "mirage-cc",
           "CCACHE_DIR": str(tmp_path / "ccache"), "MAKEFLAGS": ""}

    def run(script, status=0):
        result = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, timeout=900,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert result.returncode == status, result.stdout
        return result.stdout

    return run


@pytest.fixture(name="found")
def found_fixture(fuzz, tmp_path):
    """The words that a short campaign finds. No blind mutation would hit one."""

    def find(program="main", module="extra.so", flags=(), runs=1500):
        campaign = fuzz("--runs", runs, *flags, "--", tmp_path / program, tmp_path / module,
                        seeds=[b"." * 16])
        assert campaign.code in (0, 1) or "anything left to do" in campaign.output, campaign.output
        return {(bug / "input").read_bytes()[:7] for bug in campaign.bugs}

    return find
