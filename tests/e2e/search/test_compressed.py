"""Conditions on the plain bytes of a deflate stream are solved, and all around it stays true."""
import gzip
import io
import struct
import zipfile
import zlib

import pytest

SOURCE = "tests/targets/compressed.c"
PLAIN = b"".join(b"line %d of the text\n" % number for number in range(20))[:200]
# Many times the most that several seeds need.
RUNS = 400_000


def raw(plain: bytes) -> bytes:
    return zlib.compress(plain)[2:-4]


def chunk(name: bytes, contents: bytes) -> bytes:
    return struct.pack(">I", len(contents)) + name + contents + struct.pack(
        ">I", zlib.crc32(name + contents))


def archive() -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as members:
        for name, contents in ("a", b"another member" * 3), ("b", PLAIN):
            members.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def signed(contents: bytes) -> bytes:
    value = 5381
    for byte in contents:
        value = (value * 33 ^ byte) & 0xffffffff
    return contents + struct.pack("<I", value)


def literals(plain: bytes) -> bytes:
    """One block in the fixed code, for bytes below 144."""
    bits = "110" + "".join(f"{byte + 0x30:08b}" for byte in plain) + "0" * 7
    return int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")


SEEDS = {
    "uncompress": b"PACK" + zlib.compress(PLAIN),
    "gzread": gzip.compress(PLAIN, mtime=0),
    "gzip": gzip.compress(PLAIN, mtime=0),
    "raw": b"R" + struct.pack(">II", len(raw(PLAIN)), len(PLAIN)) + raw(PLAIN) + b"and more",
    "chunks": chunk(b"NOTE", b"first") + chunk(b"DATA", zlib.compress(PLAIN)) + chunk(b"END.", b""),
    "zip": archive(),
    "signed": signed(zlib.compress(signed(PLAIN[:60]))),
    "own": b"own code:" + literals(PLAIN) + struct.pack("<I", zlib.crc32(PLAIN)),
}


@pytest.fixture(scope="module")
def target(compile_target):
    return compile_target(SOURCE, "-lz")


def solve(fuzz, target, way, seed, *flags):
    return fuzz("--runs", RUNS, "--stop-on-bug", *flags, "--", target, way, "@@", seeds=[seed])


@pytest.mark.parametrize("way", SEEDS)
def test_conditions_inside_a_stream_are_solved(fuzz, target, way):
    campaign = solve(fuzz, target, way, SEEDS[way])
    assert campaign.code == 1, campaign.output
    assert "SIGABRT" in (campaign.bugs[0] / "report.txt").read_text()


def test_a_stream_that_is_split_between_chunks_is_joined(fuzz, target):
    packed = zlib.compress(PLAIN)
    pieces = [chunk(b"DATA", packed[start:start + 20]) for start in range(0, len(packed), 20)]
    campaign = solve(fuzz, target, "chunks", b"".join(pieces) + chunk(b"END.", b""))
    assert campaign.code == 1, campaign.output


def test_a_stream_is_made_where_no_seed_has_one(fuzz, target):
    campaign = solve(fuzz, target, "uncompress", b"A" * 64)
    assert campaign.code == 1, campaign.output


def test_labels_pass_through_zlib_in_a_harness_with_asan(fuzz, compile_target, tmp_path):
    (tmp_path / "harness.c").write_text(
        "#include <stdlib.h>\n#include <zlib.h>\n"
        "int LLVMFuzzerTestOneInput(const Bytef *data, size_t size) {\n"
        " unsigned plain[64] = {0};\n uLongf room = sizeof plain;\n"
        " if (uncompress((Bytef *)plain, &room, data, size) == Z_OK &&\n"
        "     plain[9] - plain[2] == 0x5eed5eed) abort();\n return 0;\n}\n")
    harness = compile_target(tmp_path / "harness.c", "-fsanitize=fuzzer,address", "-lz")
    campaign = fuzz("--runs", RUNS, "--stop-on-bug", "--", harness, seeds=[zlib.compress(PLAIN)])
    assert campaign.code == 1, campaign.output


def test_without_the_stage_they_are_not(fuzz, target):
    campaign = solve(fuzz, target, "chunks", SEEDS["chunks"], "--without", "inflate", "--runs",
                     20_000)
    assert campaign.code == 0, campaign.output
    assert campaign.status["stages"]["inflate"]["runs"] == 0
