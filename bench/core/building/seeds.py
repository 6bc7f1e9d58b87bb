"""The ways to make a program's one seed."""

import struct
from collections.abc import Callable

from bench.core.base.files import scratch_folder
from bench.core.base.layout import SUPPORT, Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import sources

Seed = Callable[[Layout], bytes]


def literal(data: bytes) -> Seed:
    return lambda layout: data


def packaged(package: str, path: str) -> Seed:
    return lambda layout: (sources.fetch(layout, package) / path).read_bytes()


def object_file(layout: Layout) -> bytes:
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("seed-object")))
        shell.run(["clang-19", "-O1", "-c", SUPPORT / "seed_object.c", "-o", "seed.o"])
        return (folder / "seed.o").read_bytes()


def xml_input(document: bytes) -> bytes:
    """Frames a document for libxml2's harness: parser options, then its URL and its text."""
    strings = (text.replace(b"\\", b"\\\\") + b"\\\n" for text in (b"seed.xml", document))
    return struct.pack("<I", 0) + b"".join(strings)


XML = literal(xml_input(b'<?xml version="1.0"?>\n'
                        b'<list kind="a"><item>one &amp; two</item></list>\n'))
# The harness reads the reader's settings from the first four bytes.
JSON = literal(bytes(4) + b'{"name": "one", "list": [1, 2.5, true, null]}')
PCRE2_PATTERN = literal(rb"(ab|c)+[d-f]\d*")
# Backslash and newline end the pattern; the eleven bytes at the end are the options.
RE2_PATTERN = literal(b"(ab|c)+[d-f]*\\\nabcde\\\n" + bytes(11))
SCRIPT = literal(b'function add(a, b) { return a + b; }\nvar list = [1, "two", {x: 3}];\n'
                 b"if (list.length > 2) add(list[0], list[2].x);\n")
JQ_FILTER = literal(b'.list | map(select(. != null)) | {first: .[0], "count": length + 1}\n')
SQL = literal(b"CREATE TABLE t(a, b);\nINSERT INTO t VALUES(1, 'two');\n"
              b"SELECT a + 1 FROM t WHERE b > 'a';\n")
GRAMMAR = literal(b"%token NUMBER\n%left '+'\n%%\n"
                  b"sum: NUMBER | sum '+' sum { $$ = $1 + $3; };\n")
RTF = literal(rb"{\rtf1\ansi{\fonttbl\f0 Times;}\f0 One \b two\b0\par}")
PPM = literal(b"P6\n4 4\n255\n" + bytes(range(0, 240, 5)))
# Silent frames of MPEG-1 layer III: mono, 32 kbit/s at 48 kHz, which makes 96 bytes each.
MP3 = literal((b"\xff\xfb\x14\xc0" + bytes(92)) * 8)
