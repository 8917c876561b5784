"""Progress bars for long work. They show on a terminal only, and clear themselves at the end.

Work of hours also says so near its start, on a terminal or not.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache
from multiprocessing import parent_process
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Advance = Callable[[float], None]

log = logging.getLogger(__name__)

_TIMED_S = 10.0  # of work, before its length is forecast
_LONG_S = 3600.0


class _Forecast:
    """Says once that hours are left. The first step is not timed, since it also loads code."""

    def __init__(self, description: str, total: float) -> None:
        self._description, self._left, self._lock = description, total, threading.Lock()
        self._start: tuple[float, float] | None = None
        self._is_told = False

    def advance(self, amount: float) -> None:
        with self._lock:
            self._left, now_s = self._left - amount, time.monotonic()
            start_s, left_at_start = self._start = self._start or (now_s, self._left)
            done = left_at_start - self._left
            if self._is_told or not done or now_s - start_s < _TIMED_S:
                return
            if (left_s := (now_s - start_s) * self._left / done) >= _LONG_S:
                self._is_told = True
                hours = left_s / 3600
                log.warning(f"{self._description}: at this rate, {hours:.1f} hours are left.")


@contextmanager
def bar(description: str, total: float) -> Iterator[Advance]:
    """Give a function that moves a bar on, from any thread. Work within work gets a line below."""
    is_ours = threading.current_thread() is threading.main_thread() and not parent_process()
    forecast = _Forecast(description, total)
    if total <= 1 or not (is_ours and sys.stderr.isatty()):
        yield forecast.advance if is_ours else lambda amount: None
        return
    display = _display()
    display.start()
    task = display.add_task(description, total=total)

    def advance(amount: float) -> None:
        display.advance(task, amount)
        forecast.advance(amount)

    try:
        yield advance
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items under a bar. `total` counts them where they have no length."""
    with bar(description, len(items) if isinstance(items, Sized) else total or 0) as advance:
        for item in items:
            yield item
            advance(1)


@cache
def _display() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
