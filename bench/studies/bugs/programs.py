"""The programs that hold known bugs, with their recipes and seeds.

Peers run uncontained, so no command here lets its input name a file to write or a program to start.
None writes to /dev/null either, because some remove their output after an error.
"""

import io
import struct
import zipfile

from bench.core.base.layout import Layout
from bench.core.building import programs, recipes, seeds
from bench.core.building.programs import Program
from bench.core.building.recipes import CONFIGURE, LINK_C, STATIC, Recipe
from bench.core.running import selection

GIFLIB = Recipe(
    "giflib", "giflib",
    make="""for name in gif2rgb dgif_lib egif_lib gifalloc gif_err gif_hash getarg qprintf \
            quantize openbsd-reallocarray; do $CC $CFLAGS -c "$SRC/$name.c"; done
        $CC $CFLAGS -o gif2rgb *.o""")

YASM = Recipe(
    "yasm", "yasm",
    configure=f"{CONFIGURE} --disable-nls --disable-python",
    # The programs that generate its tables would not survive UBSan.
    make="""make="make CC_FOR_BUILD=gcc CCLD_FOR_BUILD=gcc"
        printf 'generated: $(BUILT_SOURCES)' | $make -f Makefile -f - generated
        $make yasm""")

FIG2DEV = Recipe(
    "fig2dev", "fig2dev",
    configure=f"{CONFIGURE} --without-png --disable-transfig",
    make="make -C fig2dev")

UNRTF = Recipe(
    "unrtf", "unrtf",
    # The tarball lacks the helper scripts of its configure. It reads outputs/ at run time.
    make="""$CC $CFLAGS -o unrtf "$SRC"/src/*.c -DPKGDATADIR="\\"$SRC/outputs\\"" \
        -DPACKAGE_VERSION='"0"' -DHAVE_CTYPE_H -DHAVE_STDIO_H -DHAVE_STDLIB_H -DHAVE_STRING_H \
        -DHAVE_UNISTD_H -include stdio.h -include stdlib.h""")

UNZIP = Recipe(
    "unzip", "unzip",
    # Its own handler would turn every crash into an exit, which most fuzzers overlook.
    make="""for name in unzip crc32 crypt envargs explode extract fileio globals inflate list \
            match process ttyio ubz2err unreduce unshrink zipinfo unix/unix; do
            $CC $CFLAGS -std=gnu89 -I"$SRC" -DUNIX -DNO_LCHMOD -DLARGE_FILE_SUPPORT \
                -DUNICODE_SUPPORT -DUNICODE_WCHAR -DNO_EXCEPT_SIGNALS -c "$SRC/$name.c"
        done
        $CC $CFLAGS -o unzip *.o""")

AUDIOFILE = Recipe(
    "audiofile", "audiofile",
    configure=f"""CXXFLAGS="$CXXFLAGS -std=gnu++98" {STATIC} --disable-flac --disable-docs \
        --disable-examples""",
    make="""make -C libaudiofile
        make -C sfcommands sfconvert.o printinfo.o
        $CXX $CXXFLAGS -o sfconvert sfcommands/*.o libaudiofile/.libs/libaudiofile.a""")

INDENT = Recipe(
    "indent", "indent",
    # Its Makefile makes errors of warnings, and would rewrite the source tree's tables.
    configure="""printf '#define %s 1\\n' HAVE_DIRENT_H HAVE_MEMCPY HAVE_MEMMOVE HAVE_STRCHR \
        HAVE_UNISTD_H STDC_HEADERS > config.h""",
    make="""for name in indent args backup comments lexi parse globs code_io output utils \
            handletoken; do
            $CC $CFLAGS -I. -I"$SRC/src" -DHAVE_CONFIG_H -DVERSION='"0"' -DPACKAGE='"indent"' \
                -DLOCALEDIR='"."' -c "$SRC/src/$name.c"
        done
        $CC $CFLAGS -o indent *.o""")

STB = Recipe("stb", "libstb", harness=f'{LINK_C} "$SRC/tests/stbi_read_fuzzer.c" -lm')

