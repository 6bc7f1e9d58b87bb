"""The check that src/ includes only downwards."""
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "floors.py"


def check(src, folder, line):
    (src / folder).mkdir()
    (src / folder / "file.c").write_text(f"#include <stdio.h>\n{line}\n")
    return subprocess.run([sys.executable, SCRIPT, src], capture_output=True, text=True)


@pytest.mark.parametrize("folder, line", [
    ("cli", '#include "base/error.h"'),
    ("store", '#include "store/store.h"'),
    ("runtime", '#include "abi/sites.h"'),
    ("executor", "#include <sys/mman.h>"),
])
def test_allowed(tmp_path, folder, line):
    result = check(tmp_path, folder, line)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("folder, line, complaint", [
    ("base", '#include "store/store.h"', "file.c:2: includes store/store.h: store (floor 2)"),
    ("base", "#  include <store/store.h>", "is not below base"),
    ("report", '#include "campaign/worker.h"', "is not below report"),
    ("runtime", '#include "base/error.h"', "is not below runtime"),
    ("executor", '#include "runtime/runtime.h"', "not part of the fuzzer"),
    ("base", '#include "../cli/options.h"', "FOLDER/FILE"),
    ("attic", "", "attic has no floor"),
])
def test_refused(tmp_path, folder, line, complaint):
    result = check(tmp_path, folder, line)
    assert result.returncode == 1
    assert complaint in result.stdout
