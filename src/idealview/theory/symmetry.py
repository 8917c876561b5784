"""What bilateral symmetry adds to one view (Poggio & Vetter 1992, section 2.1)."""

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats, Ints
from idealview.errors import InputError
from idealview.theory.views import as_views, columns_of, view_basis


def as_pairing(pairing: ArrayLike | None, points: int) -> Ints:
    """The index of each point's mirror partner, (n,). By default i pairs with n−1−i."""
    index = np.arange(points)
    if pairing is None:
        return index[::-1]
    partner = np.asarray(pairing)
    is_order = partner.dtype.kind in "iu" and partner.shape == index.shape
    if not (is_order and (np.sort(partner) == index).all() and (partner[partner] == index).all()):
        raise InputError(
            f"The pairing {partner.tolist()} does not pair {points} points. Give the index of each "
            "point's partner, both ways round; a point on the plane is its own partner."
        )
    return partner


def virtual_view(view: ArrayLike, pairing: ArrayLike | None = None) -> Floats:
    """Another true view of a symmetric object, (..., n, 2): negate x and exchange each pair.

    Parameters
    ----------
    view
        (..., n, 2).
    pairing
        The index of each point's mirror partner. By default, i pairs with n−1−i.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view = wire.project((30, 15))
    >>> np.allclose(iv.theory.virtual_view(view), wire.project((-30, 15)))
    True
    """
    points = as_views(view, "view")
    return points[..., as_pairing(pairing, points.shape[-2]), :] * [-1, 1]


def symmetric_basis(view: ArrayLike, pairing: ArrayLike | None = None) -> Floats:
    """The basis (n, 3) for every view of a symmetric object, from one view (theorem 2.1).

    Parameters
    ----------
    view
        (n, 2): the x and y of n labelled points.
    pairing
        The index of each point's mirror partner. By default, i pairs with n−1−i.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view = wire.project((30, 15))
    >>> iv.theory.symmetric_basis(view).shape
    (8, 3)
    """
    points = as_views(view, "view", points=4, ndim=2)
    return view_basis([points, virtual_view(points, pairing)])


def obliqueness(view: ArrayLike, pairing: ArrayLike | None = None) -> float:
    """How far a view (n, 2) of a symmetric object is from accidental: 0 if it is, at most 1.

    This is the third singular value of the view beside its virtual view, over the first. The
    memo's test, Dx = ±x, misses a frontal view that is rolled in the image.

    Parameters
    ----------
    view
        (n, 2): the x and y of n labelled points.
    pairing
        The index of each point's mirror partner. By default, i pairs with n−1−i.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> round(iv.theory.obliqueness(wire.project((0, 15))), 6)
    0.0
    """
    points = as_views(view, "view", points=4, ndim=2)
    spread = np.linalg.svdvals(columns_of(np.stack([points, virtual_view(points, pairing)])))
    return float(spread[2] / spread[0]) if spread[0] else 0.0
