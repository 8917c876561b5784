"""`old_new`: is it one of the learned objects? 1 is old."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from idealview.arrays import Floats, Ints, log_mean_exp
from idealview.errors import InputError
from idealview.stimuli.noise import Noise
from idealview.tasks.base import Deal, Task, Words


class OldNew(Task):
    kind: str = "old_new"
    new_objects: int | None = Field(None, ge=1)  # by default, half of them
    is_yes_no: ClassVar[bool] = True

    def words(self, objects: int) -> Words:
        learned = self.learned_objects(objects)
        return Words(
            instructions="On each trial you will see one object.\nIt may be turned, faint or "
            "distorted.\n\nSay whether it is one of the objects that you learned.\n"
            "Half of the time, it is.",
            question="Was it one of the objects that you learned?",
            answers=["No", "Yes"],
            methods=f"say whether the object was among the {learned} learned, as it was with "
            "probability one half",
            summary=f"Say whether an object is one of the {learned} learned",
            coding="1 for old and 0 for new",
            yes="old",
        )

    def learned_objects(self, objects: int) -> int:
        return objects - (self.new_objects or objects // 2)

    def deal(self, turns: Ints, objects: int) -> Deal:
        old, (rest, yes) = self.learned_objects(objects), np.divmod(turns, 2)
        return Deal(yes, np.where(yes, rest % old, old + rest % (objects - old)))

    def evidence(self, scores: Sequence[Floats], learned_objects: int) -> Floats:
        old, new = np.split(scores[0], [learned_objects], axis=1)
        return np.column_stack([log_mean_exp(new), log_mean_exp(old)])

    def check(self, noise: Noise, objects: int) -> None:
        super().check(noise, objects)
        if self.learned_objects(objects) < 1:
            raise InputError(
                f"task.new_objects: {self.new_objects} of {objects} objects leaves none to learn. "
                "Add objects, or lower it."
            )
