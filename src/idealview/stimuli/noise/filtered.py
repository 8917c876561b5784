"""Pixel noise with a spectrum of its own, on a white floor."""

import math
from abc import abstractmethod
from typing import ClassVar, Self
from weakref import WeakValueDictionary

import numpy as np
from pydantic import Field

from idealview.arrays import Floats
from idealview.config.stimuli import Image
from idealview.errors import InputError
from idealview.stimuli.camera import Camera
from idealview.stimuli.noise.pixel import PixelNoise
from idealview.stimuli.noise.spectrum import Spectrum

# Equal noises share one spectrum, and so what has been learned with it.
_spectra: WeakValueDictionary[tuple[str, Camera], Spectrum] = WeakValueDictionary()


class FilteredNoise(PixelNoise):
    """Noise of SD `sd`, filtered through the frame's DFT, plus white noise of SD `floor_sd`.

    Without the floor, an observer that used only the noise-free frequencies would never err.
    """

    floor_sd: float = Field(0.02, ge=1e-4, le=1e6)
    is_white: ClassVar[bool] = False

    @abstractmethod
    def power(self, cpd: Floats) -> Floats:
        """At these spatial frequencies, on any scale."""

    @property
    def pixel_sd(self) -> float:
        return math.hypot(self.sd[0], self.floor_sd)

    @property
    def white_sd(self) -> float:
        return self.floor_sd

    def spectrum(self, camera: Camera) -> Spectrum:
        if (spectrum := _spectra.get(key := (repr(self), camera))) is None:
            power = self.power(frequencies_cpd(camera))
            total = (self.sd[0] ** 2 * power / power.mean() + self.floor_sd**2) / self.pixel_sd**2
            spectrum = _spectra[key] = Spectrum(total[:, : camera.width // 2 + 1])
        return spectrum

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


def frequencies_cpd(camera: Camera) -> Floats:
    """Of each of the frame's DFT terms, (height, width)."""
    down, right = (np.fft.fftfreq(n, camera.deg_per_pixel) for n in (camera.height, camera.width))
    return np.hypot(down[:, None], right).round(9)  # one that lies on a band's edge stays on it
