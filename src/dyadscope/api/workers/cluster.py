"""Workers on a Dask cluster. Words leave this computer only over TLS, on which both sides prove who they are."""

import logging
import pickle
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import cloudpickle
import dask.config
from distributed import Client, KilledWorker

from dyadscope.api.workers.pool import LostError, Pool, Work
from dyadscope.conversation import InputError

logger = logging.getLogger("dyadscope")

VERSION = version("dyadscope")
_CONNECT_SECONDS = 10
_COUNT_SECONDS = 2
_PATIENT_SECONDS = 10
_NEEDS_TLS = "Without TLS, anyone on the network could read the transcripts. Use a tls:// address, with --tls."
_GONE = "the scheduler no longer answers. Start it, and run this again."
_UNLIKE = f"the scheduler and each worker need dyadscope {VERSION}, and this computer's version of Python."


def is_this_computer(host: str) -> bool:
    """A socket can be bound only to an address of this computer. It sends nothing."""
    try:
        for family, kind, _, _, address in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[:1]:
            with socket.socket(family, kind) as probe:
                probe.bind(address)
    except (OSError, UnicodeError):
        return False
    return True


def to_tls_settings(authority: Path, certificate: Path, key: Path) -> dict[str, Any]:
    """Dask's settings for connections that must be encrypted and authenticated."""
    settings = {"distributed.comm.require-encryption": True, "distributed.comm.tls.ca-file": str(authority)}
    for role in ("client", "scheduler", "worker"):
        settings |= {
            f"distributed.comm.tls.{role}.cert": str(certificate),
            f"distributed.comm.tls.{role}.key": str(key),
        }
    return settings


def _call(wanted: str, job: bytes) -> bytes:
    """Dask logs the arguments of a task that raises, and stores them with the error. So this returns its error."""
    try:
        if wanted != VERSION:
            return pickle.dumps(InputError(f"a worker has dyadscope {VERSION}, and not {wanted}. Update it."))
        work, item = pickle.loads(job)
        return bytes(cloudpickle.dumps(work(item)))
    except Exception as error:
        return bytes(cloudpickle.dumps(error))


class Cluster(Pool):
    """`check_idle` is called while there is no worker, and raises if none will come."""

    def __init__(self, client: Any, check_idle: Callable[[], None] = lambda: None) -> None:
        self.client, self.check_idle = client, check_idle
        self.executor = client.get_executor(pure=False)
        self._threads, self._counted, self._idle_since, self._said = 0, float("-inf"), time.monotonic(), False

    def count(self) -> int:
        if time.monotonic() < self._counted + _COUNT_SECONDS:
            return self._threads
        try:
            workers = self.client.nthreads()
        except Exception as error:  # Dask has several errors for a lost scheduler, with no common base.
            raise InputError(_GONE) from error
        for address in map(urlsplit, workers):
            if address.scheme != "tls" and not is_this_computer(address.hostname or ""):
                raise InputError(f"a worker is on another computer, {address.hostname}. {_NEEDS_TLS}")
        self._threads, self._counted = sum(workers.values()), time.monotonic()
        if workers:
            self._idle_since, self._said = self._counted, False
        elif self._counted > self._idle_since + _PATIENT_SECONDS:
            self.check_idle()
            if not self._said:
                logger.warning("No worker is running yet. Waiting for one; Ctrl-C stops that.")
            self._said = True
        return self._threads

    def submit(self, work: Work, item: Any) -> Future[Any]:
        """The job goes as bytes, which Dask need not search for keys, and its scheduler need not open."""
        job = cloudpickle.dumps((work, item))
        try:
            return self.executor.submit(_call, VERSION, job)  # type: ignore[no-any-return]
        except Exception as error:
            raise InputError(_GONE) from error

    def finish(self, future: Future[Any], work: Work, item: Any) -> Any:
        try:
            result = pickle.loads(future.result())
        except KilledWorker:  # Dask has tried it on several workers by now.
            return LostError()
        except (CancelledError, OSError) as error:
            raise InputError(_GONE) from error
        except Exception as error:
            raise InputError(_UNLIKE) from error
        if isinstance(result, Exception):
            raise result
        return result


@contextmanager
def quiet_dask(settings: dict[str, Any]) -> Iterator[None]:
    """Dask logs a traceback for each thing that is reported here in a sentence."""
    with ExitStack() as stack:
        for own in map(logging.getLogger, ("distributed", "distributed.client", "tornado", "asyncio")):
            stack.callback(own.setLevel, own.level)
            own.setLevel(logging.CRITICAL)
        timeout = {"distributed.comm.timeouts.connect": f"{_CONNECT_SECONDS}s"}
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "10GB", **timeout, **settings}):
            yield


@contextmanager
def connect(address: str, tls: Sequence[Path]) -> Iterator[Pool]:
    """With no `tls` files, Dask's own settings may name them."""
    place = None
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"{'tls' if tls else 'tcp'}://{address}")
        place = parts if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port else None
    if place is None:
        raise InputError(f'--scheduler is "{address}". Give an address such as tls://head:8786, or "slurm".')
    if place.scheme == "tcp" and not is_this_computer(place.hostname or ""):
        raise InputError(f"the scheduler {address} is on another computer. {_NEEDS_TLS}")
    if (place.scheme == "tls") != bool(tls) and (tls or not dask.config.get("distributed.comm.tls.ca-file")):
        raise InputError("a tls:// address and --tls CA CERT KEY go together. Give both.")
    for path in (path for path in tls if not path.is_file()):
        raise InputError("there is no such file for --tls.", file=path)
    with ExitStack() as stack:
        stack.enter_context(quiet_dask(to_tls_settings(*tls) if tls else {}))
        try:
            client = stack.enter_context(Client(place.geturl(), set_as_default=False, direct_to_workers=False))
        except OSError as error:
            check = "that it is running" + ", and the three files of --tls" * (place.scheme == "tls")
            raise InputError(f"the scheduler {address} can't be reached. Check {check}.") from error
        yield Cluster(client)
