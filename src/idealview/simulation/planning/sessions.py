"""Sessions through the real schedule alone: hundreds are run, so nothing is drawn or stored."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.experiments.experiment import Experiment
from idealview.experiments.schedule import Schedule, Slot, Streams
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.simulation.model_thresholds import ModelSimulator
from idealview.simulation.monte_carlo import Simulation
from idealview.simulation.participant import SimulatedParticipant
from idealview.simulation.scoring import Batch
from idealview.stimuli.noise.base import LevelRange
from idealview.tasks.presentation import Presentation

_CURVE_STEP = 0.2  # in ln strength


@dataclass(frozen=True, eq=False)
class Accuracy:
    """The simulated participant's chance of being right in one condition.

    Trials are independent given their level, so this is all that a staircase or a fit can see.
    """

    log_strengths: Floats
    rates: Floats  # (kinds, strengths): on no trials and on yes trials, or else on all

    @classmethod
    def measure(
        cls, experiment: Experiment, condition: Condition, levels: LevelRange
    ) -> "Accuracy":
        """Internal noise is more of the external kind, so the plain observer is simulated."""
        study, settings = experiment.study, experiment.study.simulation.participant
        model = ModelSimulator(experiment, settings.observer).as_tuned(condition)
        weakest, strongest = np.sort(np.log(condition.scale.strength(levels)))
        logs = np.linspace(weakest, strongest, math.ceil((strongest - weakest) / _CURVE_STEP) + 1)
        noise, gain = condition.noise.with_internal_noise(
            settings.efficiency, settings.equivalent_noise_sd
        )
        strengths, condition = gain * np.exp(logs), replace(condition, noise=noise)
        views, trials = experiment.scene.tests[condition.views], study.simulation.trials
        simulation = Simulation(experiment, condition, model, views, trials, "rehearsal")
        right, kind = (
            simulation.outcomes(strengths),
            simulation.truths.answer * study.task.is_yes_no,
        )
        rates = np.array([right[:, kind == each].mean(axis=1) for each in np.unique(kind)])
        return cls(logs, (1 - settings.lapse) * rates + settings.lapse * study.chance)

    def threshold(self, criterion: float) -> float:
        """The weakest strength at the criterion, without bias: 0 or inf if it is out of range."""
        z, wanted = ndtri(np.clip(self.rates, 1e-6, 1 - 1e-6)).mean(axis=0), ndtri(criterion)
        first = int(np.argmax(z > wanted))
        if first == 0:
            return 0.0 if z[0] > wanted else math.inf
        around = slice(first - 1, first + 1)
        return math.exp(np.interp(wanted, z[around], self.log_strengths[around]))


def simulated_outcomes(
    experiment: Experiment,
    level_ranges: Sequence[LevelRange],
    accuracies: Sequence[Accuracy],
    streams: Streams,
) -> pd.DataFrame:
    """A session without stimuli. Of each response, only whether it is right has meaning."""
    conditions, rng = experiment.conditions, streams("responses")

    def respond(slot: Slot) -> tuple[int, int]:
        accuracy = accuracies[slot.condition]
        strength = conditions[slot.condition].scale.strength(slot.level)
        answer = int(rng.random() * len(accuracy.rates))
        rate = np.interp(math.log(strength), accuracy.log_strengths, accuracy.rates[answer])
        return answer, answer if rng.random() < rate else 1 - answer

    return _follow(experiment, level_ranges, streams, respond)


def simulated_responses(
    experiment: Experiment,
    level_ranges: Sequence[LevelRange],
    participant: SimulatedParticipant,
    streams: Streams,
) -> tuple[pd.DataFrame, list[Batch]]:
    """A session in which the participant answers from stimuli, and those stimuli."""
    conditions, count = experiment.conditions, experiment.study.task.trials
    rng = streams("stimuli")
    drawn = [
        NoisyTrials.draw(
            experiment,
            condition,
            draw_truths(experiment, experiment.scene.tests[condition.views], count, rng=rng),
            rng=rng,
        )
        for condition in conditions
    ]
    unused = [iter(range(count)) for _ in conditions]
    places: list[int] = []
    shown: list[Presentation] = []

    def respond(slot: Slot) -> tuple[int, int]:
        own = drawn[slot.condition]
        place = next(unused[slot.condition]) if slot.repeat_of is None else places[slot.repeat_of]
        places.append(place)
        shown.append(own[place : place + 1].presentation(slot.level))
        response = participant.answers(own.condition, shown[-1], rng=rng)[0]
        return int(own.truths.answer[place]), int(response)

    table = _follow(experiment, level_ranges, streams, respond)
    stored: list[Batch] = []
    for index, own in enumerate(drawn):
        numbers = np.flatnonzero(table.condition == index)
        table.loc[numbers, "object"] = own.truths.object[np.take(places, numbers)]
        table.loc[numbers, "view"] = own.truths.view[np.take(places, numbers)]
        stored.append((index, numbers, Presentation.joined([shown[each] for each in numbers])))
    return table, stored


def _follow(
    experiment: Experiment,
    level_ranges: Sequence[LevelRange],
    streams: Streams,
    respond: Callable[[Slot], tuple[int, int]],
) -> pd.DataFrame:
    """Run the schedule to its end. `respond` gives a trial's true answer and the response."""
    schedule, rows = Schedule(experiment, level_ranges, streams), []
    while slot := schedule.ask():
        answer, response = respond(slot)
        schedule.tell(slot, correct=answer == response)
        rows.append((slot.trial, slot.condition, slot.level, slot.repeat_of, answer, response))
    table = pd.DataFrame(
        rows, columns=["trial", "condition", "level", "repeat_of", "answer", "response"]
    )
    noise_sds = np.array([condition.noise_sd for condition in experiment.conditions], float)
    return table.astype({"repeat_of": "Int64"}).assign(
        session="1", noise_sd=noise_sds[table.condition]
    )
