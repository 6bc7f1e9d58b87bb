"""Runs packages' own test suites with every program and library in the build repaired."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bench.core.base.files import locked, scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build, recipes, sources, toolchains
from bench.core.building.recipes import Recipe
from bench.studies import library_suites
from bench.studies.repair import repaired

ELF_MAGIC = b"\x7fELF"
LINKED_TYPES = (b"\2\0", b"\3\0")


@dataclass(frozen=True)
class Suite:
    """Its commands run in the recipe's finished build, and see what the recipe's steps see."""

    recipe: Recipe
    # Links the test programs.
    prepare: str
    run: str
    # Patterns for the output: each match is one test.
    passed: str = r"^PASS: .*"
    failed: str = r"^(?:FAIL|ERROR|UNRESOLVED): .*"


def _ctest(recipe: Recipe, prepare: str) -> Suite:
    return Suite(recipe, prepare, "ctest", r"(?<=: )\S+(?= \.* +Passed)", r"(?<=: )\S+(?= \.*\*)")


_JSONCPP_LINK = '$CXX $CXXFLAGS -I"$SRC/include" json_*.o'
_LIBXML2_TESTS = "testapi testchar testdict"

# By the recipes of the benchmark's programs. catdoc, mp3gain and mpg321 have no tests.
SUITES = {
    "binutils": Suite(
        recipes.BINUTILS, "make MAKEINFO=true -C binutils all site.exp",
        "make MAKEINFO=true -C binutils check-DEJAGNU RUNTESTFLAGS=--all"),
    "jhead": Suite(
        recipes.JHEAD, "",
        """rm -rf tests; cp -R "$SRC/tests" .; cd tests; bash runtests || true
        status=0
        for expected in expected-*/*; do
            result=results-${expected#expected-}
            if cmp "$expected" "$result"; then echo "PASS: $result"
            else echo "FAIL: $(cksum "$result")"; status=1; fi
        done
        exit $status"""),
    "libpng": Suite(recipes.LIBPNG, "make\nmake check TESTS=", "make check"),
    # The benchmark's own limits on backtracking would fail the tests.
    "pcre2": Suite(library_suites.SUITES["pcre2-shared"], "", "make check"),
    # Debian's tarball lacks the documents that the other test programs read.
    "libxml2": Suite(
        recipes.LIBXML2, f"make CFLAGS=-O0 {_LIBXML2_TESTS}",
        f'for each in {_LIBXML2_TESTS}; do\n'
        './$each && echo "PASS: $each" || echo "FAIL: $each"; done'),
    "re2": Suite(
        recipes.RE2, "make $(sed -n '/^TESTS=/,/^$/s/\\s*\\(obj.*_test\\).*/\\1/p' Makefile)",
        "sh runtests obj/test/*_test", r"^obj/\S+ *PASS", r"^obj/\S+ *FAIL"),
    "jsoncpp": Suite(
        recipes.JSONCPP,
        f"""[ -e units ] || {_JSONCPP_LINK} -O0 "$SRC"/src/test_lib_json/*.cpp -o units
        [ -e runner ] || {_JSONCPP_LINK} "$SRC/src/jsontestrunner/main.cpp" -o runner
        cp -R "$SRC/test" .""",
        "./units && /usr/bin/python3 test/runjsontests.py runner test/data",
        r"^(?:Testing .* )?OK$", r"^(?:Testing .* )?(?:FAILED|parsing failed)$"),
    "libjpeg-turbo": _ctest(recipes.LIBJPEG_TURBO, "make"),
    "lcms2": Suite(recipes.LCMS2, "make -C testbed testcms", "make -C testbed check",
                   r"^Checking .*Ok\.$", r"FAIL!"),
    "file": Suite(recipes.FILE, "make -C tests test", "make -C tests check",
                  r"^Running test: .*", r"^\S*test: ERROR.*"),
    "tiff": _ctest(recipes.TIFF, "cmake -Dtiff-tests=ON .\nmake"),
}


@dataclass(frozen=True)
class Outcome:
    status: int
    passed: list[str]
    failed: list[str]


@dataclass(frozen=True)
class Verdict:
    files: int
    skipped_functions: int
    outcome: Outcome
    # Whether all passed, or else the same tests fail in the same way without repair.
    sound: bool


def read_outcome(suite: Suite, status: int, output: str) -> Outcome:
    return Outcome(status, *(re.findall(pattern, output, re.MULTILINE)
                             for pattern in (suite.passed, suite.failed)))


def check(layout: Layout, suite: Suite, kind: str, mode: str, core: int) -> Verdict:
    recipe, toolchain = suite.recipe, toolchains.TOOLCHAINS[kind]
    assert recipe.package
    build.ensure(layout, toolchain, recipe)
    env = toolchains.environment(layout, toolchain)
    env["SRC"] = str(sources.fetch(layout, recipe.package))
    name = f"repair-suite-{recipe.name}-{kind}"
    shell = Shell(layout.build(kind, recipe.name), fresh_log(layout.log(name)), env, core)
    with locked(shell.cwd):
        shell.script(suite.prepare)
        with _all_repaired(layout, shell, mode) as repairs:
            outcome = _run(suite, shell, layout.log(f"{name}-{mode}"))
        sound = (not (outcome.status or outcome.failed)
                 or outcome == _run(suite, shell, layout.log(f"{name}-original")))
    return Verdict(len(repairs), sum(len(each.facts["skipped"]) for each in repairs), outcome,
                   sound and bool(repairs and outcome.passed))


def _run(suite: Suite, shell: Shell, log: Path) -> Outcome:
    status = replace(shell, log=fresh_log(log)).status(["sh", "-ec", suite.run])
    return read_outcome(suite, status, log.read_text(errors="replace"))


@contextmanager
def _all_repaired(layout: Layout, shell: Shell, mode: str) -> Iterator[list[repaired.Repair]]:
    """Repairs in place, since suites know their programs by path, and puts the originals back."""
    with scratch_folder(layout.work) as scratch:
        linked = filter(_is_linked, sorted(shell.cwd.rglob("*")))
        originals = {path: Path(shutil.copy2(path, scratch / str(number)))
                     for number, path in enumerate(linked)}
        # So that a build which a killed run leaves repaired is made anew.
        stamp = Path(shutil.move(shell.cwd / build.STAMP, scratch))
        try:
            attempts = [repaired.repair(layout, shell, copy, path, mode)
                        for path, copy in originals.items()]
            # Or make would link some of them anew.
            for path, copy in originals.items():
                os.utime(path, ns=(copy.stat().st_atime_ns, copy.stat().st_mtime_ns))
            yield [each for each in attempts if each]
            for path, copy in originals.items():
                if path.stat().st_mtime_ns != copy.stat().st_mtime_ns:
                    raise shell.failure([path], "was linked anew, and so tested without repair")
        finally:
            for path, copy in originals.items():
                shutil.copy2(copy, path)
            shutil.move(stamp, shell.cwd)


def _is_linked(path: Path) -> bool:
    """binutils' tests leave their own inputs in tmpdir."""
    if path.is_symlink() or not path.is_file() or path.parent.name == "tmpdir":
        return False
    with path.open("rb") as file:
        header = file.read(18)
    return header.startswith(ELF_MAGIC) and header[16:] in LINKED_TYPES
