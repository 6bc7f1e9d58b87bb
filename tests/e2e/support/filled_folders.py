"""Runs the commands that read an output folder, on folders that a test has filled."""
import json
import os
import subprocess
from pathlib import Path

from e2e.support.paths import TESTS

TARGETS = TESTS / "targets" / "reports"
SEAL = Path(os.environ.get("MIRAGE_BUILD", TESTS.parent / "build")) / "tools" / "seal"


def run(mirage, folder, *words, code=0):
    result = subprocess.run([mirage, *map(str, words)], cwd=folder, capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=300)
    assert result.returncode == code, result.stderr
    return result.stdout if code == 0 else result.stderr


def facts(mirage, folder, command, *words):
    return json.loads(run(mirage, folder, command, "--json", *words))


def seal(out):
    """Makes the folder's target.json this user's own."""
    subprocess.run([SEAL, out], check=True)


def fill(folder, inputs, *command, **settings):
    """An output folder of this user's, with exactly these entries."""
    out = folder / "mirage-out"
    (out / "corpus").mkdir(parents=True)
    for index, data in enumerate(inputs):
        (out / "corpus" / f"input-{index}").write_bytes(data)
    (out / "target.json").write_text(json.dumps(
        {"format": 1, "command": list(map(str, command)), "folder": str(folder), **settings}))
    (out / "status.json").write_text(json.dumps(
        {"format": 1, "mirage_version": "0.1.0", "running": False, "updated": 1700000000,
         "seeded": True, "runs": 1234, "corpus": len(inputs)}))
    seal(out)
    return out


def line_of(source, mark):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {mark} */" in line)


def gate_input(**fields):
    """An input of gates.c, with bytes at the offsets that `at4=...` and so on name."""
    data = bytearray(b"." * 24)
    for name, value in fields.items():
        data[int(name[2:]):int(name[2:]) + len(value)] = value
    return bytes(data)
