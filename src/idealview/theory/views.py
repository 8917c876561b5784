"""The linear space of one object's views (Poggio & Vetter 1992, appendix A)."""

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats
from idealview.errors import InputError

RANK_TOLERANCE = 1e-8  # a singular value this far below the largest counts as zero
MISFIT_TOLERANCE = 0.05  # by default, input may depart this far from what a result assumes


def as_finite(values: ArrayLike, name: str) -> Floats:
    """An array of real numbers, none of them missing."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(
            f"{name} is not an array of numbers. Give every view the same number of points."
        ) from None
    if array.size == 0:
        raise InputError(f"{name} is empty. Give the coordinates of some points.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity. Leave out the points that are unknown.")
    return array


def as_views(values: ArrayLike, name: str, *, points: int = 1, ndim: int | None = None) -> Floats:
    """Finite image coordinates, (..., n, 2), with at least so many points."""
    views = as_finite(values, name)
    if views.ndim < 2 or views.shape[-1] != 2 or ndim not in (None, views.ndim):
        wanted = {None: "(..., points, 2)", 2: "(points, 2)", 3: "(views, points, 2)"}[ndim]
        raise InputError(f"{name} has shape {views.shape}. Give x and y as {wanted}.")
    if views.shape[-2] < points:
        raise InputError(f"{name} has too few points: {views.shape[-2]}. Give at least {points}.")
    return views


def centred(points: Floats) -> Floats:
    """Points (..., n, d) with translation removed."""
    return points - points.mean(axis=-2, keepdims=True)


def columns_of(views: Floats) -> Floats:
    """The centred x and y of views (k, n, 2), side by side: (n, 2k)."""
    return np.hstack(list(centred(views)))


def rank(matrix: Floats) -> int:
    """The number of independent rows."""
    return int(np.linalg.matrix_rank(matrix, rtol=RANK_TOLERANCE))


def dimension(examples: ArrayLike) -> int:
    """The dimension of the linear space that some views or shapes span, (examples, ...).

    Parameters
    ----------
    examples
        Views or shapes of one size.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> poses = np.random.default_rng(0).uniform(0, 90, (9, 3))
    >>> iv.theory.dimension([wire.project(pose) for pose in poses])
    6
    """
    stack = np.atleast_1d(as_finite(examples, "examples"))
    return rank(stack.reshape(len(stack), -1))


def view_basis(views: ArrayLike) -> Floats:
    """An orthonormal basis (n, 3) for the centred x and y of every view of an object.

    `views` is (k, n, 2). All 2k columns count, so no roll of the image loses rank.

    Parameters
    ----------
    views
        (k, n, 2), with the points in one order.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view, novel = wire.project((30, 15)), wire.project((110, -40))
    >>> iv.theory.view_basis([view, novel]).shape
    (8, 3)
    """
    return _basis(columns_of(as_views(views, "views", points=4, ndim=3)))


def one_and_a_half_basis(view: ArrayLike, half: ArrayLike) -> Floats:
    """The same basis from a view (n, 2) and just the x or the y (n,) of another (theorem A.4).

    Parameters
    ----------
    view
        (n, 2): the x and y of n labelled points.
    half
        (n,): one coordinate of each point in another view.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view, novel = wire.project((30, 15)), wire.project((110, -40))
    >>> basis = iv.theory.one_and_a_half_basis(view, novel[:, 0])
    >>> float(iv.theory.span_distance(novel, basis).round(6))
    0.0
    """
    whole, extra = as_views(view, "view", points=4, ndim=2), as_finite(half, "half")
    if extra.shape != (len(whole),):
        raise InputError(f"half has shape {extra.shape}. Give one coordinate for each point.")
    return _basis(centred(np.column_stack([whole, extra])))


def _basis(columns: Floats) -> Floats:
    if rank(columns) < 3:
        raise InputError(
            "The views span fewer than three dimensions: the view is accidental (such as frontal "
            "or side-on), the views share one direction, or the object is flat. "
            "Use an oblique view of a solid object."
        )
    return np.linalg.svd(columns, full_matrices=False)[0][:, :3]


def span_distance(view: ArrayLike, basis: ArrayLike) -> Floats:
    """How far views (..., n, 2) lie from an object's span: 0 for a view of it (equation 2).

    Any four points fit any object, so this takes five.

    Parameters
    ----------
    view
        (..., n, 2).
    basis
        (n, 3), as from `view_basis`.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view, novel = wire.project((30, 15)), wire.project((110, -40))
    >>> float(iv.theory.span_distance(novel, iv.theory.symmetric_basis(view)).round(6))
    0.0
    """
    points, axes = centred(as_views(view, "view", points=5)), as_finite(basis, "basis")
    if axes.shape != (points.shape[-2], 3):
        raise InputError(
            f"view has {points.shape[-2]} points and basis has shape {axes.shape}. "
            "Give the basis of views with the same points."
        )
    return np.linalg.norm(points - axes @ (np.linalg.pinv(axes) @ points), axis=(-2, -1))
