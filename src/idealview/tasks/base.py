"""What every task must be able to do."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from idealview.arrays import Bools, Floats, Ints
from idealview.config.session import SessionSettings
from idealview.config.settings import Proportion, Settings
from idealview.errors import InputError
from idealview.observers.interface import Likelihood
from idealview.stimuli.noise import Noise
from idealview.tasks.presentation import Presentation


class Deal(NamedTuple):
    """What some trials show, and their right answers."""

    answer: Ints
    object: Ints
    present: Bools | None = None  # False on a blank trial; None where there are none
    first_object: Ints | None = None  # whose learned view comes first, where one does


@dataclass(frozen=True)
class Words:
    instructions: str  # on the screen
    question: str
    answers: Sequence[str]  # in the order of the responses; empty for the objects' names
    methods: str  # the end of "The task was to ..."
    summary: str  # a few words for the top of a report
    coding: str  # of the responses in a data set
    yes: str = ""  # what response 1 of a yes/no task is called


@dataclass(frozen=True)
class Phase:
    """One part of a trial's timeline."""

    shows: Literal["cue", "reminder", "cross", "blank", "stimulus", "mask"]
    seconds: float | None  # None lasts until the response
    words: str  # for the methods
    interval: int = 0  # which stimulus it shows


class Task(Settings):
    """The [task] table."""

    kind: str
    criterion: Proportion = 0.75
    trials: int = Field(200, ge=1)
    double_pass: bool = False

    fewest_objects: ClassVar[int] = 2
    copies: ClassVar[int] = 1  # of the test view, side by side
    has_first_view: ClassVar[bool] = False  # a learned view in noise comes before the test view
    names_object: ClassVar[bool] = False  # the participant is told which it is
    answers_are_objects: ClassVar[bool] = False
    has_blank_trials: ClassVar[bool] = False

    @property
    @abstractmethod
    def is_yes_no(self) -> bool:
        """Then answer 1 is yes, and accuracy is measured without bias, as Φ(d′/2)."""

    @abstractmethod
    def words(self, objects: int) -> Words: ...

    @abstractmethod
    def deal(self, turns: Ints, objects: int) -> Deal:
        """A trial for each whole number. A run of numbers must take every kind of trial in turn.

        A yes/no task alternates between no and yes.
        """

    @abstractmethod
    def evidence(self, scores: Sequence[Floats], learned_objects: int) -> Floats:
        """The log likelihood of each answer, (trials, choices), from what `scores` gives."""

    def choices(self, objects: int) -> int:
        return objects if self.answers_are_objects else 2

    def learned_objects(self, objects: int) -> int:
        """So many of the first objects are learned. The rest are a pool of new ones."""
        return objects

    @property
    def stimuli(self) -> int:
        """How many one trial shows."""
        return self.copies + self.has_first_view

    def draw(self, turns: Ints, objects: int, *, rng: np.random.Generator) -> Deal:
        """The trials that models are simulated on."""
        return self.deal(turns, objects)

    def scores(self, likelihoods: Sequence[Likelihood], shown: Presentation) -> list[Floats]:
        """For each interval, the log likelihood of each object, (trials, objects)."""
        return [each.score(shown.stimuli(place)) for place, each in enumerate(likelihoods)]

    def timeline(self, timing: SessionSettings) -> list[Phase]:
        """What a trial shows, in order. The response is timed from the last stimulus."""
        return [*fixation(timing), *stimulus(timing, "the stimulus")]

    def check(self, noise: Noise, objects: int) -> None:
        """Refuse a study in which the task cannot be done."""
        if noise.on_vertices and noise.fixed_sd:
            raise InputError(
                f"noise.sd_deg: in {self.kind} the staircase sets the jitter. Remove it."
            )


def fixation(timing: SessionSettings) -> list[Phase]:
    phases = [
        Phase("cross", timing.fixation_s, "a fixation cross"),
        Phase("blank", timing.gap_s, "a blank"),
    ]
    return [phase for phase in phases if phase.seconds]


def stimulus(timing: SessionSettings, words: str, interval: int = 0) -> list[Phase]:
    """The stimulus that is answered, and any mask."""
    seconds = None if timing.until_response else timing.exposure_s
    return [Phase("stimulus", seconds, words, interval), *mask(timing, interval)]


def mask(timing: SessionSettings, interval: int) -> list[Phase]:
    phase = Phase("mask", timing.mask_s, "a mask of black and white grains", interval)
    return [phase] if timing.mask_s else []
