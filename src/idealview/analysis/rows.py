"""What the rows of the result tables share."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # `fit` starts sooner without a study's classes
    from idealview.config.condition import Condition

Row = dict[str, Any]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def condition_cells(condition: "Condition") -> Row:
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


def is_same_value(first: Any, second: Any) -> bool:
    """Of a factor. Numbers may differ by rounding error, and a list may stand for a tuple."""
    if isinstance(first, Real) and isinstance(second, Real):
        both_empty = math.isnan(first) and math.isnan(second)
        return both_empty or math.isclose(first, second, rel_tol=1e-9)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(is_same_value, first, second))
    return bool(first == second)
