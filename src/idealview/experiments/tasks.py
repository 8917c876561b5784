"""From an observer's likelihoods to its answers, in each task.

An answer is the object's index in `identify`; 0 for left and 1 for right in `discriminate`; and
1 for yes (present, or old) in `detect` and `old_new`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from idealview.arrays import Floats, Ints, log_mean_exp
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.observers.ideal import Ideal
from idealview.observers.interface import Observer, Stimuli
from idealview.scales import Condition

_LEAST_PIXEL_SD = 1e-6  # what a model is told where there is no noise


@dataclass(frozen=True, eq=False)
class Presentation:
    """A batch of trials as a participant meets them: the stimuli, and what the task tells."""

    values: Floats  # frames (trials, height, width), or vertices (trials, copies, n, 2)
    contrast: Floats  # (trials,)
    sds: Floats  # (trials, 1); in `discriminate` (trials, 2), the target's and the distractor's
    named: Ints | None  # the object, where the task names it
    depths: Floats | None = None  # of the vertices, (trials, copies, n, 1)
    withheld: Ints | None = None  # see `withheld_objects`

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        condition: Condition,
        shown: Floats,
        levels: Floats,
        objects: Ints,
        withheld: Ints | None = None,
    ) -> "Presentation":
        """From frames, or from 3D points (trials, copies, n, 3), as they were shown."""
        fixed = np.full(len(levels), condition.noise_sd, float)
        if experiment.study.noise.kind == "pixel":
            return cls(shown, levels, fixed[:, None], None, None, withheld)
        vertices, ones = experiment.scene.camera.project(shown), np.ones(len(levels))
        if experiment.study.task.kind == "discriminate":
            return cls(vertices, ones, np.column_stack([fixed, levels]), objects, shown[..., 2:])
        return cls(vertices, ones, levels[:, None], None, shown[..., 2:], withheld)

    @classmethod
    def joined(cls, batches: Sequence["Presentation"]) -> "Presentation":
        fields: Iterator[Any] = zip(*(vars(each).values() for each in batches), strict=True)
        columns: list[Any] = [None if each[0] is None else np.concatenate(each) for each in fields]
        return cls(*columns)

    def __getitem__(self, trials: Ints) -> "Presentation":
        columns = {name: each[trials] for name, each in vars(self).items() if each is not None}
        return replace(self, **columns)

    def seen_by(self, observer: Observer) -> "Presentation":
        """With the depths as a third coordinate, for an observer that reads them."""
        values = self.values
        if isinstance(observer, Ideal) and observer.reads_depth and self.depths is not None:
            values = np.concatenate([values, self.depths], axis=-1)
        return replace(self, values=values, depths=None)

    def with_internal_noise(
        self, efficiency: float, equivalent_sd: float = 0, *, rng: np.random.Generator
    ) -> "Presentation":
        """Add the noise that leaves an observer this efficiency, against itself without it."""
        outer = self.sds[:, 0] ** 2
        extra_sd = np.sqrt((outer + equivalent_sd**2) / efficiency - outer)
        noise = rng.standard_normal(self.values.shape, dtype=self.values.dtype)
        noise *= extra_sd.reshape(-1, *[1] * (noise.ndim - 1))
        return replace(self, values=self.values + noise, sds=np.hypot(self.sds, extra_sd[:, None]))


def evidence(study: Study, observer: Observer, shown: Presentation) -> Floats:
    """The log likelihood of each answer, (trials, choices)."""
    shown = shown.seen_by(observer)
    if study.task.kind == "discriminate":
        return _assignment_evidence(observer, shown)
    if study.noise.kind == "pixel":
        values, sd = shown.values, np.maximum(shown.sds[:, 0], _LEAST_PIXEL_SD)
    else:
        values, sd = shown.values[:, 0], shown.sds[:, 0]
    scores = observer.score(Stimuli(values, sd, shown.contrast))
    return pooled(study, observer, scores, shown.withheld)


def withheld_objects(study: Study, objects: Ints, *, rng: np.random.Generator) -> Ints | None:
    """The new object that limited models do without on each trial, if any.

    It is the one shown. Old trials lose one at random, or the pool's size would tell them apart.
    """
    if not study.withholds_new_object:
        return None
    others = rng.integers(study.old_objects, study.objects.total, size=len(objects))
    return np.where(objects < study.old_objects, others, objects)


def pooled(study: Study, observer: Observer, scores: Floats, withheld: Ints | None) -> Floats:
    """Sum an observer's likelihoods of the objects, (trials, objects), into the answers'."""
    if study.task.kind == "detect":
        return np.column_stack([np.zeros(len(scores)), log_mean_exp(scores)])
    if study.task.kind == "old_new":
        if withheld is not None and not isinstance(observer, Ideal):
            scores = scores[np.arange(scores.shape[1]) != withheld[:, None]].reshape(
                len(scores), -1
            )
        old, new = np.split(scores, [study.old_objects], axis=1)
        return np.column_stack([log_mean_exp(new), log_mean_exp(old)])
    return scores


def decide(evidence: Floats, tie_breaks: Floats) -> Ints:
    """The likeliest answers. `tie_breaks`, of the same shape, are uniform draws."""
    by_choice = np.ascontiguousarray(evidence.T)
    return np.where(by_choice == by_choice.max(axis=0), tie_breaks.T, -1).argmax(axis=0)


def _assignment_evidence(observer: Observer, shown: Presentation) -> Floats:
    """Two copies of one view tell of it through their precision-weighted mean alone.

    Their difference is equally likely whichever is the target, so it drops out.
    """
    precisions = shown.sds**-2.0
    total = precisions.sum(axis=1)
    target_weight = (precisions[:, 0] / total)[:, None, None]
    left, right = shown.values[:, 0], shown.values[:, 1]
    means = (
        other + target_weight * (target - other) for target, other in [(left, right), (right, left)]
    )
    stimuli = (Stimuli(mean, total**-0.5, shown.contrast) for mean in means)
    return np.column_stack([_named_scores(observer, each, shown.named) for each in stimuli])


def _named_scores(observer: Observer, stimuli: Stimuli, named: Ints | None) -> Floats:
    """Each trial's score for its own object. An observer with `score_named` skips the others."""
    if hasattr(observer, "score_named"):
        return observer.score_named(stimuli, named)
    return observer.score(stimuli)[np.arange(len(stimuli)), named]
