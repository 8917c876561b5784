"""Accuracy, d′ and bias counted from responses, with no curve fitted."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr, ndtri

from idealview.analysis.estimates import Estimate
from idealview.analysis.psychometric.counts import Counts
from idealview.analysis.rows import Row
from idealview.analysis.sdt import d_prime_yes_no
from idealview.arrays import Z95, Ints

if TYPE_CHECKING:  # slow to import, and a running session does without it
    import pandas as pd

_BINS = 10


def detection_cells(answer: Ints, response: Ints) -> Row:
    """The intervals come from the delta method, on the rates of the log-linear rule."""
    counts = np.bincount(2 * answer + response, minlength=4)
    rejections, false_alarms, misses, hits = counts.tolist()
    sensitivity = d_prime_yes_no(hits, misses, false_alarms, rejections)
    totals = counts[::2] + counts[1::2]
    rates = (counts[1::2] + 0.5) / (totals + 1)
    variances = rates * (1 - rates) / (totals + 1) * 2 * np.pi * np.exp(ndtri(rates) ** 2)
    margin = Z95 * math.sqrt(variances.sum())
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "correct_rejections": rejections,
        "d_prime": sensitivity.d_prime,
        "low": sensitivity.d_prime - margin,
        "high": sensitivity.d_prime + margin,
        "bias": sensitivity.bias,
        "bias_low": sensitivity.bias - margin / 2,
        "bias_high": sensitivity.bias + margin / 2,
    }


def accuracy_of(answer: Ints, response: Ints, *, yes_no: bool) -> Estimate:
    """The proportion right with Wilson's interval or, in a yes/no task, Φ(d′/2)."""
    count, right = len(answer), int(np.sum(answer == response))
    if yes_no:
        cells = detection_cells(answer, response)
        value, low, high = (float(ndtr(cells[key] / 2)) for key in ("d_prime", "low", "high"))
    else:
        value, middle = right / count, right + Z95**2 / 2
        margin = Z95 * math.sqrt(right * (1 - value) + Z95**2 / 4)
        low, high = (round((middle + way * margin) / (count + Z95**2), 12) for way in (-1, 1))
    return Estimate(value, low, high)


def binned_accuracy(trials: "pd.DataFrame", *, yes_no: bool) -> Counts:
    """In up to ten bins of `strength`, since a staircase seldom shows one level twice."""
    logs = np.log(trials.strength.to_numpy())
    edges = np.unique(logs)
    if len(edges) > _BINS:
        edges = np.quantile(logs, np.arange(_BINS) / _BINS)
    bins = np.digitize(logs, edges)
    answer, response = (trials[name].to_numpy(int) for name in ("answer", "response"))
    members = np.equal.outer(np.unique(bins), bins)
    accuracy = [accuracy_of(answer[rows], response[rows], yes_no=yes_no).value for rows in members]
    totals = members.sum(axis=1, dtype=float)
    return Counts(np.exp([logs[rows].mean() for rows in members]), accuracy * totals, totals)
