"""The fuzzers that take part in trials: the peers, and Mirage's configurations."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.core.base.layout import Layout
from bench.core.building.toolchains import TOOLCHAINS, Toolchain, mirage_command
from bench.core.running import campaigns, optional_peers
from bench.core.running.campaigns import Campaign, Outcome

MIRAGE_FLAGS = {
    "mirage": "",
    "mirage-paper": "--without solver --phantom-share 50",
    "mirage-paper-taint": "--without solver,phantom",
    "mirage-paper-splice": "--without solver,taint --phantom-share 50",
    "mirage-plain": "--without solver,phantom,taint",
    "mirage-no-solver": "--without solver",
    "mirage-no-phantom": "--without phantom",
    "mirage-no-restart": "--without restart",
    "mirage-no-snapshot": "--without snapshot",
}


@dataclass(frozen=True)
class Fuzzer:
    name: str
    toolchain: Toolchain
    run: Callable[[Layout, Campaign], Outcome]
    corpus: str = campaigns.CORPUS


def mirage(name: str, flags: str) -> Fuzzer:
    def run(layout: Layout, campaign: Campaign) -> Outcome:
        return campaigns.run_mirage(mirage_command(layout, "mirage"), shlex.split(flags), campaign)

    return Fuzzer(name, TOOLCHAINS["mirage"], run)


def is_mirage(name: str) -> bool:
    return name.partition("-")[0] == "mirage"


def _peers() -> Iterator[Fuzzer]:
    yield Fuzzer("afl", TOOLCHAINS["sid-afl"],
                 lambda _, campaign: campaigns.run_tuned_afl(campaign), campaigns.AFL_CORPUS)
    if optional_peers.HONGGFUZZ:
        honggfuzz = optional_peers.HONGGFUZZ
        yield Fuzzer("honggfuzz", optional_peers.HONGGFUZZ_TOOLCHAIN,
                     lambda _, campaign: campaigns.run_honggfuzz(honggfuzz, campaign))
    yield Fuzzer("libfuzzer", TOOLCHAINS["sid-libfuzzer"],
                 lambda _, campaign: campaigns.run_libfuzzer(campaign))
    if optional_peers.LIBAFL:
        yield Fuzzer("libafl", optional_peers.libafl_toolchain(optional_peers.LIBAFL),
                     lambda _, campaign: campaigns.run_libafl(campaign))


PEERS = tuple(_peers())

FUZZERS = {fuzzer.name: fuzzer
           for fuzzer in (*(mirage(*item) for item in MIRAGE_FLAGS.items()), *PEERS)}

GROUPS = {
    "peers": [peer.name for peer in PEERS],
    "ablations": [name for name in MIRAGE_FLAGS
                  if name not in ("mirage", "mirage-no-solver", "mirage-no-restart")],
}
