"""@@options: what a campaign learns, stores and reports, and what it keeps the options from."""
import json
import shutil
import subprocess

import pytest
from e2e.support.cluster_hosts import Lab
from e2e.support.filled_folders import line_of
from e2e.support.option_inputs import FUZZED, TARGETS, facts_of, write_inputs
from e2e.support.restricted_systems import hide_landlock

PARSERS, TOOL = TARGETS / "parsers.c", TARGETS / "tool.c"
HARMLESS = ("--exclude-option", "--destroy")


def words_of(path):
    beside = path.with_name(path.name + ".argv")
    return beside.read_bytes().decode("latin-1").split("\n")[:-1] if beside.exists() else []


def entries_of(out):
    return [path for path in (out / "corpus").iterdir() if path.suffix != ".argv"]


@pytest.fixture(scope="module")
def tool(compile_target):
    return compile_target(TOOL)


@pytest.fixture
def run(mirage, tmp_path):
    def command(*words, **options):
        return subprocess.run([mirage, *map(str, words)], cwd=tmp_path, text=True, timeout=300,
                              stdin=subprocess.DEVNULL, capture_output=True, **options)

    return command


@pytest.fixture
def crashed(fuzz, tool, tmp_path):
    """A campaign with one bug, whose input came with options that it does not need."""
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"fine", "-v", "-o", "copy"),
                         (b"!and more", "-v", "--title", "long", "--strict", "-o", "x"))
    campaign = fuzz("--runs", 0, "-i", seeds, "--", tool, *FUZZED)
    assert (campaign.code, len(campaign.bugs)) == (1, 1), campaign.output
    return campaign


def test_options_are_removed_while_files_wait_to_be_minimised(fuzz, compile_target, tmp_path):
    file = bytes(index % 251 for index in range(20000))
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (file, "-a", "--first", "-b"),
                         (file, "-c", "--second", "-d"))
    campaign = fuzz("--time", 2, "--without", "solver,options", "-i", seeds, "--",
                    compile_target(TARGETS / "slow_crashes.c"), *FUZZED)
    assert sorted(words_of(bug / "input") for bug in campaign.bugs) == [["--first"], ["--second"]]


@pytest.mark.parametrize("flags", [
    ["-DGETOPT"], ["-DLONG_ONLY", "-static"], ["-DOWN_COPY", TARGETS / "own_getopt.c"], ["-DARGP"],
    ["-DPOPT", "-lpopt"], ["-DSTRCMP"], ["-DBY_LETTER"]], ids=lambda flags: flags[0])
def test_options_are_learnt_and_their_values_solved(fuzz, compile_target, flags):
    campaign = fuzz("--runs", 400_000, "--stop-on-bug", "--", compile_target(PARSERS, *flags),
                    *FUZZED, seeds=[b"hello"])
    [bug] = campaign.bugs
    assert (bug / "input").read_bytes() == b"OPT"
    words = " ".join(words_of(bug / "input"))
    assert all(part in words for part in ("-de", "spiral", "73119")), words
    assert len(words.split()) <= 5
    assert campaign.status["executor"] == "snapshot"


@pytest.mark.parametrize("flags", [["-DGETOPT"], ["-DSTRCMP"], ["-DBY_LETTER"]], ids=str)
def test_the_learnt_options_are_listed(fuzz, compile_target, flags):
    campaign = fuzz("--runs", 3000, "--without", "havoc,phantom,operands,arithmetic,hazards", "--",
                    compile_target(PARSERS, *flags), *FUZZED, seeds=[b"hello"])
    lines = (campaign.out / "options.txt").read_text().splitlines()
    assert {"--mode VALUE", "-l NUMBER", "--deep", "--quiet"} <= set(lines)
    assert ("--deeper" in lines) == (flags != ["-DGETOPT"])
    assert not any("^" in line for line in lines)


def test_fork_gets_options_too_and_so_does_a_reader_of_standard_input(fuzz, tool):
    campaign = fuzz("--runs", 20_000, "--stop-on-bug", "--without", "snapshot", *HARMLESS,
                    "--exclude-option=--sized", "--", tool, "@@options", seeds=[b"!"])
    [bug] = campaign.bugs
    assert (campaign.status["executor"], facts_of(bug)["options"]) == ("fork", ["--strict"])
    assert " --strict < " in facts_of(bug)["command"]


