"""Fitting one observer's internal noise, lapses and response bias to a person's responses."""

from dataclasses import dataclass

import numpy as np

from idealview.analysis.trialwise.predictions import Predictions
from idealview.arrays import Floats, Ints

_FOLDS = 10
_LAPSES = np.geomspace(0.002, 0.5, 13)
_BIAS_SD = 1.0  # of the normal prior on each response's log weight
_MOST_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class ResponseFit:
    ratios: Floats  # internal SD ÷ external SD, for each level of external noise
    lapse: float
    bias: Floats  # the log of the weight that multiplies each response's probability
    held_out: Floats  # the log likelihood of each stimulus's responses, from the other folds


def fit_responses(
    predictions: Predictions, responses: Ints, stimuli: Ints, noise_levels: Ints
) -> ResponseFit:
    """Fit noise and lapses on a grid, and bias in turn with them, until they settle.

    `stimuli` and `noise_levels` number each trial's from 0. Trials of one stimulus share a fold,
    so a second pass never helps to predict the first.
    """
    folds, tried = stimuli % _FOLDS, []
    counts = 1 / np.bincount(stimuli)[stimuli]  # against the prior, two passes count as one
    bias: Floats = np.zeros(predictions.choices)
    for _ in range(_MOST_ROUNDS):
        sums = _grid(predictions.biased(bias), responses, folds, noise_levels)
        total = sums.sum(axis=0)
        steps, lapse = _best(total)
        if (candidate := (*steps, lapse)) in tried:
            break
        tried.append(candidate)
        probabilities = _probabilities(predictions, steps, noise_levels)
        bias, _ = _fit_bias(probabilities, responses, lapse, counts, bias)

    held_out = np.empty(len(responses))
    for fold in np.unique(folds):
        own_steps, own_lapse = _best(total - sums[fold])
        probabilities = _probabilities(predictions, own_steps, noise_levels)
        _, likelihoods = _fit_bias(
            probabilities, responses, own_lapse, counts * (folds != fold), bias
        )
        held_out[folds == fold] = np.log(likelihoods[folds == fold])
    by_stimulus = np.bincount(stimuli, held_out).astype(float)
    return ResponseFit(predictions.ratios[steps], lapse, bias, by_stimulus)


def held_out_guessing(responses: Ints, stimuli: Ints, choices: int) -> Floats:
    """The same log likelihoods, for a guesser who gives each response as often as the person."""
    folds, counts = stimuli % _FOLDS, np.zeros((_FOLDS, choices))
    np.add.at(counts, (folds, responses), 1)
    others = counts.sum(axis=0) - counts + 1
    probabilities = others[folds, responses] / others.sum(axis=1)[folds]
    return np.bincount(stimuli, np.log(probabilities)).astype(float)


def _grid(predictions: Predictions, responses: Ints, folds: Ints, noise_levels: Ints) -> Floats:
    """Log likelihoods, (folds, noise levels, lapses, ratios)."""
    chosen, lapses = predictions.of(responses), _LAPSES[:, None, None].astype(np.float32)
    sums = np.zeros((_FOLDS, noise_levels.max() + 1, len(lapses), len(chosen)))
    for fold, level in np.ndindex(sums.shape[:2]):
        in_fold = chosen.compress((folds == fold) & (noise_levels == level), axis=1)
        sums[fold, level] = np.log((1 - lapses) * in_fold + lapses / predictions.choices).sum(
            axis=-1
        )
    return sums


def _best(log_likelihoods: Floats) -> tuple[Ints, float]:
    """Each noise level's step among the ratios, and the lapse rate that they share."""
    lapse = log_likelihoods.max(axis=2).sum(axis=0).argmax()
    return log_likelihoods[:, lapse].argmax(axis=1), float(_LAPSES[lapse])


def _probabilities(predictions: Predictions, steps: Ints, noise_levels: Ints) -> Floats:
    """The probabilities (trials, choices) with each noise level at its own step."""
    probabilities = np.empty((len(noise_levels), predictions.choices))
    for level, step in enumerate(steps):
        probabilities[noise_levels == level] = predictions[noise_levels == level].at(step)
    return probabilities


def _fit_bias(
    probabilities: Floats, responses: Ints, lapse: float, counts: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """The likeliest bias where each trial `counts` so much, and each one's likelihood under it."""
    from scipy.optimize import minimize

    chosen, guessed = probabilities[np.arange(len(probabilities)), responses], lapse / len(start)

    def likelihoods(weights: Floats) -> Floats:
        return (1 - lapse) * chosen * weights[responses] / (probabilities @ weights) + guessed

    def loss(bias: Floats) -> tuple[float, Floats]:
        weights = np.exp(bias)
        each = likelihoods(weights)
        attended = counts * (1 - guessed / each)  # by the chance that a trial was no lapse
        given = np.bincount(responses, attended, len(bias))
        expected = attended / (probabilities @ weights) @ probabilities * weights
        pull = bias / _BIAS_SD**2
        return float(bias @ pull / 2 - counts @ np.log(each)), pull + expected - given

    bias = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).x
    return bias, likelihoods(np.exp(bias))
