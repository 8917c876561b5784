"""The power spectrum of pixel noise, and the filters that follow from it.

Noise that is filtered through the frame's DFT has a covariance C that the DFT makes diagonal.
So any power of C is one more such filter.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from idealview.arrays import Floats


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Of noise with unit variance. `power` is laid out as by `rfft2`; None is white."""

    power: Floats | None = None

    def coloured(self, white: Floats) -> Floats:
        """C^½ times frames (..., height, width): white noise becomes this noise."""
        return self._filtered(white, 0.5)

    def whitened(self, frames: Floats) -> Floats:
        """C^−½ times frames: this noise becomes white."""
        return self._filtered(frames, -0.5)

    def weighted(self, frames: Floats) -> Floats:
        """C⁻¹ times frames. A template's dot product with that is the one of both whitened."""
        return self._filtered(frames, -1)

    def energies(self, templates: Floats) -> Floats:
        """|C^−½ t|² of templates (..., height, width), which no shift changes."""
        flat = (*templates.shape[:-2], -1)
        if self.power is None:
            return np.vecdot(templates.reshape(flat), templates.reshape(flat))
        from scipy.fft import rfft2

        terms = rfft2(templates, norm="ortho").reshape(flat)
        frequency = np.arange(self.power.shape[1])
        mirrored = np.where(2 * frequency % templates.shape[-1] == 0, 1, 2)  # rfft2 omits half
        return (terms.real**2 + terms.imag**2) @ (mirrored / self.power).astype(np.float32).ravel()

    @cached_property
    def _gains(self) -> dict[float, Floats]:
        assert self.power is not None
        return {exponent: np.float32(self.power**exponent) for exponent in (0.5, -0.5, -1)}  # type: ignore[misc]

    def _filtered(self, frames: Floats, exponent: float) -> Floats:
        if self.power is None:
            return frames
        from scipy.fft import irfft2, rfft2

        terms = rfft2(frames)
        terms *= self._gains[exponent]
        return irfft2(terms, frames.shape[-2:], overwrite_x=True)


WHITE = Spectrum()
