"""Gaussian jitter of a wire's vertices, in three dimensions."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from idealview import limits
from idealview.arrays import Floats, Ints
from idealview.config.stimuli import Image
from idealview.errors import InputError, located
from idealview.prose import listing
from idealview.scales import Scale
from idealview.stimuli.camera import Camera
from idealview.stimuli.noise.base import DISTINCT, ONE_OR_MANY, LevelRange, Noise, Received, Signal
from idealview.stimuli.shapes import Shape, Wire

if TYPE_CHECKING:
    from idealview.stimuli.placements import Placements
    from idealview.stimuli.scene import Scene

_SdDeg = Annotated[float, Field(ge=1e-6, le=180)]


class VertexNoise(Noise):
    """The level is the jitter's SD: with `sd_deg` for a target, that of its distractor."""

    kind: str = "vertex"
    sd_deg: Annotated[list[_SdDeg], Field(max_length=100), ONE_OR_MANY, DISTINCT] = []
    on_vertices: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return "vertex noise"

    def description(self, size_ratio: float = 1) -> str:
        varied = "its SD varied"
        if sds := listing(f"{sd:g}" for sd in self.sd_deg):
            varied = f"its SD was {sds} deg for the target, and varied for the distractor"
        return f"Gaussian jitter was added to each vertex in three dimensions; {varied}."

    @property
    def fixed_sds(self) -> Sequence[float | None]:
        return self.sd_deg or [None]

    @property
    def easy_strength(self) -> float:
        return 2 if self.sd_deg else 12

    def at(self, sd: float | None) -> Self:
        return self.model_copy(update={"sd_deg": [] if sd is None else [sd]})

    @property
    def scale(self) -> Scale:
        return Scale("excess_variance" if self.sd_deg else "variance", self.fixed_sd)

    def unit_strength(self, signal: Signal) -> float:
        return self.fixed_sd or 1 / signal.scene.size_deg

    def usual_levels(self, signal: Signal) -> LevelRange:
        size_deg, sd = signal.scene.size_deg, self.fixed_sd
        if sd is None:
            return size_deg / 200, size_deg
        return math.hypot(sd, sd / 5), min(30 * sd, max(size_deg, 4 * sd))

    def clean(self, placements: "Placements") -> Floats:
        return placements.points()

    def draw(self, shape: tuple[int, ...], camera: Camera, *, rng: np.random.Generator) -> Floats:
        return rng.standard_normal(shape)

    def added(self, clean: Floats, noise: Floats, level: float, target: Ints) -> Floats:
        if self.fixed_sd is None:
            return clean + level * noise
        is_target = target[:, None] == np.arange(noise.shape[1])
        return clean + np.where(is_target, self.fixed_sd, level)[..., None, None] * noise

    def frames(self, scene: "Scene", objects: Sequence[int], shown: Floats) -> Floats:
        return scene.wire_frames(objects, shown)

    def received(self, shown: Floats, levels: Floats, camera: Camera) -> Received:
        sds = np.column_stack([*(np.full(len(levels), sd) for sd in self.sd_deg), levels])
        return Received(camera.project(shown), np.ones(len(levels)), sds, shown[..., 2:])

    def internal_fields(
        self,
        count: int,
        sets_of: int,
        shape: tuple[int, ...],
        camera: Camera,
        *,
        rng: np.random.Generator,
    ) -> Floats:
        """In so few dimensions, a set of orthogonal fields has a far truer covariance."""
        size = math.prod(shape)
        left, _, right = np.linalg.svd(rng.standard_normal((count, sets_of, size)), False)
        return math.sqrt(max(size, sets_of)) * (left @ right).reshape(-1, *shape)

    def with_internal_noise(self, efficiency: float, equivalent_sd: float) -> tuple[Self, float]:
        gain = math.sqrt(efficiency)
        return (self, gain) if self.fixed_sd is None else (self.at(self.fixed_sd / gain), 1.0)

    def check_settings(self, image: Image, equivalent_sd: float) -> None:
        if image.position_range_deg:
            raise InputError("image.position_range_deg: this needs pixel noise. Remove it.")
        if equivalent_sd:
            raise InputError(
                "simulation.participant.equivalent_noise_sd: this needs pixel noise. Remove it."
            )

    def check_objects(self, shapes: Sequence[Shape], names: Sequence[str]) -> None:
        counts = [len(shape.vertices) if isinstance(shape, Wire) else 0 for shape in shapes]
        for name, count in zip(names, counts, strict=True):
            if not count:
                raise InputError(
                    f'{name} is no wire, so has no vertices to jitter. Use "pixel" noise.'
                )
            if count != counts[0]:
                raise InputError(
                    f"{name} has {count} vertices, but {names[0]} has {counts[0]} vertices. "
                    "Make them the same size."
                )

    def check_camera(self, camera: Camera) -> None:
        with located("noise.sd_deg"):  # a distractor needs a few times the target's jitter
            self.check_level(4 * max(self.sd_deg, default=0), camera)

    def check_level(self, level: float, camera: Camera) -> None:
        """A frame grows to hold its wire."""
        pixels = round(6 * level / camera.deg_per_pixel)
        remedy = "Use less jitter, larger objects or fewer image.pixels."
        limits.check(pixels, limits.FRAME_PIXELS, "pixels across a jittered wire", remedy)
