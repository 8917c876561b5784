"""All that the trial-by-trial analyses find in one study, for each participant."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from idealview.analysis.status import Status
from idealview.analysis.trialwise import classification
from idealview.analysis.trialwise.comparison import FEWEST_STIMULI, compare_models, stimulus_numbers
from idealview.analysis.trialwise.consistency import error_consistency, matched_step
from idealview.analysis.trialwise.double_pass import double_pass, paired_passes
from idealview.analysis.trialwise.images import numbered_responses
from idealview.analysis.trialwise.predictions import Predictions
from idealview.arrays import Floats, Ints
from idealview.config.study import Study
from idealview.streams import stream

_WHO = ["participant", "mode"]
_WHERE = [*_WHO, "views", "noise_sd"]
COLUMNS = {  # those that a table has even when it is empty
    "comparison": [*_WHO, "observer", "difference", "low", "high", "verdict", "status"],
    "consistency": [*_WHERE, "observer", "kappa", "low", "high", "status"],
    "double_pass": [*_WHERE, "agreement", "noise_ratio", "low", "high", "status", "ceiling"],
    "classification": [*_WHO, "views", "stimuli", "p_value", "status"],
}


@dataclass(frozen=True, eq=False)
class Resemblance:
    """One participant's results, with their sessions pooled. Each table is a field of `COLUMNS`."""

    participant: str
    mode: str
    comparison: pd.DataFrame
    consistency: pd.DataFrame
    double_pass: pd.DataFrame
    classification: pd.DataFrame
    # By test set and then by observer: (responses, height, width).
    images: dict[str, dict[str, Floats]] = field(default_factory=dict)


def resemblances(
    study: Study,
    trials: pd.DataFrame,
    predictions: Mapping[str, Predictions],
    noise_of: Callable[[Ints], Floats],
) -> Iterator[Resemblance]:
    """Trials are numbered by their row. `noise_of` gives the pixel noise of some, in SDs.

    Only trials in external noise count: without it, nothing tells one trial from the next. All
    but the double pass also need a trial's stimulus, which the column `has_stimulus` may deny.
    """
    noisy = [index for index, each in enumerate(study.conditions) if not each.noise.is_absent]
    usable = trials[trials.valid & trials.condition.isin(noisy)]
    for (participant, mode), answered in usable.groupby(_WHO, sort=False):
        consistency, passes = [], []
        replayable = answered[answered.has_stimulus] if "has_stimulus" in answered else answered
        for condition, rows in answered.groupby("condition"):
            where = {"views": rows.views.iloc[0], "noise_sd": rows.noise_sd.iloc[0]}
            if len(scored := replayable[replayable.condition == condition]):
                kappas = error_consistency(scored, _on(scored, predictions))
                consistency += [where | row for row in kappas.to_dict("records")]
            if len(pairs := paired_passes(rows)):
                passes.append(where | double_pass(pairs, study.choices))
        tests, images = [], dict[str, dict[str, Floats]]()
        for views in study.views.tested if study.noise.is_white_in_pixels else ():
            rows = replayable[replayable.views == views]
            test, by_observer = _classified(study, rows, predictions, noise_of)
            tests.append({"views": views} | test)
            images |= {views: by_observer} if by_observer else {}
        comparison = pd.DataFrame()
        if predictions and len(replayable):
            comparison = compare_models(replayable, _on(replayable, predictions))
        yield Resemblance(
            participant,
            mode,
            comparison,
            pd.DataFrame(consistency),
            pd.DataFrame(passes),
            pd.DataFrame(tests),
            images,
        )


def response_names(study: Study) -> list[str]:
    """Of each classification image."""
    return [study.words.yes] if study.task.is_yes_no else numbered_responses(study.choices)


def _on(rows: pd.DataFrame, predictions: Mapping[str, Predictions]) -> dict[str, Predictions]:
    return {name: each[rows.index.to_numpy()] for name, each in predictions.items()}


def _classified(
    study: Study,
    rows: pd.DataFrame,
    predictions: Mapping[str, Predictions],
    noise_of: Callable[[Ints], Floats],
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """The person's test and images, and those that each model would give at the same accuracy."""
    stimuli, answers = stimulus_numbers(rows), rows.answer.to_numpy(int)
    firsts = np.unique(stimuli, return_index=True)[1]
    cells = {"stimuli": len(firsts), "p_value": np.nan}
    if len(firsts) < FEWEST_STIMULI:
        return cells | {"status": Status.TOO_FEW_TRIALS.value}, {}
    probabilities = {"participant": np.eye(study.choices)[rows.response.to_numpy(int)]}
    for name, each in predictions.items():
        if (matched := _at_matched_accuracy(rows, each)) is not None:
            probabilities[name] = matched
    weights = {
        name: classification.response_weights(each, answers, stimuli)
        for name, each in probabilities.items()
    }
    if not weights["participant"].any():
        return cells | {"status": Status.NO_VARIATION.value}, {}
    noise, rng = noise_of(rows.index[firsts].to_numpy()), stream(study.seed, "permutations")
    p_value = classification.permutation_p(noise, weights["participant"], answers[firsts], rng=rng)
    images = {
        name: classification.classification_images(noise, each) for name, each in weights.items()
    }
    return cells | {"p_value": p_value, "status": Status.OK.value}, images


def _at_matched_accuracy(rows: pd.DataFrame, predictions: Predictions) -> Floats | None:
    """A model's response probabilities, if it can be as accurate as the person in every noise."""
    probabilities = np.empty((len(rows), predictions.choices))
    for condition, chosen in rows.groupby("condition"):
        predicted = predictions[chosen.index.to_numpy()]
        step, is_matched = matched_step(chosen, predicted)
        if not is_matched:
            return None
        probabilities[rows.condition == condition] = predicted.at(step)
    return probabilities
