"""`linear_combination` measures the distance from the span of an object's views.

That span has three dimensions, and 1.5 views fix it (Ullman & Basri 1991). So does one view of a
symmetric object, with its virtual view (Poggio & Vetter 1992).
"""

from typing import ClassVar

import numpy as np

from idealview.errors import InputError, located
from idealview.observers.base import Disclosure, Observer, Setting, lacks_symmetry
from idealview.observers.engines.gaussians import GaussianLikelihood
from idealview.observers.interface import Knowledge, Likelihood
from idealview.stimuli.noise import Noise
from idealview.stimuli.scene import Scene
from idealview.theory import view_basis, virtual_view


class LinearCombination(Observer):
    name: ClassVar[str] = "linear_combination"
    colour = "#D55E00"
    needs_vertices = True

    def knows(self, setting: Setting) -> str:
        return "the three-dimensional span of each object's views"

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        objects, learned, vertices, _ = knowledge.vertices.shape
        if vertices < 5:
            raise InputError(
                f"{vertices} vertices are too few, since the span of the views then holds every "
                "stimulus. Use wires of 5 vertices or more."
            )
        bases = np.full((objects, 1, vertices, 4), vertices**-0.5)  # the last axis is translation
        for object_, views in enumerate(knowledge.vertices):
            if learned == 1:
                views = np.concatenate([views, virtual_view(views)])
            with located(f"views.learned, for object {object_}"):
                bases[object_, 0, :, :3] = view_basis(views)
        return GaussianLikelihood(
            np.zeros((objects, 1, vertices, 2)), bases, unseen=knowledge.unseen
        )

    def false_assumptions(self, scene: Scene, noise: Noise) -> list[str]:
        others = super().false_assumptions(scene, noise)
        return (
            ["symmetry", *others] if len(scene.learned) == 1 and lacks_symmetry(scene) else others
        )