def test_a_tool_that_reads_nothing_without_an_option_is_fuzzed(fuzz, compile_target):
    campaign = fuzz("--runs", 50_000, "--stop-on-bug", "--",
                    compile_target(TARGETS / "needs_option.c"), *FUZZED, seeds=[b"hello"])
    [bug] = campaign.bugs
    assert ((bug / "input").read_bytes(), facts_of(bug)["options"]) == (b"!", ["-d"])
    assert "does not read its input without options" in campaign.output


def test_the_length_of_the_file_is_solved_apart_from_its_options(fuzz, tool):
    campaign = fuzz("--runs", 100_000, "--stop-on-bug", *HARMLESS, "--exclude-option", "--strict",
                    "--exclude-option", "-t", "--without", "havoc", "--", tool, *FUZZED,
                    seeds=[b"abc"])
    [bug] = campaign.bugs
    assert (facts_of(bug)["input_size"], facts_of(bug)["options"]) == (3001, ["--sized"])


def test_a_bug_keeps_only_the_options_that_it_needs(crashed, tool):
    [bug] = crashed.bugs
    assert ((bug / "input").read_bytes(), words_of(bug / "input")) == (b"!", ["--strict"])
    assert words_of(bug / "original") == ["-v", "--title", "long", "--strict", "-o", "x"]
    assert "With:   --strict\n" in (bug / "report.txt").read_text()
    command = facts_of(bug)["command"]
    assert command.endswith(f'{tool} --strict "$copy"')
    by_hand = subprocess.run(["bash", "-c", f"{command}; exit $?"], capture_output=True,
                             env={"TMPDIR": str(crashed.out), "PATH": "/usr/bin:/bin"})
    assert by_hand.returncode == 128 + 6


def test_a_value_is_quoted_and_its_command_stays_contained(fuzz, tool, tmp_path):
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"T", "-t", "it's' $HOME"))
    [bug] = fuzz("--runs", 0, "-i", seeds, "--", tool, *FUZZED).bugs
    assert facts_of(bug)["options"] == ["-t", "i' $"]
    command = facts_of(bug)["command"]
    assert " repro " in command and command.endswith(r""" -t 'i'\'' $' @@""")
    again = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (again.returncode, f"Bug:    {bug.name}\n" in again.stdout) == (1, True)


def test_a_command_with_a_fixed_file_stays_contained_too(fuzz, tool, tmp_path):
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"!", "--strict"))
    [bug] = fuzz("--runs", 0, "-i", seeds, "--", tool, "@@options", "notes.txt", "@@").bugs
    command = facts_of(bug)["command"]
    assert " repro " in command and command.endswith(" --strict notes.txt @@")


def test_a_folder_resumes_with_its_options_and_has_a_format_of_its_own(crashed, fuzz):
    assert json.loads((crashed.out / "target.json").read_text())["format"] == 2
    before = sorted(path.name for path in (crashed.out / "corpus").iterdir())
    assert {(path.read_bytes(), *words_of(path)) for path in entries_of(crashed.out)} == {
        (b"fine",), (b"fine", "-v", "-o", "copy")}
    resumed = fuzz("--runs", 0)
    assert (resumed.code, resumed.status["edges"]) == (1, crashed.status["edges"])
    assert sorted(path.name for path in (crashed.out / "corpus").iterdir()) == before
    assert facts_of(resumed.bugs[0])["state"] == "open"


def test_a_bug_keeps_its_options_in_a_campaign_without_any(crashed, fuzz, tool):
    plain = fuzz("--runs", 0, "--", tool, "@@")
    assert (facts_of(plain.bugs[0])["state"], words_of(plain.bugs[0] / "input")) == (
        "open", ["--strict"])
    assert plain.status["seeds"] == 1
    assert json.loads((plain.out / "target.json").read_text())["format"] == 1


def test_repro_and_tmin_take_the_options_beside_an_input(crashed, run, tool, tmp_path):
    assert run("repro", crashed.bugs[0]).returncode == 1
    without = run("repro", crashed.bugs[0], "--", tool, "@@")
    assert (without.returncode, "has options beside it" in without.stdout) == (0, True)
    small = run("tmin", "seeds/2", "-o", "small", "--", tool, *FUZZED)
    assert "from 9 to 1 byte" in small.stdout and small.stdout.endswith(", with --strict\n")
    assert ((tmp_path / "small").read_bytes(), words_of(tmp_path / "small")) == (b"!", ["--strict"])


