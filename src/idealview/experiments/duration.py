"""How long a session takes. What the participant paces is assumed."""

import math
from collections.abc import Sequence

from idealview.config.blocking import stimulus_set
from idealview.config.session import SessionSettings, Training
from idealview.experiments.experiment import Experiment
from idealview.tasks.base import Phase, fixation, stimulus

RESPONSE_S = 1.0  # from the end of the stimulus, or from its onset where it stays on
BREAK_S = 30.0
VIEW_S = 5.0  # for each learned view, where that is self-paced
INSTRUCTIONS_S = 60.0


def block_minutes(block: Sequence[Experiment]) -> list[dict[str, float]]:
    """What each cell adds to its block, with one round of training and no trial made up."""
    studies = [experiment.study for experiment in block]
    sets = [stimulus_set(study) for study in studies]
    is_cued = len(set(sets)) > 1 or len({study.task.kind for study in studies}) > 1
    total, break_every = (
        sum(study.session_trials for study in studies),
        studies[0].session.break_every,
    )
    breaks = (total - 1) // break_every if break_every else 0
    minutes = []
    for place, (experiment, study) in enumerate(zip(block, studies, strict=True)):
        settings = study.session
        trial_s = _trial_s(study.timeline, settings) + (settings.cue_s if is_cued else 0)
        practice_s = settings.practice_trials * (trial_s + settings.feedback_s)
        training_s = _training_s(experiment) if sets.index(sets[place]) == place else 0
        seconds = {
            "preparation": (INSTRUCTIONS_S + practice_s) / len(block) + training_s,
            "trials": study.session_trials
            * (trial_s + (settings.feedback_s if settings.feedback else 0)),
            "breaks": breaks * BREAK_S / len(block),
        }
        minutes.append({part: each / 60 for part, each in seconds.items()})
    return minutes


def _trial_s(timeline: Sequence[Phase], settings: SessionSettings) -> float:
    seconds = [phase.seconds or 0 for phase in timeline]
    answered = max(place for place, phase in enumerate(timeline) if phase.shows == "stimulus")
    answer_s = min(sum(seconds[answered:]) + RESPONSE_S, settings.response_limit_s or math.inf)
    return sum(seconds[:answered]) + answer_s


def _training_s(experiment: Experiment) -> float:
    study, training = experiment.study, experiment.study.training or Training()
    settings, views = study.session, study.learned_objects * len(experiment.scene.learned)
    naming_s = (
        _trial_s([*fixation(settings), *stimulus(settings, "")], settings) + settings.feedback_s
    )
    test_s = training.test_repeats * naming_s if training.accuracy else 0
    return views * (training.repeats * (training.view_s or VIEW_S) + test_s)
