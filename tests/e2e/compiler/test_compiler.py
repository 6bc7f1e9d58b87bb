"""Programs that mirage-cc builds behave as clang's do, in every variant and build system."""
import os
import subprocess

import pytest
from e2e.support.paths import TESTS

LANGUAGE = TESTS / "targets" / "language"
CLANG = os.environ.get("MIRAGE_CLANG", "/usr/lib/llvm-19/bin/clang")
VARIANTS = ["", "phantom", "taint"]
CHECKED = ["-fverify-intermediate-code", "-Wall", "-Werror"]


def run(command, cwd, variant="", **options):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True,
                            env={**os.environ, "MIRAGE_VARIANT": variant}, timeout=300, **options)
    return result.returncode, result.stdout, result.stderr


def succeed(command, cwd):
    code, output, errors = run(command, cwd)
    assert code == 0, output + errors
    return output + errors


@pytest.fixture(name="cc")
def cc_fixture(build_dir):
    return build_dir / "bin" / "mirage-cc"


@pytest.fixture(name="cxx")
def cxx_fixture(build_dir):
    return build_dir / "bin" / "mirage-c++"


@pytest.fixture(name="expected", scope="module")
def expected_fixture(tmp_path_factory):
    """What clang's builds print and return."""
    folder = tmp_path_factory.mktemp("clang")
    succeed(["clang-19", LANGUAGE / "features.c", "-o", "features"], folder)
    succeed(["clang++-19", *LANGUAGE.glob("*.cpp"), "-o", "shapes"], folder)
    results = {name: run([folder / name], folder) for name in ("features", "shapes")}
    assert "passed" in results["features"][1] and "overridden" in results["shapes"][1]
    return results


@pytest.mark.parametrize("flags", [
    "-O0 -g", "-O1", "-O2 -g -fcf-protection", "-O3 -fno-pie -no-pie", "-Os -static",
    "-O2 -flto -fuse-ld=lld", "-O1 -g -fsanitize=address,undefined",
    "-O2 -fuse-ld=gold -ffunction-sections -fdata-sections -Wl,--gc-sections",
])
def test_c_behaves_as_clangs_in_every_variant(cc, expected, tmp_path, flags):
    assert succeed([cc, *CHECKED, *flags.split(), LANGUAGE / "features.c"], tmp_path) == ""
    for variant in VARIANTS:
        assert run(["./a.out"], tmp_path, variant) == expected["features"]


@pytest.mark.parametrize("flags", [
    "-O0", "-O2 -g -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
    "-O2 -flto=thin -fuse-ld=lld", "-O1 -fsanitize=address,undefined",
])
def test_cxx_behaves_as_clangs_in_every_variant(cxx, expected, tmp_path, flags):
    assert succeed([cxx, *CHECKED, *flags.split(), *LANGUAGE.glob("*.cpp")], tmp_path) == ""
    for variant in VARIANTS:
        assert run(["./a.out"], tmp_path, variant) == expected["shapes"]


def test_a_recursion_that_fits_the_source_fits_every_variant(cc, tmp_path):
    succeed([cc, "-O2", "-DDEPTH=150000", LANGUAGE / "features.c"], tmp_path)
    results = {run(["sh", "-c", "ulimit -S -s 8192; ./a.out"], tmp_path, variant)
               for variant in VARIANTS}
    assert [code for code, _, _ in results] == [41]


def test_a_shared_library_needs_nothing_and_loads_anywhere(cxx, expected, tmp_path):
    succeed([cxx, "-O2", "-fPIC", "-shared", "-Wl,-z,defs", LANGUAGE / "shapes.cpp",
             "-o", "libshapes.so"], tmp_path)
    link = [LANGUAGE / "shapes_main.cpp", "-L.", "-lshapes", "-Wl,-rpath,$ORIGIN"]
    for compiler in (cxx, "clang++-19"):
        succeed([compiler, *link], tmp_path)
        for variant in VARIANTS:
            assert run(["./a.out"], tmp_path, variant) == expected["shapes"]


