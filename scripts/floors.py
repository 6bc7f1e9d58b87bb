"""Checks that each folder under src/ includes only from the floors below its own."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FLOORS = [
    ["abi"],
    ["base", "plugin", "runtime"],
    ["cc", "elf", "executor", "coverage", "mutate", "store"],
    ["corpus", "solve", "triage", "audit"],
    ["schedule", "sync", "repair", "survey"],
    ["campaign", "report"],
    ["cli"],
]
FLOOR_OF = {folder: floor for floor, folders in enumerate(FLOORS) for folder in folders}

# These run inside the compiler and inside the target, so the fuzzer cannot link them.
PRIVATE = {"plugin", "runtime"}

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


def objection(folder: str, header: str, quoted: bool) -> str | None:
    """Why a file in `folder` may not include `header`, if it may not."""
    other = header.split("/")[0]
    if other not in FLOOR_OF or ".." in header:
        return "name the header as FOLDER/FILE" if quoted else None
    if other == folder:
        return None
    if other in PRIVATE:
        return f"{other} is not part of the fuzzer"
    if FLOOR_OF[other] >= FLOOR_OF[folder]:
        return f"{other} (floor {FLOOR_OF[other]}) is not below {folder} (floor {FLOOR_OF[folder]})"
    return None


def violations(src: Path) -> Iterator[str]:
    for path in sorted(src.rglob("*")):
        if path.suffix not in {".c", ".cpp", ".h", ".S"}:
            continue
        folder = path.relative_to(src).parts[0]
        if folder not in FLOOR_OF:
            yield f"{path}: {folder} has no floor: give it one in {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if match and (reason := objection(folder, match[2], quoted=match[1] == '"')):
                yield f"{path}:{number}: includes {match[2]}: {reason}"


def main() -> int:
    found = list(violations(Path(sys.argv[1])))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
