"""The files of finished trials: PROGRAM/FUZZER/NUMBER/ under the folder of their length."""

import gzip
import json
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from bench.core.running.lcov import Branch

RESULT = "result.json"
BRANCHES = "branches.json.gz"


@dataclass(frozen=True)
class Result:
    program: str
    fuzzer: str
    number: int
    # Wall time from the fuzzer's start to its exit.
    seconds: float
    runs: int
    corpus: int
    findings: int
    branches: int
    seed_branches: int
    failed_replays: int = 0
    # Seconds from the start, and the branch outcomes reached by then.
    curve: list[list[float]] = field(default_factory=list)
    # For Mirage: a digest of its files, and its status.json.
    version: str = ""
    status: dict[str, Any] = field(default_factory=dict)

    @property
    def runs_per_second(self) -> float:
        return self.runs / self.seconds


def trial_folder(root: Path, program: str, fuzzer: str, number: int) -> Path:
    return root / program / fuzzer / str(number)


def save(folder: Path, result: Result, branches: Iterable[Branch]) -> None:
    (folder / RESULT).write_text(json.dumps(asdict(result), indent=2) + "\n")
    (folder / BRANCHES).write_bytes(gzip.compress(json.dumps(sorted(branches)).encode()))


def load_one(folder: Path) -> Result:
    saved = json.loads((folder / RESULT).read_text())
    return Result(**{each.name: saved[each.name] for each in fields(Result) if each.name in saved})


def load(root: Path) -> list[Result]:
    return [load_one(path.parent) for path in sorted(root.glob(f"*/*/[0-9]*/{RESULT}"))]


def load_branches(root: Path, result: Result) -> set[Branch]:
    path = trial_folder(root, result.program, result.fuzzer, result.number) / BRANCHES
    return {Branch(*row) for row in json.loads(gzip.decompress(path.read_bytes()))}


def discard(root: Path, results: Iterable[Result]) -> None:
    for result in results:
        shutil.rmtree(trial_folder(root, result.program, result.fuzzer, result.number))