def test_a_library_is_covered_when_the_program_hides_its_archives(cxx, fuzz, tmp_path):
    succeed([cxx, "-fPIC", "-shared", LANGUAGE / "shapes.cpp", "-o", "libshapes.so"], tmp_path)
    totals = set()
    for out, flags in (("plain", []), ("hiding", ["-Wl,--exclude-libs,ALL"])):
        succeed([cxx, LANGUAGE / "shapes_main.cpp", "-L.", "-lshapes", "-Wl,-rpath,$ORIGIN",
                 *flags], tmp_path)
        totals.add(fuzz("--runs", 1, "--", "./a.out", out=out).status["edges_total"])
    assert len(totals) == 1


def test_control_flow_integrity_links(cc, tmp_path):
    (tmp_path / "a.c").write_text("""
        int f(int x) { return x > 2 ? x * x : 7; }
        int (*volatile pointer)(int) = f;
        int main(int argc, char **argv) { return pointer(argc); }""")
    succeed([cc, "-O2", "-fsanitize=cfi", "-flto", "-fvisibility=hidden", "-fuse-ld=lld", "a.c"],
            tmp_path)
    assert [run(["./a.out"], tmp_path, variant)[0] for variant in VARIANTS] == [7, 7, 7]


@pytest.mark.parametrize("level, step, end", [
    ("-O2", "c = (a & (s[N] > 5)) | b; b = (b | (s[N + 50] > 7)) & a; a = c;", "if (a) hit();"),
    ("-O0", "n = n + s[N]; n = n ^ N; if (n * 3 == N) hit(); n = n * 2;" * 8, ""),
], ids=["shared legs", "one variable"])
def test_the_plugins_work_is_bounded(cc, tmp_path, level, step, end):
    """Without their budgets, these would not compile before the time limit."""
    steps = "".join(step.replace("N", str(number)) for number in range(40))
    (tmp_path / "a.c").write_text("void hit(void); void f(const int *s, _Bool a, _Bool b, int n)"
                                  f"{{ _Bool c; {steps} {end} }}")
    succeed([cc, level, "-c", "a.c"], tmp_path)
    assert (tmp_path / "a.o").stat().st_size < 1 << 20


def test_cmake_builds_a_static_library_that_can_be_fuzzed(cxx, expected, fuzz, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(shapes CXX)
        add_library(shapes STATIC {LANGUAGE}/shapes.cpp)
        add_executable(main {LANGUAGE}/shapes_main.cpp)
        target_link_libraries(main shapes)""")
    assert "is Clang" in succeed(["cmake", "-B", "b", f"-DCMAKE_CXX_COMPILER={cxx}"], tmp_path)
    succeed(["cmake", "--build", "b"], tmp_path)
    assert run(["b/main"], tmp_path) == expected["shapes"]
    assert fuzz("--runs", 100, "--", "b/main").status["edges"] > 50


@pytest.mark.parametrize("arguments", [
    "--version", "-v", "-print-search-dirs", "-dumpmachine", "-E -P -x c -", "-MM -x c -",
    "-fsyntax-only -Werror -x c -", "-Werror -c -x assembler /dev/null",
    "-Werror -x c-header - -o header.pch", "-c", "-o",
])
def test_what_links_nothing_is_answered_as_clang_answers(cc, tmp_path, arguments):
    own, clangs = (run([compiler, *arguments.split()], tmp_path, input="int f(void);\n")
                   for compiler in (cc, CLANG))
    assert own == clangs


def test_bitcode_is_instrumented_only_once(cc, expected, tmp_path):
    succeed([cc, "-O2", "-c", "-emit-llvm", LANGUAGE / "features.c", "-o", "f.bc"], tmp_path)
    succeed([cc, "-O2", "f.bc"], tmp_path)
    symbols = succeed(["nm", "a.out"], tmp_path)
    assert "main.mirage.taint" in symbols and ".mirage.taint.mirage" not in symbols
    assert run(["./a.out"], tmp_path, "taint") == expected["features"]
