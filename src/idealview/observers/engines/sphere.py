"""The likelihood of jittered vertices, integrated over all rotations.

The turn in the image plane integrates exactly. For stimulus x (n, 2), object X (n, 3), M = xᵀX
with rows m1 and m2, and view direction v:

    κ² = |M|² − |M v|² + 2 v·(m1 × m2)
    likelihood = mean over v of exp(−(|x|² + |X|² − |X v|²) / 2sd²) · I0(κ / sd²)

Where centred depths z are seen too, M has a third row m3 = zᵀX. For a wire with centroid c, the
exponent then has −(|x|² + |z|² + |X|² − n (c·v)² − 2 m3·v) / 2sd².
"""

import numpy as np

from idealview.arrays import Floats, Ints, batches
from idealview.observers.engines.gaussians import both_directions
from idealview.observers.engines.quadrature import log_means
from idealview.observers.interface import Likelihood, Stimuli
from idealview.threads import thread_map

_BATCH_INTEGRALS = 2**14


class AllPosesLikelihood(Likelihood):
    """Knows each wire's 3D vertices, (objects, n, 3), and that all poses are equally likely."""

    def __init__(self, vertices: Floats, *, reads_depth: bool = False) -> None:
        unseen = vertices  # what drops out of the distance, along the line of sight
        if reads_depth:
            unseen = np.broadcast_to(vertices.mean(axis=1, keepdims=True), vertices.shape)
        # On its principal axes, |X v|² is a weighted sum of squares. A proper rotation of the
        # wire leaves the integral as it is.
        self._moments, axes = np.linalg.eigh(unseen.mT @ unseen)
        self._squares = (vertices**2).sum(axis=(1, 2))
        upright = vertices @ (axes * np.linalg.det(axes)[:, None, None])
        self._wires = both_directions(upright[:, None])  # (objects, 2, n, 3)
        # A flat stimulus times this is every M, (objects, directions, rows, 3), in that order.
        rows = np.eye(3 if reads_depth else 2)
        self._to_products = np.einsum("odnb,ac->naodcb", self._wires, rows).reshape(
            len(rows) * vertices.shape[1], -1
        )

    def score(self, stimuli: Stimuli) -> Floats:
        def score_batch(trials: slice) -> Floats:
            batch = stimuli[trials]
            products = batch.values.reshape(len(batch), -1) @ self._to_products
            return _scores(batch, products, np.tile(self._moments, (len(batch), 1)), self._squares)

        size = _BATCH_INTEGRALS // (2 * len(self._wires))
        return np.concatenate(thread_map(score_batch, batches(len(stimuli), size)))

    def score_named(self, stimuli: Stimuli, objects: Ints) -> Floats:
        products = stimuli.values.mT[:, None] @ self._wires[objects]
        return _scores(stimuli, products, self._moments[objects], self._squares[objects, None])[
            :, 0
        ]


def _scores(stimuli: Stimuli, products: Floats, moments: Floats, wire_squares: Floats) -> Floats:
    """(trials, objects), from M in both directions, moments (trials × objects, 3), and |X|²."""
    x, variance = stimuli.values, stimuli.sd.astype(float)[:, None] ** 2
    variances = variance.repeat(2 * len(moments) // len(x))
    logs = log_means(products.reshape(-1, x.shape[2], 3), moments.repeat(2, axis=0), variances)
    either_direction = np.logaddexp(logs[::2], logs[1::2]).reshape(len(x), -1) - np.log(2)
    squares = np.einsum("tni,tni->t", x, x)[:, None] + wire_squares
    return either_direction - squares / (2 * variance) - x.shape[1] * np.log(variance)
