"""Starts campaigns that run while a test does things to them, and checks what they leave."""
import contextlib
import ctypes
import json
import time

MAZE = "tests/targets/maze.c"
HARNESS = ("-fsanitize=fuzzer", "-DHARNESS")
FIRST_SECRET, SECOND_SECRET = b"the first secret", b"the second secret"
CRASHING, HANGING = b"a secret that crashes", b"a secret that hangs"
# Keeps a campaign that a test is waiting for from taking the CPU that the test needs.
GENTLE = ("--without", "solver,phantom,taint")


class Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
XXH3.restype, XXH3.argtypes = Hash, [ctypes.c_char_p, ctypes.c_size_t]


def name_of(content):
    value = XXH3(content, len(content))
    return f"{value.high:016x}{value.low:016x}"


def contents(folder):
    """Of the files directly in a folder, which a campaign may be changing."""
    found = set()
    for path in folder.glob("*"):
        with contextlib.suppress(FileNotFoundError):
            found.add(path.read_bytes())
    return found


def status_of(out):
    path = out / "status.json"
    return json.loads(path.read_text()) if path.exists() else {}


def assert_whole(out):
    """No file that a user or another program reads is partial."""
    for path in out.glob("corpus/*"):
        assert path.name == name_of(path.read_bytes())
    for path in [*out.glob("*.json"), *out.glob("bugs/*/bug.json")]:
        json.loads(path.read_text())
    for bug in out.glob("bugs/*"):
        assert (bug / "input").read_bytes() and (bug / "bug.json").exists()
        assert (bug / "report.txt").read_text().endswith("\n")
    for path in out.glob("fuzzer_stats"):
        assert "afl_version" in path.read_text()
    assert len(list(out.glob("corpus/*"))) >= status_of(out).get("corpus", 0)


def wait_for(condition, *processes):
    deadline = time.monotonic() + 200
    while not condition():
        assert all(process.poll() is None for process in processes)
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finish(process):
    """Asks a campaign to stop, and returns what it printed."""
    process.terminate()
    return process.communicate(timeout=200)[0]
