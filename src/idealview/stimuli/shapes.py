"""The kinds of object. Lengths are in degrees; y is up and the viewer is on +z."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from idealview.arrays import Floats, Ints

WireForm = Literal["chain", "loop", "balls"]


@dataclass(frozen=True, eq=False)
class Wire:
    """Vertices (n, 3), drawn as an open chain, a closed loop or separate balls."""

    vertices: Floats
    form: WireForm = "chain"

    @property
    def segments(self) -> Ints:
        """The ends of each stroke, (segments, 2). A ball is a stroke of no length."""
        index = np.arange(len(self.vertices))
        if self.form == "balls":
            return np.column_stack([index, index])
        loop = np.column_stack([index, np.roll(index, -1)])
        return loop if self.form == "loop" else loop[:-1]

    @property
    def is_symmetric(self) -> bool:
        """Whether vertex i mirrors vertex n−1−i, in any plane through the origin."""
        gaps = self.vertices - self.vertices[::-1]
        normal = np.linalg.svd(gaps, full_matrices=False)[2][0]
        return self._mirrors_across(normal)

    @property
    def is_symmetric_in_x(self) -> bool:
        return self._mirrors_across(np.array([1.0, 0, 0]))

    def _mirrors_across(self, normal: Floats) -> bool:
        mirrored = self.vertices - 2 * np.outer(self.vertices @ normal, normal)
        return bool(np.allclose(mirrored, self.vertices[::-1], atol=1e-3 * radius_deg(self)))


@dataclass(frozen=True, eq=False)
class Mesh:
    """A surface of triangles: vertices (n, 3) and faces (m, 3)."""

    vertices: Floats
    faces: Ints


@dataclass(frozen=True)
class ViewFile:
    """Views in a .npy file. They are read as they are needed, so it may be larger than memory."""

    path: Path
    shape: tuple[int, ...]

    def __getitem__(self, views: slice | Ints) -> Floats:
        return np.asarray(np.load(self.path, mmap_mode="r")[views], dtype=np.float32)

    def __reduce__(self) -> tuple[Callable[..., Floats], tuple[Floats]]:
        """Travel as the views themselves, since a worker may not share this disk."""
        return np.asarray, (self[:],)


@dataclass(frozen=True, eq=False)
class Pictures:
    """Ready-made views of one object at unit contrast, (views, height, width)."""

    views: Floats | ViewFile


Shape = Wire | Mesh | Pictures


def radius_deg(shape: Wire | Mesh) -> float:
    """The distance from the origin, about which poses turn, to the farthest vertex."""
    return float(np.linalg.norm(shape.vertices, axis=1).max())
