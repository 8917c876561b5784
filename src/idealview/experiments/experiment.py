"""A study together with its scene: all that is needed to make its trials."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from idealview import limits
from idealview.config.observers import is_own
from idealview.config.study import Study
from idealview.errors import located
from idealview.observers.catalogue import build_observer
from idealview.observers.interface import Observer
from idealview.scales import Condition
from idealview.stimuli.building import build_scene
from idealview.stimuli.scene import Scene
from idealview.stimuli.shapes import radius_deg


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

    def observer(self, name: str, views: str, options: dict[str, Any] | None = None) -> Observer:
        """An observer for one test set, with the study's options unless others are given."""
        options = self.study.options(name).values | (options or {})
        return build_observer(name, options, self.scene, self.study.noise.kind, views, self.folder)

    def check_observers(self) -> None:
        """Refuse now, and not after the data are in, an observer that these objects defeat."""
        for name in self.study.observers:
            if not is_own(name):  # building one of ours draws no templates yet
                for views in list(self.scene.tests)[: None if name == "ideal" else 1]:
                    self.observer(name, views)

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
