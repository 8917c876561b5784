"""Rigidity, and 3D structure from orthographic views (Poggio & Vetter 1992, section 2.2).

Each shape is (n, 3): the first view's x and y, and depth about a mean of 0. No orthographic view
tells a shape from its reflection in depth, so negating z gives an answer that is just as good.
"""

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.theory.symmetry import as_pairing, symmetric_basis, virtual_view
from idealview.theory.views import (
    MISFIT_TOLERANCE,
    RANK_TOLERANCE,
    as_views,
    centred,
    columns_of,
    view_basis,
)


def rigidity_error(views: ArrayLike) -> float:
    """How far views (k, n, 2) are from showing one rigid object at one scale: 0 if they do.

    It is a proportion: a view that is stretched by a tenth gives some hundredths.

    Parameters
    ----------
    views
        (k, n, 2), with the points in one order.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> views = [wire.project(pose) for pose in [(30, 15), (110, -40), (-60, 20)]]
    >>> round(iv.theory.rigidity_error(views), 6)
    0.0
    """
    return _fit_metric(as_views(views, "views", points=4, ndim=3))[0]


def structure_from_views(views: ArrayLike, *, tolerance: float = MISFIT_TOLERANCE) -> Floats:
    """The shape of any object, from views (k, n, 2) along three or more directions.

    Parameters
    ----------
    views
        (k, n, 2), with the points in one order.
    tolerance
        How far the input may depart from what is assumed, as a proportion.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> views = [wire.project(pose) for pose in [(30, 15), (110, -40), (-60, 20)]]
    >>> shape = iv.theory.structure_from_views(views)
    >>> np.allclose(np.linalg.norm(shape, axis=1), np.linalg.norm(wire.vertices, axis=1))
    True
    """
    points = as_views(views, "views", points=4, ndim=3)
    error, metric = _fit_metric(points)
    if error > tolerance:
        raise InputError(
            f"The views are not of one rigid object: the rigidity error is {error:.3g}, past the "
            f"tolerance of {tolerance:g}. Check the order of the points, and any pairing."
        )
    if metric is None:
        raise InputError(
            "The views leave depth open: that takes three distinct directions of view, virtual "
            "ones included. Add a view, or use one that is more oblique."
        )
    basis = view_basis(points)
    root = np.linalg.cholesky(metric)
    x_axis, y_axis = centred(points[0]).T @ basis @ root
    depth = np.linalg.solve(root, basis.T).T @ np.cross(x_axis, y_axis)
    return np.column_stack([points[0], depth])


def structure_from_symmetric(
    views: ArrayLike, pairing: ArrayLike | None = None, *, tolerance: float = MISFIT_TOLERANCE
) -> Floats:
    """The shape of a bilaterally symmetric object, from two or more views (k, n, 2).

    Parameters
    ----------
    views
        (k, n, 2), with the points in one order.
    pairing
        The index of each point's mirror partner. By default, i pairs with n−1−i.
    tolerance
        How far the input may depart from what is assumed, as a proportion.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view, novel = wire.project((30, 15)), wire.project((110, -40))
    >>> shape = iv.theory.structure_from_symmetric([view, novel])
    >>> np.allclose(np.linalg.norm(shape, axis=1), np.linalg.norm(wire.vertices, axis=1))
    True
    """
    points = as_views(views, "views", points=4, ndim=3)
    both = np.concatenate([points, virtual_view(points, pairing)])
    return structure_from_views(both, tolerance=tolerance)


def structure_from_twice_symmetric(
    view: ArrayLike,
    pairing: ArrayLike,
    other_pairing: ArrayLike,
    *,
    tolerance: float = MISFIT_TOLERANCE,
) -> Floats:
    """The shape of an object with two planes of symmetry, from one view (theorem 2.2).

    Parameters
    ----------
    view
        (n, 2): the x and y of n labelled points.
    pairing, other_pairing
        The index of each point's partner across one plane, and across the other.
    tolerance
        How far the input may depart from what is assumed, as a proportion.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("twice_symmetric", 1)
    >>> pairings = [7, 6, 5, 4, 3, 2, 1, 0], [3, 2, 1, 0, 7, 6, 5, 4]
    >>> shape = iv.theory.structure_from_twice_symmetric(wire.project((30, 15)), *pairings)
    >>> np.allclose(np.linalg.norm(shape, axis=1), np.linalg.norm(wire.vertices, axis=1))
    True
    """
    points = as_views(view, "view", points=4, ndim=2)
    views = [points, virtual_view(points, pairing), virtual_view(points, other_pairing)]
    return structure_from_views(views, tolerance=tolerance)


def symmetric_shape(
    view: ArrayLike,
    slant_deg: float,
    pairing: ArrayLike | None = None,
    *,
    tolerance: float = MISFIT_TOLERANCE,
) -> Floats:
    """One of the family of symmetric shapes that all give this view (n, 2) (figure 3).

    `slant_deg` picks it: the angle by which the lines that join pairs rise toward the viewer, as
    they run to the right in the image.

    Parameters
    ----------
    view
        (n, 2): the x and y of n labelled points.
    slant_deg
        Between −90 and 90, but not 0.
    pairing
        The index of each point's mirror partner. By default, i pairs with n−1−i.
    tolerance
        How far the input may depart from what is assumed, as a proportion.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view = wire.project((30, 15))
    >>> iv.stimuli.Wire(iv.theory.symmetric_shape(view, 50)).is_symmetric
    True
    """
    if not 0 < abs(slant_deg) < 90:
        raise InputError(f"slant_deg is {slant_deg}. Give an angle between −90 and 90, but not 0.")
    points = as_views(view, "view", points=4, ndim=2)
    symmetric_basis(points, pairing)  # an accidental view leaves more open than one angle
    partners = points[as_pairing(pairing, len(points))]
    halves, middles = (points - partners) / 2, centred(points + partners) / 2
    _, spread, (across, _) = np.linalg.svd(halves, full_matrices=False)
    if spread[1] > tolerance * spread[0]:
        raise InputError(
            "The lines that join pairs are not parallel, so this is no view of a symmetric "
            "object. Check the pairing."
        )
    # Pairs lie along the plane's normal, and their middles lie in the plane.
    slope = np.tan(np.radians(slant_deg)) * np.copysign(1, across[0])
    return np.column_stack([points, halves @ across * slope - middles @ across / slope])


def _fit_metric(views: Floats) -> tuple[float, Floats | None]:
    """The rigidity error, and the metric Q (3, 3) if the views fix it.

    In the basis of the views' span, each view has axes x and y. They are those of a rotation if
    xᵀQx = yᵀQy = 1 and xᵀQy = 0, which is linear in Q.
    """
    basis, columns = view_basis(views), columns_of(views)
    axes = columns.T @ basis
    x, y = axes[0::2], axes[1::2]
    products = np.einsum("ki,kj->kij", np.vstack([x, y, x]), np.vstack([x, y, y]))
    system = (products + products.mT).reshape(-1, 9) / 2
    wanted = np.repeat([1.0, 1.0, 0.0], len(views))
    solution, _, fixed, _ = np.linalg.lstsq(system, wanted, rcond=RANK_TOLERANCE)

    metric = None
    if fixed == 6:
        values, vectors = np.linalg.eigh(solution.reshape(3, 3))
        solution = (vectors * np.maximum(values, 0) @ vectors.T).ravel()  # no imaginary depths
        metric = solution.reshape(3, 3) if values[0] > 0 else None
    off_span = np.linalg.norm(columns - basis @ axes.T) / np.linalg.norm(columns)
    return float(max(off_span, np.abs(system @ solution - wanted).max())), metric
