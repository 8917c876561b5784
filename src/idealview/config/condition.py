"""A condition: what all the trials under one staircase have in common."""

from dataclasses import dataclass, field
from typing import Any

from idealview.config.session import SessionSettings
from idealview.scales import Scale
from idealview.stimuli.noise import Noise
from idealview.tasks import Task


@dataclass(frozen=True)
class Condition:
    """One test set in one fixed noise, in one cell of a sweep."""

    views: str
    noise: Noise = field(repr=False)
    task: Task = field(compare=False, repr=False)
    timing: SessionSettings = field(compare=False, repr=False)
    cell: dict[str, Any] = field(compare=False)

    def __hash__(self) -> int:
        return hash((self.views, self.noise_sd))

    @property
    def noise_sd(self) -> float | None:
        """The fixed noise: pixel SD, the target's jitter, or none."""
        return self.noise.fixed_sd

    @property
    def scale(self) -> Scale:
        return self.noise.scale

    @property
    def factors(self) -> dict[str, Any]:
        """The test set, the noise SD, and the value of each swept setting."""
        own = {"views": self.views, "noise_sd": self.noise_sd}
        return own | {key: value for key, value in self.cell.items() if key not in own}
