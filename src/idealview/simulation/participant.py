"""Who answers the trials: what the session loop asks of them, and a simulated one."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from idealview.arrays import Floats
from idealview.experiments.experiment import Experiment
from idealview.experiments.tasks import Presentation, decide, evidence
from idealview.scales import Condition
from idealview.simulation.model_thresholds import ModelSimulator


@dataclass(frozen=True, eq=False)
class Trial:
    """One trial as it is put to a participant, without its answer."""

    condition: Condition
    frame: Floats  # (height, width), in contrast
    presentation: Presentation  # the same trial, as a model receives it


@dataclass(frozen=True)
class Response:
    """An answer, with what the screen measured. A `flag` names a fault that voids the trial."""

    choice: int | None
    rt_s: float | None = None
    exposure_s: float | None = None
    dropped_frames: int | None = None
    flag: str = ""


class Participant(Protocol):
    dither_sd: float  # the pixel noise that `displayable` adds of its own

    def displayable(self, frame: Floats, *, rng: np.random.Generator) -> tuple[Floats, float]:
        """The frame as the display will really show it, and the share that had to be clipped."""
        ...

    def respond(self, trial: Trial, *, rng: np.random.Generator) -> Response: ...

    def review(self, correct: bool | None, done: int) -> None:
        """Called once a trial is on disk, with the number of valid trials so far."""
        ...


class SimulatedParticipant:
    """An observer with internal noise and lapses, as [simulation] describes it."""

    dither_sd = 0.0

    def __init__(self, experiment: Experiment) -> None:
        self._study = experiment.study
        self._settings = experiment.study.simulation.participant
        simulator = ModelSimulator(experiment, self._settings.observer)
        self._observers = {each: simulator.as_tuned(each) for each in self._study.conditions}

    def answers(
        self, condition: Condition, shown: Presentation, *, rng: np.random.Generator
    ) -> np.ndarray:
        """The answers to a batch of trials. On a lapse, every answer is equally likely."""
        settings, observer = self._settings, self._observers[condition]
        seen = shown.seen_by(observer).with_internal_noise(
            settings.efficiency, settings.equivalent_noise_sd, rng=rng
        )
        scores = evidence(self._study, observer, seen)
        scores[rng.random(len(scores)) < settings.lapse] = 0
        return decide(scores, rng.random(scores.shape))

    def displayable(self, frame: Floats, *, rng: np.random.Generator) -> tuple[Floats, float]:
        return frame, 0.0

    def respond(self, trial: Trial, *, rng: np.random.Generator) -> Response:
        return Response(int(self.answers(trial.condition, trial.presentation, rng=rng)[0]))

    def review(self, correct: bool | None, done: int) -> None:
        """A model needs no feedback and no break."""
