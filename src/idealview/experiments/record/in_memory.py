"""A record that writes no file."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from idealview.arrays import Floats
from idealview.experiments.record.base import Record
from idealview.experiments.record.rows import TrialRow


@dataclass(frozen=True, eq=False)
class MemoryRecord(Record):
    """It is its own `Writer`."""

    _frames: dict[int, Floats] = field(default_factory=dict)
    _points: dict[int, Floats] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return f"session {self.header.session} of {self.header.participant}"

    def frames(self, trials: Iterable[int]) -> Floats:
        return np.stack([self._frames[trial] for trial in trials])

    def vertices(self, trials: Iterable[int]) -> Floats:
        return np.stack([self._points[trial] for trial in trials])

    def save_stimulus(self, trial: int, frames: Floats, points: Floats | None) -> None:
        """Grown frames of jittered wires are large, and no model needs them."""
        if points is None:
            self._frames[trial] = frames.copy()
        else:
            self._points[trial] = points.copy()

    def append(self, row: TrialRow) -> None:
        self.rows.append(row)
