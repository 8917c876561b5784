"""A batch of trials as a participant meets them: the stimuli, and what the task tells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.observers.interface import Stimuli
from idealview.stimuli.noise.pixel import LEAST_SD


@dataclass(frozen=True, eq=False)
class Presentation:
    """The first four are as in `Received`."""

    values: Floats
    contrast: Floats
    sds: Floats
    depths: Floats | None = None
    named: Ints | None = None  # the object, where the task names it
    withheld: Ints | None = None  # a new object that limited models must do without

    @classmethod
    def joined(cls, batches: Sequence["Presentation"]) -> "Presentation":
        fields: Iterator[Any] = zip(*(vars(each).values() for each in batches), strict=True)
        columns: list[Any] = [None if each[0] is None else np.concatenate(each) for each in fields]
        return cls(*columns)

    def __getitem__(self, trials: Ints) -> "Presentation":
        columns = {name: each[trials] for name, each in vars(self).items() if each is not None}
        return replace(self, **columns)

    def stimuli(self, place: int) -> Stimuli:
        """The first, or the second, stimulus of each trial."""
        sd = self.sds[:, 0]
        return Stimuli(self.values[:, place], np.where(sd > 0, sd, LEAST_SD), self.contrast)

    def with_more_noise(self, noise: Floats, sd: Floats) -> "Presentation":
        """With `noise` at unit SD added at each trial's `sd`."""
        scaled = noise * sd.astype(noise.dtype).reshape(-1, *[1] * (noise.ndim - 1))
        return replace(self, values=self.values + scaled, sds=np.hypot(self.sds, sd[:, None]))
