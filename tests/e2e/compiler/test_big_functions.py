"""The cost of compiling a function grows in step with it, and its variants still agree."""
import os
import resource
import subprocess

import pytest
from e2e.support.big_functions import SHAPES, tangle

CLANG = os.environ.get("MIRAGE_CLANG", "/usr/lib/llvm-19/bin/clang")


@pytest.fixture(name="cc")
def cc_fixture(build_dir):
    return build_dir / "bin" / "mirage-cc"


def build(compiler, shape, count, level, folder):
    """Returns the CPU seconds that it took, and the size of the object."""
    source = folder / ("big.cpp" if shape == "cleanups" else "big.c")
    source.write_text(SHAPES[shape](count))
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    subprocess.run([compiler, level, "-g", "-c", source, "-o", folder / "big.o"], check=True)
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return seconds, (folder / "big.o").stat().st_size


@pytest.mark.parametrize("shape", ["dispatch", "threaded", "ifs", "cleanups"])
def test_the_object_grows_in_step_with_the_function(cc, tmp_path, shape):
    small, large = (build(cc, shape, count, "-O0", tmp_path)[1] for count in (500, 1500))
    assert large < 3.5 * small


@pytest.mark.parametrize("shape, count", [("calls", 2000), ("threaded", 1000), ("lexer", 600)])
def test_the_register_allocator_takes_no_quadratic_time(cc, tmp_path, shape, count):
    """These take under 5 times clang's time, and 13 times or more if values stay in
    registers."""
    ours, clangs = (build(one, shape, count, "-O2", tmp_path)[0] for one in (cc, CLANG))
    assert ours < 9 * clangs


@pytest.mark.parametrize("seed, level", [(1, "-O0"), (2, "-O1"), (3, "-O2"), (4, "-Os")])
def test_values_that_share_a_stack_slot_stay_apart(cc, tmp_path, seed, level):
    source, program = tmp_path / "tangle.c", tmp_path / "tangle"
    source.write_text(tangle(seed, 60))
    subprocess.run([cc, level, source, "-o", program], check=True)
    outputs = {subprocess.check_output([program], env={"MIRAGE_VARIANT": variant}, timeout=60)
               for variant in ("source", "phantom", "taint")}
    assert len(outputs) == 1