def test_cmin_and_cov_join_all_command_lines(crashed, run, tool, tmp_path):
    inputs = write_inputs(tmp_path / "many", (b"a", "-v"), (b"ab", "-v"), (b"a", "-o", "x"))
    assert run("cmin", inputs, "-o", "few", "--", tool, *FUZZED).returncode == 0
    assert sorted(path.name for path in (tmp_path / "few").iterdir()) == [
        "0", "0.argv", "2", "2.argv"]
    joined, plain = (json.loads(run("cov", "--json", crashed.out, *target).stdout)
                     for target in ([], ["--", tool, "@@"]))
    assert (joined["inputs"], joined["edges"]["covered"]) == (2, crashed.status["edges"])
    assert joined["lines"]["covered"] > plain["lines"]["covered"] + 5


def test_afl_gets_plain_files(fuzz, tool, tmp_path):
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"fine", "-v"), (b"more", "-o", "x"))
    fuzz("--runs", 0, "-i", seeds, "--sync", "afl", "--", tool, *FUZZED)
    assert sorted(path.read_bytes() for path in tmp_path.glob("afl/mirage/queue/*")) == [
        b"fine", b"more"]


def test_a_cluster_shares_options(mirage, tool, tmp_path):
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"fine", "-v"), (b"!", "--strict"))
    lab = Lab(tmp_path, mirage, tool)
    try:
        url = lab.server().url()
        for name, flags in (("first", ["-i", seeds]), ("late", [])):
            host = lab.command("fuzz", "-j", 1, "--runs", 1, "--cluster", url, "-o", name, *flags,
                               "--", tool, *FUZZED)
            assert host.returncode == 1, host.stderr
        [bug] = json.loads(lab.command("bugs", url, "--json").stdout)["bugs"]
        coverage = json.loads(lab.command("cov", url, "--json", "--", tool, *FUZZED).stdout)
    finally:
        lab.close()
    assert (b"fine", "-v") in {(path.read_bytes(), *words_of(path))
                               for path in entries_of(tmp_path / "late")}
    fetched = tmp_path / bug["input"]
    assert (fetched.read_bytes(), words_of(fetched)) == (b"!", ["--strict"])
    local = json.loads(lab.command("cov", "late", "--json").stdout)
    assert coverage["edges"] == local["edges"]


@pytest.mark.parametrize("flags, age", [([], "old"), (["-DFIXED"], "new")])
def test_a_base_of_another_compiler_gets_the_options(fuzz, tool, tmp_path, flags, age):
    subprocess.run(["gcc", "-g", *flags, TOOL, "-o", tmp_path / "base"], check=True)
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"!", "--strict"))
    [bug] = fuzz("--runs", 0, "-i", seeds, "--base", "base", "--", tool, *FUZZED).bugs
    assert facts_of(bug)["age"] == age


def test_the_build_of_check_gets_the_options(fuzz, tool, compile_target, tmp_path):
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"!", "-v", "--strict"))
    [bug] = fuzz("--runs", 0, "-i", seeds, "--check", tool, "--", compile_target(TOOL, "-DFIXED"),
                 *FUZZED).bugs
    assert (facts_of(bug)["checked"], facts_of(bug)["options"]) == (True, ["--strict"])


@pytest.mark.parametrize("name", ["-D", "--destroy"])
def test_an_excluded_option_never_runs_and_no_value_leaves_the_folder(fuzz, tool, tmp_path, name):
    seeds = write_inputs(tmp_path / "seeds", (b"fine",), (b"a", "-vD"), (b"b", "--des"),
                         (b"c", "-c", "/dev/zero"), (b"d", "-o../out"), (b"e", "-o", "seeds"))
    before = set(tmp_path.iterdir())
    campaign = fuzz("--runs", 20_000, "-i", seeds, "--exclude-option", name, "--", tool, *FUZZED)
    kinds = {facts_of(bug)["kind"] for bug in campaign.bugs}
    assert not kinds & {"trap", "illegal-instruction"}
    assert any("-o" in words_of(path) or "--output" in words_of(path)
               for path in entries_of(campaign.out))
    assert set(tmp_path.iterdir()) == before | {campaign.out}
    assert json.loads((campaign.out / "target.json").read_text())["excluded_options"] == [name]


