"""Running independent jobs here, on the local cores, or on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from idealview import threads
from idealview.errors import InputError
from idealview.progress import track

Job = TypeVar("Job")
Result = TypeVar("Result")

log = logging.getLogger(__name__)

_PROCESS_START_S = 2.0
_CONNECT_TIMEOUT_S = 5


def map_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    description: str,
    code: Sequence[Path] = (),
) -> Iterator[tuple[int, Result]]:
    """Yield each job's index and result as it finishes. The first failure ends the rest.

    A job must carry all that it needs, apart from the Python files in `code`, which are sent on.
    """
    with threads.using(workers):
        count = threads.worker_count()
    results = _on_dask(work, jobs, scheduler, code) if scheduler else _locally(work, jobs, count)
    return track(results, description, len(jobs))


def _locally(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[tuple[int, Result]]:
    """Work in this process, until it is clear that starting others would pay."""
    for index, job in enumerate(jobs):
        wall, busy = time.perf_counter(), time.process_time()
        result = _run(work, index, job, workers)
        wall, busy = time.perf_counter() - wall, time.process_time() - busy
        yield result
        rest = range(index + 1, len(jobs))
        processes = min(workers, max(len(rest), 1))
        saving_s = len(rest) * (wall - busy / processes)
        if index and processes > 1 and saving_s > _PROCESS_START_S:  # the first job also loads code
            from joblib import Parallel, delayed

            pool = Parallel(processes, return_as="generator_unordered", max_nbytes=None)
            yield from pool(delayed(_run)(work, each, jobs[each], 1) for each in rest)
            return


def _on_dask(
    work: Callable[[Job], Result], jobs: Sequence[Job], address: str, code: Sequence[Path]
) -> Iterator[tuple[int, Result]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('a cluster needs Dask. Run: pip install "idealview[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address}. Check the address, or start one with "
            "`dask scheduler`."
        ) from None
    with client:
        if not client.nthreads():
            log.warning(f"Waiting for a worker to join {address}.")
        for path in code:
            client.upload_file(str(path), load=False)
        ours = version("idealview")
        futures = [
            client.submit(_run_remotely, work, *each, ours, pure=False) for each in enumerate(jobs)
        ]
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"a job failed on the cluster at {address} ({type(error).__name__}: {error}). "
                "See the workers' logs."
            ) from error


def _run(work: Callable[[Job], Result], index: int, job: Job, workers: int) -> tuple[int, Result]:
    with threads.using(workers):
        return index, work(job)


def _run_remotely(
    work: Callable[[Job], Result], index: int, job: Job, expected_version: str
) -> tuple[int, Result]:
    if version("idealview") != expected_version:
        raise InputError(
            f"a worker has idealview {version('idealview')}. Install {expected_version} there."
        )
    return _run(work, index, job, workers=1)
