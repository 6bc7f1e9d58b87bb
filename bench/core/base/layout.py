"""Owns every path of the benchmark: its own files and the work folder."""

from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2]
HARNESSES = BENCH / "harnesses"
SUPPORT = BENCH / "support"
PROJECT_BUILD = BENCH.parent / "build"


@dataclass(frozen=True)
class Layout:
    """The work folder, the folder of Mirage's commands, and where scratch folders go."""

    work: Path
    mirage_bin: Path
    scratch: Path

    @property
    def apt(self) -> Path:
        return self.work / "apt"

    def download(self, package: str) -> Path:
        return self.work / "downloads" / package

    def source(self, package: str) -> Path:
        return self.work / "sources" / package

    def build(self, toolchain: str, recipe: str) -> Path:
        return self.work / "builds" / toolchain / recipe

    def seeds(self, program: str) -> Path:
        return self.work / "seeds" / program

    def fixed_corpus(self, program: str) -> Path:
        return self.work / "corpora" / program

    def trials(self, seconds: int) -> Path:
        return self.work / "trials" / f"{seconds}s"

    def log(self, name: str) -> Path:
        return self.work / "logs" / f"{name}.log"
