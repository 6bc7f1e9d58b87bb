"""Users can leave files and functions uninstrumented, as they can with clang."""
import json
import subprocess

import pytest

SOURCE = """int puts(const char *); volatile int x;
static int first(void) { if (x == 1111) puts("1"); return x + 1; }
static int second(void) { if (x == 2222) puts("2"); return x + 2; }
ATTRIBUTE static int third(void) { if (x == 3333) puts("3"); return x + 3; }
int main(void) { if (x == 4455) puts("4"); return first() + second() + third(); }
"""
NAMES = {2: "first", 3: "second", 4: "third", 5: "main"}


@pytest.fixture(name="compile_it")
def compile_fixture(build_dir, tmp_path):
    def run(*flags, attribute=""):
        (tmp_path / "parse.c").write_text(SOURCE.replace("ATTRIBUTE", attribute))
        return subprocess.run([build_dir / "bin/mirage-cc", "-g", "-Werror", "parse.c", *flags],
                              cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture(name="instrumented")
def instrumented_fixture(compile_it, build_dir, tmp_path):
    """The functions whose condition has a site, wherever it was inlined."""

    def names(*flags, **options):
        result = compile_it(*flags, **options)
        assert (result.returncode, result.stderr) == (0, "")
        if "__mirage_sites" not in subprocess.getoutput(f"readelf -SW '{tmp_path}/a.out'"):
            return set()
        table = subprocess.check_output([build_dir / "tools/outcomes", tmp_path / "a.out"])
        return {NAMES[site["line"]] for site in json.loads(table)["sites"]}

    return names


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_no_sanitize_coverage(instrumented, level):
    attribute = '__attribute__((no_sanitize("coverage")))'
    assert instrumented(level, attribute=attribute) == {"first", "second", "main"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("allowed, ignored, names", [
    (None, "fun:sec*\nsrc:other.c", {"first", "third", "main"}),
    (None, "[address]\nfun:first\n[coverage]\nfun:third", {"first", "second", "main"}),
    (None, "# all of it\r\nsrc:*parse.c\r\n", set()),
    ("src:*\nfun:second", None, {"second"}),
    ("src:other.c\nfun:*", None, set()),
    ("src:parse.c\nfun:*", "fun:first", {"second", "third", "main"}),
])
def test_lists(instrumented, tmp_path, level, allowed, ignored, names):
    flags = [level]
    for kind, text in (("allowlist", allowed), ("ignorelist", ignored)):
        if text:
            (tmp_path / kind).write_text(text)
            flags.append(f"-fsanitize-coverage-{kind}={kind}")
    assert instrumented(*flags) == names


@pytest.mark.parametrize("end, encoding", [("\r", "utf-8"), ("\r\n", "utf-8-sig"),
                                           ("\r\n", "utf-16")])
def test_a_list_means_the_same_from_any_editor(instrumented, tmp_path, end, encoding):
    for kind, lines in (("allowlist", ["src:*", "", "  # all", " fun:* "]),
                        ("ignorelist", ["fun:first", " ", "# and", "fun:third"])):
        (tmp_path / kind).write_bytes(end.join(lines).encode(encoding))
    assert instrumented(f"-fsanitize-coverage-allowlist={tmp_path}/allowlist",
                        "-fsanitize-coverage-ignorelist=./ignorelist") == {"second", "main"}


@pytest.mark.parametrize("name, saying", [("missing", "No such file"), ("bad", "line 3"),
                                          ("wide", "save it as UTF-8")])
def test_a_bad_list_stops_the_build(compile_it, tmp_path, name, saying):
    (tmp_path / "bad").write_bytes(b"fun:first\r\n\rsecond\n")
    (tmp_path / "wide").write_text("fun:first\n", encoding="utf-16-le")
    result = compile_it(f"-fsanitize-coverage-ignorelist={name}")
    assert result.returncode == 1 and name in result.stderr and saying in result.stderr


def test_sanitizer_coverage_adds_no_probes_of_its_own(compile_it, tmp_path):
    assert compile_it("-c", "-fsanitize-coverage=trace-pc-guard,trace-cmp").returncode == 0
    assert b"__sanitizer_cov" not in (tmp_path / "parse.o").read_bytes()
