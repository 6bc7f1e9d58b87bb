"""What resuming costs as the corpus grows."""

import json
import random
import shutil
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence

from bench.core.base import markdown
from bench.core.base.files import inputs_in
from bench.core.base.layout import Layout
from bench.core.building import build
from bench.core.building.programs import PROGRAMS
from bench.core.building.toolchains import mirage_command
from bench.core.running import campaigns, trial
from bench.core.running.campaigns import Campaign
from bench.core.running.fuzzers import FUZZERS
from bench.core.running.trial import Trial

FACTORS = (0.1, 1, 10)
# Far more than any of these takes.
TIME_LIMIT = 3600


def run(layout: Layout, options: Namespace) -> int:
    subject = Trial(PROGRAMS[options.program], FUZZERS["mirage"], TIME_LIMIT)
    build.ensure(layout, subject.fuzzer.toolchain, subject.program.recipe)
    entries = [path.read_bytes() for path in inputs_in(options.corpus)]
    with trial.prepared(layout, subject, 0) as campaign:
        rows = [_resume(layout, campaign, list(scaled(entries, factor))) for factor in FACTORS]
    print(markdown.table(["entries", "MB", "edges", "CPU s", "peak RSS MB"], rows), end="")
    return 0


def scaled(entries: Sequence[bytes], factor: float) -> Iterator[bytes]:
    """A sample of the entries, or all of them and then copies with one byte changed."""
    rng = random.Random(1)
    count = round(len(entries) * factor)
    yield from rng.sample(entries, min(count, len(entries)))
    for index in range(len(entries), count):
        copy = bytearray(entries[index % len(entries)] or b"\0")
        copy[rng.randrange(len(copy))] = rng.randrange(256)
        yield bytes(copy)


def fill_corpus(campaign: Campaign, entries: Iterable[bytes]) -> None:
    """Leaves nothing else in the output folder."""
    shutil.rmtree(campaign.out, ignore_errors=True)
    corpus = campaign.out / campaigns.CORPUS
    corpus.mkdir(parents=True)
    for number, entry in enumerate(entries):
        (corpus / str(number)).write_bytes(entry)


def _resume(layout: Layout, campaign: Campaign, entries: Sequence[bytes]) -> list[str]:
    fill_corpus(campaign, entries)
    argv = campaigns.mirage_argv(mirage_command(layout, "mirage"), ["--runs", "0"], campaign)
    # A child of Python would start with Python's own peak.
    report = campaign.out.with_name("usage")
    campaign.shell.run(["/usr/bin/time", "-o", report, "-f", "%U %S %M", *argv],
                       ok=campaigns.MIRAGE_FINISHED)
    user, system, kilobytes = map(float, report.read_text().splitlines()[-1].split())
    status = json.loads((campaign.out / "status.json").read_text())
    return [f"{status['corpus']:,}", f"{sum(map(len, entries)) / 2**20:.1f}",
            f"{status['edges']:,}", f"{user + system:.2f}", f"{kilobytes / 1024:.0f}"]
