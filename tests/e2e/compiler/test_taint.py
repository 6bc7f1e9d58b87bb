"""The taint variant: which bytes it finds behind each site, and what it says was done to them."""
import random
import re
import subprocess
from pathlib import Path

import pytest
from e2e.support.paths import ROOT
from e2e.support.taint_log import Unknown, run_taint
from e2e.support.taint_programs import SIZE, random_program

TARGETS = ROOT / "tests/targets"
HARNESS = "-fsanitize=fuzzer"
# The padding repeats, so an offset cannot be told by its byte.
TEXT = b"Mirage 1234 0x1f -2.5e1 key=value;9\nsecond\n".ljust(10000, b"x")
NEVER = 0x6e657665726d6f72  # what taint_see.h compares with


@pytest.fixture
def taint(build_dir, tmp_path):
    return lambda command, *inputs, mode="log": run_taint(build_dir, tmp_path, command, inputs,
                                                          mode)


def expected_origins(source):
    """By line, from the comments that taint_see.h describes."""
    expected = {}
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if "// " in line:
            expected[number] = set()
            for word in line.split("// ")[1].split():
                bounds = [int(bound) for bound in re.findall(r"\d+", word)]
                expected[number] |= set(range(bounds[0], bounds[-1] + 1)) if bounds else {word}
    return expected


def origins_of(record):
    return {*record.origins, *(flag for flag in ("length", "text") if getattr(record, flag))}


def check_comments(source, log):
    wrong = {}
    for line, expected in expected_origins(source).items():
        records = log.at(source, line)
        # A call of the scanf family is a site too, beside the number that the comment is about.
        records = [record for record in records if not record.memory] or records
        # So is a check of the buffer that was inlined from a system header.
        records = [record for record in records if NEVER in record.values] or records
        found = [origins_of(record) or {"none"} for record in records]
        if not found or any(origins != expected for origins in found):
            wrong[line] = found
    assert not wrong
    for label, value in log.operands():
        assert log.evaluate(label, log.data) == value


def line_of(source, mark):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {mark} */" in line)


def has_avx2():
    return " avx2 " in Path("/proc/cpuinfo").read_text()


@pytest.mark.parametrize("flags", [
    "-O0", "-O2", "-O2 -flto", "-O1 -fsanitize=address",
    pytest.param("-O3 -mavx2", marks=pytest.mark.skipif(not has_avx2(), reason="needs AVX2")),
])
def test_labels_follow_every_kind_of_instruction(compile_target, taint, flags):
    source = TARGETS / "taint_flow.c"
    target = compile_target(source, HARNESS, "-pthread", *flags.split())
    for log in taint([target], bytes(range(64)), bytes(range(64)) * 2, mode="always"):
        check_comments(source, log)


@pytest.mark.parametrize("flags", ["-O0 -fno-builtin", "-O2", "-O2 -static",
                                   "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64"])
def test_labels_come_through_libc(compile_target, taint, flags):
    source = TARGETS / "taint_libc.c"
    target = compile_target(source, *flags.split(), "-lz")
    for log in taint([target, "@@"], TEXT, TEXT, mode="always"):
        check_comments(source, log)


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -std=c++20", "-O0 -stdlib=libc++",
                                   "-O2 -stdlib=libc++ -static-libstdc++"])
@pytest.mark.parametrize("arguments", [["@@"], []], ids=["file", "stdin"])
def test_labels_come_through_cxx_streams_and_strings(compile_target, taint, flags, arguments):
    source = TARGETS / "taint_streams.cpp"
    command = [compile_target(source, *flags.split()), *arguments]
    for log in taint(command, TEXT, TEXT, mode="always"):
        check_comments(source, log)


def test_every_hook_that_the_plugin_names_exists(build_dir):
    models = (ROOT / "src/plugin/taint/models.cpp").read_text()
    hooks = set(re.findall(r'[,=]\s+\{"(\w+)",\s+"[\w*]+"[,}]', models))
    symbols = subprocess.run(["nm", "--defined-only", build_dir / "lib/mirage/runtime.o"],
                             check=True, stdout=subprocess.PIPE, text=True).stdout
    assert len(hooks) > 50
    assert hooks <= set(re.findall(r" T __mirage_taint_(\w+)", symbols))


