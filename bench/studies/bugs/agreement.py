"""Compares the verdicts of Mirage's default build with ASan's, on every input that a trial kept."""

import json
import re
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.files import inputs_in, scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import mirage_command
from bench.core.running.campaigns import MIRAGE_FINISHED
from bench.studies.bugs import contestants, judge, programs
from bench.studies.bugs.faults import Fault, Verdict

# Matches both ASan's and Mirage's names. A `stack-overflow` is a recursion, and is not among them.
MEMORY_ERROR = re.compile(r".*-buffer-(over|under)flow|heap-use-after-free|"
                          r"(double|bad|invalid)-free|stack-smashing")
NOTHING = "nothing"


@dataclass(frozen=True)
class Agreement:
    program: str
    # For each of ASan's faults, the inputs that show it, and the kind that Mirage gives to each.
    failing: Mapping[Fault, Mapping[Path, str]]
    clean: int
    # The kind, the place and the first input of each memory error among the clean inputs.
    false_reports: Sequence[Sequence[str]]


def is_memory_error(kind: str) -> bool:
    return bool(MEMORY_ERROR.fullmatch(kind))


def split(verdicts: Mapping[str, Verdict]) -> tuple[dict[Fault, list[str]], list[str]]:
    """The inputs of each memory error, and those that ASan ran to their end without a report."""
    failing, clean = defaultdict(list), []
    for name, verdict in sorted(verdicts.items()):
        if verdict.fatal and is_memory_error(verdict.fatal.kind):
            failing[verdict.fatal].append(name)
        elif not verdict.fatal and not verdict.limited:
            clean.append(name)
    return failing, clean


def is_confirmed(place: str, verdict: Verdict) -> bool:
    """ASan misses an index that jumps its red zones. UBSan sees one into an array of known size."""
    return any(fault.kind == "out-of-bounds-index" and place.endswith(f" at {fault.place}")
               for fault in verdict.faults)


def _kind(mirage: Path, shell: Shell, target: Sequence[str], path: Path) -> str:
    bug = json.loads(shell.output([mirage, "repro", "--json", path, "--", *target],
                                  MIRAGE_FINISHED))["bug"]
    return str(bug["kind"]) if bug else NOTHING


def _false_reports(layout: Layout, program: Program, shell: Shell, target: Sequence[str],
                   clean: Sequence[Path]) -> list[list[str]]:
    """One campaign that only replays is far quicker than a process for each input."""
    seeds, out = shell.cwd / "clean", shell.cwd / "out"
    seeds.mkdir()
    for path in clean:
        (seeds / path.name).write_bytes(path.read_bytes())
    shell.run([mirage_command(layout, "mirage"), "fuzz", "-j", "1", "--runs", "0", "-i", seeds,
               "-o", out, "--", *target], ok=MIRAGE_FINISHED)
    rows = []
    for folder in sorted(out.glob("bugs/*/")):
        bug = json.loads((folder / "bug.json").read_text())
        if is_memory_error(bug["kind"]):
            first = next(filter(Path.exists, (folder / "original", folder / "input")))
            name = judge.store(layout, program, first)
            if not is_confirmed(bug["place"], judge.verdicts(layout, program, [name])[name]):
                rows.append([bug["kind"], bug["place"],
                             str(judge.inputs_folder(layout, program) / name)])
    return rows


def _measure(layout: Layout, program: Program, options: Namespace) -> Agreement:
    toolchain = contestants.default_build(layout)
    build.ensure(layout, toolchain, program.recipe, options.jobs)
    target, mirage = program.argv(layout, toolchain.name), mirage_command(layout, "mirage")
    store = judge.inputs_folder(layout, program)
    if not store.is_dir():
        raise BenchError(f"no trial has kept an input of {program.name}: run `bugs` first")
    # The names are hashes, so the first few are a fair sample.
    failing, clean = split(judge.verdicts(layout, program,
                                          (path.name for path in inputs_in(store))))
    clean = clean[:options.clean]
    with scratch_folder(layout.scratch) as folder:
        shell = Shell(folder, fresh_log(layout.log(f"agreement-{program.name}")))
        kinds = {fault: {store / name: _kind(mirage, shell, target, store / name)
                         for name in names[:options.per_fault]}
                 for fault, names in sorted(failing.items())}
        return Agreement(program.name, kinds, len(clean), _false_reports(
            layout, program, shell, target, [store / name for name in clean]))


def _summary(name: str, results: Sequence[Agreement]) -> list[str]:
    by_fault = [list(kinds.values()) for each in results for kinds in each.failing.values()]
    kinds = [kind for own in by_fault for kind in own]

    def share(count: int) -> str:
        return f"{count:,} ({count / len(kinds):.1%})" if kinds else markdown.MISSING

    return [name, f"{len(kinds):,}", share(sum(map(is_memory_error, kinds))),
            share(sum(kind != NOTHING for kind in kinds)), str(len(by_fault)),
            str(sum(all(map(is_memory_error, own)) for own in by_fault)),
            f"{sum(each.clean for each in results):,}",
            str(sum(len(each.false_reports) for each in results))]


def render(results: Sequence[Agreement]) -> str:
    misses = []
    for each in results:
        for fault, kinds in each.failing.items():
            if missed := {path: kind for path, kind in kinds.items() if not is_memory_error(kind)}:
                instead = Counter(missed.values()).most_common()
                misses.append([each.program, str(fault), f"{len(missed)} of {len(kinds)}",
                               ", ".join(f"{kind} {count}" for kind, count in instead),
                               str(next(iter(missed)))])
    return "\n".join([
        "# Agreement with AddressSanitizer\n",
        markdown.table(["program", "failing inputs", "reported as a memory error",
                        "reported at all", "faults", "without a miss", "clean inputs",
                        "false reports"],
                       [*(_summary(each.program, [each]) for each in results),
                        _summary("all", results)]),
        "## Misses\n",
        markdown.table(["program", "ASan's fault", "missed", "Mirage reports", "example"], misses),
        "## False reports\n",
        markdown.table(["program", "kind", "place", "input"],
                       [[each.program, *row] for each in results for row in each.false_reports])])


def run(layout: Layout, options: Namespace) -> int:
    print(render([_measure(layout, program, options)
                  for program in programs.chosen(options.programs)]), end="")
    return 0
