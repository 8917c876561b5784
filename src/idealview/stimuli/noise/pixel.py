"""White Gaussian noise in each pixel, against which the contrast varies."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field

from idealview.arrays import Floats, Ints
from idealview.prose import listing
from idealview.scales import Scale
from idealview.stimuli.camera import Camera
from idealview.stimuli.noise.base import DISTINCT, ONE_OR_MANY, LevelRange, Noise, Received, Signal

if TYPE_CHECKING:
    from idealview.stimuli.placements import Placements
    from idealview.stimuli.scene import Scene

LEAST_SD = 1e-6  # what a model is told where there is no noise
_FAINTEST_SD = 0.005  # no eye has less noise of its own than this
_Sd = Annotated[float, Field(ge=0, le=1e6)]


class PixelNoise(Noise):
    kind: str = "pixel"
    sd: Annotated[list[_Sd], Field(min_length=1, max_length=100), ONE_OR_MANY, DISTINCT] = [0.1]

    @property
    def name(self) -> str:
        return "pixel noise"

    def description(self, size_ratio: float = 1) -> str:
        return (
            f"Gaussian noise of contrast SD {self._listed_sds} was added to each pixel, and "
            "contrast varied."
        )

    @property
    def fixed_sds(self) -> list[float]:
        return self.sd

    @property
    def pixel_sd(self) -> float:
        return self.sd[0]

    @property
    def white_sd(self) -> float:
        return self.sd[0]

    @property
    def is_absent(self) -> bool:
        return self.pixel_sd == 0

    def at(self, sd: float | None) -> Self:
        return self.model_copy(update={"sd": [sd]})

    @property
    def scale(self) -> Scale:
        return Scale("energy", self.fixed_sd)

    def unit_strength(self, signal: Signal) -> float:
        return self.white_sd / float(np.sqrt(signal.energy or 1))

    def usual_levels(self, signal: Signal) -> LevelRange:
        norm = math.sqrt(signal.energy or 1)
        return 0.5 * max(self.white_sd, _FAINTEST_SD) / norm, max(1.0, 100 * self.pixel_sd / norm)

    def clean(self, placements: "Placements") -> Floats:
        return placements.signals()

    def draw(self, shape: tuple[int, ...], camera: Camera, *, rng: np.random.Generator) -> Floats:
        return self.spectrum(camera).coloured(rng.standard_normal(shape, dtype=np.float32))

    def added(self, clean: Floats, noise: Floats, level: float, target: Ints) -> Floats:
        return np.float32(level) * clean + np.float32(self.pixel_sd) * noise

    def frames(self, scene: "Scene", objects: Sequence[int], shown: Floats) -> Floats:
        return shown

    def received(self, shown: Floats, levels: Floats, camera: Camera) -> Received:
        return Received(shown, levels, np.full((len(levels), 1), float(self.pixel_sd)))

    def internal_fields(
        self,
        count: int,
        sets_of: int,
        shape: tuple[int, ...],
        camera: Camera,
        *,
        rng: np.random.Generator,
    ) -> Floats:
        return self.draw((count, *shape), camera, rng=rng)

    def with_internal_noise(self, efficiency: float, equivalent_sd: float) -> tuple[Self, float]:
        total_sd = math.hypot(self.pixel_sd, equivalent_sd) / math.sqrt(efficiency)
        return self.at(max(total_sd, LEAST_SD)), 1.0

    def standardised(self) -> tuple[Self, float]:
        """Only contrast ÷ SD counts, so one simulation serves every SD."""
        return self.at(1.0), self.pixel_sd

    def less_dither(self, dither_sd: float) -> Self:
        if self.is_absent or not dither_sd:
            return self
        return self.at(math.sqrt(self.pixel_sd**2 - dither_sd**2))

    @property
    def _listed_sds(self) -> str:
        return listing(f"{sd:g}" for sd in self.sd)