def test_without_the_exclusion_that_option_runs(fuzz, tool):
    campaign = fuzz("--runs", 2000, "--", tool, *FUZZED, seeds=[b"fine"])
    assert "trap" in {facts_of(bug)["kind"] for bug in campaign.bugs}


def test_what_options_ask_for_is_no_bug_but_what_a_file_causes_is(fuzz, compile_target, tmp_path):
    slow = compile_target(TOOL, "-DSLOW")
    good, environment = (b"a good file",), {"AFL_CRASH_EXITCODE": "7"}
    asked = write_inputs(tmp_path / "asked", good, (b"a", "-w"), (b"R", "-r", "9999999"),
                         (b"b", "-x", "7"))
    campaign = fuzz("--runs", 0, "-t", 1000, "-i", asked, "--", slow, *FUZZED, env=environment)
    assert (campaign.code, campaign.bugs) == (0, []), campaign.output
    assert campaign.status["findings"] >= 3
    shutil.rmtree(campaign.out)
    caused = write_inputs(tmp_path / "caused", good, (b"L", "-v"), (b"X", "-v"))
    campaign = fuzz("--runs", 0, "-t", 500, "-i", caused, "--", slow, *FUZZED, env=environment)
    assert [facts_of(bug)["kind"] for bug in campaign.bugs] == ["exit", "timeout"]


@pytest.mark.parametrize("flags", [["-DGETOPT"], ["-DBY_LETTER"]], ids=str)
def test_stuck_names_the_option_in_a_campaign_without_any(fuzz, run, compile_target, flags):
    fuzz("--runs", 0, "--", compile_target(PARSERS, *flags), "@@", seeds=[b"hello"])
    [site] = [site for site in json.loads(run("stuck", "--json", "out").stdout)["sites"]
              if site["line"] == line_of(PARSERS, "deep")]
    assert site["option"] == "--deep"
    assert site["words"]["option"] == (
        "--deep passes it: add that to the command, or @@options to fuzz all options")


def test_report_tries_no_options(fuzz, run, compile_target, tmp_path):
    fuzz("--runs", 0, "--", compile_target(PARSERS, "-DGETOPT"), "@@", seeds=[b"hello"])
    assert run("report", "-o", "page.html", "out").returncode == 0
    page = (tmp_path / "page.html").read_text()
    assert ("decided by" in page, "--deep passes it" in page) == (True, False)


def test_stuck_names_the_option_whose_value_decides(fuzz, run, compile_target, tmp_path):
    seeds = write_inputs(tmp_path / "seeds", (b"hello", "--deep", "--mode", "round"))
    fuzz("--runs", 0, "-i", seeds, "--", compile_target(PARSERS, "-DGETOPT"), *FUZZED)
    assert "decided by  the option --mode round of corpus/" in run("stuck", "out").stdout


@pytest.mark.parametrize("flags, words, complaint", [
    ([], ["-x@@options", "@@"], "must be a word of its own"),
    ([], ["@@options", "@@", "@@options"], "2 times: keep one"),
    (["--exclude-option", "-v"], ["@@"], "--exclude-option needs @@options"),
    (["--exclude-option", "-v,-o"], FUZZED, "takes one name"),
    (["--listen", "tcp:7000"], ["@@options"], "drop it, or '@@options'"),
    (["--mutator", "libnone.so"], FUZZED, "knows nothing of options"),
])
def test_wrong_usage_is_refused(fuzz, tool, flags, words, complaint):
    campaign = fuzz("--runs", 0, *flags, "--", tool, *words)
    assert (campaign.code, complaint in campaign.output, campaign.out.exists()) == (2, True, False)


def test_a_harness_is_refused(fuzz, maze):
    campaign = fuzz("--runs", 0, "--", maze, "@@options")
    assert (campaign.code, "cannot be given options" in campaign.output) == (2, True)


def test_it_does_not_start_without_containment(run, tool, tmp_path):
    result = run("fuzz", "--runs", 0, "--", tool, *FUZZED, preexec_fn=hide_landlock)
    assert (result.returncode, "no Landlock" in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
