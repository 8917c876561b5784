"""Finding a model's points in a novel view (Poggio & Vetter 1992, sections 2.3 and A.6)."""

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.theory.symmetry import symmetric_basis
from idealview.theory.views import as_views, centred, columns_of, rank


def epipolar_lines(view: ArrayLike, matched: ArrayLike, novel: ArrayLike) -> Floats:
    """The line in a novel view on which each point of `view` (n, 2) must lie.

    The points with the indices `matched`, four or more, are known to be at `novel`. Each row of the
    result (n, 3) is (a, b, c) of a·x + b·y + c = 0, with a² + b² = 1 so that it gives a distance.

    Parameters
    ----------
    view
        (n, 2): the x and y of n labelled points.
    matched
        The indices of four or more of its points.
    novel
        Where those are in the novel view.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view, novel = wire.project((30, 15)), wire.project((110, -40))
    >>> lines = iv.theory.epipolar_lines(view, [0, 1, 2, 3], novel[:4])
    >>> np.allclose(np.vecdot(lines[:, :2], novel) + lines[:, 2], 0)
    True
    """
    points = as_views(view, "view", points=4, ndim=2)
    known, found = _matches(points, matched, novel)
    columns = columns_of(np.stack([known, found]))
    if rank(columns) < 3 or rank(columns[:, :2]) < 2:
        raise InputError(
            "The matched points fix no epipolar lines: they are coplanar, or the two views share "
            "one direction. Match four points that are not in one plane, in distinct views."
        )
    relation = np.linalg.svd(columns, full_matrices=False)[2][-1]
    in_view, in_novel = relation.reshape(2, 2) / np.linalg.norm(relation[2:])
    offsets = (points - known.mean(axis=0)) @ in_view - found.mean(axis=0) @ in_novel
    return np.column_stack([np.tile(in_novel, (len(points), 1)), offsets])


def symmetric_correspondence(
    view: ArrayLike, matched: ArrayLike, novel: ArrayLike, pairing: ArrayLike | None = None
) -> Floats:
    """Where every point of a symmetric object is in a novel view, (n, 2), given four matches.

    Each lies where its epipolar lines from the view and the virtual view cross. Solving in the
    views' basis gives that point, and still works where the two lines coincide.

    Parameters
    ----------
    view
        (n, 2): the x and y of n labelled points.
    matched
        The indices of four or more of its points.
    novel
        Where those are in the novel view.
    pairing
        The index of each point's mirror partner. By default, i pairs with n−1−i.

    Examples
    --------
    >>> import numpy as np, idealview as iv
    >>> (wire,) = iv.stimuli.make_wires("symmetric", 1)
    >>> view, novel = wire.project((30, 15)), wire.project((110, -40))
    >>> np.allclose(iv.theory.symmetric_correspondence(view, [0, 1, 2, 3], novel[:4]), novel)
    True
    """
    basis = symmetric_basis(view, pairing)
    known, found = _matches(basis, matched, novel)
    if rank(centred(known)) < 3:
        raise InputError(
            "The matched points are coplanar, as any two symmetric pairs are. "
            "Match four points that are not in one plane."
        )
    axes = np.linalg.lstsq(centred(known), centred(found))[0]
    return (basis - known.mean(axis=0)) @ axes + found.mean(axis=0)


def _matches(rows: Floats, matched: ArrayLike, novel: ArrayLike) -> tuple[Floats, Floats]:
    found, index = as_views(novel, "novel", points=4, ndim=2), np.asarray(matched)
    is_index = index.dtype.kind in "iu" and index.shape == (len(found),)
    if not (is_index and index.min() >= 0 and index.max() < len(rows)):
        raise InputError(
            f"matched is {index.tolist()}. Give an index from 0 to {len(rows) - 1} for each of "
            f"the {len(found)} points in novel."
        )
    return rows[index], found
