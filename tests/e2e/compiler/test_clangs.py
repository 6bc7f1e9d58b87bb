"""Which clang mirage-cc runs, and how it comes by a plugin for it. scripts/test_llvm.sh tries real
clangs of other versions."""
import re
import shutil

import pytest

MAJOR = 19


@pytest.fixture(autouse=True)
def no_choice(monkeypatch, tmp_path):
    monkeypatch.delenv("MIRAGE_CLANG", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(name="unpacked")
def unpacked_fixture(tmp_path):
    """A clang that the build has not seen, and that has no headers of LLVM."""
    prefix = tmp_path / "unpacked"
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(f"/usr/lib/llvm-{MAJOR}/bin/clang", prefix / "bin")
    (prefix / "lib").symlink_to(f"/usr/lib/llvm-{MAJOR}/lib")
    return prefix


@pytest.fixture(name="without_plugins")
def without_plugins_fixture(build_dir, tmp_path):
    """The mirage-cc of an installation that has no plugin, and the source of a very small one."""
    tree = tmp_path / "tree"
    shutil.copytree(build_dir / "lib", tree / "lib", ignore=shutil.ignore_patterns("plugin-*"))
    source = tree / "share/mirage/source"
    for folder in (source, tree / "bin"):
        folder.mkdir(parents=True)
    shutil.copy(build_dir / "share/mirage/source/flags.txt", source)
    (source / "plugin.cpp").write_text("""extern "C" int puts(const char *);
        struct Info { unsigned api; const char *name, *version; void (*add)(void *); };
        extern "C" __attribute__((visibility("default"))) Info llvmGetPassPluginInfo() {
            return {1, "small", MIRAGE_VERSION, [](void *) { puts("loaded"); }}; }""")
    return shutil.copy(build_dir / "bin/mirage-cc", tree / "bin")


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_the_clang_on_path_is_run_with_the_plugin_of_its_version(shell, unpacked):
    output = shell(f"PATH={unpacked}/bin:$PATH $CC -v -O2 -c gate.c && nm gate.o")
    assert f"InstalledDir: {unpacked}/bin" in output and "gate_read.mirage.taint" in output


def test_a_wrapper_of_clang_is_asked_for_its_version(shell, tmp_path):
    wrapper = script(tmp_path / "wrapper", f'exec clang-{MAJOR} "$@"')
    assert "gate_read.mirage" in shell(f"MIRAGE_CLANG={wrapper} $CC -c gate.c && nm gate.o")


@pytest.mark.parametrize("name, message", [
    ("nothing", "cannot run nothing, which MIRAGE_CLANG names: there is no such program"),
    ("gcc", "it is not a clang"),
    ("./old", "is clang 17, and Mirage needs 18 or later. Unset the variable, or install one with: "
              "sudo apt-get install clang-19"),
])
def test_a_clang_that_will_not_do_is_named(shell, tmp_path, name, message):
    script(tmp_path / "old", "echo /opt/old/lib/clang/17")
    assert message in shell(f"MIRAGE_CLANG={name} $CC -c gate.c", status=2)


def test_a_clang_on_path_that_is_too_old_is_passed_over(shell, tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy("/bin/false", tmp_path / "bin/clang-17")
    (tmp_path / "bin/clang").symlink_to("clang-17")
    assert "clang version" in shell(f"PATH={tmp_path}/bin:$PATH $CC --version")


def test_a_missing_plugin_is_compiled_once(shell, without_plugins):
    compile_gate = f"MIRAGE_CLANG=clang-{MAJOR} {without_plugins} -c gate.c"
    output = shell(f"{compile_gate} -o a.o & {compile_gate} -o b.o && wait $!")
    assert len(re.findall(r"compiling .*/cache/mirage/", output)) == 1
    assert output.count("loaded") == 2
    assert shell(compile_gate) == "loaded\n"
    assert "compiling" in shell(f"echo >>tree/share/mirage/source/plugin.cpp && {compile_gate}")
    assert "XDG_CACHE_HOME names" in shell(f"XDG_CACHE_HOME=/dev/null {compile_gate}", status=2)


def test_missing_headers_are_named_with_their_command(shell, without_plugins, unpacked):
    compile_gate = f"MIRAGE_CLANG={unpacked}/bin/clang {without_plugins} -c gate.c"
    assert f"headers of LLVM {MAJOR} are not in {unpacked}/include" in shell(compile_gate, status=2)
    (unpacked / "conda-meta").mkdir()
    assert f"llvmdev={MAJOR} -p {unpacked}\n" in shell(compile_gate, status=2)


def test_a_clang_that_exports_nothing_to_plugins_is_named(shell, without_plugins, tmp_path):
    """To a plugin, a statically linked clang without exports is one that lacks a symbol."""
    with open(tmp_path / "tree/share/mirage/source/plugin.cpp", "a") as source:
        source.write("void absent(); __attribute__((used)) void call() { absent(); }")
    output = shell(f"MIRAGE_CLANG=clang-{MAJOR} {without_plugins} -c gate.c", status=2)
    assert "cannot load the plugin" in output and "absent" in output
    assert "apt-get install clang-19" in output
