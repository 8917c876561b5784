"""`discriminate`: which copy of a named object is the less distorted? 0 is left, and 1 right."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.config.session import SessionSettings
from idealview.errors import InputError
from idealview.observers.interface import Likelihood, Stimuli
from idealview.stimuli.noise import Noise
from idealview.tasks.base import Deal, Phase, Task, Words
from idealview.tasks.presentation import Presentation


class Discriminate(Task):
    kind: str = "discriminate"
    is_yes_no: ClassVar[bool] = False
    fewest_objects = 1
    copies = 2
    names_object = True

    def words(self, objects: int) -> Words:
        return Words(
            instructions="On each trial you will be reminded of one object.\nThen you will see two "
            "distorted copies of it, which may be turned.\n\n"
            "Choose the copy that is more like the object.",
            question="Which copy was more like the object?",
            answers=["Left", "Right"],
            methods="pick the less distorted of two copies of a named object, side by side",
            summary="Pick the less distorted of two copies of a known object",
            coding="0 for left and 1 for right",
        )

    def deal(self, turns: Ints, objects: int) -> Deal:
        return Deal(turns % 2, turns // 2 % objects)

    def draw(self, turns: Ints, objects: int, *, rng: np.random.Generator) -> Deal:
        """A model favours neither side, so only the objects need to take turns."""
        return Deal(rng.integers(2, size=len(turns)), turns % objects)

    def scores(self, likelihoods: Sequence[Likelihood], shown: Presentation) -> list[Floats]:
        """Of the named object if the target is on the left, and if it is on the right.

        Two copies of one view tell of it through their precision-weighted mean alone. Their
        difference is equally likely whichever is the target, so it drops out.
        """
        assert shown.named is not None
        precisions = shown.sds**-2.0
        total = precisions.sum(axis=1)
        target_weight = (precisions[:, 0] / total)[:, None, None]
        left, right = shown.values[:, 0], shown.values[:, 1]
        means = (
            other + target_weight * (target - other)
            for target, other in [(left, right), (right, left)]
        )
        stimuli = (Stimuli(mean, total**-0.5, shown.contrast) for mean in means)
        return [likelihoods[0].score_named(each, shown.named) for each in stimuli]

    def evidence(self, scores: Sequence[Floats], learned_objects: int) -> Floats:
        return np.column_stack(scores)

    def timeline(self, timing: SessionSettings) -> list[Phase]:
        words = "the object's name and first learned view, without noise,"
        return [Phase("reminder", timing.cue_s, words), *super().timeline(timing)]

    def check(self, noise: Noise, objects: int) -> None:
        if not noise.on_vertices:
            raise InputError('noise.kind: discriminate needs vertex noise. Set kind = "vertex".')
        if not noise.fixed_sd:
            raise InputError("noise.sd_deg: discriminate needs the target's jitter. Add it.")
