"""Transformations learned from the prototypes of a linear class (Poggio & Vetter 1992, part II)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.theory.symmetry import as_pairing
from idealview.theory.views import MISFIT_TOLERANCE, RANK_TOLERANCE, as_views


@dataclass(frozen=True, eq=False)
class Transformation:
    """A linear map between views, which are flattened as x₁, y₁, x₂, y₂, ...

    Parameters
    ----------
    matrix
        L, (2n, 2n).
    projector
        Onto the span of the prototypes, outside which L means nothing.
    tolerance
        How far a view may lie from that span, as a proportion.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> before = np.random.default_rng(0).normal(size=(6, 3, 2))
    >>> doubling = iv.theory.learn_transformation(before, 2 * before)
    >>> doubling.apply([[1, 2], [3, 4], [5, 6]]).round(6).tolist()
    [[2.0, 4.0], [6.0, 8.0], [10.0, 12.0]]
    """

    matrix: Floats
    projector: Floats
    tolerance: float

    def apply(self, view: ArrayLike) -> Floats:
        """Transform views (..., n, 2) of objects of the prototypes' class (equation 10)."""
        points = as_views(view, "view")
        if 2 * points.shape[-2] != len(self.matrix):
            raise InputError(
                f"view has {points.shape[-2]} points, and the prototypes {len(self.matrix) // 2}. "
                "Give the same points, or learn from pairs and use apply_by_pairs."
            )
        flat = points.reshape(-1, len(self.matrix))
        if _misfit(flat @ self.projector, flat) > self.tolerance:
            raise InputError(
                "The view is no combination of the prototypes: the object is of another class, or "
                "in another pose, or the prototypes are too few to span the class. Add prototypes."
            )
        return (flat @ self.matrix.T).reshape(points.shape)

    def apply_by_pairs(self, view: ArrayLike, pairing: ArrayLike | None = None) -> Floats:
        """Transform any symmetric object's view, having learned from single pairs (3.3.1)."""
        if len(self.matrix) != 4:
            raise InputError("The prototypes were not pairs. Learn from views of (examples, 2, 2).")
        points = as_views(view, "view")
        partners = points[..., as_pairing(pairing, points.shape[-2]), :]
        return self.apply(np.stack([points, partners], axis=-2))[..., 0, :]


def learn_transformation(
    before: ArrayLike, after: ArrayLike, *, tolerance: float = MISFIT_TOLERANCE
) -> Transformation:
    """Learn L = Ξʳ Ξ⁺ from views (q, n, 2) of prototypes in two poses (equation 11).

    Views are not centred: all must share one origin, the point about which the objects turn.

    Parameters
    ----------
    before, after
        Each prototype in the first pose, and in the second.
    tolerance
        How far the input may depart from what is assumed, as a proportion.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> before = np.random.default_rng(0).normal(size=(6, 3, 2))
    >>> doubling = iv.theory.learn_transformation(before, 2 * before)
    >>> np.allclose(doubling.matrix, 2 * np.eye(6))
    True
    """
    first, second = as_views(before, "before", ndim=3), as_views(after, "after", ndim=3)
    if first.shape != second.shape:
        raise InputError(
            f"before has shape {first.shape} and after {second.shape}. "
            "Give two views of each prototype, with the same points."
        )
    start, end = first.reshape(len(first), -1).T, second.reshape(len(first), -1).T
    inverse = np.linalg.pinv(start, rtol=RANK_TOLERANCE)
    matrix = end @ inverse
    if _misfit(matrix @ start, end) > tolerance:
        raise InputError(
            "No linear map takes these views to the others: the prototypes are no linear class, "
            "or the first pose is accidental and hides their depth. Start from an oblique pose."
        )
    return Transformation(matrix, start @ inverse, tolerance)


def _misfit(fitted: Floats, given: Floats) -> float:
    return float(np.linalg.norm(fitted - given) / (np.linalg.norm(given) or 1))
