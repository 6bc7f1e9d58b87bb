"""What the suite does about tests that hang, are skipped or take long."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def run_suite(tmp_path):
    """Runs the project's settings and hooks on a test file with the given text."""

    def run(text, *flags):
        shutil.copy(ROOT / "tests/conftest.py", tmp_path)
        (tmp_path / "test_it.py").write_text(f"import pytest, time\n{text}\n")
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-c", ROOT / "setup.cfg", "--rootdir", tmp_path,
             "-p", "no:cacheprovider", "test_it.py", *flags], cwd=tmp_path, text=True,
            env={**os.environ, "PYTEST_ADDOPTS": "", "PYTHONPATH": f"{ROOT}/tests"},
            capture_output=True)

    return run


@pytest.mark.parametrize("text", [
    "def test_it(): pytest.skip('no such device')",
    "@pytest.mark.skipif(True, reason='no such device')\ndef test_it(): pass",
    "pytest.skip('no such device', allow_module_level=True)",
], ids=["call", "mark", "file"])
def test_a_skip_fails_only_where_skips_are_forbidden(run_suite, text):
    assert "1 skipped" in run_suite(text).stdout
    forbidden = run_suite(text, "--forbid-skips")
    assert forbidden.returncode != 0 and "allows no skip" in forbidden.stdout
    assert "no such device" in forbidden.stdout


def test_a_hang_fails_and_early_tests_go_first(run_suite):
    result = run_suite("""
def test_later(request): assert 0 < float(request.config.getini('timeout')) <= 600
@pytest.mark.early
@pytest.mark.timeout(0.2)
def test_hang(): time.sleep(1000)""")
    assert result.stdout.startswith("F.") and "Timeout" in result.stdout
