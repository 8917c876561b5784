"""How likely an observer with white internal noise is to give each answer to a given stimulus.

The noise is added to the stimulus, as for the simulated participant. Every observer meets the very
same draws, so two that coincide on the trials get the same probabilities.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from idealview.arrays import Floats, Ints, batches
from idealview.config.study import Study
from idealview.experiments.tasks import Presentation, evidence, pooled
from idealview.observers.engines.templates import Projections, TemplateLikelihood
from idealview.observers.interface import Observer
from idealview.streams import stream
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
class NoisyObserver:
    """An observer at each of `NOISE_RATIOS`. `shape` is that of one trial's stimulus."""

    study: Study
    observer: Observer
    shape: tuple[int, ...]

    def log_probabilities(self, shown: Presentation, draws: Ints) -> Floats:
        """Of each answer, (ratios, trials, choices). `draws` comes from `pick_draws`."""
        projected = isinstance(self.observer, TemplateLikelihood)
        prepare = self._projected if projected else self._in_full
        size = self._fields[0].size  # a frame's, or else its projections'
        if self.study.noise.kind == "vertex":  # a whole set
            draws = draws[:, :1] * _PAIRS + np.arange(_PAIRS)
        fields = (draws % len(self._fields)).repeat(2, axis=1)

        def run(part: slice) -> Floats:
            trials = np.tile(np.arange(part.start, part.stop), 2 * _PAIRS)
            signs = np.tile([1.0, -1.0], _PAIRS).repeat(part.stop - part.start)
            evidence_at = prepare(shown, trials, fields[part].T.ravel(), signs)
            drawn = np.stack([evidence_at(ratio).T for ratio in NOISE_RATIOS], axis=1)
            return smoothed_choices(drawn.reshape(*drawn.shape[:2], 2 * _PAIRS, -1))

        step = min(_BATCH_VALUES // (size * (1 if projected else 2 * _PAIRS)), _BATCH_TRIALS)
        shares = np.concatenate(thread_map(run, batches(len(draws), step)), axis=-1)
        return np.log(shares).transpose(1, 2, 0)

    @cached_property
    def _fields(self) -> Floats:
        """White noise at unit SD, as the observer takes it in."""
        rng, size = stream(self.study.seed, "internal noise fields"), math.prod(self.shape)
        if self.study.noise.kind == "vertex":
            # In so few dimensions, a set of orthogonal fields has a far truer covariance.
            left, _, right = np.linalg.svd(rng.standard_normal((_FIELDS, _PAIRS, size)), False)
            return math.sqrt(max(size, _PAIRS)) * (left @ right).reshape(-1, *self.shape)
        templates = self.observer.templates if isinstance(self.observer, TemplateLikelihood) else 1
        count = min(max(_FIELD_VALUES // max(size, templates // 8), 32), _FIELDS)
        white = rng.standard_normal((count, *self.shape), dtype=np.float32)
        if not isinstance(self.observer, TemplateLikelihood):
            return white
        parts = [white[part] for part in batches(count, _BATCH_TRIALS)]
        return np.concatenate(thread_map(self.observer.project, parts))

    def _in_full(
        self, shown: Presentation, trials: Ints, fields: Ints, signs: Floats
    ) -> Callable[[float], Floats]:
        shown = shown[trials]
        values, sds = shown.values, shown.sds
        weights = (signs * sds[:, 0]).astype(values.dtype)
        noise = self._fields[fields] * weights.reshape(-1, *[1] * len(self.shape))

        def evidence_at(ratio: float) -> Floats:
            total_sds = np.sqrt(sds**2 + (ratio * sds[:, :1]) ** 2)
            seen = replace(shown, values=values + float(ratio) * noise, sds=total_sds)
            return evidence(self.study, self.observer, seen)

        return evidence_at

    def _projected(
        self, shown: Presentation, trials: Ints, fields: Ints, signs: Floats
    ) -> Callable[[float], Floats]:
        """A template observer sees a frame only through its projections, which add."""
        observer, first = self.observer, trials.min()
        assert isinstance(observer, TemplateLikelihood)
        table = observer.project(shown.values[first : trials.max() + 1])
        frames = Projections(table, trials - first, np.ones(len(trials)))
        contrast, sd = shown.contrast[trials], shown.sds[trials, 0]
        withheld = None if shown.withheld is None else shown.withheld[trials]

        def evidence_at(ratio: float) -> Floats:
            noise = Projections(self._fields, fields, ratio * signs * sd)
            scores = observer.score_sum(frames, noise, contrast, math.hypot(1, ratio) * sd)
            return pooled(self.study, observer, scores, withheld)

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
