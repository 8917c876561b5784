"""`virtual_view` also takes every object to be bilaterally symmetric (Poggio & Vetter 1992)."""

from idealview.observers.base import Disclosure, Setting, lacks_symmetry
from idealview.observers.interface import Knowledge, Likelihood
from idealview.observers.snapshot import Snapshot, stored_views
from idealview.stimuli.noise import Noise
from idealview.stimuli.scene import Scene


class VirtualView(Snapshot):
    """A virtual view is a mirror image, with vertices i and n−1−i exchanged.

    Wires are read from either end anyway, so this is `snapshot` with `reflection`, and that
    option adds nothing here.
    """

    name = "virtual_view"
    colour = "#CC79A7"
    stores_virtual_views = True

    def knows(self, setting: Setting) -> str:
        return self._with_extras(
            "the learned views, and the virtual views that they would have if symmetric"
        )

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        return stored_views(knowledge, rotation=self.rotation, reflection=True)

    def false_assumptions(self, scene: Scene, noise: Noise) -> list[str]:
        others = super().false_assumptions(scene, noise)
        return ["symmetry", *others] if lacks_symmetry(scene) else others
