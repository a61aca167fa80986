"""The user's choice of where work runs."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from dyadscope.api.batch import AnyPath
from dyadscope.api.workers.pool import Pool
from dyadscope.conversation import InputError
from dyadscope.models.extras import require
from dyadscope.models.runtime import CORES

_MOST_WORKERS = 2000
_SLURM_JOBS = 8


@dataclass(frozen=True)
class Place:
    """Each is the option of that name; see docs/cohorts.md."""

    workers: int | None = None
    scheduler: str | None = None
    tls: Sequence[AnyPath] = ()
    slurm: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= _MOST_WORKERS:
            raise InputError(f"--workers is {self.workers}. Give a whole number from 1 to {_MOST_WORKERS}.")
        if self.slurm and not self.is_slurm:
            raise InputError("--slurm sets the options of the jobs. Add --scheduler slurm.")
        if self.tls and (len(self.tls) != 3 or not self.scheduler or self.is_slurm):
            raise InputError("--tls is three files, CA CERT KEY, for a --scheduler with a tls:// address.")

    @property
    def is_slurm(self) -> bool:
        return (self.scheduler or "").lower() == "slurm"

    @property
    def is_chosen(self) -> bool:
        return bool(self.workers or self.scheduler)

    def start(self, folder: Path | None, tasks: int = _MOST_WORKERS) -> AbstractContextManager[Pool]:
        """No more workers are started than there are `tasks`. Slurm needs a private `folder` that its nodes see."""
        if not self.scheduler:
            from dyadscope.api.workers.local import start_processes

            workers = min(self.workers or CORES, tasks)
            return start_processes(workers, max(CORES // max(workers, 2), 1))
        require("cluster", "--scheduler")
        if not self.is_slurm:
            from dyadscope.api.workers.cluster import connect

            return connect(self.scheduler.strip(), [Path(path).expanduser() for path in self.tls])
        from dyadscope.api.workers.slurm import start_jobs

        if folder is None:
            raise InputError("--scheduler slurm keeps its key in a folder that every node sees. Add --out or --cache.")
        return start_jobs(min(self.workers or _SLURM_JOBS, tasks), self.slurm or {}, folder)
