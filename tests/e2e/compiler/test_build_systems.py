"""However a project is built and linked, each of its parts that mirage-cc compiled is fuzzed."""
import re

import pytest
from e2e.support.project_builds import WORDS, build

pytestmark = pytest.mark.early


def test_autoconf_with_libtool(shell, found):
    output = shell("autoreconf -i && ./configure && make")
    assert "for memmem... yes" in output and "for strnstr... no" in output
    assert shell("head -c 2 main") == "#!", "libtool's wrapper, which is what users would name"
    assert found("main", ".libs/extra.so") == WORDS


def test_cmake_with_lto(shell, found):
    shell("cmake -B b -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON\n"
          "cmake --build b")
    assert found("b/main", "b/libextra.so") == WORDS


def test_meson(shell, found):
    shell("meson setup b && ninja -C b")
    assert found("b/main", "b/libextra.so") == WORDS


@pytest.mark.parametrize("flags", [
    "-flto", "-flto -fuse-ld=lld", "-flto=thin -fuse-ld=lld", "-flto=thin -fuse-ld=gold",
])
def test_lto_across_files(shell, found, flags):
    assert shell(f"""
        $CC -O2 -Werror {flags} -fPIC -shared extra.c -o extra.so
        $CC -O2 -Werror {flags.split()[0]} -c main.c gate.c
        $CC -O2 -Werror {flags} main.o gate.o -o main""") == ""
    assert found() == WORDS


@pytest.mark.parametrize("linker, flag, script", [
    ("bfd", "-Wl,--version-script=v.map", "{ local: *; };"),
    ("bfd", "-Xlinker -version-script -Xlinker v.map", "/* { */ A { main; }; B { local: *; } A;"),
    ("gold", "@flags", "A { global: main; local: *; };"),
    ("lld", "-Wl,--as-needed,--version-script,v.map", "{ global : main; local: *; };"),
])
def test_a_programs_version_script_hides_nothing(shell, found, build_dir, tmp_path,
                                                 linker, flag, script):
    (tmp_path / "v.map").write_text(script)
    (tmp_path / "flags").write_text("-Wl,--version-script=v.map")
    assert shell(build() + f" -fuse-ld={linker} {flag}") == ""
    runtime = shell(f"readelf -sW '{build_dir}/lib/mirage/runtime.o'")
    hooks = set(re.findall(r"GLOBAL DEFAULT +\d+ (__mirage_\w+)", runtime))
    assert len(hooks) > 50 and hooks <= set(re.findall(r"\w+", shell("nm -D main")))
    assert found() == WORDS
    assert (tmp_path / "v.map").read_text() == script


@pytest.mark.parametrize("plain, words", [
    ({"gate": "gcc"}, {b"program", b"loaded!"}),
    ({"main": "gcc"}, {b"library", b"loaded!"}),
    ({"main": "gcc", "gate": "gcc"}, {b"loaded!"}),
])
def test_some_parts_built_by_another_compiler(shell, found, plain, words):
    shell(build(**plain))
    # What a plain main() reads has no labels, and the stages for that case get few of 1,500 runs.
    assert found(flags=["--without", "havoc,phantom"]) >= words


def test_objects_of_another_compiler_call_instrumented_ones(shell, found):
    shell("$CC -O2 -c gate.c && $CC -r gate.o -o part.o && ar rc libgate.a part.o\n"
          "gcc -O2 -c main.c && $CC main.o libgate.a -o main")
    # Taint does not see gcc's fread, so havoc has to put the word in its place.
    assert found(runs=150000) >= {b"library"}


def test_ccache_returns_instrumented_objects(shell, found):
    compile_all = "ccache $CC -O2 -fPIC -c {0}.c -o {0}.o"
    for _ in range(2):
        shell("rm -f *.o\n" + "\n".join(map(compile_all.format, ("main", "gate", "extra"))))
    assert re.search(r"^preprocessed_cache_hit\s+3$", shell("ccache --print-stats"), re.M)
    shell("ccache $CC -shared extra.o -o extra.so && ccache $CC main.o gate.o -o main")
    assert found() == WORDS


def test_ccache_notices_what_is_not_among_the_arguments(shell):
    compile_gate = "ccache $CC -O2 -fsanitize-coverage-ignorelist=list -c gate.c && nm gate.o"
    shell("echo 'fun:gate_read' >list && touch -d yesterday *")
    assert "gate_read.mirage" not in shell(compile_gate)
    symbols = shell(f"echo 'fun:other' >list && {compile_gate}")
    assert "gate_read.mirage" in symbols and "__asan_init" not in symbols
    assert "__asan_init" in shell(f"export AFL_USE_ASAN=1 && {compile_gate}")


