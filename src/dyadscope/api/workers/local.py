"""Worker processes on this computer. loky's, unlike Python's own, don't run the user's script again as they start."""

import os
import signal
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from joblib.externals.loky import ProcessPoolExecutor

from dyadscope.api.workers.pool import THREAD_LIMITS, LostError, Pool, Work

_TRIES_ALONE = 2


def _follow(coordinator: int) -> None:
    """A worker leaves Ctrl-C to its coordinator, and ends with it, even if that is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(coordinator).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Processes(Pool):
    def __init__(self, workers: int, threads: int) -> None:
        self.workers, self.threads = workers, threads
        self.executor = self._start()

    def _start(self) -> Any:
        limits = dict.fromkeys(THREAD_LIMITS, str(self.threads))
        return ProcessPoolExecutor(self.workers, initializer=_follow, initargs=(os.getpid(),), env=limits)

    def count(self) -> int:
        return self.workers

    def submit(self, work: Work, item: Any) -> Future[Any]:
        try:
            return self.executor.submit(work, item)  # type: ignore[no-any-return]
        except BrokenExecutor:
            self.executor = self._start()
            return self.submit(work, item)

    def finish(self, future: Future[Any], work: Work, item: Any) -> Any:
        """One death loses every item under way. Each is tried again, and then alone, which shows whose fault it was."""
        with suppress(BrokenExecutor):
            return future.result()
        with suppress(BrokenExecutor):
            return self.submit(work, item).result()
        for _ in range(_TRIES_ALONE):
            with suppress(BrokenExecutor), start_processes(1, self.threads) as alone:
                return alone.submit(work, item).result()
        return LostError()


@contextmanager
def start_processes(workers: int, threads: int) -> Iterator[Pool]:
    # loky replaces a worker whose memory has grown, as it does when a model is first loaded.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    pool = _Processes(workers, threads)
    try:
        yield pool
    finally:
        pool.executor.shutdown(kill_workers=True)
        del pool.executor  # Its locks go with it, even if the command then ends at once.
