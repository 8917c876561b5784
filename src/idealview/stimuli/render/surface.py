"""What stays true of a mesh in every pose: its sides, its creases and its smooth parts."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from idealview.arrays import Bools, Floats, Ints
from idealview.errors import InputError
from idealview.stimuli.shapes import Mesh

CREASE_DEG = 35  # faces that meet at a greater angle are not smoothed into each other
_WELD = 1e-9  # vertices this close, against the size of the mesh, are one
_TIP_WEIGHT = 1e-4


class Surface(NamedTuple):
    """A mesh prepared for drawing. A tuple, so that compiled code can take it."""

    faces: Ints  # (m, 3), wound alike within each part, and near their neighbours in the list
    is_closed: Bools  # (m,), on a closed part: wound outward, and never seen from behind
    fans: Ints  # (m, 3), labels shared by the corners that share a normal
    angles: Floats  # (m, 3), each corner's share in that normal
    weights: Floats  # (m, 3), its say in the shading of its face; nearly 0 at the tip of a cone
    edges: Ints  # (e, 2) vertices
    sides: Ints  # (e, 2) faces; a border has the same face twice
    is_sharp: Bools  # (e,), a crease or a border


_SURFACES: WeakKeyDictionary[Mesh, Surface] = WeakKeyDictionary()


def surface_of(mesh: Mesh) -> Surface:
    """The mesh's surface, worked out once for as long as the mesh lives."""
    if mesh not in _SURFACES:
        _SURFACES[mesh] = _prepare(np.asarray(mesh.vertices, dtype=float), mesh.faces)
    return _SURFACES[mesh]


def _prepare(vertices: Floats, faces: Ints) -> Surface:
    faces, is_closed = _wound_alike(vertices, _proper_faces(vertices, faces))
    normals = _normals(vertices[faces])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)

    first, second, is_pair = _shared_edges(faces)
    sides = np.column_stack([first, second]) // 3
    is_smooth = is_pair & (faces.flat[first] != faces.flat[second])
    is_smooth &= _within_crease(normals[sides[:, 0]], normals[sides[:, 1]])
    one, other = first[is_smooth], second[is_smooth]
    fans = _components(faces.size, np.r_[one, _next(one)], np.r_[_next(other), other])
    fans = fans.reshape(-1, 3)

    arms = np.roll(vertices[faces], -1, axis=1) - vertices[faces]
    arms /= np.linalg.norm(arms, axis=2, keepdims=True)
    angles = np.arccos(np.clip(-np.vecdot(arms, np.roll(arms, 1, axis=1)), -1, 1))

    # The tip of a cone has no normal of its own, so its faces take theirs from their other corners.
    shared = np.zeros((faces.size, 3))
    np.add.at(shared, fans, angles[..., None] * normals[:, None])
    is_tip = np.isin(fans, fans[~_within_crease(shared[fans], normals[:, None])])
    fans[is_tip] = fans.max() + 1 + np.arange(is_tip.sum())

    edges = np.column_stack([faces.flat[first], faces.flat[_next(first)]])
    weights = np.where(is_tip, _TIP_WEIGHT, 1.0)
    return Surface(faces, is_closed, fans, angles, weights, edges, sides, ~is_smooth)


def _proper_faces(vertices: Floats, faces: Ints) -> Ints:
    """The distinct faces that have area, on welded vertices, with neighbours listed together."""
    grain = _WELD * np.abs(vertices).max(initial=1e-100)
    welded = _first_equal_row(np.round(vertices / grain))[faces]
    welded = welded[np.unique(_first_equal_row(np.sort(welded, axis=1)))]
    welded = welded[np.linalg.norm(_normals(vertices[welded] / grain), axis=1) > 1e3]
    if not len(welded):
        raise InputError("The mesh has no face with any area. Export it again as a surface.")
    return welded[KDTree(vertices[welded].mean(axis=1)).indices]


def _first_equal_row(rows: Floats | Ints) -> Ints:
    """For each row, the index of the first that equals it. Far faster than `unique` on an axis."""
    order = np.lexsort(rows.T)
    is_new = np.r_[True, np.diff(rows[order], axis=0).any(axis=1)][: len(rows)]
    first = np.empty(len(rows), np.int64)
    first[order] = order[is_new][np.cumsum(is_new) - 1]
    return first


def _wound_alike(vertices: Floats, faces: Ints) -> tuple[Ints, Bools]:
    """The faces, turned over to agree with their neighbours, and which lie on closed parts."""
    count = len(faces)
    first, second, is_pair = _shared_edges(faces)
    one, other = first[is_pair] // 3, second[is_pair] // 3
    disagree = (faces.flat[first] == faces.flat[second])[is_pair]
    # Face f has the sides f and f + count. Joined across edges, they form the two sides of a part.
    front, back = _components(
        2 * count,
        np.r_[one, one + count],
        np.r_[other + count * disagree, other + count * ~disagree],
    ).reshape(2, count)
    part, turn_over = np.minimum(front, back), front > back

    loose = np.r_[first[~is_pair], second[~is_pair]] // 3
    is_closed = (front != back) & ~np.isin(part, part[loose])
    volumes = np.vecdot(vertices[faces[:, 0]], _normals(vertices[faces]))
    turn_over ^= np.bincount(part, np.where(turn_over, -volumes, volumes))[part] < 0
    return np.where(turn_over[:, None], faces[:, ::-1], faces), is_closed


def _shared_edges(faces: Ints) -> tuple[Ints, Ints, Bools]:
    """Each edge, as the corners where it starts in its two faces, and whether it has just two.

    A border, or an edge of three or more faces, is listed once for each of its faces.
    """
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * (faces.max() + 1) + np.maximum(starts, ends)
    order = np.argsort(keys, kind="stable")
    _, place, uses = np.unique(keys[order], return_index=True, return_counts=True)
    paired, alone = place[uses == 2], order[np.repeat(uses != 2, uses)]
    is_pair = np.arange(len(paired) + len(alone)) < len(paired)
    return np.r_[order[paired], alone], np.r_[order[paired + 1], alone], is_pair


def _next(corners: Ints) -> Ints:
    return corners - corners % 3 + (corners + 1) % 3


def _normals(triangles: Floats) -> Floats:
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _within_crease(normals: Floats, unit_normals: Floats) -> Bools:
    least = np.cos(np.radians(CREASE_DEG + 0.01))  # so that rounding decides nothing at the limit
    return np.vecdot(normals, unit_normals) > least * np.linalg.norm(normals, axis=-1)


def _components(count: int, one: Ints, other: Ints) -> Ints:
    links = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)
