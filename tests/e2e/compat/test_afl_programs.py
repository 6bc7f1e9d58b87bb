"""Programs with AFL++'s macros, built by mirage-cc and by AFL++'s own compilers."""
import os
import re
import subprocess

import pytest
from e2e.support.afl_compilers import skip_if_removed
from e2e.support.paths import TESTS

TARGETS = TESTS / "targets/dropin"
SOURCE = "tests/targets/dropin/persistent.c"
CRASHES = [b"fine", b"read", b"write"]


@pytest.fixture(scope="module")
def afl_build(tmp_path_factory):
    built = {}

    def build(compiler, *flags, source="persistent.c", **env):
        skip_if_removed(compiler)
        key = compiler, flags, source, *env.items()
        if key not in built:
            built[key] = tmp_path_factory.mktemp("afl") / "program"
            command = [compiler, "-O1", "-g", "-w", TARGETS / source, *flags, "-o", built[key]]
            subprocess.run(command, env={**os.environ, "AFL_QUIET": "1", **env}, check=True)
        return built[key]

    return build


def places(campaign):
    reports = [(bug / "report.txt").read_text() for bug in campaign.bugs]
    return sorted(re.search(r"^Kind: +(\S+).*\nPlace: +(\w+)", report, re.M).groups()
                  for report in reports)


def run_its_command(bug):
    report = (bug / "report.txt").read_text()
    command = next(line for line in report.splitlines() if str(bug / "input") in line)
    return subprocess.run(["bash", "-c", command], stdin=subprocess.DEVNULL,
                          capture_output=True).returncode


@pytest.mark.parametrize("flags, arguments, executor", [
    ("-DINIT -DLOOP=100 -DBUFFER", [], "in-process"),
    ("-DLOOP=100", [], "in-process"),
    ("-DLOOP=100 -DSTDIO", [], "in-process"),
    ("-DLOOP=100 -DSTDIO", ["@@"], "in-process"),
    ("-DINIT -DSTDIO", [], "snapshot"),
    ("-DINIT -DSTDIO", ["@@"], "snapshot"),
    ("-DINIT -DBUFFER", [], "snapshot"),
])
def test_the_macros_choose_the_executor_and_keep_taint(fuzz, compile_target, tmp_path, flags,
                                                       arguments, executor):
    starts = tmp_path / "starts"
    starts.touch()
    campaign = fuzz("--runs", 30000, "--without", "tokens,phantom", "--allow-write", starts, "--",
                    compile_target(SOURCE, *flags.split()), *arguments,
                    seeds=[b"x" * 5000, b"abcdefgh"], env={"STARTS": str(starts)})
    assert campaign.status["executor"] == executor, campaign.output
    assert ("abort", "parse") in places(campaign)
    assert ("illegal-instruction", "parse") not in places(campaign)
    assert campaign.status["findings_unconfirmed"] == 0  # no process made more than 100 passes
    assert all(run_its_command(bug) != 0 for bug in campaign.bugs)
    assert len(starts.read_text()) < 400


def test_by_itself_a_loop_makes_one_pass_over_standard_input(compile_target):
    program = compile_target(SOURCE, "-DINIT", "-DLOOP=100", "-DBUFFER")
    assert subprocess.run(program, input=b"no").returncode == 0
    assert subprocess.run(program, input=b"sesame").returncode == -6


def test_the_macros_compile_as_strict_c_plus_plus(build_dir, tmp_path):
    source = "namespace n { int f() { __AFL_INIT(); return __AFL_LOOP(9) && " \
        "__AFL_FUZZ_TESTCASE_LEN == 2 && *__AFL_FUZZ_TESTCASE_BUF == 'h'; } }\n" \
        "int main() { return n::f(); }"
    subprocess.run([build_dir / "bin/mirage-c++", "-Wall", "-pedantic", "-Werror", "-xc++", "-",
                    "-o", tmp_path / "program"], input=source, text=True, check=True)
    assert subprocess.run(tmp_path / "program", input=b"hi").returncode == 1


@pytest.mark.parametrize("flags", [("-DLOOP=100",), ("-DINIT", "-DSTDIO")])
def test_a_program_that_does_not_reach_its_macros_is_an_ordinary_one(fuzz, compile_target, flags):
    program = compile_target(SOURCE, *flags)
    campaign = fuzz("--runs", 20, "--", program, "--once", "@@", seeds=[b"fine", b"read"])
    assert campaign.status["executor"] == "snapshot", campaign.output
    assert ("segmentation-fault", "read_null") in places(campaign)
    refused = fuzz("--", program, "--help", out="other")
    assert refused.code == 2 and "no help here" in refused.output


CLASSIC = {"AFL_LLVM_INSTRUMENT": "CLASSIC"}
BUILDS = {
    "gcc": ("afl-gcc", (), {}, ["@@"]),
    "fork": ("afl-clang-fast", (), {}, []),
    "classic": ("afl-clang-fast", ("-DINIT", "-DSTDIO"), CLASSIC, ["@@"]),
    "loop": ("afl-clang-fast", ("-DLOOP=100",), {}, []),
    "buffer": ("afl-clang-fast", ("-DINIT", "-DLOOP=100", "-DBUFFER"), {}, []),
}


