"""Yes/no trials from any lab, fitted so that response bias does not count as inefficiency."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from idealview.analysis.external.forms import choice
from idealview.analysis.external.groups import Label
from idealview.analysis.external.trials import Trials
from idealview.analysis.psychometric.counts import Axis, Counts
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.sdt import fit_yes_no
from idealview.errors import InputError, suggest


def yes_answers(trials: Trials, yes: Label | None) -> list[Label]:
    """The answers that may mean yes: one if that is told or shown, and otherwise both."""
    answers = trials.distinct_answers
    if not answers:
        raise InputError(
            "the task is yes/no, in which a leaning to one answer would count as inefficiency. "
            "Name the column that tells present from absent, or old from new, with --answer."
        )
    if len(answers) == 1:
        raise InputError(
            "the task is yes/no, but every trial has the same right answer, and hit rates alone "
            "depend on bias. Include both kinds of trial, and do not group by --answer."
        )
    if len(answers) > 2:
        raise InputError(
            f"the task is yes/no, but there are {len(answers)} different right answers. "
            "Name a column that has two with --answer."
        )
    if yes is None:
        return [answer for answer in answers if answer != trials.blank_answer]
    if (answer := choice(str(yes))) not in answers:
        advice = suggest(str(yes), map(str, answers))
        raise InputError(f"--yes: '{yes}' is none of the answers. {advice}")
    return [answer]


def fit_free_of_bias(trials: Trials, yeses: list[Label], rising: bool | None) -> Fit:
    """The most probable fit, over the answers that may mean yes and the curve's directions.

    It matters which is yes, since a criterion stays put against the noise, not the signal.
    """
    rights_then_wrongs = np.append(trials.correct, trials.total - trials.correct)
    levels, is_right = np.tile(trials.levels, 2), np.repeat([True, False], len(trials.levels))
    fits = []
    for yes, rises in product(yeses, [True, False] if rising is None else [rising]):
        signal = np.tile(trials.answers == yes, 2)
        said_yes = signal == is_right
        fits.append(fit_yes_no(levels, signal, said_yes, rising=rises, repeats=rights_then_wrongs))
    return max(fits, key=lambda fit: fit.posterior.log_evidence)


def unbiased_counts(trials: Trials, axis: Axis) -> Counts:
    """To plot: Φ(d′/2) by the log-linear rule, or NaN where a level lacks one kind of trial."""
    blank, z_scores = trials.blank_answer, []
    for answer in trials.distinct_answers:
        due = trials.answers == answer
        counts = Counts(trials.levels, due * trials.correct, due * trials.total).pooled(axis)
        correct, total = counts.correct, counts.total
        if answer == blank:
            correct, total = correct.sum(), total.sum()
        z_scores.append(np.where(total > 0, ndtri((correct + 0.5) / (total + 1)), np.nan))
    pooled = Counts(trials.levels, trials.correct, trials.total).pooled(axis)
    accuracy = ndtr((z_scores[0] + z_scores[1]) / 2)
    return replace(pooled, correct=accuracy * pooled.total)
