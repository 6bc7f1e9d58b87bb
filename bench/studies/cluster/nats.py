"""A nats-server on loopback for the length of a measurement, and what its processes cost."""

import json
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bench.core.base.errors import BenchError
from bench.core.base.process import Shell

PATIENCE_SECONDS = 180
# Debian keeps servers where an ordinary user's PATH does not look.
SERVER_PATH = {"PATH": f"{os.environ.get('PATH', '')}:/usr/sbin"}


def wait_for(condition: Callable[[], object], what: str, shell: Shell) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what}: see {shell.log}")
        time.sleep(0.2)


def cpu_seconds(pid: int, thread_name: str | None = None) -> float:
    """Of a process's living threads, or of those with one name."""
    nanos = 0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            if thread_name in (None, (thread / "comm").read_text().strip()):
                nanos += int((thread / "schedstat").read_text().split()[0])
    return nanos / 1e9


@dataclass(frozen=True)
class Server:
    pid: int
    url: str
    clients: Shell  # has the credentials in its environment

    def peak_megabytes(self) -> float:
        fields = Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2]
        return int(fields.split()[0]) / 1024


@contextmanager
def server(shell: Shell) -> Iterator[Server]:
    """Keeps its data in the shell's folder. Other users can reach loopback too, and read `ps`."""
    password = secrets.token_hex(24)
    settings = shell.cwd / "nats.conf"
    settings.touch(0o600, exist_ok=False)
    settings.write_text(f'authorization {{user: bench, password: "{password}"}}\n')
    clients = replace(shell, env={**shell.env, "NATS_USER": "bench", "NATS_PASSWORD": password})
    with shell.start(["nats-server", "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", "jetstream",
                      "-c", settings, "--ports_file_dir", shell.cwd]) as process:
        ports = shell.cwd / f"nats-server_{process.pid}.ports"
        wait_for(lambda: ports.exists() and ports.read_text(), "nats-server", shell)
        yield Server(process.pid, json.loads(ports.read_text())["nats"][0] + "/bench", clients)
