"""Drawing trials: their truth, and what the noise makes of it."""

from dataclasses import dataclass, replace

import numpy as np

from idealview.arrays import Floats, Ints
from idealview.config.condition import Condition
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.stimuli import poses
from idealview.stimuli.placements import Placements
from idealview.stimuli.scene import ViewSet
from idealview.tasks.presentation import Presentation


@dataclass(frozen=True, eq=False)
class Truths(Placements):
    """The test view of each of a batch of trials, with the rest of what they really hold."""

    answer: Ints
    withheld: Ints | None = None  # see `withheld_objects`
    first: Placements | None = None  # the learned view that comes before

    @property
    def intervals(self) -> list[Placements]:
        return [self] if self.first is None else [self.first, self]


def draw_truths(
    experiment: Experiment,
    views: ViewSet | None,
    count: int,
    *,
    in_turn: bool = False,
    rng: np.random.Generator,
) -> Truths:
    """Random trials, in fresh uniform poses where `views` is None.

    To take answers and objects `in_turn` suits models, and would not suit people.
    """
    study, scene = experiment.study, experiment.scene
    turns = np.arange(count) if in_turn else rng.integers(2**62, size=count)
    deal = study.task.draw(turns, study.objects.total, rng=rng)
    if views is None:
        views, view = scene.posed(poses.uniform(count, rng=rng)), np.arange(count)
    else:
        view = rng.integers(len(views), size=count)
    everywhere = np.ones(count, bool)
    present = everywhere if deal.present is None else deal.present
    shift = rng.integers(-scene.shift_pixels, scene.shift_pixels, (count, 2), endpoint=True)
    backwards = rng.random(count) < 0.5
    # A child stream leaves a stored session's stimuli as they were drawn, for its second pass.
    withheld = withheld_objects(study, deal.object, rng=rng.spawn(1)[0])
    first = None
    if deal.first_object is not None:
        learned = rng.integers(len(scene.learned), size=count)
        first = Placements(
            scene.learned,
            deal.first_object,
            learned,
            everywhere,
            0 * shift,
            rng.random(count) < 0.5,
        )
    return Truths(views, deal.object, view, present, shift, backwards, deal.answer, withheld, first)


def withheld_objects(study: Study, objects: Ints, *, rng: np.random.Generator) -> Ints | None:
    """The new object that limited models do without on each trial, if any.

    It is the one shown. Old trials lose one at random, or the pool's size would tell them apart.
    """
    if not study.withholds_new_object:
        return None
    others = rng.integers(study.learned_objects, study.objects.total, size=len(objects))
    return np.where(objects < study.learned_objects, others, objects)


def presentation(
    experiment: Experiment,
    condition: Condition,
    shown: Floats,
    levels: Floats,
    objects: Ints,
    withheld: Ints | None,
) -> Presentation:
    """What a model gets of stimuli (trials, stimuli, ...), as they were shown."""
    received = condition.noise.received(shown, levels, experiment.scene.camera)
    return Presentation(*received, objects if condition.task.names_object else None, withheld)


@dataclass(frozen=True, eq=False)
class NoisyTrials:
    """Trials with their noise drawn at unit size, so that one draw serves every level."""

    experiment: Experiment
    condition: Condition
    truths: Truths
    clean: Floats  # (trials, intervals, ...): frames, or 3D vertices
    noise: Floats  # (trials, stimuli, ...)

    @classmethod
    def draw(
        cls,
        experiment: Experiment,
        condition: Condition,
        truths: Truths,
        *,
        rng: np.random.Generator,
    ) -> "NoisyTrials":
        intervals = [condition.noise.clean(each)[:, None] for each in truths.intervals]
        clean = intervals[0] if len(intervals) == 1 else np.hstack(intervals)
        shape = len(clean), condition.task.stimuli, *clean.shape[2:]
        noise = condition.noise.draw(shape, experiment.scene.camera, rng=rng)
        return cls(experiment, condition, truths, clean, noise)

    def __getitem__(self, trials: slice) -> "NoisyTrials":
        return replace(
            self, truths=self.truths[trials], clean=self.clean[trials], noise=self.noise[trials]
        )

    def shown(self, level: float) -> Floats:
        """The noisy frames, or the jittered 3D vertices: (trials, stimuli, ...)."""
        return self.condition.noise.added(self.clean, self.noise, level, self.truths.answer)

    def frames(self, shown: Floats, trial: int = 0) -> Floats:
        """One trial of `shown` in pictures, (intervals, height, width). Copies go side by side."""
        copies = self.condition.task.copies
        objects = [int(each.object[trial]) for each in self.truths.intervals for _ in range(copies)]
        frames = self.condition.noise.frames(self.experiment.scene, objects, shown[trial])
        return frames if copies == 1 else np.hstack(list(frames))[None]

    def presentation(self, level: float) -> Presentation:
        shown, truths = self.shown(level), self.truths
        levels = np.full(len(truths), level)
        return presentation(
            self.experiment, self.condition, shown, levels, truths.object, truths.withheld
        )
