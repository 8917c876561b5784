"""The order in which a participant meets the blocks of a sweep."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from idealview.config.blocking import blocks_of
from idealview.config.study import Study
from idealview.experiments.record.header import Mode
from idealview.experiments.record.names import sessions_in
from idealview.streams import stream

Order = list[list[int]]  # the cells of each block, block by block


def block_order(
    study: Study, participant: str, session: str, mode: Mode, out: Path | None
) -> Order:
    """A balanced order is the one that the data folder has least often.

    Among equals, the number in the participant's ID decides, so that p01 to p08 are also balanced
    where they are run on several computers.
    """
    blocks = blocks_of(study.cells)
    if study.design.order == "random":
        places = stream(study.seed, "cells", participant, session).permutation(len(blocks))
        return [blocks[place] for place in places]
    orders = [[blocks[place] for place in row] for row in williams_square(len(blocks))]
    first = (_number(participant, study.seed) + _number(session, study.seed)) % len(orders)
    used = Counter(map(repr, _orders_in(out, study, session, mode) if out else ()))
    return min(orders[first:] + orders[:first], key=lambda order: used[repr(order)])


def williams_square(size: int) -> list[list[int]]:
    """Orders in which each block has each place, and follows each other block, equally often.

    An odd size needs the reversed orders too (Williams 1949).
    """
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    rows = [[(block + shift) % size for block in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 else rows


def _number(name: str, seed: int) -> int:
    """From 0, for an ID that counts from 1. One without a number gets one at random."""
    if numbers := re.findall(r"\d+", name):
        return int(numbers[-1]) - 1
    return int(stream(seed, "order", name).integers(2**31))


def _orders_in(out: Path, study: Study, session: str, mode: Mode) -> Iterator[Order]:
    for home in out.glob("*/"):
        for _, header in sessions_in(home):
            if (header.study.name, header.session, header.mode) == (study.name, session, mode):
                yield header.blocks
