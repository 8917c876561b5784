"""The threshold of a person, a model or another lab's table."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from idealview.analysis.curves import Curve
from idealview.analysis.estimates import Estimate
from idealview.scales import Scale


@dataclass(frozen=True, eq=False)
class Threshold:
    """The level at which accuracy crosses a criterion, with the curve that it was read from.

    `fit_psychometric` makes one from trials, and `idealview.analyze` gives those of people and
    models. Make one yourself for a published value.

    Parameters
    ----------
    estimate : Estimate
        In levels, as in the tables: contrast, or jitter SD in degrees.
    criterion : float
        The accuracy at threshold.
    factors : dict
        What it was measured in, such as `views`, `noise_sd` and each swept setting.
    curve : Curve or None
        Accuracy against level. None where nothing was measured.
    scale : Scale or None
        What the levels are, which defines efficiency. None where that is not known.

    Examples
    --------
    >>> from idealview.analysis import Estimate, Threshold
    >>> published = Threshold(Estimate(0.010, 0.009, 0.011), 0.75, factors={"noise_sd": 0.1})
    >>> published.estimate.value, published.factors
    (0.01, {'noise_sd': 0.1})
    """

    estimate: Estimate
    criterion: float
    _: KW_ONLY
    factors: dict[str, Any] = field(default_factory=dict)
    curve: Curve | None = field(default=None, repr=False)
    scale: Scale | None = field(default=None, repr=False)

    @property
    def labels(self) -> dict[str, Any]:
        """The factors, and whose threshold it is."""
        return self.factors

    @property
    def setup(self) -> dict[str, Any]:
        """All that another threshold must share with it, for their ratio to be an efficiency."""
        return self.factors

    def in_strength(self, scale: Scale) -> Estimate:
        """The estimate on the axis along which the task gets easier."""
        level = self.estimate
        with np.errstate(divide="ignore"):
            strengths = scale.strength(np.maximum([level.value, level.low, level.high], 0))
        value, low, high = strengths.tolist()
        return Estimate(value, *((low, high) if scale.rises else (high, low)), level.status)


def in_levels(scale: Scale, strength: Estimate) -> Estimate:
    """A threshold strength, as contrast or jitter SD."""
    value, low, high = scale.level([strength.value, strength.low, strength.high]).tolist()
    return Estimate(value, *((low, high) if scale.rises else (high, low)), strength.status)
