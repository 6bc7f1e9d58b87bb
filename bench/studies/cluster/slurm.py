"""Pre-empts scripts/slurm.sh under a real one-node Slurm, and checks that nothing is lost.

Slurm and NATS live in a network namespace that has only a loopback device, so that this Slurm needs
no authentication and can meet no other. Its daemons need root."""

import ctypes
import json
import os
import socket
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.core.base import markdown
from bench.core.base.errors import BenchError
from bench.core.base.files import inputs_in, scratch_folder
from bench.core.base.layout import BENCH, Layout
from bench.core.base.process import Shell, fresh_log
from bench.core.building import build
from bench.core.building.toolchains import TOOLCHAINS, mirage_command
from bench.core.running import selection
from bench.studies.cluster import nats

SCRIPT = BENCH.parent / "scripts" / "slurm.sh"
CLONE_NEWNET = 0x40000000

SETTINGS = """
ClusterName=bench
SlurmctldHost={machine}(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName={machine} NodeAddr=127.0.0.1 CPUs=1
PartitionName=spare Nodes=ALL PriorityTier=1 Default=YES
PartitionName=urgent Nodes=ALL PriorityTier=2 PreemptMode=OFF
"""


@contextmanager
def _private_network() -> Iterator[None]:
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as outside:
        if os.geteuid() != 0 or libc.unshare(CLONE_NEWNET) != 0:
            raise BenchError("the study of Slurm needs root, and a network namespace")
        try:
            yield
        finally:
            libc.setns(outside.fileno(), CLONE_NEWNET)


@contextmanager
def _slurm(shell: Shell) -> Iterator[None]:
    shell.run(["ip", "link", "set", "lo", "up"])
    # Slurm resolves names with AI_ADDRCONFIG, which does not count 127.0.0.1 as an address.
    shell.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"])
    machine = socket.gethostname().partition(".")[0]
    Path(shell.env["SLURM_CONF"]).write_text(SETTINGS.format(machine=machine, folder=shell.cwd))
    with shell.start(["slurmctld", "-D"]), shell.start(["slurmd", "-D"]):
        nats.wait_for(lambda: "idle" in shell.output(["sinfo"], (0, 1)), "Slurm", shell)
        try:
            yield
        finally:
            shell.run(["scancel", "--me"])
            nats.wait_for(lambda: not shell.output(["squeue", "-h"]), "the jobs' end", shell)


def _status(out: Path) -> Any:
    path = out / "status.json"
    return json.loads(path.read_text()) if path.exists() else {"runs": 0, "running": False}


def _kept(out: Path) -> set[str]:
    return {path.name for path in (*inputs_in(out / "corpus"), *out.glob("bugs/*"))}


def _interrupt(shell: Shell, job: str, out: Path) -> tuple[Any, set[str]]:
    """Returns the status and the finds that the job had while it was pre-empted."""
    urgent = shell.output(["sbatch", "--parsable", "-p", "urgent", "--wrap", "sleep 600"]).strip()
    nats.wait_for(lambda: "RUNNING" in shell.output(["squeue", "-h", "-j", urgent, "-o", "%T"]),
                  "the pre-emption", shell)
    before = _status(out), _kept(out)
    shell.run(["scancel", urgent])
    # Slurm would hold a requeued job back for two minutes.
    shell.run(["scontrol", "update", f"JobId={job}", "StartTime=now"])
    return before


def preempt(layout: Layout, options: Namespace, core: int) -> None:
    program = selection.chosen_programs(options.programs)[0]
    build.ensure(layout, TOOLCHAINS["mirage"], program.recipe)
    mirage, seeds = mirage_command(layout, "mirage"), program.seed_folder(layout)
    with scratch_folder(layout.scratch) as folder, _private_network():
        env = {**nats.SERVER_PATH, "SLURM_CONF": f"{folder}/slurm.conf", "MIRAGE": str(mirage),
               "XDG_CACHE_HOME": f"{folder}/cache"}
        shell = Shell(folder, fresh_log(layout.log("cluster-slurm")), env, core)
        out = folder / "out" / "task-1"
        with _slurm(shell), nats.server(shell) as server:
            shell = server.clients
            job = shell.output(["sbatch", "--parsable", "--array=1", "-o", shell.log, SCRIPT,
                                server.url, "out", "-i", seeds, "--",
                                *program.argv(layout, "mirage")]).strip() + "_1"
            nats.wait_for(lambda: _status(out).get("seconds", 0) > 10, "the job", shell)
            stopped, kept = _interrupt(shell, job, out)
            shell.run([mirage, "cov", server.url, "--", *program.argv(layout, "mirage")])
            mirrored = _kept(next(folder.glob("cache/mirage/*")))
            nats.wait_for(lambda: _status(out)["seconds"] > stopped["seconds"] + 10, "the resume",
                          shell)
            restarts = shell.output(["squeue", "-h", "-j", job, "-O", "RestartCnt"]).strip()
            resumed = json.loads(shell.output([mirage, "status", "--json", server.url], (0, 1)))
        lost = kept - _kept(out)
    print(markdown.table(["", "runs", "entries", "edges", "bugs"], [
        [name, *(f"{status[key]:,}" for key in ("runs", "corpus", "edges", "bugs"))]
        for name, status in (("pre-empted", stopped), ("resumed", resumed))]))
    print(f"restarts: {restarts}; hosts: {len(resumed['hosts'])}; of {len(kept)} entries and bugs, "
          f"{len(lost)} lost and {len(kept - mirrored)} undelivered at the pre-emption")
    if lost or kept - mirrored or stopped["running"] or len(resumed["hosts"]) != 1:
        raise BenchError(f"the job did not stop and resume in good order: see {shell.log}")
