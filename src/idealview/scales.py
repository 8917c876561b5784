"""Signal strength: the one axis on which every task gets easier and efficiency is defined.

Accuracy rises with strength, and under each definition the efficiency is
(the model's threshold strength ÷ the person's)².
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from idealview.arrays import Floats

Definition = Literal["energy", "variance", "excess_variance"]


@dataclass(frozen=True)
class Scale:
    """Converts between a condition's levels (contrast, or jitter SD in degrees) and strength."""

    definition: Definition
    noise_sd: float | None = None

    def strength(self, level: ArrayLike) -> Floats:
        level = np.asarray(level, dtype=float)
        if self.definition == "excess_variance":
            return np.sqrt(np.maximum(level**2 - self._target_sd**2, 0))
        return 1 / level if self.definition == "variance" else level

    def level(self, strength: ArrayLike) -> Floats:
        strength = np.asarray(strength, dtype=float)
        if self.definition == "excess_variance":
            return np.hypot(strength, self._target_sd)
        return 1 / strength if self.definition == "variance" else strength

    @property
    def rises(self) -> bool:
        """Whether a higher level is stronger, and so easier."""
        return self.definition != "variance"

    @property
    def is_contrast(self) -> bool:
        return self.definition == "energy"

    @property
    def has_target(self) -> bool:
        """Whether a level is a distractor's SD, so that chance is at the target's and not at 0."""
        return self.definition == "excess_variance"

    @property
    def label(self) -> str:
        """What a level is, for an axis."""
        return {
            "energy": "Contrast",
            "variance": "Jitter SD (deg)",
            "excess_variance": "Distractor SD (deg)",
        }[self.definition]

    @property
    def _target_sd(self) -> float:
        assert self.noise_sd is not None
        return self.noise_sd
