"""Array types, and the few array helpers that several parts share."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Z95 = NormalDist().inv_cdf(0.975)  # standard errors from an estimate to an end of its 95% interval


def batches(count: int, size: int) -> Iterator[slice]:
    """Slices that cover `range(count)`, each at most `size` long and never empty."""
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def log_mean_exp(values: Floats, axis: int = -1) -> Floats:
    """log(mean(exp(values))), safe from overflow and several times faster than SciPy's."""
    peak = values.max(axis=axis, keepdims=True)
    shifted = values - peak
    # The floor keeps exp() off its slow path for denormal numbers, and changes no sum.
    np.maximum(shifted, -60, out=shifted)
    return np.log(np.exp(shifted, out=shifted).mean(axis=axis)) + peak.squeeze(axis)
