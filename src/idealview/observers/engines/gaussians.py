"""The likelihood of jittered vertices, summed over Gaussians that are centred on stored views."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import i0e

from idealview.arrays import Floats, Ints, batches, log_mean_exp
from idealview.observers.interface import Likelihood, Stimuli

_BATCH_DENSITIES = 2**15
_MANY_TRIALS = 256  # enough to repay setting up `_in_one_noise`
_FEW_OBJECTS = 8  # up to this, a product for each is quicker than picking each trial's own
_NEGLIGIBLE_NATS = 50  # below the peak, with room for the Bessel factors to differ


def both_directions(views: Floats) -> Floats:
    """(objects, views, n, ...) with each view also read from its other end."""
    return np.concatenate([views, views[:, :, ::-1]], axis=1)


class _Stored(NamedTuple):
    """Views, split into their parts across and along the axes U. A last 1 stands for trials."""

    across: Floats  # (2, objects, views, n)
    axes: Floats  # (rank, objects, views, n)
    across_squared: Floats  # (objects, views, 1)
    along: Floats  # (rank, 2, objects, views, 1)
    variances: Floats | None  # (rank, objects, views, 1)

    def only(self, object_: int) -> "_Stored":
        own = np.s_[..., object_ : object_ + 1, :, :]
        across, axes, across_squared, along = (each[own] for each in self[:4])
        variances = None if self.variances is None else self.variances[own]
        return _Stored(across, axes, across_squared, along, variances)

    def of(self, objects: Ints) -> "_Stored":
        """One object for each trial. The last three then end in (views, trials)."""

        def by_trial(numbers: Floats) -> Floats:
            return numbers[..., 0].mT.take(objects, axis=-1)

        return _Stored(
            self.across.take(objects, axis=1),
            self.axes.take(objects, axis=1),
            by_trial(self.across_squared),
            by_trial(self.along),
            None if self.variances is None else by_trial(self.variances),
        )


class GaussianLikelihood(Likelihood):
    """The x and the y column of a stimulus are each normal around those of a stored view.

    `views` is (objects, views, n, 2). The covariance is sd² I + U diag(`variances`) Uᵀ, where
    `bases` holds each view's orthonormal U, (objects, views, n, rank). Without `variances` any
    departure along U is free, which leaves a least-squares residual. `rotation` integrates over
    every turn in the image plane. The last `unseen` objects get one score, from their mean.
    """

    def __init__(
        self,
        views: Floats,
        bases: Floats | None = None,
        variances: Floats | None = None,
        *,
        rotation: bool = False,
        unseen: int = 0,
    ) -> None:
        bases = np.empty((*views.shape[:3], 0)) if bases is None else bases
        views, bases = both_directions(views), both_directions(bases)
        along = bases.mT @ views
        across = views - bases @ along
        if variances is not None:
            variances = np.tile(variances, (1, 2, 1)).transpose(2, 0, 1)[..., None]
        self._rotation, self._learned = rotation, len(views) - unseen
        self._stored = _Stored(
            across.transpose(3, 0, 1, 2).copy(),
            bases.transpose(3, 0, 1, 2).copy(),
            (across**2).sum(axis=(2, 3))[..., None],
            along.transpose(2, 3, 0, 1)[..., None],
            variances,
        )

    def score(self, stimuli: Stimuli) -> Floats:
        is_one_noise = len(stimuli) >= _MANY_TRIALS and (stimuli.sd == stimuli.sd[0]).all()
        if is_one_noise and not self._rotation:
            return self._in_one_noise(stimuli).T
        scores = self._scores(stimuli, self._stored)
        return self._of_objects(scores[:, None]).T

    def score_named(self, stimuli: Stimuli, objects: Ints) -> Floats:
        count, views = self._stored.across_squared.shape[:2]
        scores = np.empty(len(stimuli))
        if count <= _FEW_OBJECTS:
            for object_ in np.unique(objects):
                own = np.flatnonzero(objects == object_)
                scores[own] = self._scores(stimuli[own], self._stored.only(object_))[0]
            return scores
        for part in batches(len(stimuli), _BATCH_DENSITIES // views):
            stored = self._stored.of(objects[part])
            scores[part] = self._summed(stimuli[part], stored, partial(np.einsum, "tvn,nt->vt"))
        return scores

    def _in_one_noise(self, stimuli: Stimuli) -> Floats:
        """As `_scores`. Each log density is then a polynomial, and all are one matrix product."""
        stored, noise, (x, y) = self._stored, stimuli.sd[0] ** 2, stimuli.values.T
        objects, views, n = stored.across.shape[1:]
        linear, constant = stored.across / noise, stored.across_squared / noise
        constant, slack = constant + 2 * (n - len(stored.axes)) * np.log(noise), 1 / noise
        if stored.variances is not None:
            variances = stored.variances + noise
            linear = linear + (stored.along / variances[:, None] * stored.axes[:, None]).sum(axis=0)
            constant += ((stored.along**2).sum(axis=1) / variances + 2 * np.log(variances)).sum(0)
            slack = slack - 1 / variances
        i, j = np.triu_indices(n if len(stored.axes) else 0)
        quadratic = (slack * stored.axes[..., i] * stored.axes[..., j]).sum(0) / (1 + (i == j))
        weights = np.concatenate([*linear, quadratic, -constant / 2], axis=-1)
        terms = np.vstack([x, y, x[i] * x[j] + y[i] * y[j], np.ones(len(stimuli))])
        flat = weights.reshape(objects * views, -1)
        logs = [
            self._of_objects((flat @ terms[:, part]).reshape(objects, views, -1))
            for part in batches(len(stimuli), 4 * _BATCH_DENSITIES // len(flat))
        ]
        return np.hstack(logs) - (x**2 + y**2).sum(axis=0) / (2 * noise)

    def _of_objects(self, logs: Floats) -> Floats:
        """From log densities (objects, views, trials) to scores (learned + any unseen, trials)."""
        learned, unseen = log_mean_exp(logs[: self._learned], axis=1), logs[self._learned :]
        if not len(unseen):
            return learned
        peak = unseen.max(axis=(0, 1))
        # Single precision is far quicker, and ample for a sample.
        below = np.subtract(unseen, peak, out=np.empty(unseen.shape, np.float32))
        densities = np.exp(np.maximum(below, -60, out=below), out=below)
        return np.vstack([learned, peak + np.log(densities.mean(axis=(0, 1)))])

    def _scores(self, stimuli: Stimuli, stored: _Stored) -> Floats:
        """Every trial against every object, (objects, trials)."""

        def products(vectors: Floats, x: Floats) -> Floats:
            return (vectors.reshape(-1, len(x)) @ x).reshape(*vectors.shape[:2], -1)

        parts = batches(len(stimuli), _BATCH_DENSITIES // stored.across_squared.size)
        return np.hstack([self._summed(stimuli[part], stored, products) for part in parts])

    def _summed(
        self, stimuli: Stimuli, stored: _Stored, products: Callable[[Floats, Floats], Floats]
    ) -> Floats:
        """The log of the mean density over views.

        With precision P, stimulus x and view V, a log density is −(xᵀPx + VᵀPV)/2 + tr(xᵀPV), less
        log det.
        """
        x, y = np.ascontiguousarray(stimuli.values.T)
        noise, (view_x, view_y) = stimuli.sd**2, stored.across
        if (noise == noise[0]).all():  # what depends on it is then worked out once for each view
            noise = noise[:1]
        squares = ((x**2 + y**2).sum(axis=0) + stored.across_squared) / noise
        aligned = (products(view_x, x) + products(view_y, y)) / noise
        crossed = (products(view_x, y) - products(view_y, x)) / noise if self._rotation else 0.0
        log_det = (len(x) - len(stored.axes)) * np.log(noise)
        for rank, axis in enumerate(stored.axes):
            on_x, on_y = products(axis, x), products(axis, y)
            on_axis = on_x**2 + on_y**2
            squares -= on_axis / noise
            if stored.variances is not None:
                (along_x, along_y), variance = stored.along[rank], stored.variances[rank] + noise
                squares += (on_axis + (along_x**2 + along_y**2)) / variance
                aligned += (along_x * on_x + along_y * on_y) / variance
                if self._rotation:
                    crossed += (along_x * on_y - along_y * on_x) / variance
                log_det = log_det + np.log(variance)
        if self._rotation:
            aligned = np.sqrt(aligned**2 + crossed**2)  # κ, at the best turn
        logs = aligned - squares / 2 - log_det
        if self._rotation:  # the mean of exp(κ cos θ) over θ is I0(κ), which is slow to find
            near = logs > logs.max(axis=-2, keepdims=True) - _NEGLIGIBLE_NATS
            logs[near] += np.log(i0e(aligned[near]))
        return log_mean_exp(logs, axis=-2)


def affine_span(views: Floats, matrix_sd: float, shift_sd_deg: float) -> tuple[Floats, Floats]:
    """The axes and variances of matrix_sd² V Vᵀ + shift_sd² 1 1ᵀ, for views V (..., n, 2)."""
    ones = np.ones((*views.shape[:-1], 1))
    spread = np.concatenate([matrix_sd * views, shift_sd_deg * ones], axis=-1)
    bases, singular_values, _ = np.linalg.svd(spread, full_matrices=False)
    return bases, singular_values**2
