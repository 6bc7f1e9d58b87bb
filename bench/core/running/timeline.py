"""Notes which inputs a running fuzzer has saved by each of some moments.

The times of the files do not tell: AFL++ and libFuzzer replace an entry when they shorten it.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Parts of a trial's length. Coverage grows with the logarithm of time.
MOMENTS = (1 / 60, 1 / 20, 1 / 8, 1 / 4, 1 / 2, 3 / 4)
# The seconds that a long trial notes too, to show how soon a fuzzer gets somewhere.
LONG_TRIAL_SECONDS = 1800
EARLY_SECONDS = (5, 10, 20, 30, 60, 90, 120, 180, 300)


def moments(seconds: int) -> list[float]:
    early = EARLY_SECONDS if seconds >= LONG_TRIAL_SECONDS else ()
    return sorted({*early, *(round(part * seconds, 6) for part in MOMENTS)})


class Timeline:
    """Links the corpus's new files into a folder for each moment, under `folder`."""

    def __init__(self, corpus: Path, folder: Path) -> None:
        self.corpus = corpus
        self.folder = folder
        self.seen: set[str] = set()
        # Each moment's second, and the inputs that appeared since the one before.
        self.steps: list[tuple[float, list[Path]]] = []

    def note(self, second: float) -> None:
        step = self.folder / str(len(self.steps))
        step.mkdir(parents=True)
        links = []
        for entry in os.scandir(self.corpus) if self.corpus.is_dir() else ():
            if entry.name in self.seen or entry.name.startswith(".") or not entry.is_file():
                continue
            link = step / str(len(self.seen))
            try:
                link.hardlink_to(entry.path)
            except FileNotFoundError:
                continue
            self.seen.add(entry.name)
            links.append(link)
        self.steps.append((second, links))


@contextmanager
def recorded(corpus: Path, folder: Path, seconds: int) -> Iterator[Timeline]:
    """Takes notes while the block runs, and a last one after it."""
    timeline = Timeline(corpus, folder)
    ended = threading.Event()
    start = time.monotonic()

    def watch() -> None:
        for second in moments(seconds):
            if ended.wait(max(0, start + second - time.monotonic())):
                return
            timeline.note(second)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield timeline
    finally:
        ended.set()
        watcher.join()
    timeline.note(seconds)
