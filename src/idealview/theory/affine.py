"""The least-squares affine match between two views (Liu & Kersten 1998)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.theory.views import as_views, centred, rank


@dataclass(frozen=True, eq=False)
class AffineMatch:
    """target ≈ source @ matrix.T + shift.

    Parameters
    ----------
    matrix, shift
        The map, (2, 2) and (2,).
    squared_residual
        The sum of squared distances that it leaves.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> points = np.array([[0, 0], [1, 0], [0, 1], [1, 2]])
    >>> iv.theory.affine_match(points, points + [3, 4]).shift.round(6).tolist()
    [3.0, 4.0]
    """

    matrix: Floats
    shift: Floats
    squared_residual: float


def affine_match(source: ArrayLike, target: ArrayLike, *, translation: bool = True) -> AffineMatch:
    """The affine map that brings `source` (n, 2) nearest to `target` (n, 2).

    The direction matters. An observer maps its stored view onto the stimulus, which has the noise.

    Parameters
    ----------
    source, target
        The same points in two views.
    translation
        Whether the map may shift them.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> points = np.array([[0, 0], [1, 0], [0, 1], [1, 2]])
    >>> iv.theory.affine_match(points, 2 * points).matrix.diagonal().round(6).tolist()
    [2.0, 2.0]
    """
    start = as_views(source, "source", points=3 if translation else 2, ndim=2)
    end = as_views(target, "target", ndim=2)
    if len(start) != len(end):
        raise InputError(
            f"source has {len(start)} points and target {len(end)}. Give the same points in both."
        )
    design = centred(start) if translation else start
    if rank(design) < 2:
        raise InputError("The source's points lie on one line, which fixes no map. Add one off it.")
    matrix = np.linalg.lstsq(design, end)[0].T
    misses = end - start @ matrix.T
    shift = misses.mean(axis=0) if translation else np.zeros(2)
    return AffineMatch(matrix, shift, float(np.sum((misses - shift) ** 2)))
