"""Sorting conditions into InstruGuard's patterns."""

from bench.studies.audit import patterns

SOURCE = """\
int parse(int a, int b) {
    if (a < 0)                  // if-return chain
        return -1;
    if (b < 0) { return -2; }   // if-return chain
    switch (a) {                // switch
    }
    if (a > 1 &&
        b > 2)                  // && or ||
        a = 0;
    for (; a < b; a++) {        // loop's own test
        if (a == 7) {           // if in loop
            if (b == 9)         // if in if
                b--;
        }
    }
    return a > b ? a : b;       // other
}""".split("\n")


def test_each_line_gets_the_pattern_of_its_comment() -> None:
    expected = {number: line.split("// ")[1] for number, line in enumerate(SOURCE, 1)
                if "//" in line}
    assert set(expected.values()) == set(patterns.ALL)
    assert {number: patterns.classify(SOURCE, number) for number in expected} == expected
    assert patterns.classify(SOURCE, 0) == patterns.classify([], 3) == patterns.OTHER