def test_a_sandbox_with_links_and_no_environment(shell, found):
    """As Bazel runs a compiler. Whatever is called clang there leads back to the wrapper."""
    shell("""mkdir tools && ln -s "$(command -v $CC)" tools/clang && ln -s clang tools/c++
        echo '#include <string>\nstd::string name("a");' >name.cc
        echo '-no-canonical-prefixes -B/usr/bin main.o gate.o name.o -o main' >main.params
        env -i PATH=tools tools/clang -no-canonical-prefixes -O2 -c main.c gate.c name.cc
        env -i tools/clang -B/usr/bin -O2 -fPIC -shared extra.c -o extra.so
        env -i PWD=/proc/self/cwd tools/c++ @main.params""")
    assert found() == WORDS


OSS_FUZZ_FLAGS = ("-O1 -fno-omit-frame-pointer -gline-tables-only -Wno-error=int-conversion "
                  "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -fsanitize=address "
                  "-fsanitize-address-use-after-scope -fsanitize=fuzzer-no-link")


@pytest.mark.parametrize("engine", [
    "-fsanitize=fuzzer", "/usr/lib/libFuzzingEngine.a", "$PWD/renamed.a", "$LIB/harness.a"])
def test_a_build_script_of_oss_fuzz(shell, fuzz, build_dir, tmp_path, engine):
    (tmp_path / "harness.cc").write_text("""extern "C" {
        #include "gate.h"
        int LLVMFuzzerTestOneInput(const char *data, size_t size) {
            gate_read(data, size); return 0; } }""")
    assert shell(f"""
        cp "$(clang-19 -print-file-name=libclang_rt.fuzzer-x86_64.a)" renamed.a
        LIB='{build_dir}/lib/mirage' CXX=mirage-c++ CFLAGS='{OSS_FUZZ_FLAGS}' OUT=$PWD
        CXXFLAGS=$CFLAGS LIB_FUZZING_ENGINE={engine}
        $CC $CFLAGS -Werror -c gate.c && ar rc libgate.a gate.o
        $CXX $CXXFLAGS -Werror harness.cc -o $OUT/fuzzer $LIB_FUZZING_ENGINE libgate.a""") == ""
    bug, = fuzz("--runs", 1500, "--stop-on-bug", "--", "./fuzzer", seeds=[b"." * 16]).bugs
    assert (bug / "input").read_bytes().startswith(b"library")


def test_the_runtime_defines_no_function_that_libc_lacks(shell, build_dir):
    names = shell(f"nm -gj --defined-only '{build_dir}/lib/mirage/runtime.o'").split()
    assert len(names) > 50
    own = re.compile("(__)?mirage_|__[a-z]+san_|__sanitizer_|__interceptor_|__afl_")
    libc = re.findall(r"^\w+", shell('nm -Dj --defined-only "$($CC -print-file-name=libc.so.6)"'),
                      re.M)
    assert [name for name in names if not own.match(name) and name not in libc] == []


@pytest.mark.parametrize("flags", ["-nodefaultlibs -lc", "-static-pie", "part.S", "@flags"])
def test_less_usual_links(shell, flags):
    assert shell(f"""
        echo '.section .note.GNU-stack, "", @progbits' >part.S && echo '-O2 -s' >flags
        echo 'int main(void) {{ return 0; }}' | $CC -Werror {flags} -x c - -o main
        MIRAGE_VARIANT=taint ./main""") == ""


def test_a_32_bit_object_is_clangs_own(shell):
    shell("echo 'int f(int x) { return x ? 3 : 4 * x; }' >f.c && $CC -m32 -Werror -c f.c")
    assert "mirage" not in shell("nm f.o") + shell("$CC -m32 -### f.o").split("\n")[-2]


@pytest.mark.parametrize("flags", ["-flto", "-flto=thin", "-flto -fsanitize=cfi-icall"])
def test_lto_may_find_a_function_dead(shell, tmp_path, flags):
    (tmp_path / "a.c").write_text("""extern const int on; int unused(void) { return 1; }
        int (*volatile pointer)(void); int main(void) { if (on) pointer = unused; }""")
    (tmp_path / "b.c").write_text("const int on = 0;")
    shell(f"$CC -O2 -fvisibility=hidden -fuse-ld=lld {flags} a.c b.c && ./a.out")
