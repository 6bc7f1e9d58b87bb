"""Each kind of hazard has a puzzle, whose fault lies in code that the seed reaches already."""
import pytest
from e2e.support.paths import TESTS

LETTERS = b"a" * 64
RUNS = 5_000

# The bug's kind, and the seed.
PUZZLES = {
    "index": ("global-buffer-overflow", LETTERS),
    "shrink": ("heap-buffer-overflow", LETTERS),
    "palette": ("heap-buffer-overflow", b"\xe8\x03" + b"c" * 1000 + b"\xa7..." + b"t" * 900),
    "count": ("global-buffer-overflow", LETTERS),
    "records": ("global-buffer-overflow", b"colour1colour2"),
    "length": ("global-buffer-overflow", LETTERS),
    "token": ("global-buffer-overflow", LETTERS),
    "wrap": ("heap-buffer-overflow", LETTERS),
    "divisor": ("arithmetic-error", LETTERS),
    "real": ("stack-buffer-overflow", b"gain=1.5;" + LETTERS),
    "null": ("segmentation-fault", LETTERS),
    "skip": ("segmentation-fault", b"#\n" * 1000 + b"font with a long name\n" + b"#\n" * 2000),
    "recursion": ("stack-overflow", b"<group>."),
    "sealed": ("global-buffer-overflow", LETTERS),
}
# Minimising their inputs takes seconds.
LARGE = {"records", "token", "recursion"}


@pytest.fixture(name="kinds_found")
def kinds_found_fixture(compile_target, fuzz):
    def kinds_found(name, level, *flags):
        source = TESTS / "puzzles" / f"hazard_{name}.c"
        harness = ["-fsanitize=fuzzer"] if "LLVMFuzzer" in source.read_text() else []
        target = compile_target(source, level, *harness)
        campaign = fuzz("--runs", RUNS, "--stop-on-bug", *flags, "--", target,
                        seeds=[PUZZLES[name][1]])
        assert campaign.code in (0, 1), campaign.output
        return [bug.name.rpartition("-")[0] for bug in campaign.bugs]

    return kinds_found


@pytest.mark.parametrize("name, level", [*((name, "-O2") for name in PUZZLES),
                                         *((name, "-O0") for name in PUZZLES if name not in LARGE)])
def test_a_hazard_is_pushed_over(kinds_found, name, level):
    assert PUZZLES[name][0] in kinds_found(name, level)


@pytest.mark.parametrize("name", PUZZLES)
def test_it_is_not_met_by_chance(kinds_found, name):
    assert not kinds_found(name, "-O2", "--without", "hazards,state,phrases")
