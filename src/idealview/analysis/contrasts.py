"""Which test sets are set against each other, in a group's analysis and in a plan alike."""

from collections.abc import Mapping
from itertools import combinations

_MOST_SETS_IN_ALL_PAIRS = 4


def set_pairs(names: Mapping[int, str]) -> list[tuple[int, int]]:
    """(base, other) for every pair or, among many sets, for each against one.

    That base is the set named `learned`, or else the first.
    """
    sets = sorted(names, key=lambda index: names[index] != "learned")
    few = len(sets) <= _MOST_SETS_IN_ALL_PAIRS
    return [(base, other) for base, other in combinations(sets, 2) if few or base == sets[0]]
