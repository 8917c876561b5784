"""A study's objects, its camera, and the views that are learned and tested."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from idealview.arrays import Floats, Ints, batches
from idealview.stimuli import poses
from idealview.stimuli.camera import Camera
from idealview.stimuli.render import margin_deg, render, render_poses
from idealview.stimuli.shapes import Mesh, Pictures, Shape, Wire, radius_deg
from idealview.threads import thread_map

_ENERGY_SAMPLE = 2048  # evenly spread poses that stand for all, in a mean of energy


@dataclass(frozen=True, eq=False)
class ViewSet:
    """The same views of every object: poses, or the `indices` of ready-made `pictures`.

    A stored session has both poses and pictures, so that it never depends on the renderer.
    """

    shapes: Sequence[Wire | Mesh]
    camera: Camera
    rotations: Floats | None = None
    pictures: Sequence[Pictures] = ()
    indices: Ints | None = None

    def __len__(self) -> int:
        listing = self.indices if self.rotations is None else self.rotations
        assert listing is not None
        return len(listing)

    @property
    def objects(self) -> int:
        return len(self.shapes or self.pictures)

    def only(self, views: slice | Ints) -> "ViewSet":
        return replace(
            self,
            rotations=None if self.rotations is None else self.rotations[views],
            indices=None if self.indices is None else self.indices[views],
        )

    def images(self, object_: int, views: slice | Ints = slice(None)) -> Floats:
        """Views of one object at unit contrast, (views, height, width)."""
        if self.indices is None:
            assert self.rotations is not None
            return render_poses(self.shapes[object_], self.rotations[views], self.camera)
        indices = self.indices[views]
        in_a_row = len(indices) and (np.diff(indices) == 1).all()
        images = self.pictures[object_].views[
            slice(indices[0], indices[-1] + 1) if in_a_row else indices
        ]
        margin = (self.camera.width - images.shape[2]) // 2
        return np.pad(images, [(0,), (margin,), (margin,)]) if margin else images

    @cached_property
    def vertices(self) -> Floats:
        """The projected vertices of wires, (objects, views, n, 2)."""
        assert self.rotations is not None
        points = np.stack([shape.vertices for shape in self.shapes])[:, None]
        return self.camera.project(poses.turned(points, self.rotations))

    @cached_property
    def energies(self) -> Floats:
        """Σ image² of each view, (objects, views)."""

        def measure(job: tuple[int, slice]) -> Floats:
            images = self.images(*job)
            return np.einsum("vhw,vhw->v", images, images)

        parts = list(batches(len(self), 2**22 // (self.camera.height * self.camera.width)))
        jobs = [(object_, part) for object_ in range(self.objects) for part in parts]
        return np.concatenate(thread_map(measure, jobs), dtype=float).reshape(self.objects, -1)


@dataclass(frozen=True, eq=False)
class Scene:
    """A test set of None draws a fresh uniform pose on each trial."""

    shapes: Sequence[Shape]
    camera: Camera
    learned: ViewSet
    tests: dict[str, ViewSet | None]
    shift_pixels: int = 0  # how far the stimulus may fall from the centre, in x and in y

    def posed(self, rotations: Floats) -> ViewSet:
        return ViewSet(self.learned.shapes, self.camera, rotations)

    def energies(self, views: str) -> Floats:
        """Σ image² at unit contrast of a test set's views, (objects, views)."""
        return (self.tests[views] or self._all_round).energies

    @property
    def size_deg(self) -> float:
        """The width of the largest 3D object."""
        return 2 * max(map(radius_deg, self.learned.shapes))

    def wire_frames(self, objects: Sequence[int], points: Floats) -> Floats:
        """Jittered wires (stimuli, n, 3), as (stimuli, side, side).

        The frames grow to hold them, while a pixel keeps its size in degrees.
        """
        camera, wires = self.camera, [self.learned.shapes[each] for each in objects]
        ink_deg = max(margin_deg(wire, camera.style, camera.line_width_deg) for wire in wires)
        extent_deg = np.abs(camera.project(points)).max() + 2 * ink_deg
        extra = max(math.ceil(extent_deg / camera.deg_per_pixel - camera.width / 2), 0)
        grown = replace(camera, height=camera.width + 2 * extra, width=camera.width + 2 * extra)
        return np.vstack(
            [render(*pair, grown) for pair in zip(wires, points[:, None], strict=True)]
        )

    @cached_property
    def _all_round(self) -> ViewSet:
        return self.posed(poses.evenly_spread(_ENERGY_SAMPLE))
