"""The look-up table: between contrast and the display's 256 grey levels."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from idealview.arrays import Floats
from idealview.config.rig import GREY_LEVELS
from idealview.experiments.screen.window import Levels

ASSUMED_GAMMA = 2.2


@dataclass(frozen=True, eq=False)
class Greys:
    """The background is itself a level, the one nearest the middle luminance."""

    contrasts: Floats  # of each level: luminance ÷ the background's − 1, as float32
    background: int

    @classmethod
    def of(cls, luminances: ArrayLike) -> "Greys":
        table = np.asarray(luminances, float)
        background = int(np.abs(table - (table[0] + table[-1]) / 2).argmin())
        return cls((table / table[background] - 1).astype(np.float32), background)

    @classmethod
    def assumed(cls) -> "Greys":
        """A typical display, for pilots without a rig."""
        return cls.of(np.linspace(0, 1, GREY_LEVELS) ** ASSUMED_GAMMA)

    @property
    def max_contrast(self) -> float:
        """The highest contrast that both signs can have."""
        return float(min(-self.contrasts[0], self.contrasts[-1]))

    @property
    def step(self) -> float:
        """The contrast between neighbouring levels, at the background."""
        return float(np.gradient(self.contrasts)[self.background])

    @property
    def dither_sd(self) -> float:
        """The noise that dithering adds to a frame whose values spread over a step or more."""
        return self.step / math.sqrt(6)

    def dithered(self, frame: Floats, *, rng: np.random.Generator) -> tuple[Floats, float]:
        """The frame in contrasts that the display has, and the share of it that was clipped.

        A pixel takes one of its two neighbouring levels at random, so that its expected luminance
        is exact (Allard & Faubert 2008).
        """
        clipped = np.count_nonzero((frame < self.contrasts[0]) | (frame > self.contrasts[-1]))
        levels = self._rounded(frame, rng.random(frame.size, np.float32))
        return self.contrasts[levels], clipped / frame.size

    def levels(self, frame: Floats) -> Levels:
        """The nearest grey levels: for a dithered frame, its very own."""
        return self._rounded(frame, np.full(frame.size, 0.5, np.float32))

    def _rounded(self, frame: Floats, cuts: Floats) -> Levels:
        values = np.ascontiguousarray(frame, np.float32).ravel()
        return _round_to_levels(values, cuts, self.contrasts).reshape(frame.shape)


@njit(cache=True)
def _round_to_levels(values: Floats, cuts: Floats, contrasts: Floats) -> Levels:
    """Round each value up where it lies past its cut, a share of the gap between two levels.

    The search has no branch for noise to defeat, which makes it several times faster than NumPy's.
    """
    levels = np.empty(len(values), np.uint8)
    for index, value in enumerate(values):
        below = 0
        for stride in (128, 64, 32, 16, 8, 4, 2, 1):
            below += stride * (contrasts[below + stride] <= value)
        below = min(below, GREY_LEVELS - 2)
        gap = contrasts[below + 1] - contrasts[below]
        levels[index] = below + (value - contrasts[below] > cuts[index] * gap)
    return levels
