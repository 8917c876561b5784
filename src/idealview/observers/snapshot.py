"""`snapshot` knows the learned views and nothing more."""

from typing import ClassVar

from idealview.observers.base import Disclosure, Observer, Setting
from idealview.observers.engines.banks import Bank
from idealview.observers.engines.gaussians import GaussianLikelihood
from idealview.observers.engines.templates import TemplateLikelihood
from idealview.observers.engines.warping import turned_likelihood, with_mirror_images
from idealview.observers.interface import Knowledge, Likelihood
from idealview.stimuli.scene import Scene


class Snapshot(Observer):
    rotation: bool = False
    reflection: bool = False

    name: ClassVar[str] = "snapshot"
    colour = "#E69F00"
    options_in_words = ("rotation", "reflection")

    def knows(self, setting: Setting) -> str:
        return self._with_extras("the learned views")

    def learn(self, knowledge: Knowledge, disclosure: Disclosure) -> Likelihood:
        return stored_views(knowledge, rotation=self.rotation, reflection=self.reflection)

    def learn_for_learned_views(self, knowledge: Knowledge, scene: Scene) -> Likelihood:
        return stored_views(knowledge)

    def _with_extras(self, knows: str) -> str:
        extras = {
            "their mirror images": self.reflection,
            "their turns in the image plane": self.rotation,
        }
        known = " and ".join(words for words, is_known in extras.items() if is_known)
        return f"{knows}, with {known}" if known else knows


def stored_views(
    knowledge: Knowledge, *, rotation: bool = False, reflection: bool = False
) -> Likelihood:
    """The likelihood that a stimulus is one of the learned views."""
    if reflection:
        knowledge = with_mirror_images(knowledge)
    if knowledge.has_vertices:
        return GaussianLikelihood(knowledge.vertices, rotation=rotation, unseen=knowledge.unseen)
    if rotation:
        return turned_likelihood(knowledge)
    return TemplateLikelihood(Bank(knowledge, knowledge.views, knowledge.draw))
