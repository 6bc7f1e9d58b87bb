"""A program, its library and its module, each with a word that makes it abort."""
from e2e.support.paths import TESTS

PROJECT = TESTS / "targets" / "project"
WORDS = {b"program", b"library", b"loaded!"}
LINK = "-L. -lgate '-Wl,-rpath,$ORIGIN'"


def build(flags="", gate="$CC", extra="$CC", main="$CC"):
    return f"""
        {gate} -O2 {flags} -fPIC -shared -Xlinker -z -Xlinker defs gate.c -o libgate.so
        {extra} -O2 {flags} -fPIC -shared -Wl,--no-undefined extra.c -o extra.so
        {main} -O2 {flags} -c main.c
        $CC -O2 {flags} main.o {LINK} -o main"""
