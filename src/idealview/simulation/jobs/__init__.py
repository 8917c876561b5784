"""Running independent jobs here, on the local cores, or on a Dask cluster."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from idealview import threads
from idealview.progress import track
from idealview.simulation.jobs.on_dask import run_on_dask
from idealview.simulation.jobs.parcels import Source

Job = TypeVar("Job")
Result = TypeVar("Result")

_PROCESS_START_S = 2.0
_CONNECT_TIMEOUT_S = 5


def map_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    description: str,
    code: Mapping[str, Source] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield each job's index and result as it finishes. The first failure ends the rest.

    A job must carry all that it needs, apart from users' observers in `code`, which are sent on.
    """
    with threads.using(workers):
        count = threads.worker_count()
    if scheduler:
        results = run_on_dask(work, jobs, scheduler, code or {}, _CONNECT_TIMEOUT_S)
    else:
        results = _locally(work, jobs, count)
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


def _run(work: Callable[[Job], Result], index: int, job: Job, workers: int) -> tuple[int, Result]:
    with threads.using(workers):
        return index, work(job)
