"""Progress bars for long work. They show on a terminal only, and clear themselves at the end."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import parent_process
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
Advance = Callable[[float], None]


@contextmanager
def bar(description: str, total: float) -> Iterator[Advance]:
    """Give a function that moves a bar on, from any thread. Work within work gets a line below."""
    is_ours = threading.current_thread() is threading.main_thread() and not parent_process()
    if total <= 1 or not (is_ours and sys.stderr.isatty()):
        yield lambda amount: None
        return
    display = _display()
    display.start()
    task = display.add_task(description, total=total)
    try:
        yield partial(display.advance, task)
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
