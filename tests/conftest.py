"""Fixtures for the tests that drive the built commands."""
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from e2e.support.live_campaigns import GENTLE, HARNESS, MAZE, status_of, wait_for
from e2e.support.paths import ROOT


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true",
                     help="fail each test that this machine lacks something for")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    fail_if_skipped((yield).get_result(), item.config)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    fail_if_skipped((yield).get_result(), collector.config)


def fail_if_skipped(report, config):
    if report.skipped and config.getoption("--forbid-skips"):
        report.outcome = "failed"
        report.longrepr = f"--forbid-skips allows no skip: {report.longrepr}"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """A file is run by one worker, so a long one that started last would leave the others idle."""
    items.sort(key=lambda item: not item.get_closest_marker("early"))


@pytest.fixture(scope="session", autouse=True)
def own_secret(tmp_path_factory):
    """Keeps the secret that seals output folders out of the user's home."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("MIRAGE_BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def compile_target(build_dir, tmp_path_factory):
    """Builds a source file with mirage-cc or mirage-c++, once for each set of flags."""
    built = {}

    def build(source, *flags):
        source = ROOT / source
        if (source, flags) not in built:
            binary = tmp_path_factory.mktemp("target") / source.stem
            compiler = build_dir / "bin" / ("mirage-cc" if source.suffix == ".c" else "mirage-c++")
            subprocess.run([compiler, "-O2", "-g", source, *flags, "-o", binary], check=True)
            built[source, flags] = binary
        return built[source, flags]

    return build


@dataclass
class Campaign:
    """What one `mirage fuzz` left behind."""

    code: int  # its exit status
    output: str  # standard output and standard error
    out: Path

    @property
    def status(self):
        return json.loads((self.out / "status.json").read_text())

    @property
    def bugs(self):
        """The bugs' folders, each with `input` and `report.txt`."""
        return sorted(self.out.glob("bugs/*"))

    @property
    def corpus(self):
        return {path.read_bytes() for path in self.out.glob("corpus/*")}


@pytest.fixture(scope="session")
def mirage(build_dir):
    return build_dir / "bin" / "mirage"


@pytest.fixture
def fuzz(mirage, tmp_path):
    """Runs `mirage fuzz --seed 1 -j 1 -o out ARGUMENT...` in the test's temporary folder.

    Later flags override those. `seeds` is a list of byte strings, and the same `out` resumes:
    `fuzz("--runs", 1000, "--", target, "@@", seeds=[b"abc"])`.
    """

    def run(*arguments, seeds=(), out="out", env=None):
        command = [mirage, "fuzz", "--seed", "1", "-j", "1", "-o", out]
        for index, seed in enumerate(seeds):
            path = tmp_path / f"seed-{index}"
            path.write_bytes(seed)
            command += ["-i", path.name]
        result = subprocess.run([*command, *map(str, arguments)], cwd=tmp_path, timeout=300,
                                env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return Campaign(result.returncode, result.stdout, tmp_path / out)

    return run


@pytest.fixture(scope="session")
def maze(compile_target):
    return compile_target(MAZE, *HARNESS)


@pytest.fixture
def background(tmp_path):
    """Starts a command in the test's folder, and kills it afterwards."""
    processes = []

    def run(*command, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.STDOUT, "text": True, "cwd": tmp_path, **options}
        processes.append(subprocess.Popen(list(map(str, command)), **options))
        return processes[-1]

    yield run
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def start(background, mirage, tmp_path):
    """Starts `mirage fuzz -j 1 -o out ARGUMENT...`, and waits for its first status."""

    def run(*arguments, out="out", **options):
        process = background(mirage, "fuzz", "-j", 1, "-o", out, *GENTLE, *arguments, **options)
        wait_for(lambda: status_of(tmp_path / out).get("running"), process)
        return process

    return run
