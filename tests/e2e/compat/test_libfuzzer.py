"""A linked harness by itself, beside the same harness linked with clang's libFuzzer."""
import base64
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from e2e.support.paths import TESTS

pytestmark = pytest.mark.early

TARGETS = TESTS / "targets/dropin"
PLAIN, ADDRESS = "-fsanitize=fuzzer", "-fsanitize=fuzzer,address"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    built = {}

    def build(name, *flags):
        if (name, flags) not in built:
            built[name, flags] = tmp_path_factory.mktemp("real") / "harness"
            subprocess.run(["clang-19", "-O2", TARGETS / name, *flags, "-o", built[name, flags]],
                           check=True)
        return built[name, flags]

    return build


@pytest.fixture(scope="module")
def ours(compile_target):
    return lambda name, *flags: compile_target(f"tests/targets/dropin/{name}", *flags)


@pytest.fixture
def run(tmp_path):
    """Runs a command in the test's folder. It must leave no temporary file."""
    (tmp_path / "tmp").mkdir()

    def start(*command, **env):
        env = {**os.environ, "TMPDIR": str(tmp_path / "tmp"), "ASAN_OPTIONS": "symbolize=0",
               "UBSAN_OPTIONS": "symbolize=0", **env}
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, env=env, timeout=300,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              errors="replace")
        assert not list((tmp_path / "tmp").iterdir())
        return done

    return start


def fill(folder, *inputs):
    folder.mkdir(parents=True, exist_ok=True)
    for index, content in enumerate(inputs):
        (folder / f"seed {index}").write_bytes(content)
    return folder


def sha1(content):
    return hashlib.sha1(content).hexdigest()


def verdict(done):
    """The exit status, and the lines by which scripts tell what happened."""
    summary = re.findall(r"^SUMMARY: (\w+: [\w-]+)", done.stderr, re.M)
    return done.returncode, summary, re.findall(r"Test unit written to .*", done.stderr)


FAILURES = [
    (b"!A", PLAIN, [], 77, "crash"),
    (b"!A", PLAIN, ["-error_exitcode=9"], 9, "crash"),
    (b"!E", PLAIN, [], 77, "crash"),
    (b"!W", PLAIN, [], 77, "crash"),
    (b"!T", PLAIN, ["-timeout=1"], 70, "timeout"),
    (b"!B", ADDRESS, ["-malloc_limit_mb=200"], 71, "oom"),
    (b"!L", ADDRESS, [], 77, "leak"),
    (b"!O", ADDRESS, [], 1, "crash"),
]


@pytest.mark.parametrize("content, sanitizers, flags, status, kind", FAILURES)
def test_a_failure_is_told_as_libfuzzer_tells_it(run, real, ours, tmp_path, content, sanitizers,
                                                 flags, status, kind):
    fill(tmp_path / "corpus", b"fine", content)
    harness, artifact = ours("failing.c", sanitizers), tmp_path / f"{kind}-{sha1(content)}"
    alone = run(harness, *flags, "corpus/seed 0", "corpus/seed 1")
    assert "Executed corpus/seed 0 in" in alone.stderr and not artifact.exists()
    fuzzing = run(harness, *flags, "-runs=0", "corpus")
    assert artifact.read_bytes() == content, fuzzing.stderr
    assert f"Base64: {base64.b64encode(content).decode()}\n" in fuzzing.stderr

    expected = verdict(run(real("failing.c", sanitizers), *flags, "-runs=0", "corpus"))
    assert expected[0] == status
    assert verdict(fuzzing) == expected, fuzzing.stderr
    assert verdict(alone) == (*expected[:2], []), alone.stderr


def test_resident_memory_is_limited(run, ours, tmp_path):
    fill(tmp_path / "corpus", b"!M")
    for path in "corpus/seed 0", "corpus":
        done = run(ours("failing.c", PLAIN), "-rss_limit_mb=64", "-runs=0", path)
        assert verdict(done)[:2] == (71, ["libFuzzer: out-of-memory"]), done.stderr
    assert (tmp_path / f"oom-{sha1(b'!M')}").exists()


def test_leaks_can_be_left_alone(run, ours, tmp_path):
    fill(tmp_path / "corpus", b"!L")
    assert run(ours("failing.c", ADDRESS), "-detect_leaks=0", "-runs=0", "corpus").returncode == 0


def test_a_crash_without_a_sanitizer_has_a_stack(run, ours, tmp_path):
    done = run(ours("failing.c", PLAIN), fill(tmp_path / "corpus", b"!A") / "seed 0")
    assert re.search(r"#\d+ 0x\w+ in \w+ \S+/failing.c:\d+\n", done.stderr), done.stderr


