"""Starts a Dask cluster of Slurm jobs, with a key made for this run alone, and no web page."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from dask_jobqueue.slurm import SLURMCluster
from distributed import Client, Security

from dyadscope.api.workers.cluster import Cluster, quiet_dask, to_tls_settings
from dyadscope.api.workers.pool import THREAD_LIMITS, Pool
from dyadscope.conversation import InputError

_USUAL = {"cpus-per-task": "2", "mem": "4G", "time": "4:00:00"}
_ASK_SECONDS = 30
# Dask serves HTTP even with its dashboard off. That is left with no pages, and on loopback.
_LOOPBACK = "127.0.0.1:0"
# With a memory limit of its own, Dask would spill words to the node's disk.
_WORKER = ["--no-dashboard", "--dashboard-address", _LOOPBACK, "--memory-limit", "0"]
_NO_PAGES: dict[str, Any] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}


def _to_directives(options: Mapping[str, str]) -> list[str]:
    for name, value in options.items():
        if not re.fullmatch(r"[a-z][a-z-]+", name) or not value.isprintable() or '"' in value:
            raise InputError(f'--slurm takes an option of sbatch, as in partition=short, and not "{name}={value}".')
    return [f'--{name}="{value}"' for name, value in options.items()]


def _write_settings(folder: Path) -> dict[str, Any]:
    """Only whoever can read `folder` can join the cluster."""
    security, certificate, key = Security.temporary(), folder / "certificate.pem", folder / "key.pem"
    certificate.write_text(security.tls_ca_file)
    key.write_text(security.tls_worker_key)
    return to_tls_settings(certificate, certificate, key) | _NO_PAGES


def _to_prologue(settings: Mapping[str, Any]) -> list[str]:
    """Dask reads each of its settings from a variable, as a Python literal."""
    lines = [f'export {name}="$SLURM_CPUS_PER_TASK"' for name in THREAD_LIMITS]
    for name, value in settings.items():
        variable = "DASK_" + name.upper().replace(".", "__").replace("-", "_")
        lines.append(f"export {variable}={shlex.quote(repr(value))}")
    return lines


class _Queue:
    """Says when every job has ended, as when their time is up."""

    def __init__(self, name: str, logs: Path) -> None:
        self.name, self.logs, self.asked = name, logs, float("-inf")

    def __call__(self) -> None:
        if time.monotonic() > self.asked + _ASK_SECONDS:
            self.asked = time.monotonic()
            jobs = subprocess.run(["squeue", "--noheader", "--name", self.name], capture_output=True, check=False)
            if not jobs.returncode and not jobs.stdout.strip():
                raise InputError(
                    "the Slurm jobs ended before the work did. If their time was up, run this again to go on, "
                    f"perhaps with --slurm time=24:00:00. Their logs are in {self.logs}."
                )


@contextmanager
def start_jobs(jobs: int, options: Mapping[str, str], folder: Path) -> Iterator[Pool]:
    """One worker in each job. `folder` is for the key and the logs, and every node must see it."""
    if not shutil.which("sbatch"):
        raise InputError("--scheduler slurm needs Slurm's sbatch, which is not here. Run this on the cluster.")
    chosen = {name.lstrip("-").lower().replace("_", "-"): str(value) for name, value in options.items()}
    interface, logs = chosen.pop("interface", None), folder.resolve() / "slurm"
    logs.mkdir(mode=0o700, parents=True, exist_ok=True)
    usual = {name: value for name, value in _USUAL.items() if name != "mem" or "mem-per-cpu" not in chosen}
    with ExitStack() as stack:
        private = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dyadscope-", dir=logs)))
        ours = {"job-name": private.name, "output": str(logs).replace("%", "%%") + "/%j.log", "ntasks": "1"}
        directives, settings = _to_directives(usual | chosen | ours), _write_settings(private)
        stack.enter_context(quiet_dask(settings))
        cluster = stack.enter_context(
            SLURMCluster(
                cores=1,
                memory="1GB",  # Required, and unused: our directives and --memory-limit stand in for both.
                protocol="tls://",
                interface=interface,
                python=shlex.quote(sys.executable),
                scheduler_options={"dashboard": False, "dashboard_address": _LOOPBACK},
                worker_extra_args=_WORKER,
                job_directives_skip=["#SBATCH"],
                job_extra_directives=directives,
                job_script_prologue=_to_prologue(settings),
                silence_logs="critical",
            )
        )
        script = cluster.job_script()
        trial = subprocess.run(["sbatch", "--test-only"], input=script, capture_output=True, text=True, check=False)
        if trial.returncode:
            reason = " ".join(trial.stderr.split())
            raise InputError(f"Slurm refuses the jobs: {reason}. Check `sinfo`, and the options of --slurm.")
        cluster.scale(jobs=jobs)
        yield Cluster(stack.enter_context(Client(cluster, set_as_default=False)), _Queue(private.name, logs))
