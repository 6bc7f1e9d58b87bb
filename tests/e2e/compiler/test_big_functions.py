"""The cost of compiling a function grows in step with it, and its variants still agree."""
import os
import re
import resource
import subprocess

import pytest
from e2e.support.big_functions import SHAPES, function, repeat, tangle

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


@pytest.mark.parametrize("seed, level, states", [(1, "-O0", 60), (2, "-O1", 60), (3, "-O2", 60),
                                                 (4, "-Os", 60), (5, "-O2", 400)])
def test_values_that_share_a_stack_slot_stay_apart(cc, tmp_path, seed, level, states):
    source, program = tmp_path / "tangle.c", tmp_path / "tangle"
    source.write_text(tangle(seed, states))
    subprocess.run([CLANG, source, "-o", program], check=True)
    expected = subprocess.check_output([program], timeout=60)
    subprocess.run([cc, level, source, "-o", program], check=True)
    outputs = {subprocess.check_output([program], env={"MIRAGE_VARIANT": variant}, timeout=60)
               for variant in ("source", "checked", "phantom", "taint")}
    assert outputs == {expected}


def unoptimised_forms(cc, shape, count):
    code = subprocess.check_output([cc, "-O2", "-S", "-emit-llvm", "-xc", "-", "-o-"],
                                   input=SHAPES[shape](count), text=True)
    return set(re.findall(r"optnone.*\ndefine .*?@run(?:\.mirage\.)?(\w*)\(", code))


@pytest.mark.parametrize("shape", ["length-tests", "sums", "exits", "else-ifs"])
def test_no_form_of_a_deep_function_is_optimised(cc, shape):
    assert unoptimised_forms(cc, shape, 500) == {"", "checked", "phantom", "taint"}


def test_a_wide_interpreter_is_optimised(cc):
    assert unoptimised_forms(cc, "interpreter", 500) == {"phantom", "taint"}


DEEP_MAIN = """
#include <stdio.h>
#include <stdlib.h>
void note(int value) { printf("%d ", value); }
int main(int argc, char **argv) {
    byte *in = malloc(atoi(argv[1]));
    for (int i = 0; i < atoi(argv[1]); i++)
        in[i] = i % 3 ? i * 37 % 251 : 255;
    note(run(in, 0, 0));
}
"""


@pytest.mark.parametrize("flags", [[], ["-fsanitize=address"]])
def test_a_deep_function_keeps_its_results_and_checks(cc, tmp_path, flags):
    source, program = tmp_path / "deep.c", tmp_path / "deep"
    source.write_text(function(repeat(400, "if (in[$] == @) note(sum += $);")) + DEEP_MAIN)
    subprocess.run([CLANG, source, "-o", program], check=True)
    expected = subprocess.check_output([program, "400"], timeout=60)
    subprocess.run([cc, "-O2", "-g", *flags, source, "-o", program], check=True)

    def run(variant, size):
        return subprocess.run([program, size], capture_output=True, timeout=60, check=False,
                              env={"MIRAGE_VARIANT": variant, "ASAN_OPTIONS": "detect_leaks=0"})

    for variant in ("source", "checked", "phantom", "taint"):
        assert run(variant, "400").stdout == expected
    assert b"heap-buffer-overflow" in run("source" if flags else "checked", "399").stderr