LIBMAD = Recipe(
    "libmad", "libmad",
    # Its configure replaces the flags with those of an old gcc.
    make="""for name in bit fixed frame huffman layer12 layer3 stream synth timer; do
            $CC $CFLAGS -DFPM_64BIT -DSIZEOF_INT=4 -DHAVE_ASSERT_H -DHAVE_LIMITS_H -c "$SRC/$name.c"
        done
        ar rc libmad.a bit.o fixed.o frame.o huffman.o layer*.o stream.o synth.o timer.o""",
    harness=f'{LINK_C} -I"$SRC" "$HARNESSES/libmad.c" libmad.a',
    own_files=("libmad.c",))

CJSON = Recipe("cjson", "cjson",
               harness=f'{LINK_C} -I"$SRC/.." "$HARNESSES/cjson.c" "$SRC/cJSON.c" -lm',
               own_files=("cjson.c",))


def _zip_archive() -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(zipfile.ZipInfo("one.txt"), "one two " * 8, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _tagged_mp3(layout: Layout) -> bytes:
    """Ends with an APE tag, as a file does that mp3gain has seen before."""
    item = struct.pack("<II", 7, 0) + b"MP3GAIN_MINMAX\0" + b"000,210"
    return seeds.MP3(layout) + item + struct.pack("<8sIII12x", b"APETAGEX", 2000, len(item) + 32, 1)


ASSEMBLY = b"""%define COUNT 4
%macro clear 1
    xor %1, %1
%endmacro
section .data
text: db "one", 10, 0
section .text
global start
start: clear eax
    mov ecx, [text + COUNT * 2]
    jnz start
"""
C_SOURCE = b"""#include <stdio.h>
typedef struct { int size; char *name; } Item;
/* Counts down. */
static int count(Item *item, int left)
{
    if (left > 0) return count(item, left - 1); else puts("none"); // The end.
    return item->size;
}
"""
# Sixteen samples of 16 bits: mono, 8 kHz.
WAVE = struct.pack("<4sI8sIHHIIHH4sI", b"RIFF", 68, b"WAVEfmt ", 16, 1, 1, 8000, 16000, 2, 16,
                   b"data", 32) + bytes(range(32))

PROGRAMS = {program.name: program for program in (
    programs.PROGRAMS["catdoc"],
    Program("mp3gain-ape", recipes.MP3GAIN, _tagged_mp3, "mp3gain @@"),
    Program("gif2rgb", GIFLIB, seeds.packaged("giflib", "pic/treescap.gif"), "gif2rgb @@"),
    # The default format, bin, has a directive that writes to any path.
    Program("yasm", YASM, seeds.literal(ASSEMBLY), "yasm -f elf32 -o tmp @@"),
    # Several other languages pass the names of embedded pictures to a shell.
    Program("fig2dev", FIG2DEV, seeds.packaged("fig2dev", "fig2dev/tests/data/patterns.fig"),
            "fig2dev/fig2dev -L pict2e @@"),
    Program("unrtf", UNRTF, seeds.RTF, "unrtf --nopict @@"),
    Program("unzip", UNZIP, seeds.literal(_zip_archive()), "unzip -P secret -t @@"),
    Program("sfconvert", AUDIOFILE, seeds.literal(WAVE), "sfconvert @@ tmp format aiff"),
    Program("indent", INDENT, seeds.literal(C_SOURCE), "indent -st @@"),
    Program("stb_image", STB, seeds.packaged("libstb", "tests/pngsuite/primary/basn3p04.png")),
    Program("libmad", LIBMAD, seeds.MP3),
    Program("cjson", CJSON, seeds.literal(b'{"name": "one", "list": [1, 2.5, true, null]}')),
)}

GROUPS = {
    "all": list(PROGRAMS),
    "commands": [name for name, program in PROGRAMS.items() if not program.is_harness],
    "harnesses": [name for name, program in PROGRAMS.items() if program.is_harness],
}


def chosen(text: str) -> list[Program]:
    return [PROGRAMS[name] for name in selection.names(text, PROGRAMS, GROUPS)]
