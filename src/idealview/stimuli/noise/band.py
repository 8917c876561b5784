"""Pixel noise in one band of spatial frequencies, as used to measure a critical band."""

import math
from functools import lru_cache
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator

from idealview.arrays import Bools
from idealview.config.stimuli import Image
from idealview.errors import InputError
from idealview.stimuli.camera import Camera
from idealview.stimuli.noise.pixel import PixelNoise
from idealview.stimuli.noise.spectrum import Spectrum


class BandNoise(PixelNoise):
    """Noise of SD `sd` in the frame's DFT terms within the band, on a white floor.

    Without the floor, an observer that ignored the band would never err.
    """

    band_cpd: list[Annotated[float, Field(ge=0, le=1e6)]]
    floor_sd: float = Field(0.02, ge=1e-4, le=1e6)
    is_white: ClassVar[bool] = False
    white_key = "floor_sd"

    @field_validator("band_cpd")
    @classmethod
    def _is_a_band(cls, edges: list[float]) -> list[float]:
        if len(edges) != 2 or edges[0] >= edges[1]:
            raise InputError(f"give a lower and a higher frequency, such as [2, 4], not {edges}.")
        return edges

    @property
    def name(self) -> str:
        return "band-pass pixel noise"

    def description(self, size_ratio: float = 1) -> str:
        band, nominal = (
            " to ".join(f"{edge / ratio:.3g}" for edge in self.band_cpd)
            for ratio in (size_ratio, 1)
        )
        as_shown = "" if band == nominal else f" as shown (nominally {nominal})"
        return (
            f"Gaussian noise of contrast SD {self._listed_sds}, confined to the band from {band} "
            f"cycles/deg{as_shown}, was added to each frame, with white noise of SD "
            f"{self.floor_sd:g}. The object's contrast varied. The built-in observers knew this "
            "spectrum, and prewhitened the frames."
        )

    @property
    def pixel_sd(self) -> float:
        return math.hypot(self.sd[0], self.floor_sd)

    @property
    def white_sd(self) -> float:
        return self.floor_sd

    def spectrum(self, camera: Camera) -> Spectrum:
        low_cpd, high_cpd = self.band_cpd
        return _spectrum(low_cpd, high_cpd, (self.floor_sd / self.pixel_sd) ** 2, camera)

    def with_internal_noise(self, efficiency: float, equivalent_sd: float) -> tuple[Self, float]:
        return self, math.sqrt(efficiency)

    def standardised(self) -> tuple[Self, float]:
        return self, 1.0

    def less_dither(self, dither_sd: float) -> Self:
        return self.model_copy(update={"floor_sd": math.sqrt(self.floor_sd**2 - dither_sd**2)})

    def check_settings(self, image: Image, equivalent_sd: float) -> None:
        if equivalent_sd:
            raise InputError(
                "simulation.participant.equivalent_noise_sd: this needs white noise. Remove it."
            )

    def check_camera(self, camera: Camera) -> None:
        if not _in_band(self.band_cpd[0], self.band_cpd[1], camera).any():
            raise InputError(
                f"noise.band_cpd: the frame has no frequency in {self.band_cpd}. Its frequencies "
                f"go in steps of {1 / (camera.width * camera.deg_per_pixel):.3g} cycles/deg, up to "
                f"{0.5 / camera.deg_per_pixel:.3g}. Move or widen the band, or change "
                "image.field_deg or image.pixels."
            )


def _in_band(low_cpd: float, high_cpd: float, camera: Camera) -> Bools:
    """Which of the frame's DFT terms are kept, (height, width)."""
    down, right = (np.fft.fftfreq(n, camera.deg_per_pixel) for n in (camera.height, camera.width))
    frequency = np.hypot(down[:, None], right).round(9)  # one that lies on an edge stays on it
    return (low_cpd <= frequency) & (frequency < high_cpd)


@lru_cache(maxsize=128)  # so that equal noises share one spectrum, and what is learned with it
def _spectrum(low_cpd: float, high_cpd: float, floor_variance: float, camera: Camera) -> Spectrum:
    kept = _in_band(low_cpd, high_cpd, camera)
    power = floor_variance + (1 - floor_variance) * kept / kept.mean()
    return Spectrum(power[:, : camera.width // 2 + 1])
