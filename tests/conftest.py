"""Fixtures for the tests that drive the built commands."""
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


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
