"""Running independent jobs here, on the local cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from idealview import threads
from idealview.progress import track
from idealview.simulation.jobs.on_dask import run_on_dask
from idealview.simulation.jobs.parcels import Source

Job = TypeVar("Job")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 5


def map_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    description: str,
    in_processes: bool = False,
    code: Mapping[str, Source] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield each job's index and result as it finishes. The first failure ends the rest.

    A job must carry all that it needs, apart from users' observers in `code`, which are sent on.
    Local jobs run one by one, each on all the cores, unless they are many enough to repay the
    seconds that it takes to start running them `in_processes`.
    """
    with threads.using(workers):
        count = threads.worker_count()
    if scheduler:
        results = run_on_dask(work, jobs, scheduler, code or {}, _CONNECT_TIMEOUT_S)
    elif in_processes and count > 1:
        results = _in_processes(work, jobs, min(count, len(jobs)))
    else:
        results = (_run(work, index, job, count) for index, job in enumerate(jobs))
    return track(results, description, len(jobs))


def _in_processes(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[tuple[int, Result]]:
    from joblib import Parallel, delayed

    pool = Parallel(workers, return_as="generator_unordered", max_nbytes=None)
    return pool(delayed(_run)(work, index, job, 1) for index, job in enumerate(jobs))


def _run(work: Callable[[Job], Result], index: int, job: Job, workers: int) -> tuple[int, Result]:
    with threads.using(workers):
        return index, work(job)
