from bench.studies import soak
from bench.studies.soak import MB, Sample


def test_a_row_has_the_speed_of_its_own_time_and_its_peaks():
    samples = [Sample(seconds=n, runs=100 * n * n, cpu_seconds=2 * n, pss=n * MB,
                      descriptors=99 if n == 23 else 9) for n in range(1, 25)]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]]
            for line in soak.render(samples).splitlines()[2:]]
    assert len(rows) == soak.ROWS
    assert rows[0] == ["2", "0", "0", "0", "9", "0.0", "2.0", "200", "100"]
    assert rows[-1] == ["24", "0", "0", "0", "99", "0.0", "24.0", "4,600", "2,300"]
