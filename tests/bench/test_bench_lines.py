from bench.studies.line_agreement import Comparison, read


def test_only_lines_that_both_know_are_compared():
    ours = read("SF:/w/builds/mirage/p/a.c\nDA:1,3\nDA:2,0\nDA:3,1\nDA:4,0\nDA:9,1\n")
    theirs = read(f"SF:/w/builds/cov/p/a.c\nDA:1,1\nDA:2,5\nDA:3,{2 ** 64 - 1}\n"
                  "DA:4,0\nDA:5,1\n")
    row = Comparison(7, ours, theirs).row()
    assert row == ["7", "4", "50.0%", "33.3%", "1", "1", "80.0%"]
