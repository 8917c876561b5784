"""Findings with known efficiencies, from responses drawn straight from a psychometric curve."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from idealview.analysis.estimates import Estimate
from idealview.analysis.findings import Findings, ModelThreshold, fit_people
from idealview.config.settings import flattened, validated
from idealview.config.study import Study
from idealview.psychometric import accuracy_afc
from idealview.streams import stream

ANGLES = {"learned": 0.0, "near": 20.0, "middle": 40.0, "far": 60.0, "remote": 80.0}
D_PRIMES = np.linspace(0, 12, 601)
ACCURACY = accuracy_afc(D_PRIMES, 4)


def made_up(
    efficiency,
    people="a",
    *,
    sets=("learned",),
    sessions="1",
    mode="simulated",
    trials=400,
    model_se=0.005,
    bias=0.0,
    name="study",
    **tables,
):
    """`efficiency(participant, session, views, noise_sd)` is against an ideal whose threshold is
    the noise SD, or 0.1 where there is none. `snapshot` reaches the criterion on `learned` alone.
    """
    views = {"learned": [[0, 0]], "test": {each: [[ANGLES[each], 0]] for each in sets}}
    values = {"name": name, "objects": {}, "views": views, "task": {"trials": trials}} | tables
    study = validated(Study, values | {"observers": {"snapshot": {}, "ideal": {}}})
    rng, parts = stream(0, repr(values), people, mode), []
    for who, session in ((who, session) for who in people for session in sessions):
        for index, condition in enumerate(study.conditions):
            share = efficiency(who, session, condition.views, condition.noise_sd)
            threshold = (condition.noise_sd or 0.1) / np.sqrt(share or 1)
            ratios = np.resize(np.geomspace(0.5, 2, 5), trials)
            answer, response = _responses(study, ratios * (share > 0), bias, rng)
            columns = {
                "participant": who,
                "session": session,
                "trial": index * trials + np.arange(trials),
                "condition": index,
                "views": condition.views,
                "level": condition.scale.level(threshold * ratios),
                "answer": answer,
                "response": response,
                "from_learned_deg": ANGLES[condition.views],
                "azimuth_deg": ANGLES[condition.views],
            }
            parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True).assign(
        mode=mode, valid=True, flag=None, repeat_of=np.nan, from_virtual_deg=180.0
    )
    models = [
        _model(study, observer, condition, model_se)
        for observer in study.observers
        for condition in study.conditions
    ]
    energies, people = dict.fromkeys(sets, 50.0), fit_people(study, table)
    return Findings(study, flattened(tables), 0.1, energies, [], models, [], people, table)


def _responses(study, ratios, bias, rng):
    answer = rng.integers(study.choices, size=len(ratios))
    if study.task.is_yes_no:
        half_d_prime = 0.6745 * ratios
        return answer, 1 * (rng.random(len(ratios)) < ndtr((2 * answer - 1) * half_d_prime - bias))
    right = rng.random(len(ratios)) < _accuracy(ratios)
    return answer, np.where(right, answer, (answer + 1) % 4)


def _accuracy(ratios):
    return np.interp(ratios * np.interp(0.75, ACCURACY, D_PRIMES), D_PRIMES, ACCURACY)


def _model(study, observer, condition, model_se):
    if condition.noise_sd == 0:
        return ModelThreshold(study, condition, Estimate(status="no_external_noise"), observer)
    ratios, value = np.geomspace(0.1, 10, 41), condition.noise_sd or 0.1
    if observer == "snapshot" and condition.views != "learned":
        missed = Estimate(status="criterion_not_reached")
        return ModelThreshold(
            study, condition, missed, observer, value * ratios, 0.4 + 0 * ratios, 0.4
        )
    found = Estimate(*value * np.exp(np.array([0, -1.96, 1.96]) * model_se / 2))
    return ModelThreshold(study, condition, found, observer, value * ratios, _accuracy(ratios), 1.0)
