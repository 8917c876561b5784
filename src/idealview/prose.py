"""Putting values into a sentence."""

from collections.abc import Iterable


def listing(items: Iterable[object]) -> str:
    """As "a, b and c"."""
    *others, last = [*map(str, items)] or [""]
    return f"{', '.join(others)} and {last}" if others else last
