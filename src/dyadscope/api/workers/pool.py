"""Hands items to workers a few at a time, so that memory does not grow with their number."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Any, TypeVar

from dyadscope.conversation import InputError

Item = TypeVar("Item")
Work = Callable[[Any], Any]

THREAD_LIMITS = ("DYADSCOPE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_AHEAD = 2
_LOOK_SECONDS = 2


def to_lots(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    waiting = iter(items)
    while lot := list(islice(waiting, size)):
        yield lot


class LostError(InputError):
    def __init__(self) -> None:
        super().__init__("each process that worked on it died. It may need more memory than they have.")


class Pool(ABC):
    @abstractmethod
    def count(self) -> int:
        """How many can work at once now. Raises `InputError` if none ever will."""

    @abstractmethod
    def submit(self, work: Work, item: Any) -> Future[Any]: ...

    @abstractmethod
    def finish(self, future: Future[Any], work: Work, item: Any) -> Any:
        """The result of a future that is done, or a `LostError` if the item kills whatever works on it."""

    def as_done(self, work: Work, items: Iterable[Item]) -> Iterator[tuple[Item, Any]]:
        waiting, running = iter(items), dict[Future[Any], Item]()
        while True:
            room = max(_AHEAD * max(self.count(), 1) - len(running), 0)
            running |= {self.submit(work, item): item for item in islice(waiting, room)}
            if not running:
                return
            for future in wait(running, _LOOK_SECONDS, FIRST_COMPLETED).done:
                item = running.pop(future)
                yield item, self.finish(future, work, item)

    def map(self, work: Work, items: Sequence[Any]) -> Iterator[Any]:
        """The results, in the order of the items."""
        early, wanted = {}, 0
        for (place, _, _), result in self.as_done(_apply, ((i, work, item) for i, item in enumerate(items))):
            if isinstance(result, LostError):
                raise result
            early[place] = result
            while wanted in early:
                yield early.pop(wanted)
                wanted += 1


def _apply(job: tuple[int, Work, Any]) -> Any:
    return job[1](job[2])
