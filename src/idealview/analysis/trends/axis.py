"""An axis along which efficiencies or thresholds are set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from idealview.analysis.bands import BAND, band_edges, centre_cpd
from idealview.arrays import Floats

FROM_LEARNED, FROM_EITHER = "from_learned_deg", "from_learned_or_virtual_deg"
_LOG_RANGE = 3  # a positive setting that spans this factor gets a log axis


@dataclass(frozen=True)
class TrendAxis:
    name: str
    numeric: bool
    log: bool = False
    confounded: bool = False  # it stands for several settings that change together

    @property
    def is_frequency(self) -> bool:
        """Whether it sets bands of noise at their centre frequencies."""
        return self.name == BAND and self.numeric

    def value(self, setting: Any) -> Any:
        """The x of a setting."""
        return centre_cpd(setting) if self.is_frequency else setting

    def position(self, x: Any) -> Floats:
        return np.log2(x) if self.log else np.asarray(x, float)


def numeric_axis(name: str, values: Sequence[Any]) -> TrendAxis:
    bands = set(map(band_edges, values)) if name == BAND else {None}
    if None not in bands and len(set(map(centre_cpd, bands))) == len(bands):
        return TrendAxis(name, numeric=True, log=True)
    numeric = name != "seed" and all(type(value) in (int, float) for value in values)
    return TrendAxis(name, numeric, numeric and 0 < _LOG_RANGE * min(values) <= max(values))
