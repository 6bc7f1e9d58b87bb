"""The programs that are fuzzed: which recipe builds each, its arguments and its seed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from bench.core.base.files import locked, staged
from bench.core.base.layout import Layout
from bench.core.building import recipes, seeds
from bench.core.building.recipes import Recipe
from bench.core.building.seeds import Seed
from bench.core.building.toolchains import Toolchain

HARNESS = "harness"


@dataclass(frozen=True)
class Program:
    name: str
    recipe: Recipe
    seed: Seed
    # The binary's path in the build folder, and its arguments.
    command: str = HARNESS
    # Whether its input is text, for a fuzzer that can be told so. None if it takes either.
    is_text: bool | None = field(default=False, kw_only=True)

    @property
    def is_harness(self) -> bool:
        return self.command == HARNESS

    def builds_with(self, toolchain: Toolchain) -> bool:
        return self.is_harness or not toolchain.harnesses_only

    def argv(self, layout: Layout, toolchain: str) -> list[str]:
        binary, *arguments = self.command.split()
        return [str(layout.build(toolchain, self.recipe.name) / binary), *arguments]

    def seed_folder(self, layout: Layout) -> Path:
        folder = layout.seeds(self.name)
        with locked(folder):
            if not folder.exists():
                with staged(folder) as staging:
                    (staging / "seed").write_bytes(self.seed(layout))
        return folder


_PNG = seeds.packaged("libpng1.6", "pngnow.png")

REAL = (
    Program("readelf", recipes.BINUTILS, seeds.object_file, "binutils/readelf -a @@"),
    Program("nm", recipes.BINUTILS, seeds.object_file, "binutils/nm-new -C @@"),
    Program("objdump", recipes.BINUTILS, seeds.object_file, "binutils/objdump -D @@"),
    Program("objcopy", recipes.BINUTILS, seeds.object_file, "binutils/objcopy @@ tmp"),
    Program("size", recipes.BINUTILS, seeds.object_file, "binutils/size @@"),
    Program("strip", recipes.BINUTILS, seeds.object_file, "binutils/strip-new -o tmp @@"),
    Program("jhead", recipes.JHEAD, seeds.packaged("jhead", "tests/comments.jpg"), "jhead @@"),
    Program("pngfix", recipes.LIBPNG, _PNG, "pngfix @@"),
    Program("libpng", recipes.LIBPNG, _PNG),
    Program("pcre2", recipes.PCRE2, seeds.PCRE2_PATTERN, is_text=True),
    Program("libxml2", recipes.LIBXML2, seeds.XML, is_text=True),
    Program("re2", recipes.RE2, seeds.RE2_PATTERN, is_text=True),
    Program("jsoncpp", recipes.JSONCPP, seeds.JSON, is_text=True),
    Program("libjpeg-turbo", recipes.LIBJPEG_TURBO,
            seeds.packaged("libjpeg-turbo", "testimages/testorig.jpg")),
    Program("lcms2", recipes.LCMS2, seeds.packaged("lcms2", "testbed/test5.icc")),
    Program("file", recipes.FILE, seeds.packaged("file", "tests/json1.testfile"), is_text=None),
)
LANGUAGES = (
    Program("mujs", recipes.MUJS, seeds.SCRIPT, is_text=True),
    Program("jq", recipes.JQ, seeds.JQ_FILTER, is_text=True),
    Program("sqlite3", recipes.SQLITE3, seeds.SQL, is_text=True),
    # A grammar can name output files and hold commands for m4, and the peers contain nothing.
    Program("bison", recipes.BISON, seeds.GRAMMAR, "src/bison -fsyntax-only -Wall @@",
            is_text=True),
)
_TIFF = seeds.packaged("tiff", "test/images/miniswhite-1c-1b.tiff")
# InstruGuard's further programs. Only the audit takes them by default.
AUDITED = (
    Program("catdoc", recipes.CATDOC, seeds.RTF, "src/catdoc @@", is_text=None),
    Program("cjpeg", recipes.CJPEG, seeds.PPM, "cjpeg-static @@"),
    Program("tiff2pdf", recipes.TIFF, _TIFF, "tools/tiff2pdf @@"),
    Program("tiff2ps", recipes.TIFF, _TIFF, "tools/tiff2ps @@"),
    Program("mp3gain", recipes.MP3GAIN, seeds.MP3, "mp3gain -s s @@"),
    Program("mpg321", recipes.MPG321, seeds.MP3, "mpg321 --stdout @@"),
)
EMPTY_HARNESS = Program("empty-harness", recipes.EMPTY, seeds.literal(b"seed"))
EMPTY_MAIN = Program("empty-main", recipes.EMPTY, seeds.literal(b"seed"), "main @@")
MANY_ENTRIES = Program("many-entries", recipes.MANY_ENTRIES, seeds.literal(bytes(4096)))

PROGRAMS = {program.name: program for program in (*REAL, *LANGUAGES, *AUDITED, EMPTY_HARNESS,
                                                  EMPTY_MAIN, MANY_ENTRIES)}

GROUPS = {
    "all": [program.name for program in REAL],
    "core": ["jhead", "readelf", "nm", "pngfix", "libxml2", "pcre2", "lcms2"],
    "languages": [program.name for program in LANGUAGES],
    "audited": [program.name for program in (*REAL, *AUDITED)],
    "commands": [program.name for program in REAL if not program.is_harness],
    "harnesses": [program.name for program in REAL if program.is_harness],
}


def recipes_of(programs: Iterable[Program]) -> list[Recipe]:
    return list(dict.fromkeys(program.recipe for program in programs))