@pytest.mark.parametrize("repaired", [False, True], ids=["as built", "repaired"])
@pytest.mark.parametrize("name", BUILDS)
def test_a_binary_of_afl_is_fuzzed_and_its_crashes_are_bugs(fuzz, afl_build, mirage, tmp_path, name,
                                                            repaired):
    compiler, flags, env, arguments = BUILDS[name]
    program = afl_build(compiler, *flags, **env)
    if repaired:
        subprocess.run([mirage, "repair", program, "-o", tmp_path / "repaired"], check=True,
                       capture_output=True)
        program = tmp_path / "repaired"
    campaign = fuzz("--runs", 250, "--", program, *arguments, seeds=[*CRASHES, b"uu", b"uv"])
    assert campaign.code == 1 and campaign.status["executor"] == "afl", campaign.output
    assert re.search("phantom, taint .* need a build with mirage-cc", campaign.output)
    assert {b"uu", b"uv"} <= campaign.corpus and campaign.status["stages"]["havoc"]["finds"]
    assert places(campaign) == [("segmentation-fault", "read_null"),
                                ("segmentation-fault", "write_null")]
    assert all(run_its_command(bug) in (-11, 139) for bug in campaign.bugs)


@pytest.mark.parametrize("flags", [(), ("-DINIT", "-DLOOP=100", "-DBUFFER")], ids=["fork", "loop"])
def test_its_hangs_and_hoards_are_bugs(fuzz, afl_build, flags):
    program = afl_build("afl-clang-fast", "-DGREEDY", *flags)
    campaign = fuzz("--runs", 0, "--timeout", 500, "--memory", 64, "--", program,
                    seeds=[b"a", b"spin", b"hoard"])
    assert places(campaign) == [("out-of-memory", "hoard"), ("timeout", "spin")], campaign.output


def test_its_harness_is_reproduced_with_a_file(fuzz, afl_build):
    harness = afl_build("afl-clang-fast", "-fsanitize=fuzzer", "-DBUG", source="words.c")
    campaign = fuzz("--runs", 100, "--", harness, seeds=[b"a", b"sesame"])
    assert places(campaign) == [("abort", "LLVMFuzzerTestOneInput")], campaign.output
    assert run_its_command(campaign.bugs[0]) in (-6, 134)


def test_one_that_ends_before_its_fork_server_is_quoted(fuzz, afl_build):
    program = afl_build("afl-clang-fast", "-DINIT", "-DLOOP=100", "-DBUFFER")
    campaign = fuzz("--", program, "--help")
    assert campaign.code == 2 and f"{program} exited with status 4" in campaign.output
    assert "no help here" in campaign.output


def test_the_newer_handshake_brings_a_map_an_input_and_a_dictionary(fuzz, afl_build):
    campaign = fuzz("--runs", 50000, "--stop-on-bug", "--",
                    afl_build("clang-19", source="fork_server.c"), seeds=[b"a" * 12, b"z"])
    assert places(campaign) == [("abort", "parse")], campaign.output
    assert campaign.status["edges"] == 2 and campaign.status["edges_total"] == 200000


@pytest.mark.parametrize("options, maxima", [
    (0x20000803, 0), (0x4000803, 4096), (0x81b, 65536), (0x400081b, 69632)],
    ids=["C11", "IJON", "bug map", "both"])
def test_the_tables_of_version_5_are_no_coverage(fuzz, afl_build, options, maxima):
    campaign = fuzz("--runs", 0, "--", afl_build("clang-19", source="fork_server.c"),
                    seeds=[b"a", b"z"], env={"OPTIONS": str(options), "MAXIMA": str(maxima)})
    assert campaign.code == 0, campaign.output
    assert campaign.status["edges"] == 2 and campaign.status["edges_total"] == 200000


def test_the_maxima_of_ijon_make_entries(fuzz, afl_build):
    seeds = [b"a", b"\x8c", b"\x8c\xdf", b"\x8cabc", b"\x8c\xdf\x32ab"]
    campaign = fuzz("--runs", 0, "--", afl_build("clang-19", source="fork_server.c"), seeds=seeds,
                    env={"OPTIONS": str(0x4000803), "MAXIMA": "4096", "CLIMB": "1"})
    assert campaign.status["edges"] == 1 and campaign.status["corpus"] == 4, campaign.output


@pytest.mark.parametrize("env, words", [
    ({"BLIND": "1"}, "records no coverage"),
    ({"GREETING": "0x41464c02"}, "has a newer protocol than Mirage knows"),
    ({"GREETING": "0xeffe0008"}, "cannot use the shared memory"),
    ({"GREETING": "0xf800088f"}, "cannot use the shared memory"),
    ({"OPTIONS": "0x10803"}, "has options that Mirage does not know"),
    ({"OPTIONS": "0x3"}, "did not end its handshake with its greeting"),
])
def test_a_strange_fork_server_is_refused(fuzz, afl_build, env, words):
    campaign = fuzz("--", afl_build("clang-19", source="fork_server.c"), env=env)
    assert campaign.code == 2 and words in campaign.output, campaign.output
