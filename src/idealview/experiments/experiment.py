"""A study together with its scene: all that is needed to make its trials."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from idealview import limits
from idealview.config.observers import is_own
from idealview.config.study import Study
from idealview.errors import ObserverError, located
from idealview.observers.catalogue import build_observer
from idealview.observers.interface import Knowledge, Observer
from idealview.scales import Condition
from idealview.stimuli import poses
from idealview.stimuli.building import build_scene
from idealview.stimuli.scene import Scene, ViewSet
from idealview.stimuli.shapes import radius_deg
from idealview.stimuli.unseen import unseen_views

_AFFORDABLE_PAIRS = 2**14  # of a learned and a tested image, to align
_MOST_AIMED_VIEWS = 64


@dataclass(frozen=True, eq=False)
class Experiment:
    study: Study
    scene: Scene
    folder: Path = Path()  # where users' own observers are looked for first

    @classmethod
    def of(cls, study: Study, folder: Path) -> "Experiment":
        """Build the scene, with the study's paths taken from `folder`."""
        experiment = cls(study, build_scene(study, folder), folder)
        with located("noise.sd_deg"):  # a distractor needs a few times the target's jitter
            experiment.check_jitter(4 * max(study.noise.sd_deg, default=0))
        return experiment

    @cached_property
    def knowledge(self) -> Knowledge:
        """What limited models are told. Generated new objects give way to a fresh sample."""
        study, scene = self.study, self.scene
        learned = Knowledge.of(scene.learned, study.noise.kind, scene.shift_pixels)
        if study.task.kind != "old_new" or study.withholds_new_object:
            return learned
        sample = Knowledge.of(unseen_views(study, scene), study.noise.kind, scene.shift_pixels)
        return learned.first(study.old_objects).with_unseen(sample)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "knowledge"}

    def observer(self, name: str, views: str, options: dict[str, Any] | None = None) -> Observer:
        """An observer for one test set, with the study's options unless others are given."""
        return self.build(name, options or {}, self.disclosed(name, views, options or {}))

    def build(self, name: str, options: dict[str, Any], disclosed: ViewSet | None) -> Observer:
        study = self.study
        has_no_pool = study.withholds_new_object and study.objects.total - study.old_objects < 2
        if has_no_pool and name != "ideal":
            raise ObserverError(
                f"{name} has nothing to tell it what a new object may look like, since it must not "
                "know the only one. Use 2 or more new objects"
            )
        options = study.options(name).values | options
        return build_observer(name, options, self.scene, self.knowledge, disclosed, self.folder)

    def disclosed(self, name: str, views: str, options: dict[str, Any]) -> ViewSet | None:
        """The test set, for an `ideal` that is told it, or for warps that are aimed at it."""
        tested = self.scene.tests[views]
        if self.is_warped(name, options):
            return tested if self.views_to_aim_at(views) is tested else None
        settings = self.study.options(name).values | options
        return tested if name == "ideal" and settings["poses"] == "tested" else None

    def is_warped(self, name: str, options: dict[str, Any]) -> bool:
        """Whether an observer stands on a sample of warps."""
        if name != "affine" or self.study.noise.kind != "pixel":
            return False
        settings = self.study.options(name).values | options
        return bool(settings["matrix_sd"] or settings["shift_sd_deg"])

    def views_to_aim_at(self, views: str) -> ViewSet:
        """A test set, or a part of it where aligning it all would take too long."""
        scene, tested = self.scene, self.scene.tests[views]
        pairs_a_view = len(scene.learned) * scene.learned.objects**2
        count = min(max(_AFFORDABLE_PAIRS // pairs_a_view, 1), _MOST_AIMED_VIEWS)
        if tested is None:
            return scene.posed(poses.evenly_spread(count))
        if len(tested) <= count:
            return tested
        part = np.linspace(0, len(tested) - 1, count).astype(int)
        listings = {name: getattr(tested, name) for name in ("rotations", "indices")}
        return replace(tested, **{k: v[part] for k, v in listings.items() if v is not None})

    def check_observers(self) -> None:
        """Refuse now, and not after the data are in, an observer that these objects defeat."""
        for name in self.study.observers:
            if not is_own(name):  # building one of ours draws no templates yet
                sets = {self.disclosed(name, views, {}) for views in self.scene.tests}
                for disclosed in sets if name == "ideal" else [None]:
                    with suppress(ObserverError):  # that leaves the others their results
                        self.build(name, {}, disclosed)

    def check_jitter(self, sd_deg: float) -> None:
        """Refuse jitter that would make a frame too large, since a frame grows to hold its wire."""
        pixels = round(6 * sd_deg / self.scene.camera.deg_per_pixel)
        remedy = "Use less jitter, larger objects or fewer image.pixels."
        limits.check(pixels, limits.FRAME_PIXELS, "pixels across a jittered wire", remedy)

    def mean_energy(self, views: str) -> float:
        """Σ image² at unit contrast, averaged over a test set's trials that show an object."""
        old, new = np.split(self.scene.energies(views), [self.study.old_objects])
        return float((old.mean() + new.mean()) / 2 if len(new) else old.mean())

    def unit_strength(self, condition: Condition) -> float:
        """The strength at which signal and noise are about equal: a start for every search."""
        if self.study.definition == "variance":
            return 1 / self.size_deg
        assert condition.noise_sd is not None
        if self.study.definition == "excess_variance":
            return condition.noise_sd
        return condition.noise_sd / float(np.sqrt(self.mean_energy(condition.views) or 1))

    @property
    def size_deg(self) -> float:
        """The width of the largest 3D object."""
        return 2 * max(map(radius_deg, self.scene.learned.shapes))
