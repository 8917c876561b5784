"""The thresholds of models and people in the conditions of a study."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from idealview.analysis.accuracy import binned_accuracy
from idealview.analysis.curves import Curve, FittedCurve, SimulatedCurve
from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.threshold import Threshold, in_levels
from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.config.settings import flattened
from idealview.config.study import Study
from idealview.scales import Scale

if TYPE_CHECKING:  # slow to import, and a running session does without it
    import pandas as pd


@dataclass(frozen=True, eq=False)
class StudyThreshold(Threshold):
    """It is measured in strength, and the fields of `Threshold` follow from that."""

    estimate: Estimate = field(init=False)
    criterion: float = field(init=False)
    factors: dict[str, Any] = field(init=False)
    curve: Curve | None = field(init=False, repr=False)
    scale: Scale = field(init=False, repr=False)

    study: Study = field(repr=False)
    condition: Condition = field(repr=False)
    strength: Estimate = field(repr=False)
    # Those that set the study apart from others analysed with it.
    settings: dict[str, Any] = field(default_factory=dict, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        condition = self.condition
        vars(self).update(
            estimate=in_levels(condition.scale, self.strength),
            criterion=self.study.task.criterion,
            factors=condition.factors | self.settings,
            curve=self._curve(),
            scale=condition.scale,
        )

    @property
    def labels(self) -> dict[str, Any]:
        return {"study": self.study.name} | self.factors

    @cached_property
    def setup(self) -> dict[str, Any]:
        study, objects = self.study, self.study.objects
        tables = {
            "objects": {"kind": objects.kind, "count": objects.total, "size_deg": objects.size_deg},
            "views": {"learned": study.views.learned},
            "image": study.image.model_dump(),
            "noise": {"band_cpd": None} | self.condition.noise.model_dump(),
            "task": {"kind": study.task.kind},
            "seed": study.seed if objects.are_generated else None,
        }
        owner = self.labels.get("participant") if study.design.objects_by_participant else None
        return self.factors | flattened(tables) | {"participant's objects": owner}

    def in_strength(self, scale: Scale) -> Estimate:
        return self.strength

    def _curve(self) -> Curve | None:
        return None


@dataclass(frozen=True, eq=False)
class ModelThreshold(StudyThreshold):
    """The `Threshold` of one model observer in one condition, from simulated trials.

    Parameters
    ----------
    study : Study
    condition : Condition
    strength : Estimate
        The threshold on the axis along which the task gets easier. `estimate` has it in levels.
    observer : str
        The model's name.
    strengths, accuracy : array, (points,)
        What was simulated. `curve` has it in levels.
    best_accuracy : float
        The highest that the model reaches, which is the result where it has no threshold.
    chosen : dict
        Its tuned options, and the size of any sample that it sums over.
    false_assumptions : list of str
        What it assumes that the stimuli lack.
    participant : str or None
        Whose objects it was measured on, where each participant has their own.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "image": {"pixels": 16}, "observers": {"ideal": {}}}
    >>> (ideal,) = iv.simulation.thresholds(study | {"simulation": {"trials": 2000}})
    >>> ideal.curve.predict([ideal.estimate.value]).round(2)
    array([0.75])
    """

    observer: str
    strengths: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    accuracy: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    best_accuracy: float = np.nan
    chosen: dict[str, Any] = field(default_factory=dict)
    false_assumptions: list[str] = field(default_factory=list)
    participant: str | None = None

    @property
    def labels(self) -> dict[str, Any]:
        owner = {} if self.participant is None else {"participant": self.participant}
        return {"observer": self.observer} | owner | super().labels

    @property
    def is_fair_rival(self) -> bool:
        """With a small pool of new objects, it can be beaten by someone who knows no more."""
        return "small_pool" not in self.false_assumptions

    def _curve(self) -> Curve | None:
        if not len(self.strengths):
            return None
        study, scale = self.study, self.condition.scale
        levels = scale.level(self.strengths)
        return SimulatedCurve(
            levels, self.accuracy, study.chance, study.task.is_yes_no, self.strengths, scale
        )


@dataclass(frozen=True, eq=False)
class PersonThreshold(StudyThreshold):
    """The `Threshold` of one participant in one condition, fitted to their trials.

    Parameters
    ----------
    study : Study
    condition : Condition
    strength : Estimate
        The threshold on the axis along which the task gets easier. `estimate` has it in levels.
    participant : str
    session : str or None
        None where the participant's sessions are pooled.
    mode : str
        `lab`, `pilot`, `simulated` or `external`.
    trials : DataFrame
        Those that were fitted, with a `strength` column.
    fit : Fit or None
        The posterior, against strength. `curve` has it in levels.

    Examples
    --------
    >>> import idealview as iv
    >>> study = {"objects": {}, "image": {"pixels": 16}, "task": {"kind": "detect", "trials": 60}}
    >>> study |= {"observers": {"ideal": {}}, "simulation": {"trials": 2000}}
    >>> session = iv.Session.start(study, participant="p01", out=None)
    >>> while (trial := session.ask()) is not None:
    ...     session.tell(int(trial.frames.max() > 0.35))
    >>> person = iv.analyze(session).people.one(participant="p01")
    >>> person.mode, len(person.trials), person.factors
    ('external', 60, {'views': 'learned', 'noise_sd': 0.1})
    """

    participant: str
    session: str | None
    mode: str
    trials: "pd.DataFrame" = field(repr=False)
    fit: Fit | None = field(repr=False)

    @property
    def labels(self) -> dict[str, Any]:
        who = {"participant": self.participant, "session": self.session, "mode": self.mode}
        return who | super().labels

    @property
    def easier_trials(self) -> "pd.DataFrame":
        """Those at the median strength or above."""
        return self.trials[self.trials.strength >= self.trials.strength.quantile()]

    @property
    def best_accuracy(self) -> float:
        """Fitted, at the easiest level shown. Without a threshold, counted on the easier trials.

        A fit never falls below chance, and says little where it found no threshold.
        """
        if self.fit is None:
            return np.nan
        if np.isnan(self.estimate.value):
            return float((self.easier_trials.answer == self.easier_trials.response).mean())
        return float(self.fit.predict([self.trials.strength.max()])[0])

    def _curve(self) -> Curve | None:
        if self.fit is None:
            return None
        is_yes_no = self.study.task.is_yes_no
        data = binned_accuracy(self.trials, yes_no=is_yes_no)
        return FittedCurve.through(
            data, self.fit, is_bias_free=is_yes_no, fitted_on=self.condition.scale
        )
