"""Checks the layout of the code: floors, circles, the size of folders and the names of types."""
import argparse
import ast
import re
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

# A folder of src/ includes only from itself and from the rows above its own.
FLOORS = [
    ["abi"],
    ["base", "plugin", "runtime"],
    ["afl", "sharing"],
    ["helpers", "elf", "containment", "coverage", "mutate", "store"],
    ["cc", "executor", "taintlog"],
    ["replay", "corpus", "solve", "audit", "argv"],
    ["structure", "streams", "phrases", "diagnosis", "schedule", "repair", "survey", "sync"],
    ["aim", "minimise", "baseline"],
    ["triage"],
    ["cluster", "exchange"],
    ["checker", "runner"],
    ["search"],
    ["state"],
    ["stages"],
    ["worker"],
    ["campaign", "report"],
    ["cli"],
]
FLOOR_OF = {folder: floor for floor, folders in enumerate(FLOORS) for folder in folders}

# These are not linked into the fuzzer. Each maps to the other folders that may include it.
PRIVATE: dict[str, list[str]] = {"plugin": [], "runtime": ["helpers"], "helpers": []}

MOST_FILES = 25

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')
COMMENT_OR_LITERAL = re.compile(r'''/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''',
                                re.DOTALL)
MACRO_CALL = re.compile(r"\b(?:__attribute__|[A-Z_]{2,})\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
TAG_WITH_BODY = re.compile(r"\b(?:struct|class|union|enum)\s+(\w+)\s*(?:final\s*)?(?::[^;{()]*)?\{")
ALIAS = re.compile(r"\busing\s+(\w+)\s*=")
FORWARD_TYPEDEF = re.compile(r"\s*(?:struct|union)\s+(\w+)\s+\1\s*$")
DECLARATOR = re.compile(r"\(\s*\*\s*(\w+)\s*\)\s*[(\[]|(\w+)\s*(?:\((?!\s*\*)|\[|$)")

Graph = dict[str, set[str]]


def files_below(root: Path, *folders: str) -> list[Path]:
    found = (path for folder in folders for path in (root / folder).rglob("*"))
    return sorted(path for path in found if path.is_file() and "__pycache__" not in path.parts)


def includes(path: Path) -> Iterator[tuple[int, str, bool]]:
    """The line and header of each include, and whether the header is in quotes."""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            yield number, match[2], match[1] == '"'


def objection(folder: str, header: str, quoted: bool) -> str | None:
    """Why a file in `folder` may not include `header`, if it may not."""
    other = header.split("/")[0]
    if other not in FLOOR_OF or ".." in header:
        return "name the header by its path below src/" if quoted else None
    if other == folder:
        return None
    if other in PRIVATE and folder not in PRIVATE[other]:
        return f"{other} is not part of the fuzzer"
    if FLOOR_OF[other] >= FLOOR_OF[folder]:
        return f"{other} (floor {FLOOR_OF[other]}) is not below {folder} (floor {FLOOR_OF[folder]})"
    return None


def wrong_floors(src: Path, sources: list[Path]) -> Iterator[str]:
    for path in sources:
        name = path.relative_to(src)
        folder = name.parts[0]
        if folder not in FLOOR_OF:
            yield f"src/{name}: {folder} has no floor: give it one in {Path(__file__).name}"
            continue
        for number, header, quoted in includes(path):
            if reason := objection(folder, header, quoted):
                yield f"src/{name}:{number}: includes {header}: {reason}"


def include_graph(src: Path, sources: list[Path]) -> Graph:
    """A module is a header together with the source file of the same name."""
    graph: Graph = defaultdict(set)
    for path in sources:
        graph[str(path.relative_to(src).with_suffix(""))] |= {
            str(Path(header).with_suffix("")) for _, header, _ in includes(path)}
    return graph


def import_graph(root: Path, scripts: list[Path]) -> Graph:
    graph: Graph = defaultdict(set)
    for path in scripts:
        used = graph[".".join(path.relative_to(root).with_suffix("").parts)]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                used |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                used |= {f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)}
    return graph


def shortest_circle(graph: Graph, start: str) -> list[str]:
    """The modules on the way from `start` back to it, or none if there is no such way."""
    paths, seen = deque([[start]]), {start}
    while paths:
        path = paths.popleft()
        used = graph.get(path[-1], set())
        if start in used and len(path) > 1:
            return path
        paths.extend([*path, module] for module in sorted(used - seen))
        seen |= used
    return []


def circles(graph: Graph) -> Iterator[str]:
    """Names every module that lies on a circle at least once, shortest circles first."""
    named: set[str] = set()
    for circle in sorted((shortest_circle(graph, module) for module in sorted(graph)), key=len):
        if circle and circle[0] not in named:
            named.update(circle)
            yield f"circle: {' -> '.join([*circle, circle[0]])}"


def full_folders(root: Path, files: list[Path]) -> Iterator[str]:
    for folder, count in Counter(path.parent for path in files).items():
        if count > MOST_FILES:
            yield f"{folder.relative_to(root)} holds {count} files, more than {MOST_FILES}"


def outside_braces(text: str) -> str:
    """The statement that `text` begins with, less what it has in braces."""
    kept, depth = "", 0
    for character in text:
        if character == ";" and depth == 0:
            break
        depth += character == "{"
        kept += " " if depth else character
        depth -= character == "}"
    return kept


def defined_types(path: Path) -> set[str]:
    """`typedef struct Name Name;` only declares a type: the struct's body defines it."""
    text = MACRO_CALL.sub(" ", COMMENT_OR_LITERAL.sub(" ", path.read_text()))
    names = {*TAG_WITH_BODY.findall(text), *ALIAS.findall(text)}
    for keyword in re.finditer(r"\btypedef\b", text):
        statement = outside_braces(text[keyword.end():])
        if not FORWARD_TYPEDEF.match(statement) and (match := DECLARATOR.search(statement)):
            names.add(match[1] or match[2])
    return names


def repeated_types(root: Path, sources: list[Path]) -> Iterator[str]:
    places = defaultdict(list)
    for path in sources:
        for name in defined_types(path):
            places[name].append(str(path.relative_to(root)))
    for name, files in sorted(places.items()):
        if len(files) > 1:
            yield f"type {name} is defined in {' and '.join(files)}"


def violations(root: Path) -> Iterator[str]:
    src = root / "src"
    sources = [path for path in files_below(root, "src") if path.suffix in {".c", ".cpp", ".h"}]
    scripts = [path for path in files_below(root, "bench") if path.suffix == ".py"]
    yield from wrong_floors(src, sources)
    yield from circles(include_graph(src, sources))
    yield from circles(import_graph(root, scripts))
    yield from full_folders(root, files_below(root, "src", "bench", "tools"))
    yield from repeated_types(root, sources)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).resolve().parents[1],
                        help="the folder that holds src/")
    root = parser.parse_args().root
    if not (root / "src").is_dir():
        parser.error(f"{root} has no src/: name the project's root, or nothing")
    found = list(violations(root))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
