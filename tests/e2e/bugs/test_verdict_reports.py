"""A report has what it takes to fix the bug, and a campaign says what to do next."""
import re

import pytest
from e2e.support.verdicts import ASAN, TARGETS, by_hand, facts, only_bug

FAULTS = TARGETS / "faults.c"


@pytest.fixture
def run(fuzz, compile_target):
    def run_seed(seed, *flags):
        return fuzz("--runs", 0, "--", compile_target(FAULTS, *flags), "@@", seeds=[b"fine", seed])

    return run_seed


def place_of(text):
    """The line of faults.c that has this text, as a report names it."""
    number, = (index + 1 for index, line in enumerate(FAULTS.read_text().splitlines())
               if text in line)
    return f"faults.c:{number}"


@pytest.mark.parametrize("flags", [(), (ASAN,)], ids=["plain", "address"])
def test_a_report_has_the_source_and_the_input_and_then_the_stack_once(run, flags):
    report = (only_bug(run(b"Zq7#", *flags)) / "report.txt").read_text()
    opening = re.split(r"(?m)^\s*#\d+ ", report)[0]
    assert place_of("*nowhere = 4242;") in opening and "*nowhere = 4242;" in opening, report
    assert re.search(r"Zq7#|5[aA] ?71 ?37 ?23", opening), report
    assert len(re.findall(r"(?m)^\s*#\d+ .*\bread_summary\b", report)) == 1, report


@pytest.mark.parametrize("tag", ["<", ">"])
def test_an_assertion_has_its_line(run, tag):
    bug = facts(only_bug(run(tag.encode())))
    assert bug["kind"] == "assertion"
    assert bug["place"].endswith(place_of(f"assert(tag != '{tag}')"))


def test_the_command_in_a_report_spares_the_input_from_a_target_that_rewrites_it(run, tmp_path):
    bug = only_bug(run(b"R"))
    command = facts(bug)["command"]
    assert command in (bug / "report.txt").read_text()
    for _ in range(2):
        pasted = by_hand("sh", "-c", command, folder=tmp_path)
        assert pasted.code != 0 and "rewritten" in pasted.errors
        assert (bug / "input").read_bytes() == b"R"


def test_a_campaign_with_a_bug_ends_by_naming_repro(run):
    campaign = run(b"N")
    last_lines = "\n".join(campaign.output.splitlines()[-4:])
    assert re.search(rf"mirage repro .*{only_bug(campaign).name}", last_lines), campaign.output


def test_a_campaign_without_bugs_ends_by_naming_another_command(run):
    campaign = run(b"good")
    last_lines = "\n".join(campaign.output.splitlines()[-4:])
    assert campaign.code == 0 and "mirage repro" not in last_lines
    assert re.search(r"mirage (cov|stuck|report|fuzz)\b", last_lines), campaign.output
