"""A file that cannot be fuzzed as it stands is named for what it is, with a way on that works."""
import os
import random
import re
import subprocess
import textwrap

import pytest

LIBRARY = """\
#include <stdlib.h>
int thread_count(void) { return 1; }
void *img_parser_new(void) { return malloc(1); }
int img_load_file(const char *path) { return !path; }
int imgDecodeMemory(const char *data, size_t size) { if (size && *data == '!') abort(); return 0; }
"""
CLASS = """\
namespace doc { struct Reader { bool parse(const char *, unsigned long); bool parse(); ~Reader(); };
bool Reader::parse(const char *, unsigned long) { return true; }
bool Reader::parse() { return true; }
Reader::~Reader() {} }
"""


@pytest.fixture
def shell(build_dir, tmp_path):
    (tmp_path / "img.c").write_text(LIBRARY)
    (tmp_path / "doc.cc").write_text(CLASS)
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    environment = {**os.environ, "PATH": f"{build_dir}/bin:{os.environ['PATH']}"}
    return lambda line: subprocess.run(line, shell=True, check=True, cwd=tmp_path, env=environment)


def refusal(fuzz, tmp_path, name):
    campaign = fuzz("--runs", 0, "--", name)
    assert campaign.code == 2 and not (tmp_path / "out").exists(), campaign.output
    return campaign.output


@pytest.mark.parametrize("build, name, kind", [
    ("mkdir 'a b' && mirage-cc -shared -fPIC img.c -o 'a b/libimg.so'", "a b/libimg.so",
     "a shared library"),
    ("mirage-cc -c img.c && ar rc libimg.a img.o", "./libimg.a", "a static library"),
], ids=["shared", "static"])
def test_the_harness_for_a_library_finds_its_bug(shell, fuzz, tmp_path, build, name, kind):
    shell(build)
    message = refusal(fuzz, tmp_path, name)
    assert f"is {kind}, not a program" in message and "not instrumented" not in message
    assert "Likely entry functions: imgDecodeMemory, img_load_file" in message
    assert "img_parser_new" not in message
    harness, commands = map(textwrap.dedent, re.findall(r"(?:^    .*\n)+", message, re.MULTILINE))
    (tmp_path / "harness.c").write_text(harness)
    shell(commands.splitlines()[0])
    campaign = fuzz("--runs", 0, "--", "./harness", seeds=[b"fine", b"!"])
    assert (campaign.code, len(campaign.bugs)) == (1, 1), campaign.output


@pytest.mark.parametrize("build, saying", [
    ("gcc main.c -o file", ["since gcc built it", "CC=mirage-cc"]),
    ("gcc -static-pie main.c -o file", ["since gcc built it"]),
    ("clang-19 main.c -o file", ["since plain clang built it"]),
    ("mirage-cc -c main.c && gcc main.o -o file", ["link it with mirage-cc"]),
    ("mirage-cc main.c -o file && chmod -x file", ["chmod +x"]),
    ("gcc -c main.c -o file", ["an object file", "not instrumented", "mirage-cc -g file -o"]),
    ("gcc -shared -fPIC img.c -o file && strip file && chmod -x file",
     ["a shared library", "imgDecodeMemory(data, size);", "not instrumented"]),
    ("g++ -shared -fPIC doc.cc -o file", ["harness.cc", "to doc::Reader::parse.", "mirage-c++ -g"]),
    ("clang-19 --target=aarch64-linux-gnu -c main.c -o file", ["for AArch64", "only x86-64"]),
    ("clang-19 -m32 -c main.c -o file", ["for 32-bit x86"]),
    ("clang-19 -flto -c main.c -o file", ["LLVM bitcode"]),
    ("head -c 40 /bin/true > file; chmod +x file", ["damaged or truncated"]),
    ("printf 'MZ..' > file", ["for Windows"]),
    ("printf '#!/bin/sh\\n' > file", ["chmod +x"]),
    ("printf '#!/bin/sh\\r\\n' > file; chmod +x file", ["CR in its line ends"]),
    ("printf '#!/no/shell -e\\n' > file; chmod +x file", ["/no/shell, the interpreter"]),
])
def test_a_file_is_named_for_what_it_is(shell, fuzz, tmp_path, build, saying):
    shell(build)
    message = refusal(fuzz, tmp_path, "./file")
    assert all(words in message for words in saying), message


def test_a_script_is_told_what_to_start(shell, fuzz):
    shell("printf '#!/bin/sh\\ntrue' > file; chmod +x file")
    campaign = fuzz("--runs", 0, "--", "./file")
    assert campaign.code == 2 and "it is a script, and must start" in campaign.output


@pytest.mark.parametrize("build", ["gcc -shared -fPIC img.c -o whole",
                                   "gcc -c img.c && ar rc whole img.o"], ids=["shared", "static"])
def test_a_damaged_library_is_refused_in_plain_text(shell, fuzz, tmp_path, build):
    shell(build)
    whole = (tmp_path / "whole").read_bytes().replace(b"img_load", b"\x1b[2Jload")
    rng = random.Random(1)
    for _ in range(20):
        content = bytearray(whole)
        for _ in range(30):
            content[rng.randrange(-1500, 200)] = rng.choice([0, 0xff, rng.randrange(256)])
        (tmp_path / "file").write_bytes(content)
        assert "[2J" not in refusal(fuzz, tmp_path, "./file")
