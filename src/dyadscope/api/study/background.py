"""Runs the app's long work, one piece at a time, while the app stays usable."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from dyadscope.api.study.study import Study
from dyadscope.conversation import InputError
from dyadscope.speech.progress import Progress

logger = logging.getLogger("dyadscope")


class Background:
    def __init__(self, study: Study, models: str | None) -> None:
        self.study = study
        self.models = models
        self._queue: SimpleQueue[Callable[[Progress], object]] = SimpleQueue()
        self._working = threading.Lock()
        self._stopping = False
        self._step = ""
        self._share = 0.0
        self._done = 0
        self._problem = ""
        threading.Thread(target=self._serve, daemon=True).start()

    def _tell(self, step: str, done: float, total: float) -> None:
        if self._stopping:
            raise _Stopped
        self._step = step
        self._share = done / total
        self._done += step == "Conversations"

    def _serve(self) -> None:
        while True:
            work = self._queue.get()
            with self._working:
                try:
                    work(self._tell)
                except _Stopped:
                    self._queue.put(work)
                except InputError as error:
                    self._problem = error.problem
                except Exception as error:
                    self._problem = f"something went wrong ({type(error).__name__})."
                    logger.error("Background work failed with %s.", type(error).__name__)
                self._step = ""
                self._done = self._done + 1

    def start(self, work: Callable[[Progress], object]) -> None:
        self._problem = ""
        self._queue.put(work)

    def run(self, *, retry: bool = False) -> None:
        self.start(lambda progress: self.study.run(retry=retry, models=self.models, progress=progress))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the work at its next step, so that it writes nothing meanwhile. It then starts again."""
        self._stopping = True
        with self._working:
            self._stopping = False
            yield

    def to_status(self) -> dict[str, Any]:
        """`done` rises whenever something may have changed."""
        busy = self._working.locked() or not self._queue.empty()
        return {"busy": busy, "step": self._step, "share": self._share, "done": self._done, "problem": self._problem}


class _Stopped(BaseException):
    """Not an `Exception`, so that no job records it as its own failure."""