@pytest.mark.parametrize("seed", range(9))
def test_labels_agree_with_changing_bytes(compile_target, taint, tmp_path, seed):
    rng = random.Random(seed)
    source = tmp_path / "random.c"
    source.write_text(random_program(rng))
    target = compile_target(source, HARNESS, f"-I{TARGETS}", ("-O0", "-O2", "-O3")[seed % 3])
    data = rng.randbytes(SIZE)
    [log] = taint([target], data, mode="always")
    changes = [(offset, data[:offset] + bytes([data[offset] ^ flip]) + data[offset + 1:])
               for offset in range(SIZE) for flip in (0xff, 0x80, 0x01, rng.randrange(1, 256))]
    changed_logs = taint([target], *(changed for _, changed in changes), mode="operands")
    records = {(record.site, record.occurrence): record for record in log.compares}

    inferred, predicted = set(), 0
    for (offset, changed), changed_log in zip(changes, changed_logs):
        assert not changed_log.operands()
        for after in changed_log.compares:
            before = records[after.site, after.occurrence]
            if after.values != before.values:
                assert offset in before.origins, f"line {before.line}"
                inferred.add((after.site, after.occurrence, offset))
            for label, value in zip(before.labels, after.values):
                try:
                    assert not label or log.evaluate(label, changed) == value, f"line {before.line}"
                    predicted += label != 0
                except Unknown:
                    pass
    assert predicted >= 0.9 * len(changes) * len(log.operands()) > 0
    # A maximum or a narrow mask hides some bytes from any few changes.
    assert len(inferred) >= 0.8 * sum(len(record.origins) for record in log.compares)


@pytest.fixture
def loops(compile_target, taint):
    source = TARGETS / "taint_loops.c"
    target = compile_target(source, HARNESS, "-pthread")

    def run(data, mode="log"):
        [log] = taint([target], data, mode=mode)
        return log, lambda mark: log.at(source, line_of(source, mark))

    return run


def test_a_checksum_over_a_megabyte_leaves_room(loops):
    size = 1 << 20
    log, at = loops(b"A" + random.Random(1).randbytes(size - 1))
    assert len(log.nodes) < 100000 and len(log.compares) < 3000
    [checksum] = at("checksum")
    assert checksum.first == 8 and checksum.last >= size - 9
    [late] = at("late")
    assert late.origins == [4, size - 1]
    assert log.evaluate(max(late.labels), bytes([1]) * size) == 4


def test_a_short_checksum_knows_its_bounds(loops):
    log, at = loops(b"A" * 3000)
    assert [(record.first, record.last) for record in at("checksum")] == [(8, 2991)]
    assert all(log.evaluate(label, log.data) == value for label, value in log.operands())


def test_a_hot_site_keeps_early_late_and_last_occurrences(loops):
    _, at = loops(b"A" * 50001)
    occurrences = [record.occurrence for record in at("hot")]
    assert occurrences[:64] == list(range(64)) and occurrences[-1] == 50000
    assert len(occurrences) < 200 and sum(n > 25000 for n in occurrences) >= 4
    assert all(record.origins == [record.occurrence] for record in at("hot"))


def test_a_new_constant_is_logged_late_in_a_loop(loops):
    _, at = loops(b"A" * 64)
    assert [record.occurrence for record in at("keyword") if ord("k") in record.values] == [3333]


def test_context_tells_the_callers_of_callers_apart_in_any_process(loops):
    contexts = [[record.context for record in loops(b"A" * 64)[1]("shared")] for _ in range(2)]
    assert contexts[0] == contexts[1] and len(set(contexts[0])) == 2


def test_a_hoisted_copy_is_logged_where_its_guard_fails(loops):
    assert not loops(b"A" * 64)[1]("guarded")
    [record] = loops(b"A" * 64, mode="hoisted")[1]("guarded")
    assert record.hoisted and record.origins == [40]


def test_racing_threads_do_no_harm(loops):
    _, at = loops(b"T" * 64)
    assert [record.origins for record in at("late")] == [[4, 63]]
