"""A curve that was fitted against strength, read in levels."""

from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from idealview.analysis.psychometric.counts import Axis
from idealview.analysis.psychometric.fitted import Fit
from idealview.arrays import Floats
from idealview.scales import Scale


@dataclass(frozen=True)
class _LevelAxis(Axis):
    scale: Scale

    def position(self, levels: ArrayLike) -> Floats:
        return super().position(self.scale.strength(levels))

    def level(self, positions: ArrayLike) -> Floats:
        return self.scale.level(super().level(positions).clip(min=0))


def read_in_levels(fit: Fit, scale: Scale) -> Fit:
    """For a scale on which strength rises with level. The width stays in strength."""
    counts = replace(fit.counts, levels=scale.level(fit.counts.levels))
    return replace(fit, counts=counts, axis=_LevelAxis(**vars(fit.axis), scale=scale))