@pytest.mark.parametrize("flags", [(), ("-DDRIVER",)], ids=["main", "LLVMFuzzerRunDriver"])
def test_new_entries_go_to_the_first_folder(run, ours, tmp_path, flags):
    first, second = fill(tmp_path / "first", b"a"), fill(tmp_path / "second/inner", b"b", b"x")
    done = run(ours("words.c", PLAIN, *flags), "-runs=3000", "-seed=1", "-print_final_stats=1",
               "first", "second")
    assert done.returncode == 0 and not done.stdout, done.stderr
    new = {path.name: path.read_bytes() for path in first.iterdir() if path.name != "seed 0"}
    assert all(name == sha1(content) for name, content in new.items())
    assert b"c" in {content[:1] for content in new.values()}
    assert not {content[:1] for content in new.values()} & {b"r"}
    assert not {b"a", b"b", b"x"} & set(new.values()) and len(list(second.iterdir())) == 2
    for line in (r"INFO: Seed: 1", r"#\d\d?\tINITED cov: \d+ ft: \d+ corp: 3/3b .*Mb",
                 r"#3000\tDONE +cov: .*", r"Done 3000 runs in \d+ second\(s\)",
                 r"stat::number_of_executed_units: 3000", rf"stat::new_units_added: +{len(new)}"):
        assert re.search(f"^{line}$", done.stderr, re.M), done.stderr


@pytest.mark.parametrize("flag, path", [("-artifact_prefix=out/x-", "out/x-crash-{}"),
                                        ("-exact_artifact_path=out/it", "out/it")])
def test_a_crash_is_found_and_saved_where_asked(run, ours, tmp_path, flag, path):
    harness = ours("words.c", PLAIN, "-DBUG")
    refused = run(harness, flag)
    assert refused.returncode == 1 and 'directory "out/" does not exist' in refused.stderr
    done = run(harness, flag, "-create_missing_dirs=1", "-seed=1", "-runs=100000")
    [artifact] = (tmp_path / "out").iterdir()
    assert done.returncode == 77 and artifact.read_bytes().startswith(b"sesame")
    assert f"Test unit written to {path.format(sha1(artifact.read_bytes()))}\n" in done.stderr
    assert run(harness, artifact).returncode == 77


def test_the_harness_keeps_its_options_and_its_folder(run, ours, tmp_path):
    fill(tmp_path / "corpus", b"0123456789")
    done = run(ours("words.c", PLAIN), "--log", "log", "-max_len=4", "-only_ascii=1", "-runs=500",
               "corpus", "-ignore_remaining_args=1", "-runs=7", "missing")
    assert "Done 500 runs" in done.stderr, done.stderr
    inputs = {bytes.fromhex(line) for line in (tmp_path / "log").read_text().split()}
    assert b"0123" in inputs and max(map(len, inputs)) == 4
    saved = [path.read_bytes() for path in (tmp_path / "corpus").iterdir()]
    assert all(re.fullmatch(rb"[ -~\s]*", content) for content in [*inputs, *saved])


def test_a_merge_keeps_what_libfuzzer_keeps(run, real, ours, tmp_path):
    fill(tmp_path / "new", b"a long", b"b long", b"b", b"c", b"c long")
    fill(tmp_path / "bad", b"sesame")
    kept = []
    for name, harness in ("real", real), ("ours", ours):
        first = fill(tmp_path / name, b"a", b"x", b"x long")
        done = run(harness("words.c", PLAIN, "-DBUG"), "-merge=1", f"-artifact_prefix={name}-",
                   name, "new", "bad")
        assert done.returncode == 0 and "MERGE-OUTER: 2 new files with" in done.stderr, done.stderr
        assert (tmp_path / f"{name}-crash-{sha1(b'sesame')}").exists()
        kept.append({path.name for path in first.iterdir()})
    assert kept[0] == kept[1] and sha1(b"b") in kept[1]


@pytest.mark.parametrize("size", [1_500_000, 17_000_000])
def test_a_large_input_is_neither_cut_nor_dropped(run, ours, tmp_path, size):
    harness, good, bad = ours("ends.c", PLAIN), bytes(size) + b"a", bytes(size) + b"!"
    fill(tmp_path / "new", good, bad)
    merged, artifact = fill(tmp_path / "merged"), tmp_path / f"crash-{sha1(bad)}"
    assert run(harness, "-merge=1", "merged", "new").returncode == 0
    assert [path.read_bytes() == good for path in merged.iterdir()] == [True]
    artifact.unlink()
    assert run(harness, "-runs=0", "new").returncode == 77 and artifact.stat().st_size == len(bad)
    assert run(harness, "-runs=0", "-max_len=9", "new").returncode == 0


