"""What an aim does to the search. Budgets are in runs."""
import difflib

from e2e.support.paths import ROOT

HANDLERS = "tests/targets/aimed/handlers.c"
BUDGET = 8_000
SEED = b"A" * 16


def aim_at(text):
    line = next(number for number, own in enumerate((ROOT / HANDLERS).open(), 1) if text in own)
    return "--aim", f"handlers.c:{line}"


AIM = aim_at("1000 /")


def test_an_aim_finds_a_bug_behind_a_pointer_in_fewer_runs(compile_target, fuzz):
    target = compile_target(HANDLERS, "-O1", "-fsanitize=fuzzer")
    for seed in (1, 2):
        words = ("--seed", seed, "--runs", BUDGET, "--stop-on-bug", "--", target)
        aimed = fuzz(*AIM, *words, seeds=[SEED], out=f"aimed-{seed}")
        assert aimed.code == 1 and "Aiming at 1 line in divide" in aimed.output, aimed.output
        plain = fuzz(*words, seeds=[SEED], out=f"plain-{seed}")
        assert plain.code == 0 and plain.status["stages"]["aim"]["runs"] == 0, plain.output


def test_what_a_changed_line_writes_is_brought_to_the_code_that_reads_it(compile_target, fuzz):
    target = compile_target(HANDLERS, "-O1", "-DSEQUENCE", "-fsanitize=fuzzer")
    words = ("--runs", 200_000, "--stop-on-bug", "--", target)
    for seed in (3, 4):
        aimed = fuzz(*aim_at("% 42"), "--seed", seed, *words, seeds=[SEED], out=f"aimed-{seed}")
        assert aimed.code == 1, aimed.output
    assert fuzz("--seed", 3, *words, seeds=[SEED], out="plain").code == 0


def test_a_library_is_aimed_at_once_it_is_loaded(compile_target, fuzz):
    library = compile_target(HANDLERS, "-DIN_PLUGIN", "-shared", "-fPIC")
    target = compile_target(HANDLERS, "-O0", f'-DPLUGIN="{library}"', "-fsanitize=fuzzer")
    campaign = fuzz(*AIM, "--runs", 20_000, "--without", "hazards", "--", target,
                    seeds=[b"xy" + b"A" * 4 + b"dv" + b"A" * 8])
    assert "Fuzzing all of it" in campaign.output, campaign.output
    assert sum(entry.startswith(b"xy") for entry in campaign.corpus) > 3


def test_a_seed_that_a_deleted_check_stopped_is_kept(compile_target, fuzz, tmp_path):
    head = ("#include <string.h>\nvolatile int sink;\n"
            "int LLVMFuzzerTestOneInput(const char *data, size_t size) {\n")
    check = '    if (size == 24 && memcmp(data, "what the check would stop", 24) == 0)\n' \
            "        return sink;\n"
    tail = "    sink = (int)size * 0;\n    return 0;\n}\n"
    for folder, text in (("old", head + check + tail), ("new", head + tail)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "read.c").write_text(text)
    base, target = (compile_target(tmp_path / folder / "read.c", "-O1", "-fsanitize=fuzzer")
                    for folder in ("old", "new"))
    diff = tmp_path / "new" / "change.diff"
    old, new = ((tmp_path / each / "read.c").open().readlines() for each in ("old", "new"))
    diff.write_text("".join(difflib.unified_diff(old, new, "read.c", "read.c")))
    stopped = b"what the check would sto"
    for out, words in (("with", ["--base", base]), ("without", [])):
        campaign = fuzz("--diff", diff, "--runs", 3000, *words, "--", target, out=out,
                        seeds=[*(b"%d" % number for number in range(9)), stopped])
        assert (stopped in campaign.corpus) == bool(words), campaign.output
