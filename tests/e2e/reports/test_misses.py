"""The nearest misses of mirage stuck."""
import pytest
from e2e.support.filled_folders import TARGETS, facts, fill, line_of, run

SOURCE = TARGETS / "misses.c"
INPUTS = [bytes([1, 20, 7, 9, 1, 0, 0, 0]) + b"((((", bytes([2, 97, 3, 4, 1, 0, 0, 0])]


@pytest.fixture(scope="module")
def folder(compile_target, tmp_path_factory):
    path = tmp_path_factory.mktemp("misses")
    fill(path, INPUTS, compile_target(SOURCE, "-fsanitize=fuzzer"))
    return path


@pytest.fixture(scope="module")
def misses(mirage, folder):
    return facts(mirage, folder, "stuck")["misses"]


def miss_at(misses, mark, kind):
    [miss] = [one for one in misses if (one["line"], one["kind"]) == (line_of(SOURCE, mark), kind)]
    return miss


@pytest.mark.parametrize("mark, kind, nearest, offsets, entry", [
    ("near", "index", "writes 2 bytes at offset 194 of 200, with 4 to spare", [1], 1),
    ("length", "length", "writes 7 bytes at offset 8 of 40, with 25 to spare", [2], 0),
    ("divisor", "divisor", "divides by 5", [3], 1),
    ("recursion", "recursion", "recurs 5 calls deep", [], 0),
])
def test_the_nearest_input_and_its_bytes(misses, mark, kind, nearest, offsets, entry):
    miss = miss_at(misses, mark, kind)
    assert (miss["words"]["nearest"], miss["bytes"]) == (nearest, offsets)
    assert miss["input"].endswith(f"input-{entry}")


def test_the_nearest_of_each_kind_come_first(misses):
    assert misses[0] == miss_at(misses, "near", "index") and misses[0]["spare"] == 4
    assert [miss["kind"] for miss in misses[:4]] == ["index", "length", "divisor", "recursion"]
    assert misses[4] == miss_at(misses, "far", "index")


def test_the_text_shows_them(mirage, folder):
    text = run(mirage, folder, "stuck", "-n", "1")
    assert f"H1. misses.c:{line_of(SOURCE, 'near')} in LLVMFuzzerTestOneInput" in text
    assert "decided by  byte 1 of corpus/input-1" in text and "H2." not in text
