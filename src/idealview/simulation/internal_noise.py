"""How likely an observer with internal noise is to give each answer to a given stimulus.

It is more of the external noise, as for the simulated participant. Every observer meets the very
same draws, so two that coincide on the trials get the same probabilities.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from idealview.arrays import Floats, Ints, batches
from idealview.experiments.experiment import Experiment
from idealview.observers.engines.templates import Projections
from idealview.stimuli.noise import Noise
from idealview.streams import stream
from idealview.tasks.model import Model
from idealview.tasks.presentation import Presentation
from idealview.threads import thread_map

NOISE_RATIOS = 2.0 ** np.arange(-3, 8)  # internal SD ÷ external SD: efficiency 98% to 0.006%
_PAIRS = 12  # of draws for each trial; a pair is one noise field with both signs
_FIELDS = 512  # that the draws are picked from
_FIELD_VALUES = 2**25  # pixels in all the fields; their projections may take eight times that
_BATCH_VALUES = 2**22
_BATCH_TRIALS = 128
_SHRINK = 0.7
_LOGISTIC_SD = 1.7  # of the normal curve that is nearest the standard logistic
_WORST_EVIDENCE = -1e15  # keeps squares finite where an observer rules an answer out


def pick_draws(trials: int, *, rng: np.random.Generator) -> Ints:
    """Which noise fields each trial meets, (trials, pairs)."""
    return rng.integers(_FIELDS, size=(trials, _PAIRS))


@dataclass(frozen=True, eq=False)
class NoisyModel:
    """A model at each of `NOISE_RATIOS`. `shape` is that of one trial's stimuli."""

    experiment: Experiment
    noise: Noise
    model: Model
    shape: tuple[int, ...]

    def log_probabilities(self, shown: Presentation, draws: Ints) -> Floats:
        """Of each answer, (ratios, trials, choices). `draws` comes from `pick_draws`."""
        projected = bool(self.model.templates)
        prepare = self._projected if projected else self._in_full
        size = sum(each[0].size for each in self._fields)  # of frames, or else their projections
        if self.noise.on_vertices:  # a whole set
            draws = draws[:, :1] * _PAIRS + np.arange(_PAIRS)
        fields = (draws % len(self._fields[0])).repeat(2, axis=1)

        def run(part: slice) -> Floats:
            trials = np.tile(np.arange(part.start, part.stop), 2 * _PAIRS)
            signs = np.tile([1.0, -1.0], _PAIRS).repeat(part.stop - part.start)
            evidence_at = prepare(shown, trials, fields[part].T.ravel(), signs)
            drawn = np.stack([evidence_at(ratio).T for ratio in NOISE_RATIOS], axis=1)
            return smoothed_choices(drawn.reshape(*drawn.shape[:2], 2 * _PAIRS, -1))

        step = min(_BATCH_VALUES // (size * (1 if projected else 2 * _PAIRS)), _BATCH_TRIALS)
        probabilities = np.concatenate(thread_map(run, batches(len(draws), step)), axis=-1)
        return np.log(probabilities).transpose(1, 2, 0)

    @cached_property
    def _fields(self) -> list[Floats]:
        """Noise at unit SD: whole, or as each interval's templates take it in."""
        likelihoods, camera = self.model.templates, self.experiment.scene.camera
        templates = max((each.templates for each in likelihoods), default=1)
        count = min(max(_FIELD_VALUES // max(math.prod(self.shape), templates // 8), 32), _FIELDS)
        rng = stream(self.experiment.study.seed, "internal noise fields")
        fields = self.noise.internal_fields(count, _PAIRS, self.shape, camera, rng=rng)
        parts = list(batches(count, _BATCH_TRIALS))
        return [
            np.concatenate(thread_map(each.project, [fields[part, place] for part in parts]))
            for place, each in enumerate(likelihoods)
        ] or [fields]

    def _in_full(
        self, shown: Presentation, trials: Ints, fields: Ints, signs: Floats
    ) -> Callable[[float], Floats]:
        shown = shown[trials]
        noise, sd = self._fields[0][fields], signs * shown.sds[:, 0]
        return lambda ratio: self.model.evidence(shown.with_more_noise(noise, ratio * sd))

    def _projected(
        self, shown: Presentation, trials: Ints, fields: Ints, signs: Floats
    ) -> Callable[[float], Floats]:
        """A template observer sees a frame only through its projections, which add."""
        likelihoods, first = self.model.templates, trials.min()
        values, ones = shown.values[first : trials.max() + 1], np.ones(len(trials))
        intervals = [
            Projections(each.project(values[:, place]), trials - first, ones)
            for place, each in enumerate(likelihoods)
        ]
        contrast, sd = shown.contrast[trials], shown.sds[trials, 0]
        withheld = None if shown.withheld is None else shown.withheld[trials]

        def evidence_at(ratio: float) -> Floats:
            weights, total_sd = ratio * signs * sd, math.hypot(1, ratio) * sd
            scores = [
                each.score_sum(frames, Projections(table, fields, weights), contrast, total_sd)
                for each, frames, table in zip(likelihoods, intervals, self._fields, strict=True)
            ]
            return self.model.combined(scores, withheld)

        return evidence_at


def smoothed_choices(drawn: Floats) -> Floats:
    """From evidence (choices, ratios, draws, trials) to probabilities (choices, ratios, trials).

    Counting the winners of a few draws would be coarse. So each draw moves toward the mean, and
    the variance that this takes from the contest of the two leading answers comes back as a
    softmax. The evidence's scale drops out.
    """
    drawn = np.maximum(drawn - drawn.max(axis=0), _WORST_EVIDENCE).astype(np.float32)
    mean = drawn.mean(axis=2, keepdims=True)
    leaders = np.take_along_axis(drawn, np.argsort(mean, axis=0)[-2:], axis=0)
    spread = np.maximum((leaders[1] - leaders[0]).std(axis=1, keepdims=True), 1e-12)
    drawn += np.float32(1 / _SHRINK - 1) * mean
    drawn -= drawn.max(axis=0)
    drawn *= np.float32(_SHRINK * _LOGISTIC_SD / math.sqrt(1 - _SHRINK**2)) / spread
    weights = np.exp(np.maximum(drawn, -12, out=drawn), out=drawn)
    return (weights / weights.sum(axis=0)).mean(axis=2)
