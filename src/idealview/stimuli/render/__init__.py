"""Pictures of wires and meshes, drawn without a display or a GPU."""

from collections.abc import Callable

import numpy as np

from idealview.arrays import Floats, batches
from idealview.config.stimuli import Style
from idealview.errors import InputError
from idealview.stimuli.camera import Camera
from idealview.stimuli.render.shading import AMBIENT
from idealview.stimuli.render.strokes import draw_strokes
from idealview.stimuli.render.tubes import draw_tubes
from idealview.stimuli.shapes import Mesh, Wire
from idealview.threads import thread_map

BALL_LINE_WIDTHS = 3
_BATCH_PIXELS = 2**23
_BATCH_VERTICES = 2**17

Painter = Callable[[Floats, Floats, Camera, float], None]  # images, points, camera, margin_deg


def render(shape: Wire | Mesh, points: Floats, camera: Camera) -> Floats:
    """Draw a shape with its vertices at `points`, (views, n, 3).

    Returns float32 (views, height, width) at unit contrast: 0 on the background, and 1 in a pixel
    that is wholly covered and fully lit. Raises `InputError` if any part would not be in view.
    """
    _check_stack("points", points, shape.vertices.shape)
    return _render(shape, len(points), lambda batch: points[batch], camera)


def render_poses(shape: Wire | Mesh, rotations: Floats, camera: Camera) -> Floats:
    """Draw a shape turned by each of `rotations`, (views, 3, 3), as `render` does."""
    _check_stack("rotations", rotations, (3, 3))
    return _render(
        shape, len(rotations), lambda batch: shape.vertices @ rotations[batch].mT, camera
    )


def render_cropped(wire: Wire, points: Floats, camera: Camera) -> Floats:
    """Draw a wire as `render` does, but cut off whatever is not in view."""
    images = np.zeros((len(points), camera.height, camera.width), np.float32)
    margin = margin_deg(wire, camera.style, camera.line_width_deg)
    _wire_painter(wire, crops=True)(images, np.ascontiguousarray(points, float), camera, margin)
    return images


def margin_deg(shape: Wire | Mesh, style: Style, line_width_deg: float) -> float:
    """How far ink reaches beyond a vertex. Anti-aliasing needs no more room than this.

    Tubes and balls are solid, so under perspective add this to the radius before projecting it.
    """
    if isinstance(shape, Mesh):
        return line_width_deg / 2 if style == "line" else 0.0
    return line_width_deg / 2 * (BALL_LINE_WIDTHS if shape.form == "balls" else 1)


def _check_stack(name: str, stack: Floats, each: tuple[int, ...]) -> None:
    if stack.shape[1:] != each:
        raise InputError(f"{name} has shape {stack.shape}. Give one array of {each} for each view.")


def _render(
    shape: Wire | Mesh, views: int, points_of: Callable[[slice], Floats], camera: Camera
) -> Floats:
    """Draw in batches, which bound the memory used and share the cores."""
    images = np.zeros((views, camera.height, camera.width), np.float32)
    margin = margin_deg(shape, camera.style, camera.line_width_deg)
    painter = _wire_painter(shape) if isinstance(shape, Wire) else _mesh_painter(shape)

    def draw(batch: slice) -> None:
        points = np.ascontiguousarray(points_of(batch), dtype=np.float64)
        painter(images[batch], points, camera, margin)

    size = min(
        _BATCH_PIXELS // (camera.height * camera.width), _BATCH_VERTICES // len(shape.vertices)
    )
    thread_map(draw, batches(views, size))
    return images


