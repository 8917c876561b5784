"""What the rows of the result tables share."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from idealview.scales import Condition

Row = dict[str, Any]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def condition_cells(condition: Condition) -> Row:
    noise_sd = condition.noise_sd
    return {"views": condition.views, "noise_sd": math.nan if noise_sd is None else noise_sd}


def condition_key(row: Row) -> tuple[str, float | None]:
    """The test set and noise of a row with `condition_cells`, as its condition has them."""
    return row["views"], None if math.isnan(row["noise_sd"]) else row["noise_sd"]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items under each key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
