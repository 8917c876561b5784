"""What was answered: accuracy and d′ by viewpoint, hits and false alarms, and confusions."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from idealview.analysis.accuracy import accuracy_of, detection_cells
from idealview.analysis.curves import SIMULATED_TRIALS, FittedCurve, SimulatedCurve
from idealview.analysis.findings import Findings
from idealview.analysis.rows import Row, condition_cells, grouped
from idealview.analysis.sdt import d_prime_afc
from idealview.analysis.status import Status
from idealview.analysis.study_thresholds import ModelThreshold, PersonThreshold
from idealview.analysis.trends.axis import FROM_LEARNED
from idealview.analysis.trends.finding import set_angles
from idealview.arrays import Bools, Ints

Answers = dict[PersonThreshold, dict[str, Ints]]  # to a person's fitted trials, by who gave them

_UNSCORED = -1  # a model's response to a trial whose stimulus is lost
_MOST_BINS = 8


def answers_of(findings: Findings) -> Answers:
    keys, replies = ["participant", "session", "trial"], pd.DataFrame()
    if len(findings.scores):
        replies = findings.scores.pivot(index=keys, columns="observer", values="response")
        names = dict.fromkeys(model.observer for model in findings.models)
        replies = replies.filter(list(names))
    answers = {}
    for person in (person for person in findings.overall if len(person.trials)):
        by_model = (
            replies.reindex(pd.MultiIndex.from_frame(person.trials[keys])) if replies.size else {}
        )
        columns = {"participant": person.trials.response, **by_model}
        answers[person] = {
            name: column.fillna(_UNSCORED).to_numpy(int) for name, column in columns.items()
        }
    return answers


def _scored(
    person: PersonThreshold, replies: dict[str, Ints], chosen: Bools | bool = True
) -> Iterator[tuple[str, Ints, Ints]]:
    """Each observer, with the right answers and its responses on the chosen trials that it met."""
    for observer, response in replies.items():
        if (met := chosen & (response != _UNSCORED)).any():
            yield observer, person.trials.answer.to_numpy(int)[met], response[met]


def confusion_table(findings: Findings, answers: Answers) -> pd.DataFrame:
    """How often each object drew each response. Pairs that never occurred have no row."""
    rows, choices = [], findings.study.choices
    for person, replies in answers.items() if findings.study.task.answers_are_objects else ():
        who = _who(person)
        for observer, shown, response in _scored(person, replies):
            pairs, counts = np.unique(shown * choices + response, return_counts=True)
            rows += [
                who | {"observer": observer, "object": object_, "response": said, "count": count}
                for object_, said, count in zip(*divmod(pairs, choices), counts, strict=True)
            ]
    return pd.DataFrame(rows)


def detection_table(findings: Findings, answers: Answers) -> pd.DataFrame:
    """d′ and bias in each condition, over all the levels that it showed."""
    return pd.DataFrame(
        _who(person) | {"observer": observer} | detection_cells(answer, response)
        for person, replies in (answers.items() if findings.study.task.is_yes_no else ())
        for observer, answer, response in _scored(person, replies)
    )


def viewpoint_table(findings: Findings, answers: Answers) -> pd.DataFrame:
    """Accuracy and d′ by angle, on the `same_trials` and at `matched` levels. See the docs."""
    angles = set_angles(findings)[FROM_LEARNED]
    rows = [*_on_same_trials(findings, answers), *_matched(findings, angles)] if angles else []
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    accuracy = table[["accuracy", "low", "high"]].to_numpy()
    counts = table.trials.fillna(SIMULATED_TRIALS).to_numpy(float)[:, None]
    if findings.study.task.is_yes_no:
        d_primes = 2 * ndtri(np.clip(accuracy, 0.5 / SIMULATED_TRIALS, 1 - 0.5 / SIMULATED_TRIALS))
    else:  # an interval's ends are never 0 or 1 unless they are open
        counts = np.where([True, False, False], counts, np.inf)
        d_primes = d_prime_afc(accuracy, findings.study.choices, counts)
    table[["d_prime", "d_prime_low", "d_prime_high"]] = np.where(
        np.isinf(d_primes), np.nan, d_primes
    )
    return table


def _who(person: PersonThreshold) -> Row:
    who = {"participant": person.participant, "mode": person.mode}
    return who | condition_cells(person.condition)


def _on_same_trials(findings: Findings, answers: Answers) -> Iterator[Row]:
    for people in grouped(answers, lambda person: person.condition.views).values():
        angles = {person: person.trials[FROM_LEARNED].to_numpy().round(1) for person in people}
        shown = np.concatenate(list(angles.values()))
        if not len(shown := shown[~np.isnan(shown)]):
            continue
        starts = np.unique(shown)
        if len(starts) > _MOST_BINS:
            starts = np.unique(
                np.quantile(shown, np.arange(_MOST_BINS) / _MOST_BINS, method="lower")
            )
        for start, stop in zip(starts, [*starts[1:], np.inf], strict=True):
            middle = round(float(shown[(shown >= start) & (shown < stop)].mean()), 1)
            for person, turns in angles.items():
                if not (inside := (turns >= start) & (turns < stop)).any():
                    continue
                chosen = inside | np.isnan(turns)  # a blank trial has no pose, and serves them all
                where = _who(person) | {"basis": "same_trials", FROM_LEARNED: middle}
                for observer, answer, response in _scored(person, answers[person], chosen):
                    accuracy = accuracy_of(answer, response, yes_no=findings.study.task.is_yes_no)
                    yield where | {
                        "observer": observer,
                        "trials": len(answer),
                        "accuracy": accuracy.value,
                        "low": accuracy.low,
                        "high": accuracy.high,
                    }


def _matched(findings: Findings, angles: dict[str, float]) -> Iterator[Row]:
    """Each observer in every test set, at its own threshold for the set nearest the learned."""
    if len(angles) < 2:
        return
    base = min(angles, key=angles.__getitem__)
    results: list[PersonThreshold | ModelThreshold] = [*findings.overall, *findings.models]

    def owner(each: PersonThreshold | ModelThreshold) -> tuple[Any, ...]:
        if isinstance(each, PersonThreshold):
            return each.participant, each.mode, "participant", each.condition.noise_sd
        return each.participant, None, each.observer, each.condition.noise_sd

    for (participant, mode, observer, _), thresholds in grouped(results, owner).items():
        strength = next(each.strength.value for each in thresholds if each.condition.views == base)
        for each in thresholds if strength > 0 else ():
            yield {
                "participant": participant,
                "mode": mode,
                **condition_cells(each.condition),
                "basis": "matched",
                FROM_LEARNED: angles.get(each.condition.views, math.nan),
                "observer": observer,
                "level": float(each.condition.scale.level(strength)),
                "trials": math.nan,
            } | dict(zip(["accuracy", "low", "high"], _accuracy_at(each, strength), strict=True))


def _accuracy_at(threshold: PersonThreshold | ModelThreshold, strength: float) -> list[float]:
    curve, status = threshold.curve, threshold.estimate.status
    if isinstance(curve, FittedCurve) and status != Status.TOO_FEW_LEVELS:
        ends = curve.fit.predict([strength]), *curve.fit.band([strength])
        return [float(end[0]) for end in ends]
    if isinstance(curve, SimulatedCurve) and status != Status.NOT_CONVERGED:
        return [float(curve.at_strength(strength)), math.nan, math.nan]
    return [math.nan] * 3