@pytest.mark.parametrize("name, flags", [(".hidden", ()), ("seed", ("-DEMPTY",))])
def test_every_input_that_libfuzzer_runs_is_run(run, ours, tmp_path, name, flags):
    (fill(tmp_path / "corpus") / name).write_bytes(b"a" if flags else b"!")
    assert run(ours("ends.c", PLAIN, *flags), "-runs=0", "corpus").returncode == 77


def test_what_fork_mode_goes_on_after_counts_unless_it_is_ignored(run, ours, tmp_path):
    fill(tmp_path / "corpus", b"fine", b"!M")
    command = ours("failing.c", PLAIN), "-fork=1", "-rss_limit_mb=64", "-runs=0", "corpus"
    assert run(*command).returncode == 71 and (tmp_path / f"oom-{sha1(b'!M')}").exists()
    assert run(*command, "-ignore_ooms=1").returncode == 0


def test_every_failure_that_was_seen_leaves_an_artifact(run, ours, tmp_path):
    fill(tmp_path / "corpus", b"!", b"?")
    done = run(ours("ends.c", PLAIN), "-fork=1", "-runs=0", "-print_final_stats=1", "corpus")
    assert done.returncode == 77 and done.stderr.count("Test unit written to") == 1
    # The first bug may stop the campaign before it has run the second seed.
    runs = int(re.findall(r"number_of_executed_units: (\d+)", done.stderr)[0])
    assert len(list(tmp_path.glob("crash-*"))) >= min(runs, 2)


def test_a_bug_is_kept_if_its_artifact_cannot_be_written(ours, tmp_path):
    fill(tmp_path / "corpus", b"!")
    done = subprocess.run([ours("ends.c", PLAIN), "-runs=0", "-exact_artifact_path=corpus",
                           "corpus"], cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)},
                          capture_output=True, text=True)
    [out] = re.findall(r"is kept in (.*)", done.stderr)
    assert done.returncode == 77 and next(Path(out).glob("bugs/*/input")).read_bytes() == b"!"


def test_writes_and_tcp_can_be_allowed(run, compile_target, tmp_path):
    harness = compile_target("tests/targets/executor/unruly.c", "-w", PLAIN, "-DHARNESS")
    assert re.search(r"allow_network.*\n(.*\n)+ allow_write", run(harness, "-help=1").stdout)
    assert "-allow_write=missing: it does" in run(harness, "-allow_write=missing").stderr
    with socket.create_server(("127.0.0.1", 0)) as listener:
        orders = f"connect {listener.getsockname()[1]}"
        assert run(harness, "-runs=2", "-allow_network=1", ORDERS=orders).returncode == 77
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        fill(tmp_path / "corpus", f"write {first}/a".encode(), f"write {second}/a".encode())
        run(harness, "-merge=1", f"-allow_write={first}", f"-allow_write={second}", "corpus", "tmp")
        assert os.listdir(first) == os.listdir(second) == ["a"]


def test_a_crash_is_minimised(run, ours, tmp_path):
    fill(tmp_path, b"sesame" + b" and more" * 9, b"fine")
    harness = ours("words.c", PLAIN, "-DBUG")
    done = run(harness, "-minimize_crash=1", "-runs=1000", "-exact_artifact_path=small", "seed 0")
    assert done.returncode == 0 and (tmp_path / "small").read_bytes() == b"sesame", done.stderr
    assert run(harness, "-minimize_crash=1", "seed 1").returncode == 1


@pytest.mark.parametrize("arguments, line", [
    (["missing"], 'ERROR: The required directory "missing" does not exist'),
    ([".", "seed 0"], "Not a directory: seed 0"),
    (["-foo=1", "--bar", "-use_value_profile=1", "seed 0"], "WARNING: unrecognized flag '-foo=1'"),
    (["-runs=3", "-print_final_stats=1", "seed 0"], "stat::number_of_executed_units: 3\n"),
    (["-close_fd_mask=1", "seed 0"], "to errors"),
    (["-close_fd_mask=2", "seed 0"], "Executed seed 0"),
    (["-dict=missing", "-runs=1"], ""),
])
def test_arguments_are_taken_as_libfuzzer_takes_them(run, real, ours, tmp_path, arguments, line):
    fill(tmp_path, b"!P")
    results = [run(harness("failing.c", PLAIN), *arguments) for harness in (real, ours)]
    assert all(line in done.stderr for done in results), results
    facts = [(done.returncode, done.stdout, done.stderr.count("to errors"),
              done.stderr.count("unrecognized")) for done in results]
    assert facts[0] == facts[1]


