"""The check of the code's layout."""
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "floors.py"


@pytest.fixture
def complaints(tmp_path):
    """Writes files, given by path and text, and returns the lines that the check prints."""

    def check(files):
        (tmp_path / "src").mkdir()
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
        return result.stdout.splitlines()

    return check


@pytest.mark.parametrize("folder, line", [
    ("cli/commands", '#include "base/error.h"'),
    ("store", '#include "store/trust/seal.h"'),
    ("runtime/server", '#include "abi/sites.h"'),
    ("helpers", '#include "runtime/base/system.h"'),
    ("executor", "#include <sys/mman.h>"),
])
def test_allowed_include(complaints, folder, line):
    assert complaints({f"src/{folder}/file.c": line}) == []


@pytest.mark.parametrize("folder, line, complaint", [
    ("base", '#include "store/store.h"', "file.c:2: includes store/store.h: store (floor 3)"),
    ("base", "#  include <store/store.h>", "is not below base"),
    ("report/page", '#include "campaign/campaign.h"', "is not below report"),
    ("runtime/server", '#include "base/error.h"', "is not below runtime"),
    ("executor", '#include "runtime/base/system.h"', "runtime is not part of the fuzzer"),
    ("executor", '#include "helpers/afl_server.h"', "helpers is not part of the fuzzer"),
    ("helpers", '#include "plugin/unit.h"', "plugin is not part of the fuzzer"),
    ("base", '#include "../cli/options.h"', "by its path below src/"),
    ("attic", "", "attic has no floor"),
])
def test_refused_include(complaints, folder, line, complaint):
    [found] = complaints({f"src/{folder}/file.c": f"#include <stdio.h>\n{line}"})
    assert complaint in found


def test_a_circle_through_source_files_is_named_once(complaints):
    assert complaints({
        "src/store/a.c": '#include "store/a.h"\n#include "store/b.h"',
        "src/store/b.h": '#include "store/deep/c.h"',
        "src/store/deep/c.c": '#include "store/a.h"',
        "src/store/outside.c": '#include "store/a.h"',
    }) == ["circle: store/a -> store/b -> store/deep/c -> store/a"]


def test_two_ways_to_a_module_are_no_circle(complaints):
    assert complaints({
        "src/store/a.c": '#include "store/a.h"\n#include "store/b.h"\n#include "store/c.h"',
        "src/store/b.c": '#include "store/b.h"\n#include "store/c.h"',
    }) == []


def test_a_circle_of_imports(complaints):
    assert complaints({
        "bench/core/a.py": "from bench.core import b",
        "bench/core/b.py": "def late():\n    from bench.core.c import name",
        "bench/core/c.py": "import bench.core.a",
    }) == ["circle: bench.core.a -> bench.core.b -> bench.core.c -> bench.core.a"]


@pytest.mark.parametrize("folder", ["src/store/deep", "bench/core", "tools"])
def test_a_full_folder(complaints, folder):
    files = {f"{folder}/{number}.c": "" for number in range(26)}
    files |= {f"{folder}/inner/{number}.c": "" for number in range(25)}
    assert complaints(files) == [f"{folder} holds 26 files, more than 25"]


@pytest.mark.parametrize("definition", [
    "typedef struct { struct { int x; } inner; } Twin;",
    "typedef struct __attribute__((packed)) Twin { char end['}']; } Twin;",
    "typedef enum { ONE, TWO } Twin;",
    "typedef LIST(char *) Twin;",
    "typedef const char *Twin(void (*each)(int), int count);",
    "typedef bool (*Twin)(const char *name);",
    "typedef uint64_t Twin __attribute__((vector_size(64), may_alias));",
    "typedef char Twin[SIZE];",
    "struct Twin {\n    int x;\n};",
    "template <class T> class Twin final : public Base<T> {};",
    "enum class Twin : uint8_t { One };",
    "using Twin = int;",
])
def test_a_type_defined_twice(complaints, definition):
    assert complaints({"src/base/a.h": "typedef int Twin;", "src/plugin/b.cpp": definition}) == [
        "type Twin is defined in src/base/a.h and src/plugin/b.cpp"]


def test_declarations_and_uses_define_no_type(complaints):
    assert complaints({
        "src/base/a.h": "typedef struct Twin Twin;\ntypedef struct { Twin *twin; } Pair;",
        "src/base/a.c": "struct Twin { int x; };",
        "src/base/b.c": '/* typedef int Twin; */ struct Twin twin = {"struct Twin {"};',
        "src/plugin/c.h": "class Twin;\ntypedef LIST(Twin) Twins;",
    }) == []
