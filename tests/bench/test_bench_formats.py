"""What the benchmark reads from other tools, and writes for them."""

import os

import pytest

from bench.core.building import seeds, sources
from bench.core.running import campaigns
from bench.studies import library_suites, memory


def test_source_list_keeps_each_of_debians_archives_once() -> None:
    targets = ("Debian http://mirror.example/debian/ bookworm main\n" * 2
               + "Debian http://mirror.example/debian/ bookworm contrib\n"
               + "Vendor http://vendor.example/ stable main\n")
    (line,) = sources.source_list(targets).splitlines()
    assert line.startswith("deb-src ")
    assert line.endswith(" http://mirror.example/debian/ bookworm main")


def test_afl_runs() -> None:
    assert campaigns.afl_runs("execs_done    : 1234\ncommand_line  : afl-fuzz a:b\n") == 1234


def test_libfuzzer_runs_add_up_over_restarts() -> None:
    log = "stat::number_of_executed_units: 70\ncrash\nstat::number_of_executed_units: 5\n"
    assert campaigns.libfuzzer_runs(log) == 75


def test_xml_input_escapes_backslashes() -> None:
    assert seeds.xml_input(b"a\\b") == b"\0\0\0\0seed.xml\\\na\\\\b\\\n"


@pytest.mark.parametrize("status, log, ok", [
    (0, "# TOTAL: 3\n# PASS:  2\n# SKIP:  1\n# FAIL:  0\n", True),
    (0, "# TOTAL: 3\n# PASS:  2\n# ERROR: 1\n", False),
    (2, "# TOTAL: 3\n# PASS:  3\n", False),
    (0, "# TOTAL: 1\n# PASS:  0\n# SKIP:  1\n", False),
    (0, "Nothing to be done for 'check'.\n", False),
])
def test_a_suite_passes_only_if_tests_ran_and_none_failed(status: int, log: str, ok: bool) -> None:
    assert library_suites.verdict(status, log).ok is ok


def test_rollup_fields_are_matched_whole() -> None:
    rollup = "Rss:   30 kB\nSwapPss:   1 kB\nPss_Anon:   2 kB\nPss:   20 kB\n"
    assert memory.rollup_bytes(rollup, "Pss") == 20 * 1024


def test_family_holds_descendants_and_no_ancestors() -> None:
    assert os.getpid() in memory.family(os.getppid())
    assert os.getppid() not in memory.family(os.getpid())


def test_memory_table_has_the_last_sample_and_the_peak_between_rows() -> None:
    samples = [memory.Sample(second, 2, (99 if second == 2 else 1) * memory.MB, 0, 0)
               for second in range(1, 36)]
    last, peak = (line.split() for line in memory.render(samples).splitlines()[-2:])
    assert last[1] == "35"
    assert peak[1] == "peak" and "99.0" in peak
