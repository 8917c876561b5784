"""The four solids of Tjan, Braje, Legge & Kersten (1995), in proportions of our own."""

from typing import get_args

import numpy as np

from idealview.arrays import Floats
from idealview.config.stimuli import Solid
from idealview.errors import InputError, suggest
from idealview.stimuli.shapes import Mesh

SOLIDS = get_args(Solid)
_ROUND_SIDES = 64  # the rim is then within 0.12% of a circle


def solid(name: str, size_deg: float) -> Mesh:
    """A solid that is as wide and deep as it is tall, upright, and symmetric in x.

    Parameters
    ----------
    name
        "wedge", "cone", "cylinder" or "pyramid".
    size_deg
        Twice the distance from the centre of its bounding box to its farthest vertex.

    Examples
    --------
    >>> import idealview as iv
    >>> iv.stimuli.solid("pyramid", 2.0).vertices.shape
    (5, 3)
    """
    if name not in SOLIDS:
        raise InputError(f"There is no solid called '{name}'. {suggest(name, SOLIDS)}")
    if not 0 < size_deg < np.inf:
        raise InputError(f"size_deg is {size_deg}. Give a size above 0.")
    turns = np.linspace(0, 2 * np.pi, _ROUND_SIDES, endpoint=False)
    circle = np.column_stack([np.sin(turns), -np.ones_like(turns), np.cos(turns)])
    square = np.array([[-1.0, -1, 1], [1, -1, 1], [1, -1, -1], [-1, -1, -1]])
    ramp = np.array([[1.0, -1, 1], [1, 1, -1], [1, -1, -1]])
    vertices, polygons = {
        "wedge": _prism(ramp, ramp * [-1, 1, 1]),
        "cone": _spire(circle),
        "cylinder": _prism(circle, circle * [1, -1, 1]),
        "pyramid": _spire(square),
    }[name]
    faces = [(ring[0], *ring[i : i + 2]) for ring in polygons for i in range(1, len(ring) - 1)]
    return Mesh(vertices * size_deg / 2 / np.linalg.norm(vertices, axis=1).max(), np.array(faces))


def _prism(base: Floats, top: Floats) -> tuple[Floats, list[list[int]]]:
    """Vertices and outward polygons, for a base that runs anticlockwise as seen from the top."""
    n = len(base)
    walls = [[i, (i + 1) % n, n + (i + 1) % n, n + i] for i in range(n)]
    return np.vstack([base, top]), [list(range(n))[::-1], list(range(n, 2 * n)), *walls]


def _spire(base: Floats) -> tuple[Floats, list[list[int]]]:
    """The same, for a base joined to one point above it."""
    n = len(base)
    walls = [[i, (i + 1) % n, n] for i in range(n)]
    return np.vstack([base, [0, 1, 0]]), [list(range(n))[::-1], *walls]
