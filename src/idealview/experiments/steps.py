"""The steps of a session, as data that any front end can draw."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from idealview.arrays import Floats
from idealview.config.condition import Condition
from idealview.experiments.experiment import Experiment
from idealview.tasks.base import Phase
from idealview.tasks.presentation import Presentation


@dataclass(frozen=True, eq=False)
class Step:
    cell: int  # the number of the sweep's cell whose settings apply


@dataclass(frozen=True, eq=False)
class Page(Step):
    """Words that stay until the participant goes on."""

    purpose: str
    text: str
    caption: str = ""
    progress: float | None = None  # from 0 to 1


@dataclass(frozen=True, eq=False)
class Feedback(Step):
    text: str


@dataclass(frozen=True, eq=False)
class LearnedView(Step):
    """One view to study, without noise. The response's time is how long it was on."""

    object: int
    view: int
    name: str


@dataclass(frozen=True, eq=False)
class Trial(Step):
    """One trial as it is put to a participant, without its answer.

    Attributes
    ----------
    frames
        (intervals, height, width), in contrast: luminance ÷ the background's − 1.
    level
        The contrast, or the jitter's SD in degrees.
    question, choices
        What to ask, and the label of each response: 0, 1, ...
    timeline
        What to show and for how long, in order.
    cue
        Words to show first, where the trial's set of objects or its task must be announced.
    named
        The object, if the task tells the participant which it is.

    Examples
    --------
    >>> import idealview as iv
    >>> trial = iv.Session.start(iv.Study.preset("symmetric"), participant="p01", out=None).ask()
    >>> trial.frames.shape, len(trial.choices), sorted(trial.factors)
    ((1, 96, 96), 4, ['noise_sd', 'views'])
    """

    purpose: Literal["trial", "practice", "naming"]
    frames: Floats = field(repr=False)
    level: float
    question: str
    choices: Sequence[str]
    timeline: Sequence[Phase] = field(repr=False)
    cue: str
    named: int | None
    names: Sequence[str] = field(repr=False)  # of the learned objects
    condition: Condition
    experiment: Experiment = field(repr=False)
    rng: np.random.Generator = field(repr=False)  # for a mask, or a simulated participant
    presentation: Presentation | None = field(default=None, repr=False)  # as a model receives it

    @property
    def factors(self) -> dict[str, Any]:
        """The test set as `views`, the fixed noise as `noise_sd`, and each swept setting."""
        return self.condition.factors

    @property
    def learned_views(self) -> Floats:
        """What to teach before these trials, (objects, views, height, width) at unit contrast."""
        learned = self.experiment.scene.learned
        return np.stack([learned.images(each) for each in range(len(self.names))])

    @property
    def deg_per_pixel(self) -> float:
        """The size at which the frames are meant to be shown."""
        return self.experiment.scene.camera.deg_per_pixel


@dataclass(frozen=True)
class Response:
    """An answer, with what the screen measured. A `flag` names a fault that voids the trial."""

    choice: int | None = None
    rt_s: float | None = None
    exposure_s: float | None = None
    dropped_frames: int | None = None
    flag: str = ""


_Result = TypeVar("_Result")
Steps = Generator[Step, Response, _Result]
