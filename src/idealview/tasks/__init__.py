"""The tasks. docs/extending.md shows how to add one."""

from idealview.tasks.base import Task
from idealview.tasks.detect import Detect
from idealview.tasks.discriminate import Discriminate
from idealview.tasks.identify import Identify
from idealview.tasks.old_new import OldNew
from idealview.tasks.same_different import SameDifferent

TASKS: list[type[Task]] = []


def register(*tasks: type[Task]) -> None:
    """Let studies name these. mypy refuses a class that lacks a part."""
    TASKS.extend(tasks)


register(Identify, Discriminate, Detect, OldNew, SameDifferent)
