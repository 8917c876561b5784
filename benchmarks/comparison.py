"""Do the trial-by-trial analyses find what was put in? All data here are simulated.

Run: python benchmarks/comparison.py [winners] [ties] [bias] [double_pass] [images]
"""

import math
import sys
import tomllib
from functools import cache, partial
from itertools import product, repeat

import numpy as np
import pandas as pd

from idealview.analysis.trialwise import classification
from idealview.analysis.trialwise.comparison import compare_models
from idealview.analysis.trialwise.noise_ratio import noise_ratio
from idealview.analysis.trialwise.predictions import Predictions
from idealview.config.presets import preset_text
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.experiments.levels import level_range, make_procedure
from idealview.experiments.trials import NoisyTrials, draw_truths
from idealview.observers.registry import MAIN
from idealview.simulation.internal_noise import NOISE_RATIOS
from idealview.simulation.participant import SimulatedParticipant
from idealview.simulation.planning import comparison_runs, prepare
from idealview.simulation.planning.sessions import simulated_responses
from idealview.simulation.scoring import Scorer
from idealview.streams import stream
from idealview.tasks.model import decide

LEARNED = {"learned": [[50, 15]]}


def experiment_of(participant, **tables):
    study = tomllib.loads(preset_text("which-observer")) | tables | {"name": "benchmark"}
    study["simulation"]["participant"] |= participant
    return Experiment.of(Study.model_validate(study))


def verdicts_of(experiment, runs):
    return pd.DataFrame(comparison_runs(prepare((experiment, None)), range(runs)))


def winners(runs=100):
    """Each main observer in turn is the participant of the preset, at 800 trials."""
    for name in MAIN:
        won = (verdicts_of(experiment_of({"observer": name}), runs) == "winner").sum()
        yield {"participant": name, "runs": runs, **won, "passed": won[name] >= 0.9 * runs}


def ties(runs=100):
    """On the learned views alone, snapshot and ideal are one model."""
    experiment = experiment_of({"observer": "snapshot"}, views=LEARNED, task={"trials": 800})
    verdicts = verdicts_of(experiment, runs)
    with_winner = int((verdicts == "winner").any(axis=1).sum())
    both_tied = int((verdicts[["snapshot", "ideal"]] == "tied").all(axis=1).sum())
    yield {
        "runs": runs,
        "with_winner": with_winner,
        "both_tied": both_tied,
        "passed": not with_winner,
    }


class BiasedParticipant(SimulatedParticipant):
    """Adds `bias_nats` to the evidence for the first answer."""

    bias_nats = 0.0

    def answers(self, condition, shown, *, rng):
        scores = self.evidence(condition, shown, rng=rng)
        scores[rng.random(len(scores)) < self._settings.lapse] = 0
        scores[:, 0] += self.bias_nats
        return decide(scores, rng.random(scores.shape))


def biases(runs=20):
    """In `old_new` near the learned view, `ideal` is much like a `snapshot` that leans to "new"."""
    experiment = experiment_of(
        {"observer": "snapshot"},
        views=LEARNED | {"test": {"learned": "learned", "near": [[35, 15]]}},
        task={"kind": "old_new", "trials": 400},
    )
    conditions, participant = experiment.study.conditions, BiasedParticipant(experiment)
    ranges = [level_range(experiment, each) for each in conditions]
    scorers = {
        name: Scorer(experiment, [experiment.model(name, each) for each in conditions])
        for name in MAIN
    }

    def is_rejected(streams):
        trials, stored = simulated_responses(experiment, ranges, participant, streams)
        predictions = {
            name: Predictions(NOISE_RATIOS, each.score(stored, len(trials), rng=streams("d"))[1])
            for name, each in scorers.items()
        }
        verdicts = compare_models(trials, predictions).set_index("observer").verdict
        return verdicts["snapshot"] == "worse"

    for bias_nats in (-1.5, 0, 1.5):
        participant.bias_nats = bias_nats
        rejected = sum(is_rejected(partial(stream, run)) for run in range(runs))
        yield {"bias_nats": bias_nats, "runs": runs, "rejected": rejected, "passed": rejected <= 3}


