"""Runs programs by hand, as their user would, and reads the bugs of a campaign."""
import json
import os
import re
import resource
import signal
import subprocess
import tempfile
from dataclasses import dataclass

from e2e.support.paths import TESTS

TARGETS = TESTS / "targets" / "verdict"
HARNESS = "-fsanitize=fuzzer"
ASAN = "-fsanitize=address"

# What a sanitizer, libFuzzer or the program itself prints about a failure that the exit status
# may not show.
FAILURE_TEXT = re.compile(r"ERROR: \w+Sanitizer|WARNING: MemorySanitizer|runtime error:|ubsan: "
                          r"|ERROR: libFuzzer|fatal signal")


@dataclass
class Run:
    """How a program ended."""

    code: int | None  # negative for a signal, and None if it had to be killed
    errors: str

    @property
    def failed(self):
        """Whether it crashed, hung or tripped a sanitizer. An exit status alone is no failure."""
        return self.code is None or self.code < 0 or bool(FAILURE_TEXT.search(self.errors))

    def __str__(self):
        end = "no end" if self.code is None else f"status {self.code}"
        return f"{'fails' if self.failed else 'passes'} with {end}\n{self.errors[:1500]}".rstrip()


def by_hand(*command, folder, stdin=os.devnull, seconds=60):
    """Runs a command in a folder. After `seconds` it is killed, with its children."""
    with open(stdin, "rb") as source, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdin=source, stdout=subprocess.DEVNULL,
            stderr=errors, start_new_session=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
        try:
            code = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            code = None
        errors.seek(0)
        return Run(code, errors.read().decode(errors="replace"))


def plain_build(folder, name, *flags):
    """Builds a program of tests/targets/verdict/ with clang alone."""
    compiler = "clang-19" if name.endswith(".c") else "clang++-19"
    subprocess.run([compiler, "-O2", "-g", TARGETS / name, *flags, "-o", folder / "plain"],
                   check=True)
    return folder / "plain"


def replay(plain, *inputs):
    """Runs a plain build on files, in one process."""
    return by_hand(plain, *inputs, folder=plain.parent)


def facts(bug):
    return json.loads((bug / "bug.json").read_text())


def states(campaign):
    """Each bug's state, by its ID."""
    return {bug.name: facts(bug)["state"] for bug in campaign.bugs}


def inputs(campaign):
    """Each bug's input, in sorted order."""
    return sorted((bug / "input").read_bytes() for bug in campaign.bugs)


def only_bug(campaign):
    """The folder of the one bug that has failed the campaign."""
    assert (campaign.code, len(campaign.bugs)) == (1, 1), campaign.output
    return campaign.bugs[0]
