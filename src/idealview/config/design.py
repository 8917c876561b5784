"""The [design] table: how a participant meets the cells of a sweep."""

from typing import Literal

from idealview.config.settings import Settings


class Design(Settings):
    interleave: list[str] = []  # swept keys that vary from trial to trial; the rest are blocked
    order: Literal["random", "balanced"] = "random"  # of the blocks, over participants
    objects_by_participant: bool = False
