"""Keeps every input of the trials under its hash, and replays each once with the sanitizers."""

import json
import threading
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path, PurePath

from bench.core.base.errors import BenchError
from bench.core.base.files import locked, scratch_folder
from bench.core.base.layout import Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.programs import Program
from bench.core.building.toolchains import BUILD_FILE_RUNNER, NO_LEAKS, Toolchain
from bench.core.running import forked
from bench.studies.bugs import faults
from bench.studies.bugs.faults import Fault, Verdict

SANITIZERS = "-fsanitize=address,undefined"
# UBSan goes on after a report by default, so that none hides a later memory error.
TOOLCHAIN = Toolchain(
    "judge", "clang-19", "clang++-19",
    f"-g -fno-omit-frame-pointer -fno-optimize-sibling-calls {SANITIZERS}", "run_file.o",
    BUILD_FILE_RUNNER, env={"LDFLAGS": SANITIZERS, **NO_LEAKS})

# With 2, a program cannot replace the handler.
OPTIONS = ":".join([
    "detect_leaks=0", "symbolize=0", "print_legend=0", "max_allocation_size_mb=2048",
    f"stack_trace_format='{faults.FRAME_FORMAT}'",
    *(f"handle_{name}=2" for name in ("segv", "sigbus", "sigfpe", "sigill", "sigtrap", "abort"))])
# Raise this when a report is read in another way, so that the saved verdicts are made anew.
READING = 1
# Verdicts are saved after so many inputs. It is too few for a process ID to be used twice.
BATCH = 500


def inputs_folder(layout: Layout, program: Program) -> Path:
    return layout.work / "bugs" / "inputs" / program.name


def store(layout: Layout, program: Program, path: Path) -> str:
    """Copies the input to the program's folder of inputs, and returns its name there."""
    data = path.read_bytes()
    copy = inputs_folder(layout, program) / sha256(data).hexdigest()[:24]
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        partial = copy.with_name(f".{threading.get_native_id()}")
        partial.write_bytes(data)
        partial.rename(copy)
    return copy.name


def verdicts(layout: Layout, program: Program, names: Iterable[str],
             core: int | None = None) -> dict[str, Verdict]:
    """Replays those of the stored inputs that have no saved verdict."""
    stamp = build.ensure(layout, TOOLCHAIN, program.recipe)
    key = build.hash_of(stamp.configured, stamp.compiled, program.command, OPTIONS, READING)
    saved = layout.work / "bugs" / "verdicts" / f"{program.name}-{key}.jsonl"
    wanted = set(names)
    with locked(saved):
        known = _load(saved)
        missing = sorted(wanted - known.keys())
        for start in range(0, len(missing), BATCH):
            batch = missing[start:start + BATCH]
            new = dict(zip(batch, _replay(layout, program, batch, core), strict=True))
            rows = {name: [sorted(each.faults), each.limited] for name, each in new.items()}
            with saved.open("a") as file:
                file.write(f"\n{json.dumps(rows)}")
            known |= new
    return {name: known[name] for name in wanted}


def _load(saved: Path) -> dict[str, Verdict]:
    known: dict[str, Verdict] = {}
    for line in saved.read_text().splitlines() if saved.exists() else ():
        try:
            rows = json.loads(line)
        except ValueError:  # A kill has cut the line short, and its inputs are replayed again.
            continue
        known |= {name: Verdict(frozenset(Fault(*row) for row in found), limited)
                  for name, (found, limited) in rows.items()}
    return known


def _replay(layout: Layout, program: Program, names: Sequence[str],
            core: int | None) -> list[Verdict]:
    binary = program.argv(layout, TOOLCHAIN.name)[0]
    with scratch_folder(layout.scratch) as folder:
        options = f"{OPTIONS}:log_path={folder}/log"
        # Where a wild access lands, and so its kind, would vary with the addresses.
        shell = Shell(folder, fresh_log(layout.log(f"judge-{program.name}")),
                      {"ASAN_OPTIONS": options, "UBSAN_OPTIONS": f"{options}:report_error_type=1"},
                      core, ("setarch", "--addr-no-randomize"))
        ends = forked.run_each(layout, shell, program, TOOLCHAIN.name,
                               [inputs_folder(layout, program) / name for name in names])
        if len(ends) != len(names):
            raise BenchError(f"the judge of {program.name} stopped early: see {shell.log}")
        paths = [folder / f"log.{end.process}" for end in ends]
        logs = [path.read_text(errors="replace") if path.exists() else "" for path in paths]
        places = _own_places(shell, binary, sorted({
            offset for log in logs for module, offset in faults.frames(log) if module == binary}))

    def locate(module: str, offset: str) -> Sequence[str]:
        return places[offset] if module == binary else ()

    return [faults.verdict(log, end.signal != 0, locate)
            for log, end in zip(logs, ends, strict=True)]


def _own_places(shell: Shell, binary: str, offsets: Sequence[str]) -> dict[str, list[str]]:
    """The sanitizers' runtime has no source files, and inlined system headers lie under /usr."""
    if not offsets:
        return {}
    rows = json.loads(shell.output(
        ["llvm-symbolizer-19", "--output-style=JSON", f"--obj={binary}", *offsets]))
    return {offset: [f"{PurePath(call['FileName']).name}:{call['Line']}" for call in row["Symbol"]
                     if call["FileName"].startswith("/") and "/usr/" not in call["FileName"]]
            for offset, row in zip(offsets, rows, strict=True)}
