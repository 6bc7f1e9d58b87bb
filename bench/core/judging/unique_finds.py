"""What one fuzzer found and no other did: unique branches, and bugs told apart by one judge."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from bench.core.base import markdown
from bench.core.base.files import inputs_in, scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import PROGRAMS, Program
from bench.core.building.toolchains import TOOLCHAINS, mirage_command
from bench.core.judging.report import grouped, ordered
from bench.core.running import results
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.lcov import Branch
from bench.core.running.results import Result

BUGS = "bugs.json"
# libFuzzer and honggfuzz save the same few crashes again and again.
MAX_FINDINGS = 200

Item = TypeVar("Item")


class Bug(NamedTuple):
    id: str
    kind: str
    function: str


def unique(found: Mapping[str, set[Item]], name: str) -> set[Item]:
    return found[name].difference(*(items for other, items in found.items() if other != name))


def render(layout: Layout, root: Path, finished: Sequence[Result]) -> str:
    branches: dict[str, dict[str, set[Branch]]] = defaultdict(dict)
    bugs: dict[str, dict[str, set[Bug]]] = defaultdict(dict)
    for (program, fuzzer), trials in grouped(finished):
        branches[program][fuzzer] = set().union(
            *(results.load_branches(root, trial) for trial in trials))
        bugs[program][fuzzer] = set().union(*(_bugs(layout, root, trial) for trial in trials))
    fuzzers = ordered((result.fuzzer for result in finished), FUZZERS)
    counts = [[program, *(f"{len(unique(found, name)):,} / {len(bugs[program][name])}"
                          if name in found else markdown.MISSING for name in fuzzers)]
              for program, found in branches.items()]
    return ("### Unique branch outcomes / distinct bugs, over all trials\n\n"
            + markdown.table(["program", *fuzzers], counts) + _list(bugs))


def _list(bugs: Mapping[str, Mapping[str, set[Bug]]]) -> str:
    rows = [[program, bug.kind, f"`{bug.function}`",
             ", ".join(name for name in found if bug in found[name])]
            for program, found in bugs.items()
            for bug in sorted(set[Bug]().union(*found.values()), key=lambda bug: bug[::-1])]
    header = ["program", "kind", "function", "found by"]
    return f"\n### Bugs\n\n{markdown.table(header, rows)}" if rows else ""


def _bugs(layout: Layout, root: Path, trial: Result) -> set[Bug]:
    folder = results.trial_folder(root, trial.program, trial.fuzzer, trial.number)
    if not (folder / BUGS).exists():
        findings = sorted(inputs_in(folder / "findings"), key=lambda path: path.stat().st_size)
        judged = {_judge(layout, PROGRAMS[trial.program], path) for path in findings[:MAX_FINDINGS]}
        (folder / BUGS).write_text(json.dumps(sorted(filter(None, judged))))
    return {Bug(*row) for row in json.loads((folder / BUGS).read_text())}


def _judge(layout: Layout, program: Program, finding: Path) -> Bug | None:
    """Every fuzzer's findings run in the same binary, and are grouped by the same rule."""
    build.ensure(layout, TOOLCHAINS["mirage"], program.recipe)
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log("judge")))
        bug = json.loads(shell.output(
            [mirage_command(layout, "mirage"), "repro", "--json", finding, "--",
             *program.argv(layout, "mirage")], ok=(0, 1)))["bug"]
    if not bug:
        return None
    own = (call["function"] for call in bug["stack"] if call["own"])
    return Bug(bug["id"], bug["kind"], next(own, "?"))
