"""Do a person and a model err on the same trials, more than their accuracy predicts?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from idealview.analysis.estimates import Estimate
from idealview.analysis.status import Status
from idealview.analysis.trialwise.comparison import FEWEST_STIMULI, stimulus_numbers
from idealview.analysis.trialwise.predictions import Predictions
from idealview.arrays import Z95, Floats, Ints

_MATCH_SES = 2  # how near a model's accuracy must come to the person's


def matched_step(trials: pd.DataFrame, predictions: Predictions) -> tuple[int, bool]:
    """The internal noise at which a model is nearest the person's accuracy, and if it is near."""
    accuracy = (trials.answer == trials.response).mean()
    gaps = np.abs(predictions.of(trials.answer.to_numpy(int)).mean(axis=1) - accuracy)
    error = np.sqrt((accuracy * (1 - accuracy) + 1 / len(trials)) / len(trials))
    return int(gaps.argmin()), bool(gaps.min() <= _MATCH_SES * error)


def error_consistency(trials: pd.DataFrame, predictions: Mapping[str, Predictions]) -> pd.DataFrame:
    """One row for each observer, from one person's valid trials in one condition."""
    answers, responses = trials.answer.to_numpy(int), trials.response.to_numpy(int)
    stimuli, everyone = stimulus_numbers(trials), np.arange(len(trials))
    levels = np.unique(trials.level, return_inverse=True)[1]
    rows = []
    for name, each in predictions.items():
        step, is_matched = matched_step(trials, each)
        probabilities = each.at(step)
        estimate = Estimate(status=Status.ACCURACY_NOT_MATCHED)
        if is_matched:
            estimate = kappa(
                answers == responses, probabilities[everyone, answers], levels, stimuli
            )
        rows.append(
            {
                "observer": name,
                "kappa": estimate.value,
                "low": estimate.low,
                "high": estimate.high,
                "status": estimate.status.value,
                "agreement": probabilities[everyone, responses].mean() if is_matched else np.nan,
                "accuracy": (answers == responses).mean(),
                "model_accuracy": probabilities[everyone, answers].mean(),
                "noise_ratio": each.ratios[step] if is_matched else np.nan,
                "trials": len(trials),
            }
        )
    return pd.DataFrame(rows)


def kappa(person: Floats, model: Floats, levels: Ints, stimuli: Ints) -> Estimate:
    """Cohen's κ on right and wrong (Geirhos, Meding & Wichmann 2020), within each level.

    Both are right more often on easy trials, so chance agreement is that between different stimuli
    of one level. `model` is the probability of being right on each trial.
    """
    passes = np.bincount(stimuli)
    person, model, level_of = (np.bincount(stimuli, x) / passes for x in (person, model, levels))
    level = level_of.round().astype(int)
    counts = np.bincount(level)[level]
    shared = counts > 1
    if shared.sum() < FEWEST_STIMULI:
        return Estimate(status=Status.TOO_FEW_TRIALS)
    human, other = (x - np.bincount(level, x)[level] / counts for x in (person, model))
    excess = 2 * (human * other)[shared] * counts[shared] / (counts[shared] - 1)
    by_chance = (person + model - 2 * person * model)[shared] + excess  # of disagreeing
    if not excess.any():
        return Estimate(status=Status.NO_VARIATION)
    value = excess.sum() / by_chance.sum()
    margin = Z95 * np.linalg.norm(excess - value * by_chance) / by_chance.sum()
    return Estimate(float(value), float(value - margin), float(value + margin))
