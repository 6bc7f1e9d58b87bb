"""Folders that are temporary, locked, or appear whole or not at all."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Fuzzed programs can write large files, and containers often have a tiny /dev/shm.
MIN_SCRATCH_BYTES = 4 << 30


def default_scratch() -> Path:
    """Prefers memory, so that no fuzzer is slowed by writing its current input to a disk."""
    memory = Path("/dev/shm")
    if memory.is_dir() and shutil.disk_usage(memory).free >= MIN_SCRATCH_BYTES:
        return memory
    return Path(tempfile.gettempdir())


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="mirage-bench-", dir=parent) as name:
        yield Path(name)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes other threads and processes that want `path` wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yields an empty folder that becomes `folder` if the block finishes."""
    staging = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def inputs_in(folder: Path) -> list[Path]:
    """Lists a corpus, without the hidden files and subfolders in which fuzzers keep state."""
    return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
