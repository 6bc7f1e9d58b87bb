"""How each package is built, whatever the toolchain.

The steps are shell commands that run in an empty build folder. Beside CC, CXX, CFLAGS and CXXFLAGS
they see SRC (the source tree), HARNESSES (bench/harnesses) and ENGINE (what gives a harness its
main function).
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    name: str
    package: str | None
    configure: str = ""
    make: str = ""
    # Links the file `harness`.
    harness: str = ""
    # The files of bench/harnesses that the steps read.
    own_files: tuple[str, ...] = ()


CONFIGURE = '"$SRC/configure" --disable-dependency-tracking'
STATIC = f"{CONFIGURE} --disable-shared"
LINK_C = "$CC $CFLAGS $ENGINE -o harness"
LINK_CXX = "$CXX $CXXFLAGS $ENGINE -o harness"

BINUTILS = Recipe(
    "binutils", "binutils",
    configure=f"""{STATIC} --disable-gdb --disable-gprof --disable-gprofng --disable-gold \
            --disable-ld --disable-gas --disable-nls --disable-werror --disable-libctf \
            --disable-plugins --disable-cet --without-zstd --without-debuginfod --without-msgpack
        make MAKEINFO=true configure-host""",
    make="""make MAKEINFO=true all-libiberty all-zlib all-libsframe all-bfd all-opcodes
        make MAKEINFO=true -C binutils readelf nm-new objdump objcopy size strip-new""")

JHEAD = Recipe(
    "jhead", "jhead",
    make="""mkdir -p obj
        make -f "$SRC/makefile" SRC="$SRC" VPATH="$SRC" CC="$CC" CFLAGS="$CFLAGS" \
            LDFLAGS="$CFLAGS" jhead""")

LIBPNG = Recipe(
    "libpng", "libpng1.6",
    configure=STATIC,
    make="""make pnglibconf.h
        make pngfix""",
    harness=f"""{LINK_CXX} -I. -I"$SRC" "$SRC/contrib/oss-fuzz/libpng_read_fuzzer.cc" \
        .libs/libpng16.a -lz""")

PCRE2 = Recipe(
    "pcre2", "pcre2",
    # Without limits, most of a trial goes into a few patterns that backtrack for seconds.
    configure=f"{STATIC} --with-match-limit=1000 --with-match-limit-depth=1000",
    make="""make src/pcre2_chartables.c
        make libpcre2-8.la""",
    harness=f'{LINK_C} -Isrc "$SRC/src/pcre2_fuzzsupport.c" .libs/libpcre2-8.a')

LIBXML2 = Recipe(
    "libxml2", "libxml2",
    configure=f"""{STATIC} --without-python --without-zlib --without-lzma --without-icu \
        --without-http --without-ftp --without-modules""",
    make="make libxml2.la",
    harness=f"""{LINK_C} -I. -Iinclude -I"$SRC/include" "$SRC/fuzz/xml.c" "$SRC/fuzz/fuzz.c" \
        .libs/libxml2.a -lm -pthread""")

LCMS2 = Recipe(
    "lcms2", "lcms2",
    configure=f"{STATIC} --without-jpeg --without-tiff --without-zlib",
    make="make -C src",
    harness=f'{LINK_C} -I"$SRC/include" "$HARNESSES/lcms2.c" src/.libs/liblcms2.a -lm -pthread',
    own_files=("lcms2.c",))

RE2 = Recipe(
    "re2", "re2",
    # Debian's tarball lacks the generated tables. They are made from the system's Unicode data.
    configure="""cp -R "$SRC/." .
        sed -i 's|^_UNICODE_DIR = .*|_UNICODE_DIR = "/usr/share/unicode"|' re2/unicode.py
        perl re2/make_perl_groups.pl > re2/perl_groups.cc
        /usr/bin/python3 re2/make_unicode_casefold.py > re2/unicode_casefold.cc
        /usr/bin/python3 re2/make_unicode_groups.py > re2/unicode_groups.cc""",
    make="make obj/libre2.a",
    # re2's own copy of FuzzedDataProvider makes every compiler split an input the same way.
    harness=f"""{LINK_CXX} -DNDEBUG -I. -Ire2/fuzzing/compiler-rt/include \
        re2/fuzzing/re2_fuzzer.cc obj/libre2.a -pthread""")

JSONCPP = Recipe(
    "jsoncpp", "libjsoncpp",
    make='$CXX $CXXFLAGS -I"$SRC/include" -c "$SRC"/src/lib_json/*.cpp',
    harness=f'{LINK_CXX} -I"$SRC/include" "$SRC/src/test_lib_json/fuzz.cpp" json_*.o')

LIBJPEG_TURBO = Recipe(
    "libjpeg-turbo", "libjpeg-turbo",
    # The build type None adds nothing to CFLAGS. The SIMD code is assembly, and gets no probes.
    configure='cmake -S "$SRC" -B . -DCMAKE_BUILD_TYPE=None -DENABLE_SHARED=OFF -DWITH_SIMD=OFF',
    make="make turbojpeg-static",
    harness=f'{LINK_CXX} -I"$SRC" "$SRC/fuzz/decompress.cc" libturbojpeg.a')

FILE = Recipe(
    "file", "file",
    # honggfuzz's library has wrappers for the last two, which configure would take for libc's.
    configure=f"""{STATIC} --disable-libseccomp --disable-zlib --disable-bzlib --disable-xzlib \
        --disable-zstdlib --disable-lzlib ac_cv_func_strlcpy=no ac_cv_func_strlcat=no""",
    make="""make -C src
        make -C magic""",
    harness=f"""{LINK_C} -Isrc -DMAGIC_DATABASE="\\"$PWD/magic/magic.mgc\\"" \
        "$HARNESSES/file.c" src/.libs/libmagic.a -lm""",
    own_files=("file.c",))

CATDOC = Recipe(
    "catdoc", "catdoc",
    # It reads its character sets at run time, from DATADIR/catdoc. It links without CFLAGS.
    configure="""cp -R "$SRC/." .
        ./configure --disable-wordview --datadir="$PWD"
        ln -s charsets catdoc""",
    make="""make -C src catdoc CC="$CC $CFLAGS"
        ln -sf ascii.spc charsets/ascii.specchars
        ln -sf ascii.rpl charsets/ascii.replchars""")

CJPEG = Recipe("cjpeg", "libjpeg-turbo", configure=LIBJPEG_TURBO.configure,
               make="make cjpeg-static")

TIFF_CODECS = "zlib libdeflate jpeg old-jpeg jpeg12 jbig lerc lzma zstd webp pixarlog".split()
TIFF = Recipe(
    "tiff", "tiff",
    configure=f"""cmake -S "$SRC" -B . -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF -Dcxx=OFF \
        -Dtiff-tests=OFF -Dtiff-contrib=OFF -Dtiff-docs=OFF \
        {" ".join(f"-D{codec}=OFF" for codec in TIFF_CODECS)}""",
    make="make tiff2pdf tiff2ps")

MP3GAIN = Recipe(
    "mp3gain", "mp3gain",
    make="""make -f "$SRC/Makefile" VPATH="$SRC" LDFLAGS="$CFLAGS" mp3gain""")

MPG321 = Recipe(
    "mpg321", "mpg321",
    # Its C predates the compilers that refuse these. The tarball's time stamps ask for automake.
    configure=f"""CFLAGS="$CFLAGS -fcommon -Wno-implicit-function-declaration -Wno-int-conversion" \
        {CONFIGURE} --disable-mpg123-symlink --enable-alsa=no""",
    make="make ACLOCAL=: AUTOCONF=: AUTOMAKE=: AUTOHEADER=: CPPFLAGS=-Wno-implicit-int mpg321")

MUJS = Recipe(
    "mujs", "mujs",
    make='$CC $CFLAGS -c "$SRC/one.c"',
    harness=f'{LINK_C} -I"$SRC" "$HARNESSES/mujs.c" one.o -lm',
    own_files=("mujs.c",))

JQ_FILES = """builtin bytecode compile execute jv jv_alloc jv_aux jv_dtoa jv_file jv_parse jv_print
    jv_unicode lexer linker locfile parser util""".split()
JQ_FUNCTIONS = """ALLOCA_H CEIL EXP FABS FLOOR GETTIMEOFDAY GMTIME_R LOCALTIME_R LOG MEMMEM POW
    ROUND SQRT STRFTIME STRPTIME TIMEGM""".split()
JQ = Recipe(
    "jq", "jq",
    # The tarball has no configure script, and no library for regular expressions.
    configure=r"""mkdir src
        sed 's/[\"]/\\&/g; s/.*/"&\\n"/' "$SRC/src/builtin.jq" > src/builtin.inc""",
    make=" ".join(["$CC $CFLAGS -w -I. -D_GNU_SOURCE -DIEEE_8087 -c",
                   *(f"-DHAVE_{name}" for name in JQ_FUNCTIONS),
                   *(f'"$SRC/src/{name}.c"' for name in JQ_FILES)]),
    harness=" ".join([f'{LINK_C} -I"$SRC/src" "$HARNESSES/jq.c"',
                      *(f"{name}.o" for name in JQ_FILES), "-lm"]),
    own_files=("jq.c",))

SQLITE3 = Recipe(
    "sqlite3", "sqlite3",
    configure='make -f "$SRC/Makefile.linux-gcc" TOP="$SRC" BCC=gcc sqlite3.c',
    # The harness keeps its databases in memory. The limits stop single statements of many seconds.
    make="""$CC $CFLAGS -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_TEMP_STORE=3 \
        -DSQLITE_PRINTF_PRECISION_LIMIT=100000 -DSQLITE_MAX_PAGE_COUNT=16384 -c sqlite3.c""",
    harness=f'{LINK_C} -I. "$SRC/test/ossfuzz.c" sqlite3.o -lm')

# The tarball's time stamps may ask for the tools that made its files.
# It lacks the manual, from which the other built sources come.
BISON_MAKE = "make ACLOCAL=: AUTOCONF=: AUTOMAKE=: AUTOHEADER=:"
BISON = Recipe(
    "bison", "bison",
    configure=f"""{CONFIGURE} --disable-nls --without-libtextstyle-prefix
        echo 'headers: $(filter lib/%,$(BUILT_SOURCES))' > headers.mk""",
    make=f"""{BISON_MAKE} -f Makefile -f headers.mk headers
        {BISON_MAKE} src/bison""")

MANY_ENTRIES = Recipe(
    "many-entries", None,
    harness=f'{LINK_C} "$HARNESSES/many_entries.c"',
    own_files=("many_entries.c",))

EMPTY = Recipe(
    "empty", None,
    make='$CC $CFLAGS -o main "$HARNESSES/empty_main.c"',
    harness=f'{LINK_C} "$HARNESSES/empty.c"',
    own_files=("empty.c", "empty_main.c"))
