"""Users' own objects: wires, meshes and ready-made views."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from idealview import limits
from idealview.config.picture_folders import PICTURE_SUFFIXES
from idealview.config.stimuli import DEFAULT_SIZE_DEG, PICTURE_KEYS, Objects
from idealview.errors import InputError, located
from idealview.files import existing_file
from idealview.stimuli.loading.pictures import load_arrays, load_pictures
from idealview.stimuli.shapes import Mesh, Shape, Wire, radius_deg

_SUFFIXES = {
    "wire": (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"),
    "mesh": (".obj", ".stl", ".ply", ".off", ".glb", ".gltf"),
    "array": (".npy",),
    "picture": PICTURE_SUFFIXES,
}


def load_shapes(objects: Objects, folder: Path) -> list[Shape]:
    """Read the objects at `objects.paths`, which are relative to `folder`."""
    paths = [folder / path for path in objects.paths]
    kinds = [_kind(path) for path in paths]
    for key, needed in (dict.fromkeys(PICTURE_KEYS, "picture") | {"up_axis": "mesh"}).items():
        if objects.changed(key) and needed not in kinds:
            raise InputError(f"none is a {needed}, so objects.{key} has no effect. Remove it.")
    shapes: dict[Path, Shape] = {}
    for kind in dict.fromkeys(kinds):
        alike = [path for path, its_kind in zip(paths, kinds, strict=True) if its_kind == kind]
        if kind == "picture":
            shapes.update(zip(alike, load_pictures(alike, objects), strict=True))
        elif kind == "array":
            shapes.update(zip(alike, load_arrays(alike), strict=True))
        else:
            load = _wire if kind == "wire" else _mesh
            shapes.update((path, load(path, objects)) for path in alike)
    return [shapes[path] for path in paths]


def _kind(path: Path) -> str:
    if path.is_dir():
        return "picture"
    suffix = existing_file(path).suffix.lower()
    for kind, suffixes in _SUFFIXES.items():
        if suffix in suffixes:
            return kind
    raise InputError(
        f"{path}: unknown kind of file. Give a wire (.csv), a mesh "
        f"({', '.join(_SUFFIXES['mesh'])}), views (.npy), a picture or a folder of pictures."
    )


def _wire(path: Path, objects: Objects) -> Wire | Mesh:
    """A wire keeps its own size and origin unless `size_deg` is set."""
    from idealview.io.tables import read_numbers

    vertices = read_numbers(path, ("x", "y", "z"))
    with located(path):
        limits.check(len(vertices), limits.VERTICES, "vertices", "Simplify the wire.")
        if len(vertices) < 2 or not 1e-6 < np.ptp(vertices, axis=0).max() < 1e6:
            raise InputError("a wire needs two or more distinct x,y,z rows, in degrees.")
    if objects.size_deg is None:
        return Wire(vertices)
    return _resized(Wire(vertices - vertices.mean(axis=0)), objects.size_deg)


def _mesh(path: Path, objects: Objects) -> Wire | Mesh:
    from idealview.stimuli.loading.meshes import load_mesh

    return _resized(load_mesh(path, objects.up_axis), objects.size_deg or DEFAULT_SIZE_DEG)


def _resized(shape: Wire | Mesh, size_deg: float) -> Wire | Mesh:
    return replace(shape, vertices=shape.vertices * (size_deg / 2 / radius_deg(shape)))
