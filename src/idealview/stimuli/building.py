"""From a study's settings to its scene."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.config.stimuli import DEFAULT_SIZE_DEG, Image, Objects
from idealview.config.views import Views, ViewSpec
from idealview.errors import InputError, located
from idealview.stimuli import poses, wires
from idealview.stimuli.camera import Camera
from idealview.stimuli.loading import load_shapes
from idealview.stimuli.render import margin_deg
from idealview.stimuli.scene import Scene, ViewSet
from idealview.stimuli.shapes import Mesh, Pictures, Shape, Wire, radius_deg
from idealview.streams import stream

_DEFAULT_POSE = [30.0, 15.0]


def make_shapes(objects: Objects, folder: Path, *, rng: np.random.Generator) -> Sequence[Shape]:
    """Draw the objects, or read them from paths that are relative to `folder`."""
    if objects.kind == "files":
        return load_shapes(objects, folder)
    size_deg = objects.size_deg or DEFAULT_SIZE_DEG
    if objects.kind == "solids":
        from idealview.stimuli.solids import solid

        return [solid(name, size_deg) for name in objects.solids]
    return wires.generate(objects.kind, objects.count, objects.vertices, size_deg, rng=rng)


def check_shapes(shapes: Sequence[Shape], names: Sequence[str]) -> None:
    for name, shape in zip(names, shapes, strict=True):
        if Pictures in (type(shape), type(shapes[0])) and _extent(shape) != _extent(shapes[0]):
            raise InputError(
                f"{name} has {_extent(shape)}, but {names[0]} has {_extent(shapes[0])}. "
                "Make them the same size."
            )
    sums = [round(float(np.abs(_sample(shape)).sum()), 9) for shape in shapes]
    for first, second in combinations(range(len(shapes)), 2):
        if sums[first] == sums[second] and _identical(shapes[first], shapes[second]):
            raise InputError(
                f"{names[first]} and {names[second]} are identical, so no observer can tell them "
                "apart. Replace one."
            )


def build_scene(
    shapes: Sequence[Shape], views: Views, image: Image, size_deg: float | None, seed: int
) -> Scene:
    """Pose the objects before a camera. `size_deg` is the width of ready-made views."""
    solids = [shape for shape in shapes if not isinstance(shape, Pictures)]
    pictures = [shape for shape in shapes if isinstance(shape, Pictures)]
    camera = (
        fitted_camera(image, solids) if solids else _picture_camera(image, size_deg, pictures[0])
    )

    def view_set(key: str, spec: ViewSpec | None) -> ViewSet:
        rng = stream(seed, "views", key)
        with located(f"views.{key}"):
            if spec == "virtual":
                return _virtual_views(learned)
            if solids:
                return ViewSet(solids, camera, _rotations(spec or [_DEFAULT_POSE], rng=rng))
            indices = _indices(spec, pictures[0].views.shape[0], rng=rng)
            return ViewSet((), camera, pictures=pictures, indices=indices)

    learned = view_set("learned", views.learned)
    tests: dict[str, ViewSet | None] = {}
    for label, (name, spec) in views.in_block.items():
        if spec == "uniform" and solids:
            tests[label] = None
        else:
            tests[label] = learned if spec == "learned" else view_set(f"test.{name}", spec)
    return Scene(shapes, camera, learned, tests, _shift_pixels(image, camera.deg_per_pixel))


def _virtual_views(learned: ViewSet) -> ViewSet:
    """The poses in which an object that is symmetric in x shows its learned views, mirrored."""
    if learned.rotations is None:
        raise InputError("ready-made views have no poses to mirror. List their indices.")
    for number, wire in enumerate(learned.shapes):
        if isinstance(wire, Wire) and wire.is_symmetric and not wire.is_symmetric_in_x:
            raise InputError(
                f"object {number} is symmetric, but not in the plane x = 0, so these poses would "
                "not show its virtual views. Turn it to face forward, or list the poses."
            )
    return ViewSet(learned.shapes, learned.camera, poses.mirrored(learned.rotations))


def _extent(shape: Shape) -> str:
    if isinstance(shape, Pictures):
        return "{} views of {} by {} pixels".format(*shape.views.shape)
    return f"{len(shape.vertices)} vertices"


def _sample(shape: Shape) -> Floats:
    return shape.views[:1] if isinstance(shape, Pictures) else shape.vertices


def _identical(first: Shape, second: Shape) -> bool:
    if isinstance(first, Pictures) and isinstance(second, Pictures):
        views = (slice(view, view + 1) for view in range(first.views.shape[0]))
        return all(np.array_equal(first.views[view], second.views[view]) for view in views)
    if isinstance(first, Mesh) and isinstance(second, Mesh):
        faces, other_faces = (np.unique(np.sort(mesh.faces), axis=0) for mesh in (first, second))
        if not np.array_equal(faces, other_faces):
            return False
    one, other = _sample(first), _sample(second)
    return np.array_equal(one, other) or np.array_equal(one, other[::-1])


def fitted_camera(image: Image, shapes: Sequence[Wire | Mesh]) -> Camera:
    """A camera whose field holds every object in every pose and position."""
    radius = max(map(radius_deg, shapes))
    line_width_deg = image.line_width_deg or radius / (20 if image.style == "line" else 10)
    ink_deg = max(margin_deg(shape, image.style, line_width_deg) for shape in shapes)
    extent_deg, distance_deg = radius + ink_deg, None
    if image.projection == "perspective":
        distance_deg = image.distance_deg
        if distance_deg < 2 * extent_deg:
            raise InputError(
                f"image.distance_deg: the eye is too near. Use {2 * extent_deg:.3g} or more."
            )
        extent_deg /= np.sqrt(1 - (extent_deg / distance_deg) ** 2)
    spare_pixels = 2 + bool(image.position_range_deg)  # a clear border, and rounding the range
    needed_deg = 2 * (extent_deg + image.position_range_deg) / (1 - spare_pixels / image.pixels)
    field_deg = image.field_deg or float(needed_deg)
    if field_deg < needed_deg:
        raise InputError(
            f"image.field_deg: {field_deg} would crop the objects in some poses. "
            f"Use {np.ceil(needed_deg * 100) / 100} or more, or remove it."
        )
    pixels = image.pixels
    return Camera(pixels, pixels, field_deg / pixels, image.style, line_width_deg, distance_deg)


def _picture_camera(image: Image, size_deg: float | None, pictures: Pictures) -> Camera:
    """The pictures' own grid, with a margin for them to move in."""
    _, height, width = pictures.views.shape
    deg_per_pixel = (image.field_deg or size_deg or DEFAULT_SIZE_DEG) / width
    margin = 2 * _shift_pixels(image, deg_per_pixel)
    return Camera(height + margin, width + margin, deg_per_pixel)


def _shift_pixels(image: Image, deg_per_pixel: float) -> int:
    shift = round(image.position_range_deg / deg_per_pixel)
    if image.position_range_deg and not shift:
        raise InputError(
            f"image.position_range_deg: this is under one pixel ({deg_per_pixel:.3g} deg). "
            "Raise it, or remove it."
        )
    return shift


def _rotations(spec: ViewSpec, *, rng: np.random.Generator) -> Floats:
    if isinstance(spec, dict):
        return poses.uniform(spec["random"], rng=rng)
    listed = [pose for pose in spec if isinstance(pose, list)]
    if not listed:
        raise InputError("3D objects take poses, not indices. Write them as [[30, 15]].")
    return poses.listed(listed)


def _indices(spec: ViewSpec | None, count: int, *, rng: np.random.Generator) -> Ints:
    if spec is None:
        return np.arange(count)
    if isinstance(spec, dict) and spec["random"] <= count:
        return np.sort(rng.choice(count, spec["random"], replace=False))
    if isinstance(spec, list) and all(isinstance(view, int) and 0 <= view < count for view in spec):
        return np.array(spec)
    raise InputError(f"ready-made views go by index. List whole numbers from 0 to {count - 1}.")
