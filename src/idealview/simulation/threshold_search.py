"""Reading a threshold from simulated accuracy, with no curve assumed.

A limited model's accuracy can level off or fall again. So the threshold is the weakest strength
that crosses the criterion, and exists only if accuracy passes it by more than sampling error.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold
from idealview.arrays import Z95, Bools, Floats
from idealview.simulation.monte_carlo import Simulation

_SURVEY_OCTAVES = np.r_[-7:-1:2, -1:5:0.5, 5:8, 8:15:2]  # around the unit strength
_SURVEY_TRIALS = 1000
_CLEAR_SES = 3.5  # standard errors by which accuracy must pass the criterion
_FINE_STEP = 0.15  # in ln strength; interpolating across it errs by under 0.1%
_MOST_NODES = 8  # in one pass over the trials


@dataclass(frozen=True, eq=False)
class _Curve:
    logs: Floats  # ln strength, rising
    accuracy: Floats
    error: Floats

    def band(self, ses: float) -> Floats:
        return self.accuracy + ses * self.error

    def threshold(self, criterion: float, ses: float = 0) -> float:
        """Where accuracy plus `ses` errors first passes the criterion: ±inf if off either end."""
        band = self.band(ses)
        first = int(np.argmax(band > criterion))
        if band[first] <= criterion or first == 0:
            return math.inf if band[first] <= criterion else -math.inf
        probits = ndtri(np.clip(band[first - 1 : first + 1], 1e-6, 1 - 1e-6))
        return float(np.interp(ndtri(criterion), probits, self.logs[first - 1 : first + 1]))

    def joined(self, other: "_Curve") -> "_Curve":
        """Both curves' points, with this one's where they coincide."""
        logs, kept = np.unique(np.r_[self.logs, other.logs], return_index=True)
        return _Curve(
            logs, np.r_[self.accuracy, other.accuracy][kept], np.r_[self.error, other.error][kept]
        )


def find_threshold(simulation: Simulation) -> ModelThreshold:
    """Survey all strengths on a few trials, then measure near the threshold on all of them."""
    criterion = simulation.experiment.study.task.criterion
    unit = simulation.experiment.unit_strength(simulation.condition)
    survey_trials = max(_SURVEY_TRIALS, simulation.trials // 20)
    survey = _measure(simulation, math.log(unit) + math.log(2) * _SURVEY_OCTAVES, survey_trials)
    fine = _measure(simulation, _first_nodes(survey, criterion))
    while len(nodes := _missing_nodes(fine, survey, criterion)):
        fine = fine.joined(_measure(simulation, nodes))

    whole = fine.joined(survey)
    logs = [fine.threshold(criterion, ses) for ses in (0, Z95, -Z95)]
    if not (fine.band(-_CLEAR_SES) > criterion).any():
        strength, best = Estimate(status=Status.CRITERION_NOT_REACHED), fine.accuracy.max()
    elif not np.isfinite(logs).all():
        strength, best = Estimate(status=Status.CRITERION_TOO_NEAR_CHANCE), math.nan
    else:
        strength, best = Estimate(*np.exp(logs).tolist()), whole.accuracy.max()
    study, name = simulation.experiment.study, simulation.model.name
    return ModelThreshold(
        study, simulation.condition, strength, name, np.exp(whole.logs), whole.accuracy, float(best)
    )


def _first_nodes(survey: _Curve, criterion: float) -> Floats:
    """Where the survey cannot rule out the threshold or, if nowhere, where it is highest."""
    start, stop = (survey.threshold(criterion, ses) for ses in (_CLEAR_SES, -_CLEAR_SES))
    if start == math.inf:
        return survey.logs[[survey.accuracy.argmax()]]
    return _spread(*np.clip([start, stop], survey.logs[0], survey.logs[-1]))


def _missing_nodes(fine: _Curve, survey: _Curve, criterion: float) -> Floats:
    """What must still be measured to settle the threshold and both ends of its interval."""
    unmeasured = ~np.isin(survey.logs, fine.logs)
    if not (fine.band(-_CLEAR_SES) > criterion).any():
        hopeful = np.flatnonzero(unmeasured & (survey.band(_CLEAR_SES) > criterion))
        clear = hopeful[survey.band(-_CLEAR_SES)[hopeful] > criterion]
        return survey.logs[clear[:1] if len(clear) else hopeful]
    nodes = []
    for ses in (Z95, 0, -Z95):
        first = int(np.argmax(fine.band(ses) > criterion))
        if first == 0:
            nodes.extend(survey.logs[survey.logs < fine.logs[0]][-1:])
        elif fine.logs[first] - fine.logs[first - 1] > _FINE_STEP * 1.001:
            nodes.extend(_spread(*fine.logs[first - 1 : first + 1])[1:-1])
    return np.unique(nodes)


def _spread(start: float, stop: float) -> Floats:
    count = min(math.ceil((stop - start) / _FINE_STEP) + 1, _MOST_NODES)
    return np.linspace(start, stop, count)


def _measure(simulation: Simulation, logs: Floats, trials: int | None = None) -> _Curve:
    outcomes = simulation.outcomes(np.exp(logs), trials)
    measure = _unbiased_accuracy if simulation.experiment.study.task.is_yes_no else _accuracy
    accuracy, error = np.transpose([measure(row, simulation.cluster) for row in outcomes])
    # An error that rests on few clusters is itself uncertain: Student's t allows for that.
    freedom = outcomes.shape[1] // simulation.cluster - 1
    return _Curve(logs, accuracy, error * stdtrit(freedom, 0.975) / Z95)


def _accuracy(correct: Bools, cluster: int) -> tuple[float, float]:
    """The proportion right, and its standard error over clusters of trials that share noise."""
    means = correct.reshape(-1, cluster) @ np.full(cluster, 1 / cluster)
    return float(correct.mean()), float(means.std(ddof=1) / math.sqrt(len(means)))


def _unbiased_accuracy(correct: Bools, cluster: int) -> tuple[float, float]:
    """Φ(d′/2) from no and yes trials in turn, and its error over clusters by the delta method."""
    means = correct.reshape(-1, cluster // 2, 2).mean(axis=1)
    pairs = len(correct) // 2
    rates = (means.mean(axis=0) * pairs + 0.5) / (pairs + 1)
    z = ndtri(rates)
    slopes = np.exp((z**2 - z.mean() ** 2) / 2) / 2
    covariance = np.cov(means.T) / len(means)
    # A rate of 0 or 1 is no more certain than half a trial.
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 0.5 / pairs**2))
    return float(ndtr(z.mean())), math.sqrt(max(slopes @ covariance @ slopes, 0))
