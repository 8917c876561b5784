"""`detect`: is an object there? 1 is yes."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from idealview.arrays import Floats, Ints, log_mean_exp
from idealview.errors import InputError
from idealview.stimuli.noise import Noise
from idealview.tasks.base import Deal, Task, Words


class Detect(Task):
    kind: str = "detect"
    is_yes_no: ClassVar[bool] = True
    fewest_objects = 1
    has_blank_trials = True

    def words(self, objects: int) -> Words:
        return Words(
            instructions="On half of the trials an object appears, which may be very faint.\n\n"
            "Say whether you saw one.",
            question="Was an object there?",
            answers=["No", "Yes"],
            methods="say whether an object was present, as it was with probability one half",
            summary="Say whether an object is present",
            coding="1 for present and 0 for absent",
            yes="yes",
        )

    def deal(self, turns: Ints, objects: int) -> Deal:
        rest, yes = np.divmod(turns, 2)
        return Deal(yes, rest % objects, present=yes == 1)

    def evidence(self, scores: Sequence[Floats], learned_objects: int) -> Floats:
        """A score is a log ratio against a blank frame."""
        return np.column_stack([np.zeros(len(scores[0])), log_mean_exp(scores[0])])

    def check(self, noise: Noise, objects: int) -> None:
        if noise.on_vertices:
            raise InputError('noise.kind: detect needs pixel noise. Set kind = "pixel".')