def _wire_painter(wire: Wire, *, crops: bool = False) -> Painter:
    segments = np.ascontiguousarray(wire.segments, dtype=np.int64)

    def place(points: Floats, camera: Camera, ink_deg: float, solid_deg: float = 0.0) -> Floats:
        if crops:
            return camera.to_pixels(camera.project(points))
        return _pixels(points, camera, ink_deg, solid_deg)

    def paint(images: Floats, points: Floats, camera: Camera, radius_deg: float) -> None:
        eye_deg, radius = camera.distance_deg, radius_deg / camera.deg_per_pixel
        if camera.style == "line" or (camera.style == "silhouette" and eye_deg is None):
            draw_strokes(images, place(points, camera, radius_deg), segments, radius)
            return
        # Wider strokes mark the pixels that a tube may touch, and rays are cast through those.
        pixels = place(points, camera, 0.0, solid_deg=radius_deg)
        draw_strokes(images, pixels, segments, radius * _stretch(points, camera, radius_deg) + 0.25)
        eye = np.inf if eye_deg is None else eye_deg / camera.deg_per_pixel
        draw_tubes(images, points / camera.deg_per_pixel, segments, radius, eye, _ambient(camera))

    return paint


def _mesh_painter(mesh: Mesh) -> Painter:
    # These load SciPy, which studies of wires can do without.
    from idealview.stimuli.render.outlines import draw_outlines
    from idealview.stimuli.render.raster import draw_faces
    from idealview.stimuli.render.surface import surface_of

    surface = surface_of(mesh)

    def paint(images: Floats, points: Floats, camera: Camera, radius_deg: float) -> None:
        screens = np.ones((*points.shape[:2], 4))
        screens[..., :2] = _pixels(points, camera, radius_deg)
        if camera.distance_deg is not None:
            screens[..., 3] = camera.distance_deg / (camera.distance_deg - points[..., 2])
        screens[..., 2] = points[..., 2] * screens[..., 3] / camera.deg_per_pixel
        if camera.style == "line":
            draw_outlines(images, screens, surface, radius_deg / camera.deg_per_pixel)
        else:
            draw_faces(images, points, screens, surface, _ambient(camera))

    return paint


def _ambient(camera: Camera) -> float:
    return AMBIENT if camera.style == "shaded" else 1.0


def _stretch(points: Floats, camera: Camera, radius_deg: float) -> float:
    """The most that perspective can enlarge the radius of a sphere at any of the points."""
    if camera.distance_deg is None:
        return 1.0
    slant = np.hypot(camera.height, camera.width) * camera.deg_per_pixel / 2 / camera.distance_deg
    gap_deg = camera.distance_deg - points[..., 2].max() - radius_deg
    return float(np.hypot(1, slant) * camera.distance_deg / gap_deg)


def _pixels(points: Floats, camera: Camera, ink_deg: float, solid_deg: float = 0.0) -> Floats:
    """(column, row) of points, once a disc of ink or a solid sphere on each is known to fit."""
    if not np.isfinite(points).all():
        raise InputError(
            "A vertex is not finite (NaN or infinity). Check the object and its poses."
        )
    eye_deg = camera.distance_deg
    if eye_deg is not None and points[..., 2].max() + solid_deg >= eye_deg:
        raise InputError(
            f"The object reaches the eye, which is {eye_deg:g} deg from its centre. "
            "Move the eye back, or use a smaller object or less jitter."
        )
    image_deg = camera.project(points)
    reach_deg = np.abs(image_deg) + (ink_deg + solid_deg)
    if eye_deg is not None and solid_deg:
        aside, ahead = np.abs(points[..., :2]), eye_deg - points[..., 2:]
        tangent = np.arctan2(aside, ahead) + np.arcsin(solid_deg / np.hypot(aside, ahead))
        reach_deg = eye_deg * np.tan(tangent)
    for axis, (name, pixels) in enumerate([("wide", camera.width), ("high", camera.height)]):
        needed_deg, field_deg = 2 * reach_deg[..., axis].max(), pixels * camera.deg_per_pixel
        if needed_deg > field_deg * (1 + 1e-9):
            raise InputError(
                f"The object needs an image {needed_deg:.4g} deg {name}, but it is "
                f"{field_deg:.4g} deg. Use a larger field, or a smaller object or less jitter."
            )
    return camera.to_pixels(image_deg)
