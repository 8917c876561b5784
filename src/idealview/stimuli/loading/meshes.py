"""Users' own 3D models, checked and made into one centred surface."""

import numpy as np
from mapbox_earcut import triangulate_float64

from idealview import limits
from idealview.arrays import Floats, Ints
from idealview.config.stimuli import UpAxis
from idealview.errors import InputError, located
from idealview.files import StrPath, existing_file
from idealview.stimuli.loading.mesh_files import EXPORT_AGAIN, Polygons, check_counts, read_polygons
from idealview.stimuli.shapes import Mesh

# Rotations that bring each axis up. With z up, −y faces the viewer, as in Blender's front view.
_UPRIGHT = {
    "x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "-x": [[0, 1, 0], [-1, 0, 0], [0, 0, 1]],
    "-y": [[-1, 0, 0], [0, -1, 0], [0, 0, 1]],
    "-z": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
}


def load_mesh(path: StrPath, up_axis: UpAxis = "y") -> Mesh:
    """The surface in a file, in its units, turned upright and centred on its bounding box."""
    path = existing_file(path, limits.MESH_BYTES)
    with located(path), np.errstate(all="ignore"):
        vertices, polygons = read_polygons(path)
        if not len(polygons):
            raise InputError(
                "the file holds no faces: it is cut short, or has only points or lines. "
                "Export it again as a surface."
            )
        used, faces = np.unique(_triangles(vertices, polygons), return_inverse=True)
        upright = vertices[used] @ np.transpose(_UPRIGHT[up_axis])
        vertices, merged = np.unique(upright, axis=0, return_inverse=True)
        centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        mesh = Mesh(vertices - centre, merged.ravel()[faces].reshape(-1, 3))
        if not _normals(mesh.vertices[mesh.faces]).any():
            raise InputError("no face has any area. Export it again as a surface.")
        return mesh


def _triangles(vertices: Floats, polygons: Polygons) -> Ints:
    sides = np.array([len(polygon) for polygon in polygons])
    if vertices.shape[1:] != (3,) or sides.min() < 3:
        raise InputError(f"a vertex or a face is incomplete. {EXPORT_AGAIN}")
    check_counts(len(vertices), (sides - 2).sum())
    triangles = []
    for count in np.unique(sides):
        alike = np.array([polygons[index] for index in np.flatnonzero(sides == count).tolist()])
        if alike.min() < 0 or alike.max() >= len(vertices):
            raise InputError(f"a face names a vertex that the file lacks. {EXPORT_AGAIN}")
        if not (np.abs(vertices[alike]) < limits.MAGNITUDE).all():
            raise InputError(f"a vertex is not finite (NaN or infinity). {EXPORT_AGAIN}")
        triangles += _cut(vertices, alike.astype(np.int64))
    return np.concatenate(triangles)


def _cut(vertices: Floats, polygons: Ints) -> list[Ints]:
    """Cut polygons (n, sides) into fans, or by ear clipping where a fan would cross a notch."""
    fans = polygons[:, [(0, corner, corner + 1) for corner in range(1, polygons.shape[1] - 1)]]
    normals = _normals(vertices[fans])
    facing = normals.sum(axis=1)
    spills = (np.einsum("pti,pi->pt", normals, facing) < 0).any(axis=1)
    triangles = [fans[~spills].reshape(-1, 3)]
    for polygon, normal in zip(polygons[spills], facing[spills], strict=True):
        plane = np.linalg.svd(normal[None])[2][1:]
        ears = triangulate_float64(vertices[polygon] @ plane.T, np.array([len(polygon)], np.uint32))
        # Corners in the polygon's own order keep its winding.
        triangles.append(polygon[np.sort(ears.reshape(-1, 3))])
    return triangles


def _normals(corners: Floats) -> Floats:
    """Of triangles (..., 3, 3), with a length of twice their area."""
    sides = corners[..., 1:, :] - corners[..., :1, :]
    return np.cross(sides[..., 0, :], sides[..., 1, :])
