"""`ideal` knows the 3D shapes, and how the poses of a session are drawn."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from idealview.arrays import Floats, Ints
from idealview.config.stimuli import Style
from idealview.errors import InputError
from idealview.observers.base import Disclosure, Observer, Sample, Sampling, Setting
from idealview.observers.engines.banks import Bank
from idealview.observers.engines.depth import DepthLikelihood, without_mean_depth
from idealview.observers.engines.gaussians import GaussianLikelihood
from idealview.observers.engines.sphere import AllPosesLikelihood
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.interface import Knowledge, Likelihood, Stimuli
from idealview.stimuli.noise import Noise
from idealview.stimuli.poses import evenly_spread, turned
from idealview.stimuli.scene import Scene, ViewSet

_POSES = {
    "session": "the poses of all the test sets, but not which set a trial is from",
    "tested": "the poses of each trial's own test set",
    "uniform": "nothing of the poses",
}

FIRST_POSES = 1024
_MOST_POSES = 2**18
_AFFORDABLE_TEMPLATES = 2**20
_AFFORDABLE_PIXELS = 550_000_000  # lit ones, over the whole bank: they just stay in memory


class Ideal(Observer):
    """Sums over the test sets that a trial might be from, which have equal shares of the trials.

    All rotations are an integral on vertices, and a bank of `max_poses` poses on pixels.
    """

    poses: Literal["session", "tested", "uniform"] = "session"
    depth: bool | None = None  # on vertex noise; None gives it where the wires are shaded
    max_poses: int | None = Field(None, ge=4096, le=2**19)

    name: ClassVar[str] = "ideal"
    colour = "#0072B2"
    options_in_words = ("poses", "depth")
    knows_every_object = True
    sampling = Sampling("max_poses", FIRST_POSES, is_nested=False)

    def knows(self, setting: Setting) -> str:
        poses = _POSES[self.poses]
        if len(setting.views.in_block) == 1 and self.poses != "uniform":
            poses = "how the test poses are drawn"
        knows = f"the objects in full, and {poses}"
        if setting.noise.on_vertices and self._reads_depth(setting.image.style):
            return f"{knows}; it is also given the vertices' relative depths"
        return knows

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        scene = disclosure.scene
        assert scene is not None
        if knowledge.has_vertices and scene.camera.distance_deg:
            raise InputError(
                "under perspective, jitter in depth has no exact likelihood. Remove this observer, "
                'or set image.projection = "orthographic".'
            )
        sets = self._expected_sets(scene, disclosure.views)
        if knowledge.has_vertices:
            return _VertexIdeal(scene, sets, reads_depth=self._reads_depth(scene.camera.style))
        weights = {each: sets.count(each) / len(sets) for each in sets}
        if None in weights:
            bank = scene.posed(pose_bank(self.max_poses or affordable_poses(scene)))
            weights[bank] = weights.pop(None)
        every_object = replace(knowledge, objects=scene.learned.objects)
        return _PixelIdeal(every_object, {each: weight for each, weight in weights.items() if each})

    def learn_for_learned_views(self, knowledge: Knowledge, scene: Scene) -> Likelihood:
        told = self.with_options({"poses": "tested"})
        return told.learn(knowledge, Disclosure(scene, scene.learned))

    def disclosure(self, scene: Scene, tested: ViewSet | None, noise: Noise) -> Disclosure:
        return Disclosure(scene, tested if self.poses == "tested" else None)

    def sample(self, knowledge: Knowledge, scene: Scene, tested: ViewSet | None) -> Sample | None:
        if knowledge.has_vertices or None not in self._expected_sets(scene, tested):
            return None
        return Sample(self.max_poses or affordable_poses(scene), poses=pose_bank)

    def is_ceiling(self, setting: Setting) -> bool:
        specs = [spec for _, spec in setting.views.in_block.values()]
        knows_poses = self.poses != "uniform" or all(spec == "uniform" for spec in specs)
        shows_depth = setting.noise.on_vertices and setting.image.style == "shaded"
        return knows_poses and not (shows_depth and self.depth is False)

    def is_ceiling_of_each_set(self, setting: Setting) -> bool:
        is_told_the_set = self.poses == "tested" or len(setting.views.in_block) == 1
        return self.is_ceiling(setting) and is_told_the_set

    def _reads_depth(self, style: Style) -> bool:
        return style == "shaded" if self.depth is None else self.depth

    def _expected_sets(self, scene: Scene, tested: ViewSet | None) -> list[ViewSet | None]:
        """The sets that a trial of the set `tested` might be from. None is all rotations."""
        one_set = tested if self.poses == "tested" else None
        sets = [*scene.tests.values()] if self.poses == "session" else [one_set]
        if None in sets and not scene.learned.shapes:
            raise InputError('ready-made views have no other poses. Remove poses = "uniform".')
        return sets


class _PixelIdeal(TemplateLikelihood):
    """One bank holds the views of all the sets, each weighted by its share of the trials."""

    def __init__(self, knowledge: Knowledge, shares: dict[ViewSet, float]) -> None:
        *starts, count = accumulate(map(len, shares), initial=0)

        def draw(object_: int, part: slice) -> Floats:
            runs = [
                views.images(object_, slice(max(part.start - start, 0), part.stop - start))
                for views, start in zip(shares, starts, strict=True)
                if start < part.stop and part.start < start + len(views)
            ]
            return runs[0] if len(runs) == 1 else np.concatenate(runs)

        weights = [np.full(len(views), share / len(views)) for views, share in shares.items()]
        logs = np.log(count * np.concatenate(weights))
        super().__init__(Bank(knowledge, count, draw, lambda _, part: logs[part]))


class _VertexIdeal(Likelihood):
    """A mixture of one observer for the sets of each size, and one for all rotations."""

    def __init__(self, scene: Scene, sets: Sequence[ViewSet | None], *, reads_depth: bool) -> None:
        self.reads_depth = reads_depth
        wires = np.stack([wire.vertices for wire in scene.learned.shapes])
        self._parts: list[tuple[float, Likelihood]] = []
        for size in dict.fromkeys(len(each or ()) for each in sets):
            alike = [each for each in sets if len(each or ()) == size]
            log_share = math.log(len(alike) / len(sets))
            if not size:
                self._parts.append((log_share, AllPosesLikelihood(wires, reads_depth=reads_depth)))
                continue
            rotations = [each.rotations for each in alike if each and each.rotations is not None]
            points = turned(wires[:, None], np.vstack(rotations))
            observer = (
                DepthLikelihood(points) if reads_depth else GaussianLikelihood(points[..., :2])
            )
            self._parts.append((log_share, observer))

    def score(self, stimuli: Stimuli) -> Floats:
        seen = self._seen(stimuli)
        return np.logaddexp.reduce([share + part.score(seen) for share, part in self._parts])

    def score_named(self, stimuli: Stimuli, objects: Ints) -> Floats:
        seen = self._seen(stimuli)
        return np.logaddexp.reduce(
            [share + part.score_named(seen, objects) for share, part in self._parts]
        )

    def _seen(self, stimuli: Stimuli) -> Stimuli:
        if not self.reads_depth:
            return stimuli
        return Stimuli(without_mean_depth(stimuli.values), stimuli.sd, stimuli.contrast)


def pose_bank(most: int) -> Floats:
    """Up to `most` poses: directions on a Fibonacci spiral, each at evenly spaced rolls.

    Rolls are a little closer than directions, since they move an image more. For wires, a fresh
    view then lies a fifth nearer the bank, in energy, than with `evenly_spread`.
    """
    rolls = round(1.75 * most ** (1 / 3))
    direction = np.arange(most // rolls)[:, None]
    spin = np.pi * (3 - np.sqrt(5)) * direction
    tilt = np.arccos(1 - (2 * direction + 1) / len(direction))
    roll = 2 * np.pi * (np.arange(rolls) + np.sqrt(2) * direction) / rolls
    angles = np.stack(np.broadcast_arrays(spin, tilt, roll), axis=-1)
    return Rotation.from_euler("zyz", angles.reshape(-1, 3)).as_matrix()


def affordable_poses(scene: Scene) -> int:
    """The default limit on a bank of uniform poses, from what its templates cost."""
    sample, camera = scene.posed(evenly_spread(16)), scene.camera
    lit = sum(np.count_nonzero(sample.images(each)) for each in range(sample.objects)) / len(sample)
    pixels = max(lit, sample.objects * camera.height * camera.width / 32)  # drawing costs too
    templates = sample.objects * (2 * scene.shift_pixels + 1) ** 2
    poses = min(_AFFORDABLE_PIXELS / pixels, _AFFORDABLE_TEMPLATES / templates, _MOST_POSES)
    return max(int(poses // FIRST_POSES), 4) * FIRST_POSES  # convergence takes two doublings
