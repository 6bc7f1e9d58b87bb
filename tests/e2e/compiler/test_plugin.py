"""What the probes tell apart, and what the phantom evaluates early."""
import json
import subprocess

import pytest
from e2e.support.paths import TESTS

TARGETS = TESTS / "targets" / "plugin"
TAKEN = 255


@pytest.fixture(name="observe")
def observe_fixture(build_dir, compile_target, tmp_path):
    def observe(name, level, *inputs):
        paths = [tmp_path / str(index) for index in range(len(inputs))]
        for path, text in zip(paths, inputs):
            path.write_text(text)
        command = [build_dir / "tools/outcomes", compile_target(TARGETS / name, level), *paths]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    return observe


def line_of(name, comment):
    lines = (TARGETS / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line)


def counters(run):
    return frozenset(hit["counter"] for hit in run["source"])


def notes(run, line):
    return [note for note in run["phantom"]["notes"] if note["line"] == line]


def closeness(run, line):
    return max(note["score"] for note in notes(run, line) if note["equal"])


def leg_inputs(nest, passed):
    """The input for fused.c in which just these legs hold."""
    text = list("........")
    for leg in passed:
        text[(0, 2, 5, 7)[leg]] = "laux"[leg]
    return nest + "".join(text)


@pytest.mark.parametrize("level", ["-O1", "-O3"])
@pytest.mark.parametrize("nest", "bcvzdfls")
def test_each_leg_of_a_fused_condition_is_new_coverage(observe, nest, level):
    """The optimiser may reorder the legs. In some order, each one more adds a counter."""
    subsets = [frozenset(leg for leg in range(4) if bits >> leg & 1) for bits in range(16)]
    runs = observe("fused.c", level, *(leg_inputs(nest, subset) for subset in subsets))["runs"]
    traces = dict(zip(subsets, map(counters, runs)))
    passed, known = frozenset(), traces[frozenset()]
    for _ in range(4):
        steps = [passed | {leg} for leg in range(4) if traces[passed | {leg}] - known]
        assert steps, f"no leg after {set(passed)} adds coverage"
        passed = steps[0]
        known |= traces[passed]


def test_figure_2_gives_four_traces(observe):
    inputs = (leg_inputs("b", range(count)) for count in range(4))
    assert len(set(map(counters, observe("fused.c", "-O3", *inputs)["runs"]))) == 4


def test_counters_stop_at_their_top(observe):
    runs = observe("counts.c", "-O2", "200 0 0", "256 0 0", "257 0 0", "70000 0 0")["runs"]
    assert [max(hit["count"] for hit in run["source"]) for run in runs] == [199, 255, 255, 255]


def test_every_case_and_both_sides_of_a_range_are_told_apart(observe):
    inputs = [f"0 {code} 0" for code in range(6)] + ["0 0 100", "0 0 200"]
    assert len(set(map(counters, observe("counts.c", "-O3", *inputs)["runs"]))) == len(inputs)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_figure_3_is_hoisted_as_the_paper_says(observe, level):
    result = observe("options.c", level, "-quality 5", "-proc x", "-other 14")
    quality, bad_number, other = result["runs"]
    hoisted = {site["line"] for site in result["sites"] if site["hoisted"]}
    option, value = (line_of("options.c", name)
                     for name in ("the second option", "process's value"))
    assert hoisted == {option, value}
    assert notes(quality, option), "it is evaluated in the entry block"
    assert notes(bad_number, value), "it is evaluated right after the sscanf"
    assert not notes(quality, value) and not notes(other, value), "and no earlier"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_phantom_passes_conditions_that_the_source_does_not_reach(observe, level):
    run, = observe("hoisting.c", level, "abcdef")["runs"]
    for comment in ("a chain of loads", "a switch", "a select", "a length", "a call",
                    "past a store that may alias", "in a loop"):
        line = line_of("hoisting.c", comment)
        assert not [hit for hit in run["source"] if hit["line"] == line], comment
        assert closeness(run, line) == TAKEN, comment
    assert notes(run, line_of("hoisting.c", "a division"))
    assert not notes(run, line_of("hoisting.c", "after a store to the same object"))


def test_closeness_rises_with_each_byte(observe):
    runs = observe("hoisting.c", "-O2", "......", "a.....", "ab....", "abc...")["runs"]
    for comment in ("a chain of loads", "a call"):
        assert [closeness(run, line_of("hoisting.c", comment)) for run in runs] == [1, 2, 3, 4]


def test_passes_of_a_loop_are_tracked_apart(observe):
    run, = observe("hoisting.c", "-O2", "c.c......c")["runs"]
    taken = [note["group"] for note in notes(run, line_of("hoisting.c", "in a loop"))
             if note["equal"] and note["score"] == TAKEN]
    assert taken == [0, 2, 5]


def test_a_slice_that_faults_records_nothing_and_the_run_goes_on(observe):
    null, unmapped = observe("hoisting.c", "-O2", "0b", "!b")["runs"]
    for run in (null, unmapped):
        assert run["phantom"]["ok"]
        assert not notes(run, line_of("hoisting.c", "a chain of loads"))
        assert closeness(run, line_of("hoisting.c", "a select")) == TAKEN
    assert unmapped["phantom"]["faulted"] and not null["phantom"]["faulted"]


@pytest.mark.parametrize("level", ["-O1", "-O2", "-O3"])
def test_values_that_could_be_computed_without_a_condition_are_told_apart(observe, level):
    inputs = "l0 l1 l2 l3 l4 s0 s1 s2 s3 s4 p0 p1 p2 p6 p3 o0 o1 o2".split()
    assert len(set(map(counters, observe("picks.c", level, *inputs)["runs"]))) == len(inputs)


def test_a_switch_on_powers_of_two_shows_them_to_the_solvers(compile_target, fuzz, tmp_path):
    cases = "".join(f'case 1UL << {bit}: return puts("{bit}");' for bit in range(41, 46))
    (tmp_path / "powers.c").write_text(f"""#include <stdio.h>
        int main(void) {{
            unsigned long x = 0; fread(&x, 8, 1, stdin); switch (x) {{ {cases} }} }}""")
    target = compile_target(tmp_path / "powers.c", "-fverify-intermediate-code")
    corpus = fuzz("--runs", 500, "--without", "havoc,sweep", "--", target, seeds=[b"A" * 8]).corpus
    values = {int.from_bytes(entry[:8], "little") for entry in corpus}
    assert values >= {1 << bit for bit in range(41, 46)}
