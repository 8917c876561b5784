"""Drawing trials: their truth, and what the noise makes of it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from idealview.arrays import Bools, Floats, Ints
from idealview.config.study import Study
from idealview.experiments.experiment import Experiment
from idealview.experiments.tasks import Presentation, withheld_objects
from idealview.scales import Condition
from idealview.stimuli import poses
from idealview.stimuli.scene import ViewSet


@dataclass(frozen=True, eq=False)
class Truths:
    """What a batch of trials really shows. No observer receives this."""

    views: ViewSet
    answer: Ints
    object: Ints
    view: Ints  # an index into `views`
    present: Bools  # False on the blank trials of `detect`
    shift: Ints  # (trials, 2): pixels down and to the right
    backwards: Bools  # whether the wire is read from its last vertex
    withheld: Ints | None = None  # see `withheld_objects`

    def __len__(self) -> int:
        return len(self.answer)

    def __getitem__(self, trials: slice | Ints) -> "Truths":
        arrays = (each for each in vars(self).items() if isinstance(each[1], np.ndarray))
        columns = {name: array[trials] for name, array in arrays}
        return replace(self, **columns)

    def moved_to(self, views: ViewSet) -> "Truths":
        """The same trials, each in the nearest pose of `views`."""
        own, other = (
            Rotation.from_matrix(each.rotations).as_quat() for each in (self.views, views)
        )
        nearest = KDTree(np.concatenate([other, -other]), balanced_tree=False).query(own)[1]
        return replace(self, views=views, view=nearest[self.view] % len(views))

    def signals(self) -> Floats:
        """The clean frames at unit contrast, (trials, height, width)."""
        camera = self.views.camera
        frames = np.zeros((len(self), camera.height, camera.width), np.float32)
        for object_ in np.unique(self.object[self.present]):
            trials = np.flatnonzero(self.present & (self.object == object_))
            views, inverse = np.unique(self.view[trials], return_inverse=True)
            images = self.views.images(object_, views)
            frames[trials] = images if np.array_equal(views, self.view[trials]) else images[inverse]
        for trial in np.flatnonzero(self.shift.any(axis=1)):
            frames[trial] = np.roll(frames[trial], self.shift[trial], axis=(0, 1))
        return frames

    def points(self) -> Floats:
        """The posed vertices in the order of reading, (trials, n, 3)."""
        assert self.views.rotations is not None
        vertices = np.stack([wire.vertices for wire in self.views.shapes])[self.object]
        vertices[self.backwards] = vertices[self.backwards, ::-1]
        return poses.turned(vertices, self.views.rotations[self.view])


def draw_truths(
    experiment: Experiment,
    views: ViewSet | None,
    count: int,
    *,
    balanced: bool = False,
    rng: np.random.Generator,
) -> Truths:
    """Random trials, in fresh uniform poses where `views` is None.

    `balanced` takes answers and objects in turn, which suits models and would not suit people.
    """
    study, scene = experiment.study, experiment.scene
    turn = np.arange(count) if balanced else rng.integers(2**62, size=count)
    answer, object_ = _answers_and_objects(study, turn, rng)
    if views is None:
        views, view = scene.posed(poses.uniform(count, rng=rng)), np.arange(count)
    else:
        view = rng.integers(len(views), size=count)
    present = answer == 1 if study.task.kind == "detect" else np.ones(count, bool)
    shift = rng.integers(-scene.shift_pixels, scene.shift_pixels, (count, 2), endpoint=True)
    backwards = rng.random(count) < 0.5
    # A child stream leaves a stored session's stimuli as they were drawn, for its second pass.
    withheld = withheld_objects(study, object_, rng=rng.spawn(1)[0])
    return Truths(views, answer, object_, view, present, shift, backwards, withheld)


def _answers_and_objects(study: Study, turn: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    total, old = study.objects.total, study.old_objects
    if study.task.kind == "identify":
        return turn % total, turn % total
    if study.task.kind == "discriminate":
        return rng.integers(2, size=len(turn)), turn % total
    rest, yes = np.divmod(turn, 2)
    if study.task.kind == "detect":
        return yes, rest % total
    return yes, np.where(yes, rest % old, old + rest % (total - old))


@dataclass(frozen=True, eq=False)
class NoisyTrials:
    """Trials with their noise drawn at unit size, so that one draw serves every level."""

    experiment: Experiment
    condition: Condition
    truths: Truths
    clean: Floats  # frames (trials, height, width), or points (trials, 1, n, 3)
    noise: Floats  # frames, or (trials, copies, n, 3)

    @classmethod
    def draw(
        cls,
        experiment: Experiment,
        condition: Condition,
        truths: Truths,
        *,
        rng: np.random.Generator,
    ) -> "NoisyTrials":
        if experiment.study.noise.kind == "pixel":
            clean = truths.signals()
            noise = rng.standard_normal(clean.shape, dtype=np.float32)
            return cls(experiment, condition, truths, clean, noise)
        clean = truths.points()[:, None]
        jitter = rng.standard_normal((len(clean), experiment.study.task.copies, *clean.shape[2:]))
        return cls(experiment, condition, truths, clean, jitter)

    def shown(self, level: float) -> Floats:
        """The noisy frames, or the jittered 3D points of each copy from left to right."""
        study, noise_sd = self.experiment.study, self.condition.noise_sd
        if study.noise.kind == "pixel":
            return np.float32(level) * self.clean + np.float32(noise_sd) * self.noise
        if noise_sd is None:
            return self.clean + level * self.noise
        is_target = self.truths.answer[:, None] == [0, 1]
        return self.clean + np.where(is_target, noise_sd, level)[..., None, None] * self.noise

    def presentation(self, level: float) -> Presentation:
        shown, truths = self.shown(level), self.truths
        levels = np.full(len(truths), level)
        return Presentation.of(
            self.experiment, self.condition, shown, levels, truths.object, truths.withheld
        )
