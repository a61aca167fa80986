"""Runs a study's jobs where the user chose, or else where they will be done soonest."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from dyadscope.api.study.running import Lot, Outcome, Settings, to_jobs, work
from dyadscope.api.workers.place import Place
from dyadscope.api.workers.pool import LostError, Pool, Work, to_lots
from dyadscope.models.library import Library
from dyadscope.models.runtime import CORES, THREADS
from dyadscope.speech.progress import Progress
from dyadscope.store.database import Database
from dyadscope.store.files import CACHE, make_private

_FEW = 40
_LARGEST_LOT, _LEAST_LOTS = 20, 20  # A transaction for each transcript would take time from the workers.
_RECORDING_CORES, _RECORDING_BYTES = 4, 2_500_000_000


def _count_listeners() -> int:
    """How many recordings this computer can work on at once."""
    import psutil

    return min(CORES // _RECORDING_CORES, psutil.virtual_memory().available // _RECORDING_BYTES)


@dataclass
class Crew:
    """The workers of one run. None is started until there is work for it, and all end with `stack`."""

    database: Database
    place: Place
    stack: ExitStack
    progress: Progress
    _pool: Pool | None = field(default=None, init=False)

    def _find_pool(self, tasks: int) -> Pool:
        if self._pool is None:
            folder = make_private(self.database.folder, CACHE) if self.place.is_slurm else None
            self._pool = self.stack.enter_context(self.place.start(folder, tasks))
        return self._pool

    def map(self, task: Work, items: Sequence[Any]) -> Iterator[Any]:
        return self._find_pool(len(items)).map(task, items)

    def _run(self, ids: list[int], settings: Settings, count: Callable[[], int], size: int) -> Iterator[Lot]:
        """`count` gives the number of processes, if the user left that open. Lots of `size` are read and saved."""
        jobs = (job for lot in to_lots(ids, size) for job in to_jobs(self.database, lot, settings))
        with ExitStack() as stack:
            if self._pool:
                pool = self._pool
            elif len(ids) > _FEW and (workers := count()) > 1:
                pool = stack.enter_context(Place(workers).start(None))
            else:
                yield from ([(job, work(job, self.progress))] for job in jobs)
                return
            done = (
                (job, Outcome(None, {}, str(outcome)) if isinstance(outcome, LostError) else outcome)
                for job, outcome in pool.as_done(work, jobs)
            )
            yield from to_lots(done, size)

    def run(self, ids: list[int], settings: Settings) -> Generator[Lot, None, None]:
        """Transcripts come first, since they take a moment and a recording takes minutes."""
        rows = self.database.query("SELECT id, digest, details, heard, run_key, revision FROM conversations")
        unheard = {row["id"] for row in rows if settings.must_hear(row)}
        if self.place.is_chosen:
            self._find_pool(len(ids))
        transcripts = [id for id in ids if id not in unheard]
        size = min(len(transcripts) // _LEAST_LOTS, _LARGEST_LOT) or 1
        yield from self._run(transcripts, settings, lambda: THREADS, size)
        recordings = [id for id in ids if id in unheard]
        if recordings and (self._pool or len(recordings) > _FEW):
            # Once, and here, since a cluster's nodes often have no network.
            Library(settings.models).get_speech(settings.speech_model)
        yield from self._run(recordings, settings, _count_listeners, 1)
