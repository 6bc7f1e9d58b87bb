"""The fuzzers that take part in trials: the peers, and Mirage's configurations."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from bench import campaigns
from bench.campaigns import Campaign, Outcome
from bench.layout import Layout
from bench.toolchains import TOOLCHAINS, Toolchain, mirage_command

MIRAGE_FLAGS = {
    "mirage": "",
    "mirage-paper": "--without solver --phantom-share 50",
    "mirage-paper-taint": "--without solver,phantom",
    "mirage-paper-splice": "--without solver,taint --phantom-share 50",
    "mirage-plain": "--without solver,phantom,taint",
    "mirage-no-solver": "--without solver",
    "mirage-no-phantom": "--without phantom",
    "mirage-no-snapshot": "--without snapshot",
}


@dataclass(frozen=True)
class Fuzzer:
    name: str
    toolchain: Toolchain
    run: Callable[[Layout, Campaign], Outcome]


def mirage(name: str, flags: str) -> Fuzzer:
    def run(layout: Layout, campaign: Campaign) -> Outcome:
        return campaigns.run_mirage(mirage_command(layout, "mirage"), shlex.split(flags), campaign)

    return Fuzzer(name, TOOLCHAINS["mirage"], run)


def is_mirage(name: str) -> bool:
    return name.partition("-")[0] == "mirage"


PEERS = (
    Fuzzer("afl", TOOLCHAINS["afl"], lambda _, campaign: campaigns.run_afl(campaign)),
    Fuzzer("libfuzzer", TOOLCHAINS["libfuzzer"],
           lambda _, campaign: campaigns.run_libfuzzer(campaign)),
)

FUZZERS = {fuzzer.name: fuzzer
           for fuzzer in (*(mirage(*item) for item in MIRAGE_FLAGS.items()), *PEERS)}

GROUPS = {
    "peers": [peer.name for peer in PEERS],
    "ablations": [name for name in MIRAGE_FLAGS if name != "mirage"],
}
