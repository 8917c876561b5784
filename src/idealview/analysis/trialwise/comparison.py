"""Which observer predicts a person's responses best? docs/model-comparison.md gives the method."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from idealview.analysis.status import Status
from idealview.analysis.trialwise.predictions import Predictions
from idealview.analysis.trialwise.response_fit import fit_responses, held_out_guessing
from idealview.arrays import Z95, Bools, Floats, Ints

FEWEST_STIMULI = 50
# Under the true model, another's likelihood is 100 times as high with a chance of at most 1%.
LEAST_LEAD = math.log(100)
MOST_LAPSES = 0.15  # a model that must call more of the responses guesses does not explain them


def stimulus_numbers(trials: pd.DataFrame) -> Ints:
    """A number from 0 for each distinct stimulus, which both passes of a trial share."""
    first_pass = trials.repeat_of.fillna(trials.trial)
    return trials.groupby([trials.session, first_pass], sort=False).ngroup().to_numpy()


def compare_models(trials: pd.DataFrame, predictions: Mapping[str, Predictions]) -> pd.DataFrame:
    """One row for each observer, from one person's valid trials in external noise.

    `difference` is the observer's held-out log likelihood less the best one's. `verdict` is
    `winner`, `tied` (the trials do not tell it from the best), or `worse`.
    """
    responses, stimuli = trials.response.to_numpy(int), stimulus_numbers(trials)
    noise_levels = np.unique(trials.noise_sd.fillna(0), return_inverse=True)[1]
    fits = {
        name: fit_responses(each, responses, stimuli, noise_levels)
        for name, each in predictions.items()
    }
    held_out = np.array([fit.held_out for fit in fits.values()])
    best_fit = max(fits.values(), key=lambda fit: fit.held_out.sum())
    best = best_fit.held_out
    choices = next(iter(predictions.values())).choices
    guessing = held_out_guessing(responses, stimuli, choices)
    difference, margin = _summed(held_out - best)

    status = Status.OK
    if len(best) < FEWEST_STIMULI:
        status, margin = Status.TOO_FEW_TRIALS, np.full(len(fits), np.nan)
    elif not _is_clear(*_summed(best - guessing)):
        status = Status.NO_BETTER_THAN_GUESSING
    elif best_fit.lapse > MOST_LAPSES:
        status = Status.POOR_FIT
    elif len(fits) == 1:
        status = Status.ONE_OBSERVER
    worse = _is_clear(-difference, margin)
    leader = "winner" if (~worse).sum() == 1 else "tied"
    return pd.DataFrame(
        {
            "observer": list(fits),
            "trials": len(trials),
            "log_likelihood": held_out.sum(axis=1),
            "over_guessing": held_out.sum(axis=1) - guessing.sum(),
            "difference": difference,
            "low": difference - margin,
            "high": difference + margin,
            "verdict": np.where(worse, "worse", leader) if status == Status.OK else None,
            "noise_ratio": [np.exp(np.log(fit.ratios).mean()) for fit in fits.values()],
            "lapse": [fit.lapse for fit in fits.values()],
            "bias": [np.ptp(fit.bias) for fit in fits.values()],
            "status": status.value,
        }
    )


def _summed(differences: Floats) -> tuple[Floats, Floats]:
    """The sum over stimuli, and half the width of its 95% interval (Vuong 1989)."""
    return differences.sum(axis=-1), Z95 * differences.std(axis=-1) * differences.shape[-1] ** 0.5


def _is_clear(lead: Floats, margin: Floats) -> Bools:
    return lead > np.maximum(margin, LEAST_LEAD)