def test_every_flag_of_libfuzzer_is_known(run, real, ours, tmp_path):
    names = re.findall(r"^ (\w+) *\t", run(real("failing.c", PLAIN), "-help=1").stderr, re.M)
    assert len(names) > 60
    done = run(ours("failing.c", PLAIN), *(f"-{name}=0" for name in names),
               fill(tmp_path, b"") / "seed 0")
    assert done.returncode == 0 and "WARNING" not in done.stderr, done.stderr


def test_jobs_have_logs(run, ours, tmp_path):
    done = run(ours("words.c", PLAIN), "-jobs=2", "-workers=2", "-runs=200", fill(tmp_path / "c"))
    assert done.returncode == 0 and "Job 1 exited with exit code 0" in done.stderr
    assert all("Done 200 runs" in (tmp_path / f"fuzz-{job}.log").read_text() for job in (0, 1))


def test_fork_mode_can_go_on_after_crashes(run, ours, tmp_path):
    fill(tmp_path / "corpus", b"fine", b"sesame")
    done = run(ours("words.c", PLAIN, "-DBUG"), "-fork=2", "-ignore_crashes=1", "-runs=2000",
               "corpus")
    assert done.returncode == 0 and "Done 2000 runs" in done.stderr, done.stderr
    assert list(tmp_path.glob("crash-*"))


def test_what_others_add_is_reloaded_and_an_interrupt_is_72(ours, tmp_path):
    corpus, log = fill(tmp_path / "corpus", b"a"), tmp_path / "log"
    command = ["nice", ours("words.c", PLAIN), "--log", log, "-max_total_time=200", corpus]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("INITED" in line for line in process.stderr)
        (corpus / "late").write_bytes(b"from another fuzzer")
        while b"from another fuzzer".hex() not in log.read_text():
            assert process.poll() is None
            time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert "run interrupted" in process.stderr.read()
    assert process.returncode == 72


def test_the_engine_is_found_after_a_move_or_named_as_missing(run, build_dir, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new place"
    for folder in "bin", "lib":
        shutil.copytree(build_dir / folder, old / folder, symlinks=True)
    fill(tmp_path / "corpus", b"a")
    assert run(old / "bin/mirage-cc", PLAIN, TARGETS / "words.c", "-o", "harness").returncode == 0
    fuzz, nowhere = ("./harness", "-runs=10", "corpus"), str(tmp_path / "nowhere")
    assert "Done 10 runs" in run(*fuzz, PATH=nowhere).stderr

    old.rename(new)
    lost = run(*fuzz, PATH=nowhere)
    assert lost.returncode == 1 and "needs the `mirage` command" in lost.stderr
    for arguments in ["corpus/seed 0"], ["-runs=0", "corpus"]:
        assert "Executed corpus/seed 0" in run("./harness", *arguments, PATH=nowhere).stderr
    assert "Done 10 runs" in run(*fuzz, PATH=str(new / "bin")).stderr
    assert "Done 10 runs" in run(*fuzz, PATH=nowhere, MIRAGE_ENGINE=str(new / "bin/mirage")).stderr
    assert "which MIRAGE_ENGINE names" in run(*fuzz, MIRAGE_ENGINE=nowhere).stderr


@pytest.mark.parametrize("engine", ["-fsanitize=fuzzer", "-lFuzzingEngine"])
def test_a_build_script_in_the_style_of_oss_fuzz(run, build_dir, tmp_path, engine):
    script = """[ -f it.o ] || $CXX $CXXFLAGS -c "$SRC/provider.cpp" -o it.o
                ar rc it.a it.o && $CXX $CXXFLAGS $LIB_FUZZING_ENGINE it.a -o harness"""
    built = run("sh", "-ec", script, CXX=str(build_dir / "bin/mirage-c++"), SRC=str(TARGETS),
                CXXFLAGS="-O1 -fno-omit-frame-pointer -gline-tables-only -fsanitize=fuzzer-no-link",
                LIB_FUZZING_ENGINE=engine)
    assert built.returncode == 0, built.stderr
    assert run("./harness", "-seed=1", "-runs=300000").returncode == 77
    assert next(tmp_path.glob("crash-*")).read_bytes().startswith(b"open")
