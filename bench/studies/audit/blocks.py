"""Checks the control flow that Mirage recovers against the compiler's own record of it."""

import json
import subprocess
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

COLUMNS = ("functions", "uncertain", "blocks", "edges", "missed edges", "false jumps",
           "false fall-throughs", "false starts", "cut at final calls")


class Recorded(NamedTuple):
    start: int
    end: int
    successors: frozenset[int]


class Block(NamedTuple):
    start: int
    end: int
    final: int
    falls: int


@dataclass
class Recovered:
    uncertain: bool
    blocks: list[Block] = field(default_factory=list)
    edges: list[tuple[int, int]] = field(default_factory=list)


def compare(tool: Path, binary: Path, analysed: Path | None = None) -> Counter[str]:
    """Counts each of COLUMNS. `analysed` is a copy for Mirage to read, such as a stripped one."""
    functions = recovered(tool, analysed or binary)
    counts: Counter[str] = Counter()
    for blocks in _recorded(binary):
        function = functions.get(blocks[0].start, Recovered(True, [Block(0, 0, 0, 0)]))
        counts.update(functions=1, uncertain=int(function.uncertain), blocks=len(blocks))
        counts.update(_compare_edges(blocks, function))
        counts["false starts"] += _false_starts(blocks, function)
    return counts


def recovered(tool: Path, binary: Path) -> dict[int, Recovered]:
    functions = {}
    for line in _output(tool, binary).splitlines():
        word, *rest = line.split()
        numbers = list(map(int, rest))
        if word == "function":
            function = functions[numbers[0]] = Recovered(bool(numbers[1]))
        elif word == "block":
            function.blocks.append(Block(*numbers))
        else:
            function.edges.append((numbers[0], numbers[1]))
    return functions


def _recorded(binary: Path) -> Iterator[list[Recorded]]:
    """Each function's blocks that hold code. An empty block stands for the one behind it."""
    text = _output("llvm-readobj-19", "--bb-addr-map", "--elf-output-style=JSON", binary)
    for entry in json.loads(text)[0]["BBAddrMap"]:
        base = entry["Function"]["At"]
        blocks = entry["Function"]["BB Ranges"][0]["BB Entries"]
        analyses = entry["Function"]["PGO analyses"]["PGO BB entries"]
        starts = {block["ID"]: base + block["Offset"] for block in blocks}
        recorded = [Recorded(starts[block["ID"]], starts[block["ID"]] + block["Size"],
                             frozenset(starts[each["ID"]] for each in analysis["Successors"]))
                    for block, analysis in zip(blocks, analyses) if block["Size"]]
        if base and recorded:
            yield recorded


def _compare_edges(recorded: list[Recorded], function: Recovered) -> Counter[str]:
    starts = [block.start for block in recorded]
    own_starts = [block.start for block in function.blocks]
    edges = sorted(function.edges)
    counts: Counter[str] = Counter()

    def landings(addresses: Iterator[int]) -> set[int]:
        return {starts[at] for each in addresses if (at := bisect_left(starts, each)) < len(starts)}

    for block in recorded:
        expected = landings(iter(block.successors))
        own_edges = edges[bisect_left(edges, (block.start,)):bisect_left(edges, (block.end,))]
        jumps = landings(target for _, target in own_edges)
        last = function.blocks[bisect_right(own_starts, block.end - 1) - 1]
        falls = landings(iter([block.end] if last.falls or last.end > block.end else []))
        counts["edges"] += len(expected)
        # Mirage sees the whole program, and so knows of final calls that the compiler did not.
        cut = landings(iter([block.end] if last.final else [])) & expected - jumps - falls
        counts["cut at final calls"] += len(cut)
        counts["missed edges"] += len(expected - jumps - falls - cut)
        counts["false jumps"] += len(jumps - expected)
        counts["false fall-throughs"] += len(falls - expected - jumps)
    return counts


def _false_starts(recorded: list[Recorded], function: Recovered) -> int:
    """The compiler's block may end with two jumps, of which the second starts a machine block."""
    starts = [block.start for block in recorded]
    jumps = sorted(source for source, _ in function.edges)
    count = 0
    for before, block in zip(function.blocks, function.blocks[1:]):
        holder = recorded[bisect_right(starts, block.start) - 1]
        behind_jump = bisect_left(jumps, before.end) > bisect_left(jumps, before.start)
        count += holder.start < block.start < holder.end and not behind_jump
    return count


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
