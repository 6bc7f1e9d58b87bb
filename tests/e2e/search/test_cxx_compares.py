"""What the C++ libraries compare, search and look up is solved like a compare in the program."""
import re
import subprocess

import pytest
from e2e.support.paths import TESTS

SOURCE = TESTS / "targets/cxx_compares.cpp"


@pytest.mark.parametrize("flags", ["-O0 -std=c++17", "-O2 -std=c++20",
                                   "-O0 -std=c++20 -stdlib=libc++",
                                   "-O2 -std=c++17 -stdlib=libc++"])
def test_every_gate_is_passed(compile_target, fuzz, flags):
    gates = set(re.findall(r'GATE\("([^"]+)"', SOURCE.read_text()))
    if "c++17" in flags:
        gates -= {"starts-with", "ends-with"}
    target = compile_target(SOURCE, "-g0", *flags.split())
    campaign = fuzz("--runs", 30000, "--", target, seeds=[b"an 12 ordinary line\n"])
    assert campaign.code == 0, campaign.output
    passed = set()
    for entry in campaign.corpus:
        result = subprocess.run([target], input=entry, stdout=subprocess.PIPE, check=True)
        passed.update(result.stdout.decode().split())
    assert gates - passed == set()
