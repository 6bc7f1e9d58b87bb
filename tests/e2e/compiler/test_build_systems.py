"""However a project is built and linked, each of its parts that mirage-cc compiled is fuzzed."""
import os
import re
import shutil
import subprocess

import pytest
from e2e.support.paths import TESTS

pytestmark = pytest.mark.early

PROJECT = TESTS / "targets" / "project"
WORDS = {b"program", b"library", b"loaded!"}
LINK = "-L. -lgate '-Wl,-rpath,$ORIGIN'"


@pytest.fixture(name="shell")
def shell_fixture(build_dir, tmp_path):
    """Runs a script in a copy of the project, and returns all that it printed."""
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    env = {**os.environ, "PATH": f"{build_dir / 'bin'}:{os.environ['PATH']}", "CC": "mirage-cc",
           "CCACHE_DIR": str(tmp_path / "ccache"), "MAKEFLAGS": ""}

    def run(script, status=0):
        result = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, timeout=900,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert result.returncode == status, result.stdout
        return result.stdout

    return run


@pytest.fixture(name="found")
def found_fixture(fuzz, tmp_path):
    """The words that a short campaign finds. No blind mutation would hit one."""

    def find(program="main", module="extra.so", flags=(), runs=1500):
        campaign = fuzz("--runs", runs, *flags, "--", tmp_path / program, tmp_path / module,
                        seeds=[b"." * 16])
        assert campaign.code in (0, 1) or "anything left to do" in campaign.output, campaign.output
        return {(bug / "input").read_bytes()[:7] for bug in campaign.bugs}

    return find


def build(flags="", gate="$CC", extra="$CC", main="$CC"):
    return f"""
        {gate} -O2 {flags} -fPIC -shared -Xlinker -z -Xlinker defs gate.c -o libgate.so
        {extra} -O2 {flags} -fPIC -shared -Wl,--no-undefined extra.c -o extra.so
        {main} -O2 {flags} -c main.c
        $CC -O2 {flags} main.o {LINK} -o main"""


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
    assert re.search(r"^direct_cache_hit\s+3$", shell("ccache --print-stats"), re.M)
    shell("ccache $CC -shared extra.o -o extra.so && ccache $CC main.o gate.o -o main")
    assert found() == WORDS


def test_the_runtime_defines_no_function_that_libc_lacks(shell, build_dir):
    names = shell(f"nm -gj --defined-only '{build_dir}/lib/mirage/runtime.o'").split()
    assert len(names) > 50
    own = re.compile("(__)?mirage_|__[a-z]+san_|__sanitizer_")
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


def test_a_clang_of_another_version_is_named(shell):
    """Debian's AFL++ brings clang 14, which is too old to tell its version to a plugin."""
    others = {"clang-14": "this clang cannot load it", "clang-19": "this is clang 19",
              "clang-22": "this is clang 22"}
    own = re.search(r"version (\d+)", shell("$CC --version"))[1]
    for clang in filter(shutil.which, others.keys() - {f"clang-{own}"}):
        output = shell(f"MIRAGE_CLANG={clang} $CC -O2 -c gate.c", status=1)
        assert f"was built for clang {own}, but {others[clang]}" in output
    assert "cannot run nothing, which MIRAGE_CLANG" in shell("MIRAGE_CLANG=nothing $CC", status=2)
    assert shell("ls *.o *.tmp 2>/dev/null || true") == ""


@pytest.mark.parametrize("flags", ["-flto", "-flto=thin", "-flto -fsanitize=cfi-icall"])
def test_lto_may_find_a_function_dead(shell, tmp_path, flags):
    (tmp_path / "a.c").write_text("""extern const int on; int unused(void) { return 1; }
        int (*volatile pointer)(void); int main(void) { if (on) pointer = unused; }""")
    (tmp_path / "b.c").write_text("const int on = 0;")
    shell(f"$CC -O2 -fvisibility=hidden -fuse-ld=lld {flags} a.c b.c && ./a.out")
