"""The likelihood of jittered vertices whose depths are seen, all but their mean."""

import numpy as np

from idealview.arrays import Floats, Ints, batches, log_mean_exp
from idealview.observers.engines.gaussians import both_directions
from idealview.observers.interface import Likelihood, Stimuli

_BATCH_DENSITIES = 2**16


def without_mean_depth(points: Floats) -> Floats:
    """Points (..., n, 3), moved along the line of sight. No picture shows how far."""
    return points - points.mean(axis=-2, keepdims=True) * [0, 0, 1]


class DepthLikelihood(Likelihood):
    """Knows the posed 3D vertices, (objects, views, n, 3) (Liu, Knill & Kersten 1995)."""

    def __init__(self, points: Floats) -> None:
        views = without_mean_depth(both_directions(points))
        self._views = views.reshape(*views.shape[:2], -1)
        self._squares = np.vecdot(self._views, self._views)[..., None]

    def score(self, stimuli: Stimuli) -> Floats:
        return self._scores(stimuli, slice(None)).T

    def score_named(self, stimuli: Stimuli, objects: Ints) -> Floats:
        scores = np.empty(len(stimuli))
        for object_ in np.unique(objects):
            trials = np.flatnonzero(objects == object_)
            scores[trials] = self._scores(stimuli[trials], slice(object_, object_ + 1))[0]
        return scores

    def _scores(self, stimuli: Stimuli, objects: slice) -> Floats:
        """(objects, trials), with the constant that `AllPosesLikelihood` has."""
        views, squares = self._views[objects], self._squares[objects]

        def of_batch(batch: Stimuli) -> Floats:
            x, variance = batch.values.reshape(len(batch), -1), batch.sd**2
            logs = log_mean_exp((views @ x.T - squares / 2) / variance, axis=-2)
            return logs - np.vecdot(x, x) / (2 * variance)

        parts = batches(len(stimuli), _BATCH_DENSITIES // squares.size)
        logs = np.hstack([of_batch(stimuli[part]) for part in parts])
        return logs - stimuli.values.shape[1] * np.log(stimuli.sd**2)
