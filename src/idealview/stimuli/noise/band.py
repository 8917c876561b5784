"""Pixel noise in one band of spatial frequencies, as used to measure a critical band."""

import math
from typing import Annotated

from pydantic import Field, field_validator

from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.stimuli.camera import Camera
from idealview.stimuli.noise.filtered import FilteredNoise, frequencies_cpd


class BandNoise(FilteredNoise):
    band_cpd: list[Annotated[float, Field(ge=0, le=1e6)]]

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

    def power(self, cpd: Floats) -> Floats:
        low, high = self.band_cpd
        return ((low <= cpd) & (cpd < high)).astype(float)

    def check_camera(self, camera: Camera) -> None:
        nyquist = round(0.5 / camera.deg_per_pixel, 9)  # past it, only oblique terms exist
        if self.band_cpd[1] > nyquist:
            raise InputError(
                f"noise.band_cpd: {self.band_cpd} goes past {math.floor(100 * nyquist) / 100:g} "
                "cycles/deg, the highest frequency that these pixels can show. Lower the band, or "
                "raise image.pixels."
            )
        if not self.power(frequencies_cpd(camera)).any():
            raise InputError(
                f"noise.band_cpd: the frame has no frequency in {self.band_cpd}. Its frequencies "
                f"go in steps of {1 / (camera.width * camera.deg_per_pixel):.3g} cycles/deg. "
                "Widen the band, or raise image.field_deg."
            )
