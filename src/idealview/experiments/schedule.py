"""The order of a session: which condition comes next, and at what level."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import LevelRange, make_procedure

Streams = Callable[..., np.random.Generator]


@dataclass(frozen=True)
class Slot:
    trial: int
    condition: int
    level: float
    repeat_of: int | None = None  # the trial whose very stimulus a second pass shows again


class Schedule:
    """Interleaves the conditions, each with a procedure of its own.

    Its state follows from the trials that it has been told, so telling it a stored session's
    trials resumes that session. An invalid trial counts for nothing, and so is made up. Without
    `is_balanced`, as in format 1, conditions come in shuffled rounds and no staircase eases in.
    """

    def __init__(
        self,
        experiment: Experiment,
        level_ranges: Sequence[LevelRange],
        streams: Streams,
        *,
        is_balanced: bool = True,
    ) -> None:
        self._task, self._conditions = experiment.study.task, experiment.conditions
        self._level_ranges, self._is_balanced = level_ranges, is_balanced
        self._procedures = [
            make_procedure(
                experiment, condition, levels, eases_in=is_balanced, rng=streams("procedure", index)
            )
            for index, (condition, levels) in enumerate(
                zip(self._conditions, level_ranges, strict=True)
            )
        ]
        self._order = streams("order")
        self._draw = self._order.random()
        self._counts = [0] * len(self._procedures)
        self._to_repeat: dict[int, Slot] = {}
        self._trial = 0
        self.done = 0  # valid trials so far

    def ask(self) -> Slot | None:
        """The next trial, or None when the session is complete."""
        if (fewest := min(self._counts)) < self._task.trials:
            # Any remaining trial may come next. In rounds, a trial would give away the next one.
            left = (
                max(self._task.trials - n, 0) if self._is_balanced else int(n == fewest)
                for n in self._counts
            )
            ends = list(accumulate(left))
            index = bisect(ends, self._draw * ends[-1])
            lowest, highest = self._level_ranges[index]
            level = self._conditions[index].scale.level(self._procedures[index].ask())
            return Slot(self._trial, index, min(max(float(f"{level:.12g}"), lowest), highest))
        if not self._to_repeat:
            return None
        first = list(self._to_repeat.values())[int(self._draw * len(self._to_repeat))]
        return Slot(self._trial, first.condition, first.level, first.trial)

    def tell(self, slot: Slot, *, correct: bool, valid: bool = True) -> None:
        self._trial, self._draw = slot.trial + 1, self._order.random()
        if not valid:
            return
        self.done += 1
        if slot.repeat_of is not None:
            self._to_repeat.pop(slot.repeat_of, None)  # the first may since have been voided
            return
        strength = self._conditions[slot.condition].scale.strength(slot.level)
        self._procedures[slot.condition].tell(float(strength), correct)
        self._counts[slot.condition] += 1
        if self._task.double_pass:
            self._to_repeat[slot.trial] = slot
