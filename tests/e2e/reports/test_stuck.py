"""mirage stuck."""
import pytest
from e2e.support.filled_folders import TARGETS, facts, fill, gate_input, line_of, run

GATES = TARGETS / "gates.c"
INPUTS = [gate_input(), gate_input(at4=b"\x0d\xf0\xfe\x00", at0=b"N"),
          gate_input(at8=b"OPEN", at17=b"x", at16=b"\x07") + b"longer"]


def site_at(stuck, mark):
    [site] = [site for site in stuck["sites"] if site["line"] == line_of(GATES, mark)]
    return site


@pytest.fixture(scope="module")
def gates(compile_target):
    return compile_target(GATES, "-lz")


@pytest.fixture(scope="module")
def stuck(mirage, gates, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stuck")
    fill(folder, INPUTS, gates)
    return facts(mirage, folder, "stuck")


def test_the_site_with_most_behind_it_is_first(stuck):
    first = stuck["sites"][0]
    assert first == site_at(stuck, "magic")
    assert (first["file"], first["function"]) == (str(GATES), "look")
    assert first["source"] == "if (magic == 0xcafef00d) /* magic */"
    assert first["reached"] == {"inputs": 3, "times": 3}
    assert first["behind"]["lines"] >= 10
    ranks = [(site["behind"]["lines"], site["behind"]["edges"]) for site in stuck["sites"]]
    assert ranks == sorted(ranks, reverse=True)


def test_what_another_reached_site_guards_is_not_behind_a_site(stuck):
    assert site_at(stuck, "option")["behind"]["all_lines"] == 1


@pytest.mark.parametrize("mark, closest, offsets, entry", [
    ("magic", ["0xfef00d", "==", "0xcafef00d"], [4, 5, 6, 7], 1),
    ("word", ['"OPEN..."', "==", '"OPEN<b>"'], list(range(8, 15)), 2),
    ("switch", ["120 ('x')", "==", "200"], [17], 2),
    ("length", ["30", ">", "0x1388"], [], 2),
])
def test_the_closest_operands_and_their_bytes(stuck, mark, closest, offsets, entry):
    site = site_at(stuck, mark)
    assert [site["closest"][key] for key in ("left", "needs", "right")] == closest
    assert site["closest"]["input"].endswith(f"input-{entry}")
    assert (site["cause"], site["bytes"], site["length"]) == ("bytes", offsets, mark == "length")


def test_bytes_are_found_where_a_library_loses_the_labels(stuck):
    site = site_at(stuck, "library")
    assert (site["cause"], site["bytes"]) == ("inferred", [16])


@pytest.mark.parametrize("mark, cause", [("option", "constant"), ("pointer", "pointer")])
def test_it_says_when_no_byte_decides(stuck, mark, cause):
    site = site_at(stuck, mark)
    assert (site["cause"], site["bytes"]) == (cause, [])
    words = site["words"]["decided by"]
    assert "no input byte" in words and "option" in words and "harness" in words


def test_the_phantom_gets_a_try_with_the_corpus(mirage, gates, stuck, tmp_path):
    assert not site_at(stuck, "inner")["phantom_passed"]
    fill(tmp_path, [*INPUTS, gate_input(at1=b"P")], gates)
    assert site_at(facts(mirage, tmp_path, "stuck"), "inner")["phantom_passed"]


def test_what_the_campaign_s_phantom_passed_is_remembered(mirage, gates, fuzz, tmp_path):
    campaign = fuzz("--runs", 3000, "--without", "solver,transplant,havoc", "--", gates,
                    seeds=[gate_input(at1=b"P")])
    out = fill(tmp_path, INPUTS, gates)
    (out / "phantom.bin").write_bytes((campaign.out / "phantom.bin").read_bytes())
    stuck = facts(mirage, tmp_path, "stuck")
    assert site_at(stuck, "inner")["phantom_passed"]
    assert not site_at(stuck, "option")["phantom_passed"]


def test_a_length_without_a_label_and_the_clock(mirage, compile_target, tmp_path):
    (tmp_path / "count.c").write_text(
        "#include <stdio.h>\n#include <time.h>\nvolatile int n;\nint main(void) {\n"
        " while (getchar() != EOF) n++;\n if (n == 50) puts(\"\");\n"
        " struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now);\n"
        " if (now.tv_nsec == 2000000000) puts(\"\");\n}\n")
    fill(tmp_path, [b"a"], compile_target(tmp_path / "count.c"))
    causes = {site["line"]: (site["cause"], site["length"])
              for site in facts(mirage, tmp_path, "stuck")["sites"]}
    assert (causes[6], causes[8]) == (("inferred", True), ("unstable", False))


def test_changed_inputs_that_loop_are_stopped_early_and_seldom(mirage, compile_target, tmp_path):
    """With the deadline of an entry, the first of them would outlast the test."""
    (tmp_path / "loop.c").write_text(
        "#include <fcntl.h>\n#include <stdio.h>\n#include <unistd.h>\nvolatile int n;\n"
        "int main(int count, char **words) {\n"
        " for (int c; (c = getchar()) != EOF;) if (c != 'a') {\n"
        "  write(open(words[1], O_WRONLY | O_APPEND), \"x\", 1); for (;;) n++; }\n"
        " if (count == 77) puts(\"\");\n}\n")
    loops = tmp_path / "loops"
    loops.touch()
    fill(tmp_path, [b"a" * 64], compile_target(tmp_path / "loop.c"), loops, timeout_ms=600_000,
         writable=[str(loops)])
    causes = {site["line"]: site["cause"] for site in facts(mirage, tmp_path, "stuck")["sites"]}
    assert causes[8] == "constant"
    # A trial run, a test of the labels of `c`, four changes, and a byte more.
    assert 1 <= loops.stat().st_size <= 7


def test_an_entry_that_fails_is_named_and_run_once(mirage, compile_target, tmp_path):
    (tmp_path / "fail.c").write_text(
        "#include <fcntl.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        "int main(int count, char **words) {\n if (getchar() == '!') {\n"
        "  write(open(words[1], O_WRONLY | O_APPEND), \"x\", 1); abort(); }\n}\n")
    failures = tmp_path / "failures"
    failures.touch()
    fill(tmp_path, [b"a", b"!"], compile_target(tmp_path / "fail.c"), failures,
         writable=[str(failures)])
    text = run(mirage, tmp_path, "stuck")
    assert "1 input makes the target crash" in text and "corpus/input-1" in text
    assert failures.stat().st_size == 3  # with a trial run, and a forked one for comparison


def test_a_lone_return_ends_a_line_as_for_the_compiler(mirage, compile_target, tmp_path):
    (tmp_path / "dos.c").write_bytes(b"#include <stdio.h>\r\r\nint main(void) {\r\n"
                                     b"\tif (getchar() == 5)\r\n\t\tputs(\"\");\r\n}\r\n")
    fill(tmp_path, [b"a"], compile_target(tmp_path / "dos.c"))
    assert facts(mirage, tmp_path, "stuck")["sites"][0]["source"] == "if (getchar() == 5)"


def test_the_text_and_another_command_line(mirage, gates, tmp_path):
    fill(tmp_path, INPUTS, gates)
    text = run(mirage, tmp_path, "stuck", "-n", 1)
    assert f"1. gates.c:{line_of(GATES, 'magic')} in look\n" in text and "\n2. " not in text
    assert "got 0xfef00d, needs == 0xcafef00d" in text and "bytes 4-7 of corpus/input-1" in text
    verbose = facts(mirage, tmp_path, "stuck", "--", gates, "-v")
    assert site_at(verbose, "option")["missing"] != site_at(
        facts(mirage, tmp_path, "stuck"), "option")["missing"]


MACHINE = TARGETS / "machine.c"


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def machine(mirage, compile_target, tmp_path_factory, request):
    """The sites of a small interpreter, by the comments on their lines."""
    folder = tmp_path_factory.mktemp("machine")
    fill(folder, [b"d d p d n p d", b"p d p n n d d p"], compile_target(MACHINE, request.param))
    by_line = {site["line"]: site for site in facts(mirage, folder, "stuck", "-n", 0)["sites"]}
    return lambda mark: by_line[line_of(MACHINE, mark)]


def test_the_cases_of_an_enum_have_names(machine):
    site = machine("opcodes")
    assert "lacks the cases OP_ADD, OP_JUMP" in site["words"]["closest"]
    assert site["words"]["closest"].startswith("got OP_")
    assert site["missing"][-2:] == ["3", "4"]
    assert (site["names"]["3"], site["names"]["4"]) == ("OP_ADD", "OP_JUMP")
    assert machine("mode")["words"]["closest"] == "got MODE_LAX (-1), needs == MODE_STRICT (3)"


def test_plain_numbers_get_no_names(machine):
    assert machine("numbers")["names"] == {}


def test_bytes_that_only_shift_an_interpreter_s_passes_are_not_blamed(machine):
    site = machine("opcodes")
    assert (site["cause"], site["bytes"]) == ("indirect", [])
    assert site["words"]["decided by"].startswith("not known")


def test_labels_of_bytes_that_decide_nothing_are_not_believed(machine):
    site = machine("cancelled")
    assert (site["cause"], site["bytes"]) == ("indirect", [])
