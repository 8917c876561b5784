"""`same_different`: do a learned view and then a test view show one object? 1 is same."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from idealview.arrays import Floats, Ints, log_mean_exp
from idealview.config.session import SessionSettings
from idealview.tasks.base import Deal, Phase, Task, Words, fixation, mask, stimulus


class SameDifferent(Task):
    """Both views are at the trial's level, each in noise of its own."""

    kind: str = "same_different"
    is_yes_no: ClassVar[bool] = True
    has_first_view = True

    def words(self, objects: int) -> Words:
        return Words(
            instructions="On each trial you will see two pictures, one after the other.\nBoth may "
            "be faint or distorted, and the second may be turned.\n\n"
            "Say whether they show the same object.\nHalf of the time, they do.",
            question="Were they the same object?",
            answers=["Different", "Same"],
            methods="say whether a learned view and then a test view, both in noise, showed the "
            "same object, as they did with probability one half",
            summary="Say whether a learned view and a test view show the same object",
            coding="1 for same and 0 for different",
            yes="same",
        )

    def deal(self, turns: Ints, objects: int) -> Deal:
        rest, same = np.divmod(turns, 2)
        pair, second = np.divmod(rest, objects)
        other = (second + 1 + pair % (objects - 1)) % objects
        return Deal(same, second, first_object=np.where(same, second, other))

    def evidence(self, scores: Sequence[Floats], learned_objects: int) -> Floats:
        """The mean of L₁(i) L₂(j) over pairs with i ≠ j, and over those with i = j."""
        first, second = scores
        # Sums to either side of each object, since taking it from the total would lose digits.
        before, after = np.full((2, *first.shape), -np.inf)
        before[:, 1:] = np.logaddexp.accumulate(first[:, :-1], axis=1)
        after[:, -2::-1] = np.logaddexp.accumulate(first[:, :0:-1], axis=1)
        others = np.logaddexp(before, after) - np.log(learned_objects - 1)
        return np.column_stack([log_mean_exp(others + second), log_mean_exp(first + second)])

    def timeline(self, timing: SessionSettings) -> list[Phase]:
        first_s = timing.cue_s if timing.until_response else timing.exposure_s
        between = [Phase("blank", timing.interval_s, "a blank")] if timing.interval_s else []
        return [
            *fixation(timing),
            Phase("stimulus", first_s, "the learned view"),
            *mask(timing, 0),
            *between,
            *stimulus(timing, "the test view", interval=1),
        ]
