import getpass
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

import psutil
import pytest

import dyadscope

EXAMPLES = Path(__file__).parents[2] / "examples"
ONE_THREAD = os.environ | {"DYADSCOPE_THREADS": "1", "OMP_NUM_THREADS": "1"}


def wait_until(condition, seconds=90):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.02)
    return found


def find_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def until():
    return wait_until


class Cohort(NamedTuple):
    """`waiting` is a study that has not been run, and `export` is what an undisturbed run makes of it."""

    waiting: Path
    export: tuple

    def copy(self, folder):
        return dyadscope.Study(shutil.copytree(self.waiting, folder))

    @staticmethod
    def to_export(study):
        return "".join(study.stream_csv()), study.export_table("emotion").to_csv(), study.status()


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """Sixty different play transcripts, a speech sample, and one file that can't be coded."""
    folder, random = tmp_path_factory.mktemp("cohort"), Random(0)
    (folder / "in").mkdir()
    lines = re.findall(r"(?:Mom|Child):.*", (EXAMPLES / "play.txt").read_text())
    for number in range(60):
        own = [f"{line} That is number {random.randrange(9999)}." for line in random.sample(lines, 30)]
        (folder / "in" / f"play{number}.txt").write_text("\n".join(own))
    shutil.copy(EXAMPLES / "twins.txt", folder / "in")
    (folder / "in" / "spanish.txt").write_text(
        "Mom: Qué torre tan bonita, ahora ponemos otro bloque rojo encima.\nChild: Quiero jugar contigo mañana.\n" * 20,
        encoding="utf-8",
    )
    dyadscope.Study(folder / "waiting").add(folder / "in")
    study = Cohort(folder / "waiting", ()).copy(folder / "done")
    status = study.run(workers=1)
    assert (status.done, list(status.failed), status.left) == (61, ["spanish"], 0)
    return Cohort(folder / "waiting", Cohort.to_export(study))


@pytest.fixture
def start(tmp_path):
    """Starts a program, which ends with the test, along with its children."""
    started = []

    def start_program(*line, **options):
        options = {"env": ONE_THREAD, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        started.append(psutil.Popen(list(map(str, line)), cwd=tmp_path, **options))
        return started[-1]

    yield start_program
    for process in started:
        with suppress(psutil.Error):
            for each in (*process.children(recursive=True), process):
                each.kill()
        process.wait()


class Dask(NamedTuple):
    address: str
    scheduler: psutil.Popen
    workers: list


@pytest.fixture
def dask(need, start, tmp_path):
    """Starts a real scheduler and workers on loopback, with the commands that a user would give."""
    from importlib.util import find_spec

    need(find_spec("distributed"), "the cluster extra")

    def start_cluster(workers, tls=()):
        address, command = f"{'tls' if tls else 'tcp'}://127.0.0.1:{find_port()}", [sys.executable, "-m", "dask"]
        more = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        more += ["--tls-ca-file", tls[0], "--tls-cert", tls[1], "--tls-key", tls[2]] if tls else []
        scheduler = start(*command, "scheduler", "--host", address, *more)
        line = [*command, "worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path, *more]
        return Dask(address, scheduler, [start(*line) for _ in range(workers)])

    return start_cluster


SLURM = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=short Nodes=ALL Default=YES State=UP
"""


@pytest.fixture
def slurm(need, start, tmp_path_factory, monkeypatch):
    """A one-node Slurm of its own, from Debian's slurmctld, slurmd and munge."""
    need(all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged"))) and not os.geteuid(), "Slurm, as root")
    folder, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().partition(".")[0]
    ports = find_port(), find_port()
    (folder / "slurm.conf").write_text(SLURM.format(host=host, ports=ports, user=getpass.getuser(), folder=folder))
    (folder / "key").write_bytes(os.urandom(64))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    files = [f"--{name}-file={folder / name}" for name in ("key", "pid", "seed")]
    start("munged", "--foreground", "--force", f"--socket={folder}/munge", *files)
    wait_until((folder / "munge").exists)
    for daemon in ("slurmctld", "slurmd"):
        start(daemon, "-D", env=os.environ)
    wait_until(lambda: b"idle\n" in subprocess.run(["sinfo", "-ho", "%T"], capture_output=True).stdout, 30)
    yield
    subprocess.run(["scancel", "--me"])
