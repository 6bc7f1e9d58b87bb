"""Each puzzle aborts when it is solved, which the default configuration does within a budget."""
import pytest
from e2e.support.paths import TESTS

pytestmark = pytest.mark.early

PUZZLES = TESTS / "puzzles"
MEANINGLESS = b"A" * 64

# Budgets are in runs, and several times the most that these seeds need.
BUDGETS = {
    "magic_widths": 50_000,
    "magic_header": 50_000,
    "magic_varints": 50_000,
    "magic_wide": 100_000,
    "float_ranges": 50_000,
    "switch_cases": 50_000,
    "keywords_libc": 50_000,
    "keywords_pointer": 50_000,
    "keywords_loop": 200_000,
    "keywords_any_case": 50_000,
    "keywords_table": 1_000_000,
    "keywords_lexer": 200_000,
    "keywords_scanner": 1_000_000,
    "keywords_strings": 100_000,
    "numerals_format": 1_000_000,
    "numerals_libc": 200_000,
    "numerals_by_hand": 200_000,
    "arithmetic_linear": 50_000,
    "arithmetic_nonlinear": 50_000,
    "arithmetic_systems": 50_000,
    "nest_derived": 50_000,
    "nest_geometry": 50_000,
    "nest_calls": 1_500_000,
    "stage_chains": 600_000,
    "arithmetic_ties": 1_000_000,
    "encoding_bytes": 50_000,
    "encoding_hex": 100_000,
    "encoding_table": 500_000,
    "encoding_base64": 50_000,
    "encoding_rot13": 1_000_000,
    "exact_length": 50_000,
    "length_field": 50_000,
    "late_pass": 100_000,
    "late_pass_chain": 400_000,
    "records": 1_000_000,
    "sum_bitwise": 500_000,
    "sum_crc": 50_000,
    "sum_internet": 1_000_000,
    "sum_octal": 500_000,
    "sum_library": 50_000,
    "sum_nested": 50_000,
    "sum_zero": 100_000,
}


@pytest.mark.parametrize("level, seed", [("-O2", 2), ("-O0", 1), ("-O3", 1)])
@pytest.mark.parametrize("name", BUDGETS)
def test_puzzle_is_solved(compile_target, fuzz, name, level, seed):
    source, = PUZZLES.glob(f"{name}.c*")
    text = source.read_text()
    flags = ["-fsanitize=fuzzer"] if "LLVMFuzzerTestOneInput" in text else []
    arguments = ["@@"] if "argv[1]" in text else []
    target = compile_target(source, level, *flags)
    campaign = fuzz("--seed", seed, "--runs", BUDGETS[name], "--stop-on-bug", "--", target,
                    *arguments, seeds=[MEANINGLESS])
    assert campaign.code == 1, campaign.output
    assert "SIGABRT" in (campaign.bugs[0] / "report.txt").read_text()
