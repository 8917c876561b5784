"""Running jobs on a Dask cluster, whose workers and scheduler may be lost at any time."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from idealview import threads
from idealview.errors import InputError, install_hint
from idealview.observers.sources import using_files
from idealview.simulation.jobs.parcels import Source, packed

log = logging.getLogger(__name__)

_POLL_S = 2.0
_REPLY_TIMEOUT_S = 120.0  # a busy scheduler is slow, but a silent one is gone
_WORKERLESS_S = 600.0  # time for a lost worker to restart, or a queued one to begin


class ClusterLostError(InputError):
    """The jobs are sound, and can be run again once there is a cluster."""


def run_on_dask(
    work: Callable[[Any], Any],
    jobs: Sequence[Any],
    address: str,
    sources: Mapping[str, Source],
    connect_timeout_s: float,
) -> Iterator[tuple[int, Any]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(f"a cluster needs Dask. {install_hint('cluster')}") from None
    try:
        client = Client(address, timeout=connect_timeout_s, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address}. Check the address, or start one with "
            "`dask scheduler`."
        ) from None
    finished, outcomes = SimpleQueue[Any](), SimpleQueue[bytes | BaseException]()
    threading.Thread(target=_fetch, args=(finished, outcomes), daemon=True).start()
    (dask_log := logging.getLogger("distributed.client")).addFilter(_is_news)
    try:
        watch, futures = _Watch(client, address), []
        watch.check()
        for index, job in enumerate(jobs):
            parcel = packed((work, index, job, sources))
            futures.append(client.submit(_run_remotely, parcel, version("idealview"), pure=False))
            futures[-1].add_done_callback(finished.put)
        for _ in futures:
            yield pickle.loads(_next_result(outcomes, watch))
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, CancelledError) or client.status != "running":
            raise _scheduler_lost(address) from error
        raise InputError(
            f"a job failed on the cluster at {address} ({type(error).__name__}: {error}). "
            "See the workers' logs."
        ) from error
    finally:
        finished.put(None)
        with suppress(OSError):  # a lost scheduler hears no goodbye
            client.close()
        dask_log.removeFilter(_is_news)


class _Watch:
    """Dask itself waits for ever, and without a word, on a cluster that has no workers."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._had_workers, self._idle_since_s = False, 0.0

    def check(self) -> None:
        try:
            workers = self._client.nthreads(callback_timeout=_REPLY_TIMEOUT_S)
        except OSError as error:
            raise _scheduler_lost(self._address) from error
        if workers:
            self.saw_a_worker()
        elif not self._idle_since_s:
            self._idle_since_s = time.monotonic()
            if self._had_workers:
                log.warning(
                    f"The last worker has left {self._address}. The work goes on if one joins "
                    f"within {_WORKERLESS_S / 60:g} minutes."
                )
            else:
                log.warning(f"Waiting for a worker to join {self._address}.")
        elif self._had_workers and time.monotonic() - self._idle_since_s > _WORKERLESS_S:
            raise ClusterLostError(f"no worker is left at {self._address}. Start workers there.")

    def saw_a_worker(self) -> None:
        self._had_workers, self._idle_since_s = True, 0.0


def _fetch(finished: SimpleQueue[Any], outcomes: SimpleQueue[bytes | BaseException]) -> None:
    """In a thread, since this waits for a job to run again if its result is lost with a worker."""
    for future in iter(finished.get, None):
        try:
            outcomes.put(future.result())
        except BaseException as error:
            outcomes.put(error)
            return


def _next_result(outcomes: SimpleQueue[bytes | BaseException], watch: _Watch) -> bytes:
    while True:
        try:
            outcome = outcomes.get(timeout=_POLL_S)
        except Empty:
            watch.check()
            continue
        if isinstance(outcome, BaseException):
            raise outcome
        watch.saw_a_worker()
        return outcome


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs tracebacks of its own as it loses a connection, which our message covers."""
    return record.levelno < logging.ERROR


def _scheduler_lost(address: str) -> ClusterLostError:
    return ClusterLostError(f"the Dask scheduler at {address} was lost. Start it again.")


def _run_remotely(parcel: bytes, expected_version: str) -> bytes:
    from distributed import get_worker

    if version("idealview") != expected_version:
        raise InputError(
            f"a worker has idealview {version('idealview')}. Install {expected_version} there."
        )
    work, index, job, sources = pickle.loads(parcel)
    scratch = Path(get_worker().local_directory)
    files = {name: source.placed(scratch) for name, source in sources.items()}
    with using_files(files), threads.using(1):
        return packed((index, work(job)))
