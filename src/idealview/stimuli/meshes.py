"""Users' own 3D models."""

import re
from pathlib import Path

import numpy as np
import trimesh

from idealview import limits
from idealview.arrays import Floats, Ints
from idealview.errors import InputError, located
from idealview.files import StrPath, existing_file
from idealview.stimuli.shapes import Mesh

_SUFFIXES = (".obj", ".stl", ".ply")
_EXPORT_AGAIN = "Export it again from the program that made it."
_SIMPLIFY = "Simplify (decimate) the mesh."
_OBJ_FACE = re.compile(rb"\nf[ \t]([^\n#]*)")
_OBJ_POLYGON = re.compile(rb"^f(?:[ \t]+\S+){4}", re.MULTILINE)
_FOLD_DEG = 175  # neighbours that meet at a greater angle lie on top of each other


def load_mesh(path: StrPath) -> Mesh:
    """The surface in an OBJ, STL or PLY file, in the file's units, centred on its bounding box."""
    path = existing_file(path, limits.MESH_BYTES)
    with located(path):
        vertices, faces, had_polygons = _read(path)
        if faces.size == 0:
            raise InputError(
                "the file holds no faces: it is cut short, or has only points or lines. "
                "Export it again as a surface."
            )
        limits.check(len(faces), limits.MESH_FACES, "faces", _SIMPLIFY)
        if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
            raise InputError(f"a vertex or a face is incomplete. {_EXPORT_AGAIN}")
        if faces.min() < 0 or faces.max() >= len(vertices):
            raise InputError(f"a face names a vertex that the file lacks. {_EXPORT_AGAIN}")
        used, faces = np.unique(faces, return_inverse=True)
        if not np.isfinite(vertices[used]).all():
            raise InputError(f"a vertex is not finite (NaN or infinity). {_EXPORT_AGAIN}")

        vertices, merged = np.unique(vertices[used], axis=0, return_inverse=True)
        centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        mesh = Mesh(vertices - centre, merged.ravel()[faces].reshape(-1, 3))
        body = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        if not body.triangles_cross.any():
            raise InputError("no face has any area. Export it again as a surface.")
        # trimesh cuts each polygon into a fan, which spills over the notch of a concave one.
        if had_polygons and (body.face_adjacency_angles > np.radians(_FOLD_DEG)).any():
            raise InputError(
                "the mesh has concave or overlapping polygons, which would be drawn wrongly. "
                "Export it with triangulated faces, or as STL."
            )
        return mesh


def _read(path: Path) -> tuple[Floats, Ints, bool]:
    """Vertices, triangles, and whether some of those were cut from larger polygons."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"this is not a mesh file. Give one of {', '.join(_SUFFIXES)}.")
    if not (data := path.read_bytes()):
        raise InputError(f"the file is empty. {_EXPORT_AGAIN}")
    vertex_count, face_count = _counts(data, suffix)
    limits.check(face_count, limits.MESH_FACES, "faces", _SIMPLIFY)
    limits.check(vertex_count, limits.MESH_VERTICES, "vertices", _SIMPLIFY)
    try:
        with np.errstate(all="ignore"):
            loaded = trimesh.load_mesh(path, process=False, skip_materials=True)
        vertices, faces = np.asarray(loaded.vertices, float), np.asarray(loaded.faces, np.int64)
    except MemoryError:
        raise
    except Exception as error:  # trimesh's parsers fail with whatever a broken file sets off
        raise InputError(f"the mesh cannot be read ({error}). {_EXPORT_AGAIN}") from None
    if suffix == ".obj":
        return vertices, faces, bool(_OBJ_POLYGON.search(data))

    # A PLY file's header counts its faces, but trimesh takes however many it finds in a text one.
    declared = loaded.metadata.get("_ply_raw", {}).get("face", {"length": len(faces)})
    listed = declared.get("data")
    if isinstance(listed, dict) and any(len(rows) < declared["length"] for rows in listed.values()):
        raise InputError(f"the file is cut short: it lacks some of its faces. {_EXPORT_AGAIN}")
    return vertices, faces, len(faces) > declared["length"]


def _counts(data: bytes, suffix: str) -> tuple[int, int]:
    """The vertices and faces that a file lists, found in a small part of the time to parse it."""
    if suffix == ".obj":
        faces = data.count(b"\nf ")
        if faces <= limits.MESH_FACES:  # so count the triangles that they are cut into
            lines = _OBJ_FACE.findall(data)
            faces = sum(len(line.split(maxsplit=limits.MESH_FACES + 2)) - 2 for line in lines)
        return data.count(b"\nv "), faces
    if suffix == ".ply":
        header = data.partition(b"end_header")[0]
        elements = dict(re.findall(rb"element\s+(\w+)\s+(\d{1,18})", header))
        return int(elements.get(b"vertex", 0)), int(elements.get(b"face", 0))
    faces = int.from_bytes(data[80:84], "little")
    if len(data) != 84 + 50 * faces:  # so this STL is text
        faces = data.lower().count(b"endfacet")
    return 3 * faces, faces
