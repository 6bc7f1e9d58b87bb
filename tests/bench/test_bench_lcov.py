"""Reading llvm-cov's export."""

from bench.core.running.lcov import Branch, covered_branches, covered_lines

EXPORT = """SF:/src/lib/parse.c
FN:30,parse
FN:10,parse.c:helper
FNDA:1,parse
DA:12,4
DA:13,0
DA:14,18446744073709551615
DA:30,1
BRDA:12,0,0,4
BRDA:12,0,1,0
BRDA:30,0,0,1
BRDA:30,1,2,7
BRDA:31,0,0,-
BRDA:32,0,0,18446744073709551615
end_of_record
SF:/src-build/table.c
BRDA:5,0,1,2
end_of_record
"""


def test_keeps_taken_outcomes_with_their_file_and_function() -> None:
    assert covered_branches(EXPORT, ["/src", "/src-build"]) == {
        Branch("lib/parse.c", "helper", 12, 0),
        Branch("lib/parse.c", "parse", 30, 0),
        Branch("lib/parse.c", "parse", 30, 2),
        Branch("table.c", "", 5, 1),
    }


def test_a_file_outside_the_roots_keeps_its_path() -> None:
    files = {branch.file for branch in covered_branches(EXPORT, ["/src"])}
    assert files == {"lib/parse.c", "/src-build/table.c"}


def test_counts_the_lines_that_ran() -> None:
    assert covered_lines(EXPORT) == 2
