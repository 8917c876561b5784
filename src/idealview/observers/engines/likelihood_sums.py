"""Likelihoods in white pixel noise, summed over templates one section at a time.

For a frame f, contrast c and noise SD σ, the log likelihood ratio of template t against a blank
is (c t·f − c² |t|² / 2) / σ² (Tjan, Braje, Legge & Kersten 1995). In other noise, t and f
are whitened first.
"""

import numba
import numpy as np

from idealview.arrays import Floats, Ints
from idealview.observers.engines.banks import Section
from idealview.observers.engines.vector_math import exp_of_negative, larger

_NEGLIGIBLE_NATS = 30  # below the peak: even a full bank of such terms is lost in rounding


class LikelihoodSums:
    """Running sums for frames that are each a weighted sum of two parts, such as signal and noise.

    `rows` say where each trial's two parts are in the tables given to `add`. The `weights`,
    `contrast` and `sd` broadcast to (levels, trials).
    """

    def __init__(
        self,
        objects: int,
        rows: tuple[Ints, Ints],
        weights: tuple[Floats, Floats],
        contrast: Floats,
        sd: Floats,
    ) -> None:
        gain = np.atleast_2d(contrast / sd**2)
        gains = np.broadcast_arrays(gain * weights[0], gain * weights[1], -gain * contrast / 2)
        self._rows, self._gains = np.stack(rows, dtype=np.int64), np.stack(gains, dtype=np.float32)
        self._peaks = np.full((*gains[0].shape, objects), -1e38, np.float32)
        self._totals = np.zeros_like(self._peaks)

    def add(self, section: Section, first: Floats, second: Floats, column: int = 0) -> None:
        """Take in both parts' projections (rows, templates), from `column` on."""
        templates = section.first_object, section.energies, section.log_weights
        _add(first, second, column, self._rows, self._gains, *templates, self._peaks, self._totals)

    def logs(self) -> Floats:
        """log Σ weight × likelihood ratio, (levels, trials, objects)."""
        return np.add(self._peaks, np.log(self._totals), dtype=float)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _add(
    first: Floats,
    second: Floats,
    column: int,
    rows: Ints,
    gains: Floats,
    first_object: int,
    energies: Floats,
    log_weights: Floats,
    peaks: Floats,
    totals: Floats,
) -> None:
    """Each sum is held as exp(peak) × total, where the peak is its largest exponent so far."""
    objects, count = energies.shape
    exponents = np.empty(count, np.float32)
    for trial in range(rows.shape[1]):
        i, j = rows[0, trial], rows[1, trial]
        for own in range(objects):
            start = np.uint64(column + own * count)
            for level in range(len(peaks)):
                a, b, c = gains[0, level, trial], gains[1, level, trial], gains[2, level, trial]
                top = np.float32(-1e38)
                for k in range(np.uint64(count)):
                    x = a * first[i, start + k] + b * second[j, start + k] + c * energies[own, k]
                    exponents[k] = x = x + log_weights[own, k]
                    top = larger(top, x)
                cell = level, trial, first_object + own
                if peaks[cell] - top < _NEGLIGIBLE_NATS:
                    peak = larger(top, peaks[cell])
                    total = totals[cell] * exp_of_negative(peaks[cell] - peak)
                    for k in range(np.uint64(count)):
                        total += exp_of_negative(exponents[k] - peak)
                    peaks[cell], totals[cell] = peak, total
