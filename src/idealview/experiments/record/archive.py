"""A session's own copy of its scene, so that it depends on no renderer and no random stream.

View set 0 holds the learned views, and set k the views of the k-th test set.
"""

import math
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
import tifffile
from pydantic import Field

from idealview import limits
from idealview.arrays import Floats, batches
from idealview.config.settings import Settings
from idealview.config.study import Study
from idealview.errors import InputError, located
from idealview.experiments.record.integrity import (
    checksum,
    corruption_reported,
    stored_images,
    stored_numbers,
)
from idealview.stimuli.camera import Camera
from idealview.stimuli.scene import Scene, ViewSet
from idealview.stimuli.shapes import Mesh, Pictures, Shape, Wire, WireForm

_ROTATION_COLUMNS = ",".join(f"r{row}{column}" for row in "123" for column in "123")


class SceneIndex(Settings):
    """What the files of a stored scene hold."""

    camera: Camera
    shift_pixels: int = Field(ge=0)
    forms: list[WireForm | None]  # for each 3D object; None is a mesh
    tests: dict[str, int | None]  # the view set of each test set; None is uniform
    digest: str
    view_crcs: list[tuple[int, str]] = []  # each stored set's checksum; format 1 lacks them


def index_of(scene: Scene) -> SceneIndex:
    tests = {
        name: None if views is None else 0 if views is scene.learned else number
        for number, (name, views) in enumerate(scene.tests.items(), start=1)
    }
    forms = [shape.form if isinstance(shape, Wire) else None for shape in scene.learned.shapes]
    return SceneIndex(
        camera=scene.camera,
        shift_pixels=scene.shift_pixels,
        forms=forms,
        tests=tests,
        digest=_digest(scene.shapes),
    )


def check_storable(scene: Scene) -> None:
    for views in _stored_sets(scene).values():
        _check_size(_shape(views))


def stored_bytes(scene: Scene) -> int:
    """The most that its views take on disk."""
    return sum(4 * math.prod(_shape(views)) for views in _stored_sets(scene).values())


def save_scene(scene: Scene, folder: Path) -> list[tuple[int, str]]:
    """Returns the `view_crcs` of its index."""
    folder.mkdir()
    for number, shape in enumerate(scene.learned.shapes):
        _save_numbers(folder / f"object-{number}.csv", shape.vertices, "x,y,z")
        if isinstance(shape, Mesh):
            _save_numbers(folder / f"object-{number}-faces.csv", shape.faces, "a,b,c")
    sets = _stored_sets(scene).items()
    return [(number, _save_views(views, folder, number)) for number, views in sets]


def load_scene(index: SceneIndex, study: Study, folder: Path) -> Scene:
    shapes = [_load_shape(folder, number, form) for number, form in enumerate(index.forms)]
    if shapes and _digest(shapes) != index.digest:
        raise InputError(f"{folder}: the objects are not those that were shown. Restore them.")

    def load_views(number: int) -> ViewSet:
        path, camera = folder / f"views-{number}.tif", index.camera
        rotations = _load_rotations(folder / f"poses-{number}.csv") if shapes else None
        count = _count_views(path) if rotations is None else len(rotations)
        shape = study.objects.total, count, camera.height, camera.width
        with located(path):
            _check_size(shape)
        images = stored_images(path, shape)
        crc = checksum(images) if rotations is None else checksum(rotations, checksum(images))
        if dict(index.view_crcs).get(number, crc) != crc:
            raise InputError(
                f"{path}: these views, or their poses, are not those that were shown. Restore them."
            )
        pictures = [Pictures(views) for views in images]
        return ViewSet(shapes, camera, rotations, pictures, np.arange(count))

    sets = {
        number: load_views(number) for number in {0, *index.tests.values()} if number is not None
    }
    tests = {name: None if number is None else sets[number] for name, number in index.tests.items()}
    return Scene(shapes or sets[0].pictures, index.camera, sets[0], tests, index.shift_pixels)


def _stored_sets(scene: Scene) -> dict[int, ViewSet]:
    tests = enumerate(scene.tests.values(), start=1)
    return {0: scene.learned} | {
        number: views for number, views in tests if views and views is not scene.learned
    }


def _digest(shapes: Sequence[Shape]) -> str:
    digest = blake2b(digest_size=16)
    for shape in shapes:
        if isinstance(shape, Pictures):
            for part in batches(shape.views.shape[0], 64):
                digest.update(np.ascontiguousarray(shape.views[part]).data)
        else:
            digest.update((shape.vertices.round(9) + 0.0).tobytes())
    return digest.hexdigest()


def _shape(views: ViewSet) -> tuple[int, ...]:
    return views.objects, len(views), views.camera.height, views.camera.width


def _check_size(shape: tuple[int, ...]) -> None:
    size = 4 * math.prod(shape)
    limits.check(size, limits.SESSION_VIEW_BYTES, "bytes of views", "Use fewer or smaller.")


def _load_shape(folder: Path, number: int, form: WireForm | None) -> Wire | Mesh:
    vertices = stored_numbers(folder / f"object-{number}.csv", 3)
    if form is not None:
        return Wire(vertices, form)
    with corruption_reported(path := folder / f"object-{number}-faces.csv"):
        faces = stored_numbers(path, 3).astype(int)
        if not 0 <= faces.min() <= faces.max() < len(vertices):
            raise ValueError("a face names a vertex that the object lacks")
    return Mesh(vertices, faces)


def _count_views(path: Path) -> int:
    with corruption_reported(path), tifffile.TiffFile(path) as file:
        return file.series[0].shape[1]


def _load_rotations(path: Path) -> Floats:
    with corruption_reported(path):
        rotations = stored_numbers(path, 9).reshape(-1, 3, 3)
        if not np.allclose(rotations @ rotations.mT, np.eye(3), atol=1e-6):
            raise ValueError("a row is no rotation")
    return rotations


def _save_numbers(path: Path, numbers: np.ndarray, header: str) -> None:
    np.savetxt(path, numbers, "%.17g", ",", header=header, comments="", encoding="utf-8")


def _save_views(views: ViewSet, folder: Path, number: int) -> str:
    crc = "0"

    def pages() -> Iterator[Floats]:
        nonlocal crc
        for object_ in range(views.objects):
            for part in batches(len(views), 16):
                images = views.images(object_, part)
                crc = checksum(images, crc)
                yield from images

    path = folder / f"views-{number}.tif"
    tifffile.imwrite(
        path,
        pages(),
        shape=_shape(views),
        dtype=np.float32,
        photometric="minisblack",
        compression="zlib",
    )
    if views.rotations is not None:
        rotations = views.rotations.reshape(-1, 9)
        _save_numbers(folder / f"poses-{number}.csv", rotations, _ROTATION_COLUMNS)
        crc = checksum(rotations, crc)
    return crc