def double_pass_sessions(noise, ratio, lapse):
    """A function that gives the arguments of `noise_ratio` for one more QUEST+ session.

    Trials are independent given their level, so each level's are answered in batches.
    """
    experiment = experiment_of(
        {"observer": "snapshot", "efficiency": 1 / (1 + ratio**2), "lapse": lapse},
        views=LEARNED,
        image={"pixels": 24},
        noise={"kind": noise},
    )
    (condition,), participant = experiment.study.conditions, SimulatedParticipant(experiment)
    levels, rng = level_range(experiment, condition), stream(0, noise, repr(ratio), repr(lapse))

    @cache
    def trials_at(strength):
        while True:
            truths = draw_truths(experiment, experiment.scene.learned, 256, rng=rng)
            trials = NoisyTrials.draw(experiment, condition, truths, rng=rng)
            shown = trials.presentation(float(condition.scale.level(strength)))
            right = [participant.answers(condition, shown, rng=rng) == truths.answer for _ in "12"]
            yield from zip(*right, repeat(math.log(strength)), truths.object)

    def session(pairs):
        quest, rows = make_procedure(experiment, condition, levels, rng=rng), []
        for _ in range(pairs):
            strength = quest.ask()
            rows.append(next(trials_at(strength)))
            quest.tell(strength, rows[-1][0])
        first, second, log_levels, objects = map(np.array, zip(*rows, strict=True))
        return np.column_stack([first, second]), log_levels, objects, experiment.study.choices

    return session


def double_passes(runs=100):
    """Sessions of a participant who has a known noise ratio, and a known lapse rate."""
    for noise, ratio, lapse in product(("pixel", "vertex"), (0.5, 1, 2), (0, 0.01, 0.03)):
        session = double_pass_sessions(noise, ratio, lapse)
        for pairs in (200, 2000):
            found = pd.DataFrame([noise_ratio(*session(pairs)) for _ in range(runs)])
            covered = ((found.low <= ratio) & ~(found.high < ratio)).mean()
            error = found.value.median() / ratio - 1
            yield {
                "noise": noise,
                "ratio": ratio,
                "lapse": lapse,
                "pairs": pairs,
                "bounded": (found.status == "ok").mean(),
                "median_error": error,
                "covered": covered,
                "passed": covered > 0.88 and abs(error) <= 0.15,  # 95%, less three SDs
            }


def images(runs=1000, trials=200):
    """A linear observer's image against its template, and the test's size under guessing."""
    rng, answers = stream(0, "images"), np.zeros(20_000, int)
    template = experiment_of({}, image={"pixels": 24}).scene.learned.images(0)[0]
    noise = rng.standard_normal((len(answers), *template.shape), dtype=np.float32)
    drive = np.tensordot(noise, template / np.linalg.norm(template))
    said_yes = (drive + rng.standard_normal(len(drive)) > 0).astype(int)
    weights = classification.response_weights(np.eye(2)[said_yes], answers, np.arange(len(drive)))
    image = classification.classification_images(noise, weights)[0]
    correlation = np.corrcoef(image.ravel(), template.ravel())[0, 1]
    yield {
        "measure": "correlation with template",
        "value": correlation,
        "passed": correlation > 0.9,
    }

    p_values = []
    for _ in range(runs):
        noise = rng.standard_normal((trials, *template.shape), dtype=np.float32)
        answers, guesses = rng.integers(4, size=(2, trials))
        weights = classification.response_weights(np.eye(4)[guesses], answers, np.arange(trials))
        p_values.append(classification.permutation_p(noise, weights, answers, rng=rng))
    size = np.mean(np.array(p_values) <= 0.05)
    yield {"measure": "guessers significant at 5%", "value": size, "passed": size <= 0.072}


PARTS = {
    "winners": winners,
    "ties": ties,
    "bias": biases,
    "double_pass": double_passes,
    "images": images,
}

if __name__ == "__main__":
    passed = True
    for part in sys.argv[1:] or PARTS:
        table = pd.DataFrame(PARTS[part]())
        print(f"{part}\n{table.round(3).to_string(index=False)}\n", flush=True)
        passed &= table.passed.all()
    sys.exit(not passed)
