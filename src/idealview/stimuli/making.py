"""Making objects and pictures without a study."""

from collections.abc import Sequence
from typing import get_args

from idealview.arrays import Floats
from idealview.config.settings import plain, validated
from idealview.config.stimuli import DEFAULT_SIZE_DEG, Image, Objects, Style, WireKind
from idealview.config.views import is_pose
from idealview.errors import InputError, suggest
from idealview.stimuli import poses, wires
from idealview.stimuli.building import fitted_camera
from idealview.stimuli.render import render_poses
from idealview.stimuli.shapes import Mesh, Wire
from idealview.streams import stream


def make_wires(
    kind: WireKind = "paperclip",
    count: int = 4,
    *,
    vertices: int = 8,
    size_deg: float = DEFAULT_SIZE_DEG,
    seed: int = 0,
) -> list[Wire]:
    """Random wires: the very ones that a study with these settings and this seed has.

    Parameters
    ----------
    kind
        "paperclip", "symmetric", "twice_symmetric", "balls" or "flat".
    count, vertices
        How many wires, and how many vertices in each.
    size_deg
        The width of the sphere that just holds each.
    seed
        The same seed always gives the same wires.

    Examples
    --------
    >>> import idealview as iv
    >>> wires = iv.stimuli.make_wires("symmetric", 2, seed=1)
    >>> wires[0].vertices.shape, wires[0].is_symmetric
    ((8, 3), True)
    """
    if kind not in get_args(WireKind):
        raise InputError(
            f"kind: there is no wire {kind!r:.60}. {suggest(str(kind), get_args(WireKind))}"
        )
    if not (isinstance(seed := plain(seed), int) and seed >= 0):
        raise InputError(f"seed: give a whole number that is 0 or more, and not {seed!r:.60}.")
    validated(Objects, plain({"count": count, "vertices": vertices, "size_deg": size_deg}))
    return wires.generate(kind, count, vertices, size_deg, rng=stream(seed, "objects"))


def render_view(
    shape: Wire | Mesh,
    pose_deg: Sequence[float] = (30, 15),
    *,
    style: Style = "line",
    pixels: int = 96,
    field_deg: float | None = None,
    line_width_deg: float | None = None,
) -> Floats:
    """One view, (pixels, pixels): 0 on the background, and 1 where the object is fully lit.

    Parameters
    ----------
    shape
        A wire or a mesh.
    pose_deg
        Azimuth and elevation, and any roll.
    style
        "line", "silhouette" or "shaded".
    pixels, field_deg
        The width of the picture. By default it just holds the object in any pose.
    line_width_deg
        By default, a fortieth of the object's size for lines, and a twentieth for tubes.

    Examples
    --------
    >>> import idealview as iv
    >>> picture = iv.stimuli.render_view(iv.stimuli.solid("cone", 2.0), (0, 20), style="shaded")
    >>> picture.shape, float(picture[0, 0])
    ((96, 96), 0.0)
    """
    if not isinstance(shape, Wire | Mesh):
        raise InputError(f"shape: give one Wire or Mesh, and not {shape!r:.60}.")
    if not is_pose(pose := plain(pose_deg)):
        raise InputError(
            f"pose_deg: give an azimuth, an elevation and any roll, and not {pose!r:.60}."
        )
    settings = {
        "style": style,
        "pixels": pixels,
        "field_deg": field_deg,
        "line_width_deg": line_width_deg,
    }
    camera = fitted_camera(validated(Image, plain(settings)), [shape])
    return render_poses(shape, poses.listed([pose]), camera)[0]
