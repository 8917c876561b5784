"""The kinds of object. Lengths are in degrees; y is up and the viewer is on +z."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.errors import InputError
from idealview.stimuli import poses

WireForm = Literal["chain", "loop", "balls"]


@dataclass(frozen=True, eq=False)
class Wire:
    """Vertices that are drawn as an open chain, a closed loop or separate balls.

    Parameters
    ----------
    vertices
        (n, 3), in degrees. y is up, and the viewer is on +z.
    form
        "chain", "loop" or "balls".

    Examples
    --------
    >>> import idealview as iv
    >>> iv.stimuli.Wire([[-1, 0, 0], [0, 1, 0.5], [1, 0, 0]]).is_symmetric
    True
    """

    vertices: Floats
    form: WireForm = "chain"

    def __post_init__(self) -> None:
        object.__setattr__(self, "vertices", _rows_of_three("vertices", self.vertices, float))
        if self.form not in get_args(WireForm):
            raise InputError(f'form: give "chain", "loop" or "balls", and not {self.form!r:.60}.')

    @property
    def segments(self) -> Ints:
        """The ends of each stroke, (segments, 2). A ball is a stroke of no length."""
        index = np.arange(len(self.vertices))
        if self.form == "balls":
            return np.column_stack([index, index])
        loop = np.column_stack([index, np.roll(index, -1)])
        return loop if self.form == "loop" else loop[:-1]

    def project(self, pose_deg: Sequence[float]) -> Floats:
        """Its vertices as seen at an azimuth, an elevation and any roll, (n, 2)."""
        return poses.turned(self.vertices, poses.listed([list(pose_deg)])[0])[:, :2]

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
    """A surface of triangles.

    Parameters
    ----------
    vertices
        (n, 3), in degrees.
    faces
        (m, 3): the vertices of each triangle, by index.

    Examples
    --------
    >>> import idealview as iv
    >>> triangle = iv.stimuli.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], [[0, 1, 2]])
    >>> float(iv.stimuli.render_view(triangle, (0, 0), style="silhouette").max())
    1.0
    """

    vertices: Floats
    faces: Ints

    def __post_init__(self) -> None:
        object.__setattr__(self, "vertices", _rows_of_three("vertices", self.vertices, float))
        object.__setattr__(self, "faces", _rows_of_three("faces", self.faces, int))
        if not 0 <= self.faces.min() <= self.faces.max() < len(self.vertices):
            raise InputError(
                f"faces: give indices of vertices, from 0 to {len(self.vertices) - 1}."
            )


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


def _rows_of_three(name: str, values: Any, kind: type) -> np.ndarray:
    rows = np.asarray(values)
    if (
        rows.ndim != 2
        or rows.shape[1] != 3
        or not len(rows)
        or not np.can_cast(rows, kind, "same_kind")
    ):
        raise InputError(f"{name}: give rows of three numbers, and not {rows.dtype} {rows.shape}.")
    return rows.astype(kind, copy=False)


def radius_deg(shape: Wire | Mesh) -> float:
    """The distance from the origin, about which poses turn, to the farthest vertex."""
    return float(np.linalg.norm(shape.vertices, axis=1).max())
