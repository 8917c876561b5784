"""Signal detection: d′ from counts, and the yes/no curve that response bias cannot move."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from idealview.analysis.psychometric import priors
from idealview.analysis.psychometric.candidates import Candidates
from idealview.analysis.psychometric.counts import Counts
from idealview.analysis.psychometric.fitted import Fit
from idealview.analysis.psychometric.fitting import infer, log_evidence, place
from idealview.arrays import Floats
from idealview.errors import InputError
from idealview.psychometric import accuracy_afc, between_asymptotes, power_d_prime


@dataclass(frozen=True)
class Sensitivity:
    """d′, and the bias c, which is positive for an observer who leans to no.

    Parameters
    ----------
    d_prime : float
        z(hits) − z(false alarms).
    bias : float
        −(z(hits) + z(false alarms)) ÷ 2.

    Examples
    --------
    >>> from idealview.analysis import d_prime_yes_no
    >>> round(d_prime_yes_no(60, 40, 5, 95).bias, 2)
    0.68
    """

    d_prime: float
    bias: float


def d_prime_yes_no(
    hits: int, misses: int, false_alarms: int, correct_rejections: int
) -> Sensitivity:
    """d′ and bias from yes/no trials, by the log-linear rule, which adds ½ to each count.

    Parameters
    ----------
    hits, misses : int
        The yeses and the noes on trials with a signal.
    false_alarms, correct_rejections : int
        The yeses and the noes on trials without one.

    Returns
    -------
    Sensitivity
        NaN without both kinds of trial.

    Examples
    --------
    >>> from idealview.analysis import d_prime_yes_no
    >>> round(d_prime_yes_no(84, 16, 16, 84).d_prime, 2)
    1.96
    """
    if min(hits, misses, false_alarms, correct_rejections) < 0:
        raise InputError("Counts of trials cannot be negative.")
    if not (hits + misses and false_alarms + correct_rejections):
        return Sensitivity(np.nan, np.nan)
    z_hit = ndtri((hits + 0.5) / (hits + misses + 1))
    z_false_alarm = ndtri((false_alarms + 0.5) / (false_alarms + correct_rejections + 1))
    return Sensitivity(float(z_hit - z_false_alarm), float(-(z_hit + z_false_alarm) / 2))


def d_prime_afc(proportion: ArrayLike, alternatives: int, trials: ArrayLike = np.inf) -> Floats:
    """d′ from the proportion correct among M alternatives.

    It solves proportion = ∫ φ(x) Φ(x + d′)^(M − 1) dx, which assumes no bias.

    Parameters
    ----------
    proportion : float or array
    alternatives : int
        M, which is 2 or more.
    trials : int or array
        A proportion of 0 or 1 has an infinite d′. Given `trials`, it moves in by half a trial.

    Returns
    -------
    float or array

    Examples
    --------
    >>> from idealview.analysis import d_prime_afc
    >>> d_prime_afc([0.76, 0.92], 2).round(1)
    array([1., 2.])
    """
    if alternatives < 2:
        raise InputError(f"A forced choice has at least 2 alternatives, not {alternatives}.")
    proportion = np.asarray(proportion, dtype=float)
    if ((proportion < 0) | (proportion > 1)).any():
        raise InputError("A proportion correct must lie from 0 to 1.")
    margin = 0.5 / np.maximum(trials, 1)
    z = ndtri(np.clip(proportion, margin, 1 - margin))
    grid = np.linspace(-6, 10, 801)  # z(accuracy) is almost straight in d′
    d_prime = np.interp(z, ndtri(accuracy_afc(grid, alternatives)), grid)
    return np.where(np.isinf(z), z, d_prime)[()]


def fit_yes_no(
    levels: ArrayLike,
    signal: ArrayLike,
    said_yes: ArrayLike,
    *,
    rising: bool = True,
    repeats: ArrayLike = 1,
) -> Fit:
    """Fit Φ(d′/2), the accuracy that the observer would reach without bias, lapses included.

    d′ is a power of the level. The observer says yes above `offset + follow × d′/2`, so that
    `follow` is 0 for a fixed criterion and 1 for one that keeps midway at every level. Where all
    absent trials are at level 0, they serve every level, and the criterion is fixed. A row stands
    for as many trials as its `repeats`.
    """
    levels = np.asarray(levels, dtype=float)
    signal, said_yes = np.asarray(signal, dtype=bool), np.asarray(said_yes, dtype=bool)
    if signal.shape != said_yes.shape:
        raise InputError("Give one level, one truth and one answer for each trial.")
    correct, repeats = signal == said_yes, np.asarray(repeats, dtype=float)
    counts, axis = place(Counts.checked(levels, correct * repeats, repeats), True, rising=rising)
    held = np.broadcast_to(repeats, levels.shape) > 0
    # Both kinds are pooled on the same levels; a kind has a total of 0 where it was never shown.
    present, absent = (
        Counts(levels[held], (correct * total)[held], total[held]).pooled(axis)
        for total in (signal * repeats, ~signal * repeats)
    )
    has_shared_blanks = absent.total.any() and not absent.total[absent.levels > 0].any()
    positions = axis.position(counts.levels)

    def curves(z: Floats) -> Candidates:
        rises = priors.mixed_rises(z[0], z[1], z[6], power_d_prime(0.5), axis)
        return Candidates(rises, priors.guess(z[0], 0.5), priors.lapse(z[2], 0.5))

    def unlapsed(heights: Floats, offset: Floats, z_follow: Floats) -> Floats:
        """The rates of hits at each level, then of correct rejections."""
        half_d_prime = np.minimum(ndtri((1 + heights) / 2), 8)
        # Under 0, always saying yes would pass for a large d′.
        follow = 0 if has_shared_blanks else np.maximum(0.5 + 0.5 * z_follow, 0)
        criterion = offset + follow * half_d_prime
        return ndtr(np.vstack([2 * half_d_prime - criterion, criterion]))

    def rates(z: Floats) -> Floats:
        candidates = curves(z)
        heights = unlapsed(candidates.rises.risen(positions[:, None]), z[4], z[5])
        return between_asymptotes(heights, candidates.lapse, candidates.lapse)

    def capped_evidence(height: float) -> float:
        def capped(z: Floats) -> Floats:
            rises = priors.rises(z[0], z[1], power_d_prime(0.5), axis)
            return unlapsed(height * rises.risen(positions[:, None]), z[2], z[3])

        return log_evidence(both, capped, parameters=4)

    both = Counts(
        np.tile(counts.levels, 2),
        np.append(present.correct, absent.correct),
        np.append(present.total, absent.total),
    )
    posterior, checks = infer(both, rates, parameters=7, fitted=4)
    if has_shared_blanks and present.total.any():  # only the hits then show a trend
        counts = Counts.checked(present.levels, present.correct, present.total)
    return Fit(counts, 0.5, axis, posterior, curves(posterior.points), *checks, capped_evidence)
